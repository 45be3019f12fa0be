/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes COMPRESSED records: one zstd stream, flushed at the end of each, as perf expects. */
#ifndef PTD_DATA_PACK_H
#define PTD_DATA_PACK_H

#include <zstd.h>

#include "base/buf.h"
#include "base/error.h"
#include "data/wire.h"

/* Even if this much does not shrink, it fits one record. perf fails on one that yields nothing. */
#define PACK_INPUT_MAX (62 * KIB)

struct packer {
	ZSTD_CCtx *stream;
	int level;
	bool swap;
	u64 total_in;
	u64 total_out;
	size_t size; /* of the input that waits */
	u8 input[PACK_INPUT_MAX];
	u8 record[RECORD_SIZE_MAX];
};

/* PTD_E_ARGUMENT for a level that zstd does not have. Free the packer either way. */
int packer_new(struct packer **packer, int level, bool swap, struct error *err);
void packer_free(struct packer *packer);

/* Turns the input that waits into a record, which is valid until the next call. */
int packer_flush(struct packer *packer, struct span *record, struct error *err);

/* Appends the COMPRESSED feature. */
void packer_describe(const struct packer *packer, struct buf *feature);

#endif
