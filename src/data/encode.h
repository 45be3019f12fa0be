/* SPDX-License-Identifier: GPL-2.0-only */
/* The opposite of a cursor: appends perf's integers, strings and records in a byte order. */
#ifndef PTD_DATA_ENCODE_H
#define PTD_DATA_ENCODE_H

#include <ptdump/record.h>

#include "base/buf.h"
#include "data/wire.h"

struct encoder {
	struct buf *out;
	bool swap;
};

static inline void encode_uint(const struct encoder *e, size_t size, u64 value)
{
	char *at = buf_reserve(e->out, size);

	store_uint(at, size, value, e->swap);
	buf_commit(e->out, at + size);
}

static inline void encode_u32(const struct encoder *e, u32 value)
{
	encode_uint(e, sizeof(u32), value);
}

static inline void encode_u64(const struct encoder *e, u64 value)
{
	encode_uint(e, sizeof(u64), value);
}

/* Appends zeros until what was appended since size `start` is a whole number of words. */
static inline void encode_padding(const struct encoder *e, size_t start)
{
	buf_fill(e->out, 0, (start - e->out->size) % sizeof(u64));
}

/* A string of a header feature: its padded length, then its text. */
static inline void encode_string(const struct encoder *e, const char *text)
{
	size_t length = strlen(text), size = align_up(length + 1, 64);

	encode_u32(e, (u32)size);
	buf_append(e->out, text, length);
	buf_fill(e->out, 0, size - length);
}

static inline void encode_record_header(void *at, u32 type, u16 misc, size_t size, bool swap)
{
	wire_store(at, swap, header, type, type);
	wire_store(at, swap, header, misc, misc);
	wire_store(at, swap, header, size, size);
}

/* Leaves room for a record's header, and returns its place for encode_record_end(). */
static inline size_t encode_record_start(const struct encoder *e)
{
	size_t start = e->out->size;

	encode_u64(e, 0);
	return start;
}

/* False, with the record taken back, if it is too large to be one. */
static inline bool encode_record_end(const struct encoder *e, size_t start, u32 type, u16 misc)
{
	size_t size = e->out->size - start;

	/* The owner of the buffer reports that memory ran out. */
	if (e->out->failed)
		return true;
	if (size > RECORD_SIZE_MAX)
		e->out->size = start;
	else
		encode_record_header(e->out->data + start, type, misc, size, e->swap);
	return size <= RECORD_SIZE_MAX;
}

#endif
