/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of functions, each kept once and numbered. A zeroed table is empty. */
#ifndef PTD_CALLS_FUNCTIONS_H
#define PTD_CALLS_FUNCTIONS_H

#include "base/string_table.h"
#include "event/event.h"

struct function {
	u32 number; /* counts from 0, in the order of first use */
	bool is_syscall;
	const char *name;

	/* As `function` in JSON and CSV. It is `name`, or "syscall_N" for a raw system call. */
	const char *key;
};

struct functions {
	struct string_table names;
	VEC(struct function *) by_number;
	struct idmap by_origin; /* a symbol or a binary */
	struct arena arena;
};

/* These return NULL if memory ran out. */
const struct function *function_named(struct functions *table, const char *name, size_t length);
const struct function *function_of_symbol(struct functions *table, const struct symbol *symbol);

/* `key` and `name` are those of struct function. `name` is NULL if it is not known. */
const struct function *function_of_syscall(struct functions *table, struct span key,
					   const char *name);

/* Stands for all that has no symbol there: "[libc.so.6]", or "[unknown]" for NULL. */
const struct function *function_of_binary(struct functions *table, const struct binary *binary);

/* Without a symbol, the name is "binary+0xposition", or the bare address. */
const struct function *function_at(struct functions *table, struct location location, u64 address);

void functions_free(struct functions *table);

#endif
