// SPDX-License-Identifier: GPL-2.0-only
#include "report/rows.h"

/* A row's share of the hash table and of the array. */
#define ROW_OVERHEAD 64

/* Two chains of multiplications, which a CPU runs side by side, over the words of a long stack. */
u64 row_key_hash(const u32 *key, size_t words)
{
	u64 even = words, odd = 0;
	size_t i = 0;

	for (; i + 4 <= words; i += 4) {
		even = hash_u64(even ^ ((u64)key[i] << 32 | key[i + 1]));
		odd = hash_u64(odd ^ ((u64)key[i + 2] << 32 | key[i + 3]));
	}
	for (; i < words; i++)
		even = hash_u64(even ^ key[i]);
	return even + hash_u64(odd + 1);
}

struct row *row_table_get_hashed(struct row_table *table, const u32 *key, size_t words, u64 hash)
{
	const size_t key_size = words * sizeof(*key);
	struct row *row;

	/* Rows with one hash take the numbers that follow it. */
	for (; (row = idmap_get(&table->by_hash, hash)); hash++)
		if (likely(row->words == words && !memcmp(row->key, key, key_size)))
			return row;
	row = vec_reserve(&table->rows, 1) ? arena_alloc(&table->arena, sizeof(*row) + key_size)
					   : NULL;
	if (!row || !idmap_put(&table->by_hash, hash, row))
		return NULL;
	row->number = (u32)table->rows.count;
	row->words = (u32)words;
	memcpy(row->key, key, key_size);
	table->rows.items[table->rows.count++] = row;
	table->size += sizeof(*row) + key_size + ROW_OVERHEAD;
	return row;
}

static size_t values_size(const struct distribution *set)
{
	return MIN(set->count, DISTRIBUTION_EXACT_MAX) * sizeof(u64);
}

static struct distribution *spread_of(struct row_table *table, struct row *row, enum spread spread,
				      enum number_kind kind)
{
	if (unlikely(!row->spreads)) {
		row->spreads = arena_alloc(&table->arena, SPREADS * sizeof(*row->spreads));
		if (!row->spreads)
			return NULL;
		table->size += SPREADS * sizeof(*row->spreads);
	}
	if (!row->spreads[spread].count)
		row->spreads[spread].kind = kind;
	return &row->spreads[spread];
}

bool row_add_value(struct row_table *table, struct row *row, enum spread spread,
		   enum number_kind kind, u64 number)
{
	struct distribution *set = spread_of(table, row, spread, kind);

	if (set && !set->is_bucketed)
		table->size += sizeof(u64);
	return set && distribution_add(set, number);
}

static bool merge_values(struct row_table *whole, struct row *to, enum spread spread,
			 struct distribution *from)
{
	struct distribution *set = spread_of(whole, to, spread, from->kind);

	if (!set)
		return false;
	whole->size -= values_size(set);

	bool has_memory = distribution_merge(set, from);

	whole->size += values_size(set);
	return has_memory;
}

bool row_table_merge(struct row_table *whole, struct row_table *part)
{
	vec_for_each(each, &part->rows) {
		struct row *from = *each;
		struct row *to = row_table_get(whole, from->key, from->words);

		if (!to)
			return false;
		to->code_kinds |= from->code_kinds;
		for (enum side side = 0; side < SIDES; side++) {
			row_weights_add(&to->sides[side], &from->sides[side]);
			from->sides[side] = (struct row_weights){ 0 };
		}
		for (enum spread spread = 0; from->spreads && spread < SPREADS; spread++) {
			struct distribution *values = &from->spreads[spread];

			part->size -= values->keys.count * sizeof(u64);
			if (values->count && !merge_values(whole, to, spread, values))
				return false;
		}
	}
	return true;
}

void row_table_free(struct row_table *table)
{
	vec_for_each(row, &table->rows)
		for (enum spread spread = 0; (*row)->spreads && spread < SPREADS; spread++)
			distribution_free(&(*row)->spreads[spread]);
	idmap_free(&table->by_hash);
	vec_free(&table->rows);
	arena_free(&table->arena);
	*table = (struct row_table){ 0 };
}
