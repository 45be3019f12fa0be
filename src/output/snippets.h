/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text that repeats, such as a thread's prefix or the line of a branch, is rendered once and then
 * copied by every worker. The cache forgets freely: a miss only costs the rendering.
 *
 * A snippet never changes, so reading takes no lock. A store that is full is replaced by an empty
 * one, which is larger up to a limit, and is freed when its last user has moved on.
 */
#ifndef PTD_OUTPUT_SNIPPETS_H
#define PTD_OUTPUT_SNIPPETS_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/buf.h"

#define SNIPPET_SIZE_MAX 896
#define SNIPPET_STEP 32 /* text is copied in steps of this size, past its end */

/* `owner` tells the kinds of snippet apart, and is never zero. */
struct snippet_key {
	u64 owner;
	u64 first;
	u64 second;
};

struct snippet {
	struct snippet_key key;
	size_t size;
	char text[];
};

/* What the workers share. Set `lock`. It needs no freeing once each has closed its snippets. */
struct snippet_stores {
	pthread_mutex_t lock;
	struct snippet_store *current;
	struct snippet_store *spare; /* of the largest size, to save the page faults of a new one */
};

/* One worker's view of a store. */
struct snippets {
	char *bytes;
	_Atomic(u32) *slots; /* offsets into `bytes`, where zero is a snippet that has no key */
	unsigned int shift;  /* from a hash to its slot */
	size_t capacity;
	struct snippet_store *store;
	struct snippet_stores *stores;
};

/* Takes a zeroed view. False if memory ran out. */
bool snippets_open(struct snippets *snippets, struct snippet_stores *stores);
void snippets_close(struct snippets *snippets);

static inline u64 snippet_hash(struct snippet_key key)
{
	return (key.owner * 31 + key.first + (key.second << 23 | key.second >> 41)) *
	       0x9e3779b97f4a7c15;
}

static ALWAYS_INLINE _Atomic(u32) *snippet_slot(const struct snippets *snippets, u64 hash)
{
	return &snippets->slots[hash >> snippets->shift];
}

/* The only snippet that can have a key with this hash. Valid until the next snippet is kept. */
static ALWAYS_INLINE const struct snippet *snippet_at(const struct snippets *snippets, u64 hash)
{
	return (const void *)(snippets->bytes + atomic_load_explicit(snippet_slot(snippets, hash),
								     memory_order_acquire));
}

static inline char *put_in_steps(char *out, const char *text, size_t size)
{
	size_t done = 0;

	do
		memcpy(out + done, text + done, SNIPPET_STEP);
	while ((done += SNIPPET_STEP) < size);
	return out + size;
}

static ALWAYS_INLINE bool snippet_is(const struct snippet *snippet, struct snippet_key key)
{
	return !((snippet->key.owner ^ key.owner) | (snippet->key.first ^ key.first) |
		 (snippet->key.second ^ key.second));
}

/* Appends the text of `key`. False if it has to be rendered, and then passed to snippet_keep(). */
static ALWAYS_INLINE bool snippet_replay(struct snippets *snippets, struct snippet_key key,
					 struct buf *out)
{
	const struct snippet *snippet = snippet_at(snippets, snippet_hash(key));

	if (unlikely(!snippet_is(snippet, key)))
		return false;
	buf_commit(out, put_in_steps(buf_reserve(out, SNIPPET_SIZE_MAX + SNIPPET_STEP),
				     snippet->text, snippet->size));
	return true;
}

/* Remembers what was appended to `out` since its size was `start`, padded to `least` bytes. */
void snippet_keep_at(struct snippets *snippets, u64 hash, struct snippet_key key,
		     const struct buf *out, size_t start, size_t least);

static inline void snippet_keep(struct snippets *snippets, struct snippet_key key,
				const struct buf *out, size_t start)
{
	snippet_keep_at(snippets, snippet_hash(key), key, out, start, SNIPPET_STEP);
}

/* Appends the text of `key`, running the statement `render` to make it if need be. */
#define snippet_append(snippets, key, out, render)                                 \
	do {                                                                       \
		const struct snippet_key snippet_key_ = key;                       \
		if (!snippet_replay(snippets, snippet_key_, out)) {                \
			size_t snippet_start_ = (out)->size;                       \
			render;                                                    \
			snippet_keep(snippets, snippet_key_, out, snippet_start_); \
		}                                                                  \
	} while (0)

#endif
