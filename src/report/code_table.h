/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names and code locations that rows are keyed by. Each is kept once, by its content, so it
 * is the same on every worker and in a baseline, and outlives the recording that it came from.
 * Their numbers depend on which worker came first, and must not decide the order of any output.
 */
#ifndef PTD_REPORT_CODE_TABLE_H
#define PTD_REPORT_CODE_TABLE_H

#include <pthread.h>

#include "base/string_table.h"

/* What a string table spends on a string, besides its bytes. */
#define STRING_OVERHEAD 64

/* What tells locations apart, besides their binary. What is not asked for is not loaded. */
enum code_detail {
	DETAIL_FUNCTIONS = 1 << 0,
	DETAIL_LINES = 1 << 1,
	DETAIL_ADDRESSES = 1 << 2, /* and mappings */
};

enum code_kind {
	CODE_USER = 1 << 0,
	CODE_KERNEL = 1 << 1,
	CODE_JIT = 1 << 2,
	CODE_INLINED = 1 << 3,
};

struct code_function {
	const struct interned *name; /* NULL if it is not known */
	const struct interned *file; /* likewise */
	u32 line;
	u32 kind; /* one enum code_kind */
};

/* What is at one address. It is hashed as bytes, so it has no padding. */
struct code_location {
	const struct interned *binary; /* its path; NULL if nothing is mapped there */
	const struct interned *label;  /* stands for a function with no name: "[libc.so.6]" */
	const struct interned *build_id;
	u64 mapping_start, mapping_end, mapping_offset;
	u64 address;
	u64 count;
	struct code_function functions[]; /* the inlined ones, innermost first; then the real one */
};

static inline size_t code_location_size(size_t functions)
{
	return sizeof(struct code_location) + functions * sizeof(struct code_function);
}

/* Zero it, and call code_table_init(). */
struct code_table {
	unsigned int details; /* enum code_detail */
	const char *root;     /* of a tree, or NULL: it stands for each of its symbol versions */
	bool compares;	      /* two recordings; see code_table_binary() */
	bool is_in_baseline;  /* the current recording has been read */
	pthread_mutex_t lock;
	struct idmap paths; /* of the current recording's binaries, by their interned file names */
	struct string_table names;
	struct string_table locations;
	size_t size; /* of both, in bytes */
};

void code_table_init(struct code_table *table);
void code_table_free(struct code_table *table);

/* For any thread, as are the next four, which return NULL if memory ran out. */
size_t code_table_size(struct code_table *table);

const struct interned *code_table_name(struct code_table *table, const void *text, size_t size);

/*
 * The name of the binary at `path`. Compared recordings should agree on it, so all generated code
 * is then "[JIT]", and a baseline's binary has the path of its one namesake in the current one.
 */
const struct interned *code_table_binary(struct code_table *table, const char *path);

const struct interned *code_table_location(struct code_table *table,
					   const struct code_location *draft);

/* The location of a function that is known by its name alone. */
const struct interned *code_table_function(struct code_table *table, const char *name,
					   enum code_kind kind);

static inline const struct code_location *code_location_in(const struct interned *location)
{
	return (const struct code_location *)(const void *)location->text;
}

/* These two are for when the workers have finished. */
static inline const struct interned *code_name_at(const struct code_table *table, u32 number)
{
	return table->names.strings.items[number];
}

static inline const struct code_location *code_location_at(const struct code_table *table,
							   u32 number)
{
	return code_location_in(table->locations.strings.items[number]);
}

static inline const struct interned *code_function_label(const struct code_location *location,
							 size_t index)
{
	return location->functions[index].name ?: location->label;
}

/* Bytewise, with NULL last. */
int compare_names(const struct interned *a, const struct interned *b);

#endif
