/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the kernel's records in time order, as perf does, in bounded memory.
 *
 * Records come in sorted runs, one for each ring buffer that perf emptied. Each run is
 * kept in the block it was read into, and runs are merged through a heap. When too
 * many blocks wait, a run keeps only its place in the file, or in a spool, until its turn.
 */
#ifndef PTD_SESSION_ORDER_H
#define PTD_SESSION_ORDER_H

#include "base/spool.h"
#include "data/reader.h"

struct run {
	u64 time;	     /* of its next record */
	u64 number;	     /* ties go to the run that was read first */
	struct block *block; /* NULL while it is set aside */
	u32 next;	     /* within the block */
	u32 size;	     /* of the records that are left */
	u64 offset;	     /* to report for the next record */
	u64 spool_offset;
	u16 file;
	bool compressed;
	bool spooled;
};

struct order {
	struct reader reader;
	VEC(struct run) heap;
	struct run growing; /* ends with the record read last */
	u64 growing_until;  /* that record's time */
	u64 runs_made;
	struct block *spent; /* holds the record delivered last */
	u64 set_aside_size, brought_back_size;
	struct spool spool;
	struct ptd_record peeked; /* the next record of the first run, if `has_peeked` */
	bool has_peeked;

	u64 release_until;   /* records up to this time may go */
	u64 latest;	     /* the highest time read */
	u64 latest_at_round; /* and what it was at the last FINISHED_ROUND */
	bool at_end;
};

/* As for a reader. Trailers are read from `order->reader`. */
int order_open(struct order *order, struct recording *recording, struct error *err);
int order_next(struct order *order, struct ptd_record *record);
void order_close(struct order *order);

#endif
