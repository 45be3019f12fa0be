/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text that repeats, such as a thread's prefix or a frame with its symbol, is rendered once and
 * then copied. The cache forgets freely: a miss only costs the rendering.
 */
#ifndef PTD_OUTPUT_SNIPPETS_H
#define PTD_OUTPUT_SNIPPETS_H

#include "base/buf.h"

#define SNIPPET_SLOT_BITS 16
#define SNIPPET_STORE_SIZE (4096 * KIB)
#define SNIPPET_SIZE_MAX 896
#define SNIPPET_STEP 32	  /* text is copied in steps of this size, past its end */
#define SNIPPET_SLACK 192 /* that can be read from the start of any snippet */

/* `owner` tells the kinds of snippet apart, and is never zero. */
struct snippet_key {
	u64 owner;
	u64 first;
	u64 second;
};

/* A zeroed cache is empty. */
struct snippets {
	struct snippet {
		struct snippet_key key;
		u32 start;
		u32 size;
	} slots[1 << SNIPPET_SLOT_BITS];
	size_t used;
	char store[SNIPPET_STORE_SIZE + SNIPPET_SLACK];
};

static inline struct snippet *snippet_slot(struct snippets *snippets, struct snippet_key key)
{
	u64 hash = (key.owner * 31 + key.first + (key.second << 23 | key.second >> 41)) *
		   0x9e3779b97f4a7c15;

	return &snippets->slots[hash >> (64 - SNIPPET_SLOT_BITS)];
}

static inline char *put_in_steps(char *out, const char *text, size_t size)
{
	size_t done = 0;

	do
		memcpy(out + done, text + done, SNIPPET_STEP);
	while ((done += SNIPPET_STEP) < size);
	return out + size;
}

static ALWAYS_INLINE bool snippet_is(const struct snippet *slot, struct snippet_key key)
{
	return !((slot->key.owner ^ key.owner) | (slot->key.first ^ key.first) |
		 (slot->key.second ^ key.second));
}

static ALWAYS_INLINE const struct snippet *snippet_find(struct snippets *snippets,
							struct snippet_key key)
{
	const struct snippet *slot = snippet_slot(snippets, key);

	return likely(snippet_is(slot, key)) ? slot : NULL;
}

/* Appends the text of `key`. False if it has to be rendered, and then passed to snippet_keep(). */
static ALWAYS_INLINE bool snippet_replay(struct snippets *snippets, struct snippet_key key,
					 struct buf *out)
{
	const struct snippet *slot = snippet_find(snippets, key);

	if (unlikely(!slot))
		return false;
	buf_commit(out, put_in_steps(buf_reserve(out, SNIPPET_SIZE_MAX + SNIPPET_STEP),
				     snippets->store + slot->start, slot->size));
	return true;
}

/* Remembers what was appended to `out` since its size was `start`. */
void snippet_keep_in(struct snippets *snippets, struct snippet *slot, struct snippet_key key,
		     const struct buf *out, size_t start);

static inline void snippet_keep(struct snippets *snippets, struct snippet_key key,
				const struct buf *out, size_t start)
{
	snippet_keep_in(snippets, snippet_slot(snippets, key), key, out, start);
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
