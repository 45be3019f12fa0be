/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of weights and statistics, each with a key of 32-bit words. A zeroed table is empty. */
#ifndef PTD_REPORT_ROWS_H
#define PTD_REPORT_ROWS_H

#include "base/arena.h"
#include "base/distribution.h"

enum side {
	SIDE_CURRENT,
	SIDE_BASELINE,
	SIDES,
};

/* The values whose spread a row can hold. */
enum spread {
	SPREAD_STATS,
	SPREAD_HISTOGRAM,
	SPREADS,
};

struct row_weights {
	u64 samples;
	u64 self;
	u64 total;
};

/* Its key is within it, as a lookup among many rows costs a cache miss for each pointer. */
struct row {
	struct distribution *spreads; /* SPREADS of them, or NULL before the first value */
	u64 last_sample;	      /* that `total` has counted, so that recursion counts once */
	struct row_weights sides[SIDES];
	u32 number;    /* its index in the table */
	u8 code_kinds; /* of the functions that it stands for */
	u32 words;
	u32 key[];
};

struct row_table {
	VEC(struct row *) rows;
	struct idmap by_hash;
	struct arena arena;
	size_t size; /* in bytes; it depends on the contents alone, and never falls as they grow */
};

static inline void row_weights_add(struct row_weights *to, const struct row_weights *from)
{
	to->samples += from->samples;
	to->self += from->self;
	to->total += from->total;
}

u64 row_key_hash(const u32 *key, size_t words);
struct row *row_table_get_hashed(struct row_table *table, const u32 *key, size_t words, u64 hash);

/* Finds or adds a row, which does not move. NULL if memory ran out. */
static inline struct row *row_table_get(struct row_table *table, const u32 *key, size_t words)
{
	return row_table_get_hashed(table, key, words, row_key_hash(key, words));
}

/* Ahead of a lookup: first the one, and some time later the other. */
static inline void row_table_prefetch_slot(const struct row_table *table, u64 hash)
{
	if (table->by_hash.capacity)
		__builtin_prefetch(&table->by_hash.slots[idmap_home(&table->by_hash, hash)]);
}

static inline void row_table_prefetch_row(const struct row_table *table, u64 hash)
{
	const struct row *row = idmap_get(&table->by_hash, hash);
	const size_t usual_size = 256;

	for (size_t at = 0; row && at < usual_size; at += CACHE_LINE)
		prefetch_ahead(row, at);
}

/* These return false if memory ran out. */
bool row_add_value(struct row_table *table, struct row *row, enum spread spread,
		   enum number_kind kind, u64 number);

/* Moves the weights and values of `part` to `whole`. The rows of `part` stay, and are zero. */
bool row_table_merge(struct row_table *whole, struct row_table *part);

void row_table_free(struct row_table *table);

#endif
