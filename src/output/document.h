/* SPDX-License-Identifier: GPL-2.0-only */
/* An output that is composed on one thread and written in pieces. A failure is sticky. */
#ifndef PTD_OUTPUT_DOCUMENT_H
#define PTD_OUTPUT_DOCUMENT_H

#include "base/buf.h"

#define DOCUMENT_PIECE_SIZE (256 * KIB)

/* Zero it, and set the first two members. Report a lack of memory with buf_fail() on `text`. */
struct document {
	int (*write)(void *ctx, struct buf *text); /* fails if the buf has */
	void *ctx;

	struct buf text;
	int result;
};

static inline void document_write(struct document *document)
{
	if (!document->result)
		document->result = document->write(document->ctx, &document->text);
	document->text.size = 0;
}

/* Writes the text if there is much of it. False once anything has failed. */
static inline bool document_advance(struct document *document)
{
	if (document->text.size >= DOCUMENT_PIECE_SIZE || document->text.failed)
		document_write(document);
	return !document->result;
}

/* Writes the rest, frees it, and returns the first failure. */
static inline int document_close(struct document *document)
{
	document_write(document);
	buf_free(&document->text);
	return document->result;
}

#endif
