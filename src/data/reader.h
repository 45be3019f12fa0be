/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One pass over the records of a recording, in file order. A compressed record is followed by
 * the records inside it. Damage goes to the recording's log, and reading resumes after it.
 */
#ifndef PTD_DATA_READER_H
#define PTD_DATA_READER_H

#include "data/read_ahead.h"
#include "data/record_index.h"
#include "data/unpack.h"
#include "data/window.h"

struct reader {
	struct recording *recording;
	struct error *err;
	struct block_pool blocks;

	/* If set, called before waiting for a stream's writer. A failure ends the pass. */
	int (*idle)(void *ctx);
	void *idle_ctx;
	progress_fn *progress; /* the recording's, unless this pass is part of a larger one */

	size_t file;
	u64 size_before, total_size; /* of the files before that one, and of all */
	struct window outer;	     /* over the file */
	struct window inner;	     /* over what its compressed records expand to */
	struct unpacker unpacker;
	bool inner_lost; /* the inner window is not at the start of a record */
	u64 count;	 /* of records so far */

	struct read_ahead ahead;
	bool skips_blocks; /* the last trailer was so long that blocks read ahead would be wasted */
	struct indexed_records indexed; /* what is left of an index of `indexed_block` */
	struct block *indexed_block;

	u64 trailer_left;
	u64 trailer_owner;  /* the offset of the record that it follows */
	struct buf trailer; /* TRACING_DATA's is read ahead, as the recording needs it */
	u8 leader[64];	    /* a copy of that record, which outlasts the window's moves */
};

/* Fails for a stream that has been read before. Close the reader either way. */
int reader_open(struct reader *reader, struct recording *recording, struct error *err);
void reader_close(struct reader *reader);

/*
 * Has workers read a file's blocks, and with `indexes`, index them for reader_take_orderable(). The
 * pool must be freed before the reader is closed.
 */
void reader_use_workers(struct reader *reader, struct pool *pool, unsigned int workers,
			bool indexes);

/*
 * Returns 1 with the next record, 0 at the end, or a failure. The record is valid until the next
 * call. To keep it longer, hold its block; one with a trailer has none, and must be copied.
 */
int reader_next(struct reader *reader, struct ptd_record *record);

/*
 * Takes at once the sound records of the kernel's that come next and have been read already, for
 * a caller that only copies them. They may be none, and are valid as long as the last record.
 */
struct span reader_take_run(struct reader *reader);

/*
 * Lists the last record, which must be orderable, and takes the orderable ones that follow on from
 * it in its block. They make `*runs` sorted runs, and the list lasts as long as the block is held.
 */
int reader_take_orderable(struct reader *reader, const struct ptd_record *last,
			  struct indexed_records *taken, size_t *runs);

/* Returns 1 with the next piece of the last record's trailer, 0 after the last, or a failure. */
int reader_trailer(struct reader *reader, struct span *piece);

#endif
