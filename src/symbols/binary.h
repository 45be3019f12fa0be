/* SPDX-License-Identifier: GPL-2.0-only */
/* The private members of a binary and its set. binaries.c fills them in; binary.c loads files. */
#ifndef PTD_SYMBOLS_BINARY_H
#define PTD_SYMBOLS_BINARY_H

#include <pthread.h>

#include "base/arena.h"
#include "base/idmap.h"
#include "symbols/binary_elf.h"
#include "symbols/code_file.h"
#include "symbols/search.h"
#include "symbols/symbol_list.h"

enum __attribute__((packed)) binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_JIT,  /* anonymous code */
	BINARY_DATA, /* other anonymous memory */
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KSYMBOL,
};

struct loaded_symbols {
	const struct symbol_table *table; /* `own`, or the kernel's */
	struct symbol_table own;
	const char *problem;
};

struct loaded_code {
	const struct code_file *code; /* `own`, or the kernel's */
	struct code_file own;
	const char *problem;
};

/* What sets a binary apart from others of its name. Hashed as bytes, so it has no padding. */
struct binary_key {
	u64 start; /* of a module or KSYMBOL */
	u64 size;
	struct build_id build_id; /* from the mapping */
	enum binary_kind kind;
	u16 zero;
};

/* Shared by the binaries of one name and kind. Guarded by the set's lock. */
struct binary_declaration {
	struct build_id build_id;
	const char *path; /* of a module or vmlinux */
};

struct binary {
	struct binaries *set;
	struct binary *same_hash;
	struct binary_key key;
	const char *name; /* for a module, as in "[xfs]" */
	_Atomic(const char *) shown_name;
	struct binary_declaration *declaration; /* `own`, or that of the binary with a blank key */
	struct binary_declaration own;
	pthread_mutex_t loading; /* a module's is taken before the kernel's */
	_Atomic(const struct loaded_symbols *) symbols;
	_Atomic(const struct loaded_code *) code;
	pthread_mutex_t extending; /* taken before `loading` */
	_Atomic(struct binary_extension *) extension;
	_Atomic(u64) cost;
	_Atomic(u64) samples;
};

struct binaries {
	/* For the describing thread alone. */
	struct arena arena;
	struct idmap by_hash;
	VEC(struct binary *) all;

	pthread_mutex_t lock; /* for these two and declarations; never held during I/O */
	struct search_paths paths;
	struct kernel_reference reference;

	struct binary *kernel;
	struct listed_modules listed_modules; /* set with the kernel's symbols */
	bool has_kcore;			      /* set with the kernel's code */
	atomic_uint open_files;
	atomic_bool out_of_memory;
};

/* NULL if nothing was missed so far. */
const char *binary_problem(const struct binary *binary);

void binary_unload(struct binary *binary);

#endif
