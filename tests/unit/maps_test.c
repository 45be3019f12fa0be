// SPDX-License-Identifier: GPL-2.0-only
/* Address spaces against a plain array with a mapping for each address. */
#include "unit.h"

#include <string.h>

#include "session/maps.h"

#define ADDRESSES 6000
#define CHANGES 8000
#define SNAPSHOTS 16

struct model {
	const struct maps *maps;
	const struct mapping *at[ADDRESSES];
};

static void add(struct model *model, u64 start, u64 size, struct arena *arena)
{
	struct mapping *mapping = arena_alloc(arena, sizeof(*mapping));

	*mapping = (struct mapping){ .start = start, .end = MIN(start + size, ADDRESSES - 1) };
	assert_true(maps_add(&model->maps, mapping, arena));
	for (u64 address = start; address < mapping->end; address++)
		model->at[address] = mapping;
}

/* Each range must be right, and as long as it can be. */
static void check(const struct model *model)
{
	for (u64 first = 0, last; first < ADDRESSES; first = last + 1) {
		for (last = first; last + 1 < ADDRESSES && model->at[last + 1] == model->at[first];)
			last++;

		struct mapping_range range =
			maps_find(model->maps, first + random_below(last - first + 1));

		assert_ptr_equal(range.mapping, model->at[first]);
		assert_int_equal(range.first, first);
		assert_int_equal(range.last, last == ADDRESSES - 1 ? UINT64_MAX : last);
	}
}

TEST(every_snapshot_keeps_its_answers)
{
	static struct model now, earlier[SNAPSHOTS];
	struct arena arena = { 0 };

	for (size_t i = 0; i < CHANGES; i++) {
		add(&now, random_below(ADDRESSES - 1), random_below(i % 500 == 499 ? 2000 : 5),
		    &arena);
		if (i < 40 || i % 97 == 0)
			check(&now);
		if (i % 501 == 0)
			earlier[i / 501] = now;
	}
	for (size_t i = 0; i < SNAPSHOTS; i++) {
		check(&earlier[i]);
		for (size_t more = 0; more < 20; more++)
			add(&earlier[i], random_below(ADDRESSES - 1), random_below(ADDRESSES),
			    &arena);
		check(&earlier[i]);
	}
	check(&now);
	arena_free(&arena);
}

TEST(mappings_in_either_order_of_address)
{
	static struct model rising, falling;
	struct arena arena = { 0 };

	for (u64 start = 0; start < ADDRESSES - 2; start += 2) {
		add(&rising, start, 1, &arena);
		add(&falling, ADDRESSES - 3 - start, 2, &arena);
	}
	check(&rising);
	check(&falling);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_snapshot_keeps_its_answers),
		cmocka_unit_test(mappings_in_either_order_of_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
