// SPDX-License-Identifier: GPL-2.0-only
/* Symbol tables against a scan of all their symbols. */
#include "unit.h"

#include <stdio.h>

#include "symbols/symbol_table.h"

#define SYMBOLS_MAX 300

struct model {
	struct symbol_entry symbols[SYMBOLS_MAX];
	size_t count;
	size_t own_count; /* the rest are the overlay's */
};

/* The overlay wins, then the later start, and then the one that was added later. */
static const struct symbol_entry *model_find(const struct model *model, u64 position)
{
	const struct symbol_entry *best = NULL;

	for (size_t i = 0; i < model->count; i++) {
		const struct symbol_entry *each = &model->symbols[i];
		const bool is_above =
			best && i >= model->own_count && best < model->symbols + model->own_count;

		if (position >= each->start && position < each->end &&
		    (!best || is_above || each->start >= best->start))
			best = each;
	}
	return best;
}

/* In clusters of all densities, some of them at the very ends of memory. */
static void fill(struct model *model, struct symbol_table *table)
{
	static const u64 bases[] = { 0, 20 * MIB, BIT(46), UINT64_MAX - BIT(30) };
	const u64 spread = BIT(4 + random_below(27)), longest = BIT(2 + random_below(12));
	struct symbol_table overlay = { 0 };
	char name[16];

	model->count = 1 + random_below(SYMBOLS_MAX);
	model->own_count = model->count - random_below(MIN(model->count, 20));
	for (size_t i = 0; i < model->count; i++) {
		const u64 start = bases[random_below(ARRAY_SIZE(bases))] + random_below(spread);

		model->symbols[i] =
			(struct symbol_entry){ .start = start,
					       .end = start + MIN(random_below(longest), ~start) };
		snprintf(name, sizeof(name), "%zu", i);
		symbol_table_add_named(i < model->own_count ? table : &overlay, model->symbols[i],
				       span_of_string(name, sizeof(name)));
	}
	symbol_table_overlay(table, &overlay);
	assert_true(symbol_table_finish(table));
}

/* Returns whether the lookup without a search had the answer. */
static bool check(const struct model *model, const struct symbol_table *table, u64 position)
{
	const struct symbol_entry *expected = model_find(model, position);
	bool out_of_memory = false;
	const struct symbol_range range = symbol_table_find(table, position, &out_of_memory);

	assert_int_equal(range.symbol ? strtol(range.symbol->name, NULL, 10) : -1,
			 expected ? expected - model->symbols : -1);
	assert_true(range.first <= position && position <= range.last);
	assert_ptr_equal(model_find(model, range.first), expected);
	assert_ptr_equal(model_find(model, range.last), expected);

	const struct symbol *nearest = NULL;

	vec_for_each(area, &table->areas) {
		const struct symbol *found = symbol_area_nearest(area, position);

		if (found)
			assert_ptr_equal(position < found->end ? found : NULL, range.symbol);
		nearest = nearest ?: found;
	}
	return nearest;
}

TEST(every_edge_of_every_symbol_has_the_right_answer)
{
	size_t checks = 0, at_hand = 0;

	for (int round = 0; round < 200; round++) {
		struct symbol_table table = { 0 };
		struct model model;

		fill(&model, &table);
		for (size_t i = 0; i < model.count; i++) {
			const struct symbol_entry *symbol = &model.symbols[i];
			const u64 positions[] = { symbol->start - 1, symbol->start, symbol->end - 1,
						  symbol->end,
						  symbol->end + random_below(32 * MIB) };

			for (size_t j = 0; j < ARRAY_SIZE(positions); j++, checks++)
				at_hand += check(&model, &table, positions[j]);
		}
		symbol_table_clear(&table);
	}
	assert_true(at_hand > checks / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_edge_of_every_symbol_has_the_right_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
