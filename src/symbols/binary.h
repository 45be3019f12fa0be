/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The private members of a binary and its set. binaries.c fills them in; binary.c and kernel.c
 * load the files.
 */
#ifndef PTD_SYMBOLS_BINARY_H
#define PTD_SYMBOLS_BINARY_H

#include <pthread.h>

#include "base/arena.h"
#include "base/idmap.h"
#include "symbols/binary_elf.h"
#include "symbols/jitdump.h"
#include "symbols/kcore.h"

enum __attribute__((packed)) binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_PERF_MAP,     /* anonymous code */
	BINARY_JIT_FUNCTION, /* from a jitdump */
	BINARY_DATA,	     /* other anonymous memory */
	BINARY_KERNEL,
	BINARY_KALLSYMS, /* never mapped; the kernel and the modules share its symbols */
	BINARY_MODULE,
	BINARY_KSYMBOL,
};

struct loaded_symbols {
	const struct symbol_table *table; /* `own`, or another binary's */
	struct symbol_table own;
	const char *problem;
};

struct loaded_code {
	const struct code_file *file; /* `own`, or another binary's */
	struct code_file own;
	struct jit_details jit;
	const char *problem;
};

/* What sets a binary apart from others of its name. Hashed as bytes, so it has no padding. */
struct binary_key {
	u64 start; /* of a module or KSYMBOL; the number of a JIT function */
	u64 size;
	u64 inode;
	u64 generation;
	/* A JIT function's jitdump; or the perf map of the process that the code came from. */
	struct binary *parent;
	struct build_id build_id; /* from the mapping */
	enum binary_kind kind;
	u16 zero;
};

/* Shared by the binaries of one name and kind. Guarded by the set's lock. */
struct binary_declaration {
	struct build_id build_id;
	bool has_several_ids;
	const char *path; /* of a module or vmlinux */
};

struct binary {
	struct binaries *set;
	struct binary *same_hash;
	const char *name; /* for a module, as in "[xfs]" */
	size_t name_size;
	struct binary_declaration *declaration; /* `own`, or that of the binary with a blank key */
	struct binary_declaration own;
	struct file_inode inode;     /* from its first mapping */
	u64 generation;		     /* the first that any mapping told */
	struct code_mapping mapping; /* guarded by the set's lock */
	struct jitdump *jitdump;     /* its content, if it is one */
	/* Held while it loads, which may load its parent, the kernel or kallsyms. */
	pthread_mutex_t loading;
	_Atomic(const struct loaded_symbols *) symbols;
	_Atomic(const struct loaded_code *) code;
	pthread_mutex_t extending; /* taken before `loading` */
	_Atomic(const char *) noted_problem;
	_Atomic(u64) cost;
	_Atomic(u64) samples;
	/* All that naming an address reads of it: together, and beside the name, which follows. */
	struct binary_key key;
	_Atomic(struct binary_extension *) extension;
	_Atomic(const struct symbol_table *) table; /* that of `symbols` */
	atomic_bool lacks_sources;		    /* as far as `extension` has found out */
	_Atomic(const char *) shown_name;
};

struct binaries {
	/* For the describing thread alone. */
	struct arena arena;
	struct idmap by_hash;
	VEC(struct binary *) all;

	pthread_mutex_t lock; /* for these two and declarations; never held during I/O */
	struct search_config config;
	struct kernel_layout layout;

	void (*demangle)(struct buf *out, const char *name); /* or NULL */
	struct binary *kernel;
	struct binary *kallsyms;
	struct module_extents listed_modules; /* set with the symbols of `kallsyms` */
	bool has_kcore;			      /* set with the kernel's code */
	atomic_uint open_files;
	atomic_bool out_of_memory;
};

/* Loaded at the first call. */
const struct loaded_symbols *binary_symbols(struct binary *binary);
const struct loaded_code *binary_code(struct binary *binary);

/* Starts a search with a copy of what the describing thread may still change. */
void binary_begin_search(const struct binary *binary, struct file_search *search);

static inline const char *why_missing(const struct file_search *search)
{
	return search->problem ?: "not found";
}

/* Closes `file`, which the search found. `shift` is NULL unless positions are addresses. */
void binary_keep_code(struct binary *binary, const struct file_search *search,
		      struct elf_file *file, const u64 *shift, struct code_file *code);

void binary_unload(struct binary *binary);

#endif
