/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a recording, as a file or a pipe. It frames, compresses and indexes records, but does not
 * look inside them: they come in the output's byte order.
 */
#ifndef PTD_DATA_WRITER_H
#define PTD_DATA_WRITER_H

#include "data/header.h"
#include "data/out_stream.h"
#include "data/pack.h"

struct writer_format {
	bool is_pipe;
	bool swap;
	int compression_level; /* zero for none */
	unsigned int workers;  /* that compress */
};

struct writer {
	struct header header; /* for the caller to fill in */
	struct out_stream out;
	struct error *err;
	bool is_pipe;
	struct packer *packer; /* NULL without compression */

	u64 record_count;
	u64 data_offset; /* zero until writer_announce() */
	VEC(struct wire_section) trace_index;
	bool has_trace;
};

/* It must not move afterwards. Close the writer whatever this returns. */
int writer_open(struct writer *writer, struct destination *destination,
		const struct writer_format *format, struct error *err);
void writer_close(struct writer *writer);

/*
 * Call it before the first record, and again when the header has changed. Only a pipe whose header
 * is among its records can do without.
 */
int writer_announce(struct writer *writer);

/* A whole record. Without `may_pack`, it is not compressed. */
int writer_record(struct writer *writer, struct span record, bool may_pack);

/* Whole records, of which none has a trailer. */
int writer_records(struct writer *writer, struct span records, size_t count);

/* Part of the last record's trailer. */
int writer_bytes(struct writer *writer, struct span bytes);

int writer_end_round(struct writer *writer);

/* Sends on all that a pipe has been given. */
int writer_flush(struct writer *writer);

/* Completes the recording. The destination is still to be committed. */
int writer_finish(struct writer *writer);

#endif
