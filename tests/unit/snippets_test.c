// SPDX-License-Identifier: GPL-2.0-only
/* Workers that share snippets get the text of their key, while stores fill and are replaced. */
#include "unit.h"

#include "output/snippets.h"

#define WORKERS 4
#define KEYS 40000 /* their texts overflow the largest store */

struct worker {
	pthread_t thread;
	struct snippet_stores *stores;
	size_t replayed, wrong;
};

static void render(u64 number, struct buf *out)
{
	buf_unsigned(out, number);
	buf_fill(out, (char)('a' + number % 26), number % (SNIPPET_SIZE_MAX + 20));
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct snippets snippets = { 0 };
	struct buf out = { 0 }, expected = { 0 };

	for (u64 i = 0; i < 3 * KEYS && (i || snippets_open(&snippets, worker->stores)); i++) {
		const u64 number = i % 2 ? i % 100 : i / 2 % KEYS;
		const struct snippet_key key = { 1, number, 0 };

		out.size = expected.size = 0;
		render(number, &expected);
		if (snippet_replay(&snippets, key, &out)) {
			worker->replayed++;
			worker->wrong += !!strcmp(buf_string(&out), buf_string(&expected));
		} else {
			snippet_keep(&snippets, key, &expected, 0);
		}
	}
	snippets_close(&snippets);
	buf_free(&out);
	buf_free(&expected);
	return NULL;
}

TEST(a_snippet_is_the_text_of_its_key)
{
	struct snippet_stores stores = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct worker workers[WORKERS];

	for (size_t i = 0; i < WORKERS; i++) {
		workers[i] = (struct worker){ .stores = &stores };
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (size_t i = 0; i < WORKERS; i++) {
		pthread_join(workers[i].thread, NULL);
		assert_int_equal(workers[i].wrong, 0);
		assert_true(workers[i].replayed > KEYS);
	}
	assert_null(stores.current);
	assert_null(stores.spare);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_snippet_is_the_text_of_its_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
