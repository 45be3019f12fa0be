/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The binaries that a recording names, with their symbols and code. One thread describes them
 * through binaries_*(), which does no I/O. Meanwhile any thread may call binary_*(): the first
 * call finds and loads the file, and later ones take no lock. Everything returned lives as long
 * as the set. Names are raw bytes from a file, to be escaped before they are printed.
 */
#ifndef PTD_SYMBOLS_BINARIES_H
#define PTD_SYMBOLS_BINARIES_H

#include "symbols/build_id.h"
#include "symbols/symbol.h"

struct binaries;
struct binary;

/* Any may be NULL. They are copied. */
struct binaries_options {
	const char *symfs;
	const char *kallsyms;
	const char *build_id_cache; /* by default .debug in `symfs`, or else in $HOME */
	const char *kcore_dir;
	const char *vmlinux;
	const char *hostname; /* of the recording */
	s64 ended;	      /* when the recording was last written, in ns since 1970; or zero */
	bool no_demangle;
};

/* What an MMAP, MMAP2 or KSYMBOL record says. */
struct mapped_file {
	struct span name;
	struct build_id build_id; /* if the record has one */
	u64 start;
	u64 size;
	u64 pgoff;
	u32 pid;
	bool kernel; /* in the host kernel's address space */
	bool executable;
};

/* Why a binary that was asked for could not be used. */
struct binary_problem {
	const struct binary *binary;
	const char *name;
	struct build_id build_id;
	const char *reason;
	u64 cost;    /* see binary_add_cost() */
	u64 samples; /* see binary_add_samples() */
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

/* Resolves any kernel address that kallsyms covers, those of modules too. Any thread may ask. */
struct binary *binaries_kernel(const struct binaries *set);

/* Whether a lookup on any thread ever ran out of memory, and so gave too little. */
bool binaries_out_of_memory(const struct binaries *set);
void binary_note_out_of_memory(struct binary *binary);

/* Reports each problem once, by name and then build id. False if memory ran out. */
bool binaries_list_problems(const struct binaries *set,
			    void (*report)(void *ctx, const struct binary_problem *problem),
			    void *ctx);

/* As the dso column of `perf script`. */
const char *binary_name(const struct binary *binary);

/*
 * Lookups take a position: a file offset, or an address for the kernel, modules and anonymous
 * memory. In a mapping of `binary` at `start`, position = address - bias.
 */
u64 binary_bias(const struct binary *binary, u64 start, u64 pgoff);

/* The offset that perf prints after the name is position - symbol->start. */
struct symbol_range binary_find_symbol(struct binary *binary, u64 position);

/* Returns how many bytes there were, up to `size`. Costs a system call, so read in blocks. */
size_t binary_read_code(struct binary *binary, u64 position, void *code, size_t size);

/* The file in which positions are offsets, or NULL if there is no such file. */
const char *binary_code_path(struct binary *binary);

/* Counts bytes of trace that could not be followed for want of its code. */
void binary_add_cost(struct binary *binary, u64 bytes);

/* Counts samples in it that got no name, so that the costliest problems can be told first. */
void binary_add_samples(struct binary *binary, u64 count);

/* The recorded id, of size zero if there is none. */
struct build_id binary_build_id(const struct binary *binary);

#endif
