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
};

struct writer {
	struct header header; /* for the caller to fill in */
	struct out_stream out;
	struct error *err;
	bool is_pipe;
	struct packer *packer; /* NULL without compression */

	u64 record_count; /* without those that came as bytes */
	u64 data_offset;  /* zero until writer_announce() */
	VEC(struct wire_section) trace_index;
	bool has_trace;
};

/* Close the writer whatever this returns. */
int writer_open(struct writer *writer, struct destination *destination,
		const struct writer_format *format, struct error *err);
void writer_close(struct writer *writer);

/*
 * Call it before the first record, and again when the header has changed. Only a pipe whose header
 * is among its records can do without.
 */
int writer_announce(struct writer *writer);

/* A whole record. The second is for one that is not to be compressed. */
int writer_record(struct writer *writer, const u8 *bytes, size_t size);
int writer_unpacked_record(struct writer *writer, const u8 *bytes, size_t size);

/* Part of the last record's trailer; or, without compression, any of the kernel's records. */
int writer_bytes(struct writer *writer, struct span bytes);

int writer_end_round(struct writer *writer);

/* Sends on all that a pipe has been given. */
int writer_flush(struct writer *writer);

/* Completes the recording. The destination is still to be committed. */
int writer_finish(struct writer *writer);

#endif
