/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The binaries that a recording names, with their symbols and code. One thread describes them
 * through binaries_*(), reading only jitdumps. Meanwhile any thread may call binary_*(): the first
 * call finds and loads the file, and later ones take no lock. Everything returned lives as long
 * as the set. Names are raw bytes from a file, to be escaped before they are printed.
 */
#ifndef PTD_SYMBOLS_BINARIES_H
#define PTD_SYMBOLS_BINARIES_H

#include "symbols/running.h"
#include "symbols/symbol_table.h"

struct binaries;
struct binary;
struct jitdump;
struct recording_clock;

/* Any may be NULL. None is used after binaries_new(). */
struct binaries_options {
	const char *symfs;
	const char *kallsyms;
	const char *build_id_cache; /* by default .debug in `symfs`, or else in $HOME */
	const char *kcore_dir;
	const char *vmlinux;
	const char *hostname;	 /* of the recording */
	const int *recording_fd; /* its time of last change tells which files are newer */
	bool no_demangle;
	bool signatures; /* C++ names keep their parameters */
};

/* What an MMAP, MMAP2 or KSYMBOL record says. */
struct mapped_file {
	struct span name;
	struct build_id build_id; /* if the record has one */
	struct file_inode inode;  /* if it has that instead */
	u64 start;
	u64 size;
	u64 pgoff;
	u32 pid;
	bool kernel; /* in the host kernel's address space */
	bool executable;
	bool shared;
};

/* Why a binary that was asked for could not be used. */
struct binary_problem {
	const char *name;
	struct build_id build_id;
	const char *reason;
	u64 cost;    /* see binary_add_cost() */
	u64 samples; /* that have no name because of it */
};

/* NULL if memory ran out. */
struct binaries *binaries_new(const struct binaries_options *options);
void binaries_free(struct binaries *set);

/* The recording's `uname -r` and `uname -m`. NULL leaves one as it is. False without memory. */
bool binaries_set_system(struct binaries *set, const char *release, const char *machine);

/*
 * An entry of the build-id feature, or a HEADER_BUILD_ID record. It applies to mappings that
 * carry no id, earlier ones included, until their first lookup. False if memory ran out.
 */
bool binaries_declare(struct binaries *set, struct span name, const struct build_id *id,
		      bool kernel);

/*
 * The binary behind a mapping; NULL if memory ran out. The kernel's own mapping, such as
 * "[kernel.kallsyms]_text", also tells from its `pgoff` where the kernel was loaded.
 */
struct binary *binaries_get(struct binaries *set, const struct mapped_file *file);

/* A binary of one symbol, from the name, start and size of a KSYMBOL record. NULL as above. */
struct binary *binaries_get_ksymbol(struct binaries *set, const struct mapped_file *symbol);

/* Whether binaries_get() gave it for anonymous code, which a perf-PID.map names. */
bool binary_is_perf_map(const struct binary *binary);

/* Whether `pid` has written a perf map. `inherited` is the perf map of its parent. */
bool binaries_have_perf_map(const struct binary *inherited, u32 pid);

/*
 * The perf map of `pid`, for memory that came to it by a fork from the process of the perf map
 * `inherited`, which names what its own does not. NULL if memory ran out.
 */
struct binary *binaries_get_forked_perf_map(struct binary *inherited, u32 pid);

/* Reads the jitdump that a mapping announced, once. NULL if memory ran out. */
const struct jitdump *binaries_read_jitdump(struct binary *file,
					    const struct recording_clock *clock);

/* One of its functions, with positions from the start of that code. NULL if memory ran out. */
struct binary *binaries_get_jit_function(struct binary *file, u32 number);

/* Resolves any kernel address that kallsyms covers, those of modules too. Any thread may ask. */
struct binary *binaries_kernel(const struct binaries *set);

/* Where a kernel symbol was during the recording, or zero. It compares every name, so ask once. */
u64 binaries_kernel_address(const struct binaries *set, const char *name);

/* Whether a lookup on any thread ever ran out of memory, and so gave too little. */
bool binaries_out_of_memory(const struct binaries *set);
void binary_note_out_of_memory(struct binary *binary);

/* Notes why a part of it is of no use. `reason` lives as long as the set; the last one stays. */
void binary_note_problem(struct binary *binary, const char *reason);

/*
 * Reports each problem once: by cost, then samples, then name. A problem with the debuginfod
 * servers comes first. False if memory ran out.
 */
bool binaries_list_problems(const struct binaries *set,
			    void (*report)(void *ctx, const struct binary_problem *problem),
			    void *ctx);

/* As the dso column of `perf script`. */
const char *binary_name(const struct binary *binary);

/*
 * Lookups take a position: an offset in a file or JIT function, or an address for the kernel,
 * modules and anonymous memory. In a mapping of `binary` at `start`, position = address - bias.
 */
u64 binary_bias(const struct binary *binary, u64 start, u64 pgoff);

/* The offset that perf prints after the name is position - symbol->start. */
struct symbol_range binary_find_symbol(struct binary *binary, u64 position);

/* Where such a lookup starts. It has no entries only if the binary has no symbols at all. */
const struct symbol_table *binary_symbol_table(struct binary *binary);

/* Returns how many bytes there were, up to `size`. Costs a system call, so read in blocks. */
size_t binary_read_code(struct binary *binary, u64 position, void *code, size_t size);

/* The file in which positions are offsets, or NULL if there is no such file. */
const char *binary_code_path(struct binary *binary);

/* Whether `path`, as a user of the recorded system might write it, leads to the binary's file. */
bool binary_is_file(struct binary *binary, const char *path);

/* Counts bytes of trace that could not be followed for want of its code. */
void binary_add_cost(struct binary *binary, u64 bytes);

/* Counts samples in it, so that the costliest problems can be told first. */
void binary_add_samples(struct binary *binary, u64 count);

/* The recorded id, of size zero if there is none. */
struct build_id binary_build_id(const struct binary *binary);

#endif
