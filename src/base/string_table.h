/* SPDX-License-Identifier: GPL-2.0-only */
/* Byte strings, each kept once and numbered. A zeroed table is empty. */
#ifndef PTD_BASE_STRING_TABLE_H
#define PTD_BASE_STRING_TABLE_H

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"

/* It does not move while its table lives. */
struct interned {
	u32 number; /* counts from 0, in the order of first use */
	u32 length;
	char text[]; /* aligned to 8 bytes, and followed by a NUL */
};

struct string_table {
	VEC(const struct interned *) strings; /* by number */
	struct idmap by_hash;
	struct arena arena;
};

/* The table's copy of the bytes, which may hold NULs. NULL if memory ran out. */
const struct interned *string_table_add(struct string_table *table, const void *bytes,
					size_t length);

/* NULL if the table does not have them. */
const struct interned *string_table_find(const struct string_table *table, const void *bytes,
					 size_t length);

void string_table_free(struct string_table *table);

#endif
