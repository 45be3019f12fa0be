// SPDX-License-Identifier: GPL-2.0-only
#include "output/snippets.h"

#include <stdlib.h>

#define STORE_SIZE_MIN (64 * KIB)
#define STORE_SIZE_MAX (8 * MIB)
#define STORE_GROWTH 16
#define BYTES_PER_SLOT 64

struct snippet_store {
	unsigned int users; /* guarded by the lock of the stores */
	size_t capacity;
	_Atomic(size_t) used;
	_Alignas(CACHE_LINE) _Atomic(u32) slots[]; /* and after them the bytes */
};

/* The caller of these two has the lock. */
static struct snippet_store *new_store(struct snippet_stores *stores, size_t capacity)
{
	const size_t head = sizeof(struct snippet_store) + capacity / BYTES_PER_SLOT * sizeof(u32);
	struct snippet_store *store = stores->spare ?: aligned_alloc(CACHE_LINE, head + capacity);

	stores->spare = NULL;
	if (store) {
		memset(store, 0, head + CACHE_LINE);
		store->capacity = capacity;
		store->used = CACHE_LINE;
	}
	return store;
}

static void leave_store(struct snippets *snippets)
{
	struct snippet_stores *stores = snippets->stores;
	struct snippet_store *store = snippets->store;

	if (!store || --store->users)
		return;
	if (stores->current == store) {
		free(stores->spare);
		stores->current = stores->spare = NULL;
	}
	if (stores->current && !stores->spare && store->capacity == STORE_SIZE_MAX)
		stores->spare = store;
	else
		free(store);
}

/* Moves on to a newer store. If memory runs out, it stays where it is. */
static void renew_store(struct snippets *snippets)
{
	struct snippet_stores *stores = snippets->stores;

	pthread_mutex_lock(&stores->lock);

	struct snippet_store *store = stores->current;

	if (!store || store == snippets->store)
		store = new_store(stores,
				  MIN(MAX(snippets->capacity * STORE_GROWTH, STORE_SIZE_MIN),
				      STORE_SIZE_MAX));
	if (store) {
		const size_t slot_count = store->capacity / BYTES_PER_SLOT;

		stores->current = store;
		store->users++;
		leave_store(snippets);
		*snippets = (struct snippets){ (char *)(store->slots + slot_count),
					       store->slots,
					       64 - lowest_bit(slot_count),
					       store->capacity,
					       store,
					       stores };
	}
	pthread_mutex_unlock(&stores->lock);
}

bool snippets_open(struct snippets *snippets, struct snippet_stores *stores)
{
	snippets->stores = stores;
	renew_store(snippets);
	return snippets->store;
}

void snippets_close(struct snippets *snippets)
{
	if (!snippets->store)
		return;
	pthread_mutex_lock(&snippets->stores->lock);
	leave_store(snippets);
	pthread_mutex_unlock(&snippets->stores->lock);
	snippets->store = NULL;
}

void snippet_keep_at(struct snippets *snippets, u64 hash, struct snippet_key key,
		     const struct buf *out, size_t start, size_t least)
{
	const size_t size = out->size - start;

	if (out->failed || size > SNIPPET_SIZE_MAX)
		return;

	const size_t room = sizeof(struct snippet) + align_up(MAX(size, least), SNIPPET_STEP);
	const size_t at =
		atomic_fetch_add_explicit(&snippets->store->used, room, memory_order_relaxed);

	if (at + room > snippets->capacity) {
		renew_store(snippets);
		return;
	}

	struct snippet *snippet = (struct snippet *)(snippets->bytes + at);

	*snippet = (struct snippet){ key, size };
	if (size)
		memcpy(snippet->text, out->data + start, size);
	atomic_store_explicit(snippet_slot(snippets, hash), (u32)at, memory_order_release);
}
