/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of Thrift's compact protocol as Parquet's headers and footer need. */
#ifndef PTD_OUTPUT_PARQUET_THRIFT_H
#define PTD_OUTPUT_PARQUET_THRIFT_H

#include "output/parquet_encodings.h"

enum thrift_type {
	THRIFT_TRUE = 1,
	THRIFT_FALSE = 2,
	THRIFT_BYTE = 3,
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

/* A struct that is being written. Its fields come by rising id, at most 15 apart. */
struct thrift {
	struct buf *out;
	unsigned int last_id;
};

static inline void thrift_field(struct thrift *to, unsigned int id, enum thrift_type type)
{
	buf_putc(to->out, (char)((id - to->last_id) << 4 | type));
	to->last_id = id;
}

static inline void thrift_end(struct thrift *to)
{
	buf_putc(to->out, 0);
}

static inline void thrift_i32(struct thrift *to, unsigned int id, u64 value)
{
	thrift_field(to, id, THRIFT_I32);
	buf_zigzag(to->out, value);
}

static inline void thrift_i64(struct thrift *to, unsigned int id, u64 value)
{
	thrift_field(to, id, THRIFT_I64);
	buf_zigzag(to->out, value);
}

/* An element of a list of strings. */
static inline void thrift_bare_bytes(struct buf *out, const void *bytes, size_t size)
{
	buf_varint(out, size);
	buf_append(out, bytes, size);
}

static inline void thrift_bytes(struct thrift *to, unsigned int id, const void *bytes, size_t size)
{
	thrift_field(to, id, THRIFT_BINARY);
	thrift_bare_bytes(to->out, bytes, size);
}

static inline struct thrift thrift_struct(struct thrift *to, unsigned int id)
{
	thrift_field(to, id, THRIFT_STRUCT);
	return (struct thrift){ to->out, 0 };
}

static inline void thrift_empty_struct(struct thrift *to, unsigned int id)
{
	thrift_field(to, id, THRIFT_STRUCT);
	thrift_end(to);
}

/* The elements follow, without field headers. */
static inline void thrift_list(struct thrift *to, unsigned int id, enum thrift_type type, u64 count)
{
	thrift_field(to, id, THRIFT_LIST);
	buf_putc(to->out, (char)(MIN(count, 15) << 4 | type));
	if (count >= 15)
		buf_varint(to->out, count);
}

#endif
