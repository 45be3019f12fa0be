/* SPDX-License-Identifier: GPL-2.0-only */
/* The GNU build id, which ties a recording to one build of a binary. */
#ifndef PTD_SYMBOLS_BUILD_ID_H
#define PTD_SYMBOLS_BUILD_ID_H

#include "base/cursor.h"

#define BUILD_ID_MAX 20 /* perf cuts longer ones short */
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

struct build_id {
	u8 size;		/* zero if there is none */
	u8 bytes[BUILD_ID_MAX]; /* zero past `size` */
};

struct build_id build_id_from_bytes(const void *bytes, size_t size);

/* The id among ELF notes that are padded to `alignment`, 4 or 8. */
struct build_id build_id_from_notes(struct cursor notes, size_t alignment);

/* Ignores trailing zeros: before 5.10, perf padded every id to 20 bytes. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !a->size == !b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

/* Writes it in hexadecimal, and returns `text`. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

#endif
