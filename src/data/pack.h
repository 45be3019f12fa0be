/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns records into COMPRESSED ones, on workers. Each job is one zstd frame, flushed at the end of
 * every record, as perf expects. What is not compressed waits in the jobs too, to keep its place.
 */
#ifndef PTD_DATA_PACK_H
#define PTD_DATA_PACK_H

#include "base/buf.h"
#include "base/bytes.h"
#include "base/error.h"

enum pack_kind {
	PACK_RECORD,	  /* a whole one, to be compressed */
	PACK_PLAIN,	  /* any bytes, to stay as they are */
	PACK_TRACE_RECORD /* the same, for a whole AUXTRACE record, whose place the writer notes */
};

struct packer_options {
	int level;
	bool swap;
	unsigned int workers;

	/* Gets the result, in order, on the caller's thread. */
	int (*put)(void *ctx, enum pack_kind kind, struct span bytes);
	void *ctx;
};

struct packer;

/* PTD_E_ARGUMENT for a level that zstd does not have. Free the packer either way. */
int packer_new(struct packer **made, const struct packer_options *options, struct error *err);
void packer_free(struct packer *packer);

int packer_add(struct packer *packer, enum pack_kind kind, struct span bytes);

/* Puts all that has been added. */
int packer_flush(struct packer *packer);

/* Appends the COMPRESSED feature. */
void packer_describe(const struct packer *packer, struct buf *feature);

#endif
