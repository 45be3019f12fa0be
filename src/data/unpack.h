/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Expands the COMPRESSED and COMPRESSED2 records of one file. They form a single zstd stream,
 * flushed but never ended, and a record inside it may straddle two of them.
 */
#ifndef PTD_DATA_UNPACK_H
#define PTD_DATA_UNPACK_H

#include <zstd.h>

#include "base/error.h"
#include "data/record.h"

/* A zeroed one is ready. */
struct unpacker {
	ZSTD_DStream *stream;
	ZSTD_inBuffer input;
	u64 offset;   /* of the record being expanded */
	u64 expanded; /* from it so far */
	bool has_more;
	bool broken; /* until a record starts a new frame */
};

/* The bytes of `record` must stay in place while `has_more` is set. */
int unpacker_feed(struct unpacker *unpacker, const struct ptd_record *record, struct error *err);

/* Returns how many bytes it wrote, or PTD_E_DAMAGED or PTD_E_LIMIT with the cause in `err`. */
long unpacker_expand(struct unpacker *unpacker, u8 *data, size_t size, struct error *err);

void unpacker_free(struct unpacker *unpacker);

#endif
