/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the kernel's records in time order, as perf does, in bounded memory.
 *
 * Records come in sorted runs, one for each ring buffer that perf emptied. Each run is kept in the
 * block it was read into, and runs are merged through a heap. When too many blocks wait, a run
 * keeps only its place in the file, or in a spool, until its turn.
 */
#ifndef PTD_SESSION_ORDER_H
#define PTD_SESSION_ORDER_H

#include "base/heap.h"
#include "base/spool.h"
#include "data/identify.h"
#include "data/reader.h"

/* Records of one block, sorted by time. */
struct sorted_run {
	struct indexed_records records;
	struct block *block;
	u64 number; /* ties in time go to the run that was read first */
	u64 origin; /* the offset in the file of the block, or of the compressed record */
	u16 file;
	bool compressed;
};

#define SAMPLE_RUNS_MAX 128

/* The load of one job for a worker, whose output should stay in its core's cache. */
#define JOB_LOAD (64 * KIB)

/*
 * A sample's fixed members make a line of text, and each further word of a call chain another. Past
 * the size of a call chain it is a stack dump, which makes far less.
 */
static inline size_t record_load(size_t size)
{
	const size_t further = MAX(size, 128) - 128;

	return 32 + further + 2 * MIN(further, KIB);
}

static inline size_t mean_load(struct indexed_records records)
{
	return record_load(((size_t)records.next->size + records.end[-1].size) / 2);
}

/* The plain samples (see record_index.h) that come next, once these runs are merged. */
struct sample_runs {
	const struct sorted_run *runs;
	size_t count;
};

struct order {
	struct reader reader;
	VEC(struct heap_entry) heap; /* of struct waiting_run */
	struct waiting_run *spare_runs;
	struct arena arena;
	u64 runs_made;
	size_t waiting_blocks;

	/* Runs that were given out last, whose blocks are held until the next call. */
	VEC(struct heap_entry) taken;
	VEC(struct sorted_run) samples;

	struct spool spool; /* in slots of a block's size */
	u64 slot_count;
	VEC(u64) free_slots;
	u64 set_aside_size, brought_back_size;

	u64 release_until;   /* records up to this time may go */
	u64 latest;	     /* the highest time read */
	u64 latest_at_round; /* and what it was at the last FINISHED_ROUND */
	bool at_end;
};

/* As for a reader. Trailers are read from `order->reader`. */
int order_open(struct order *order, struct recording *recording, struct error *err);
int order_next(struct order *order, struct ptd_record *record);
void order_close(struct order *order);

/*
 * Takes the plain samples before `until` that come next and are due already, which may be none.
 * They are valid as a record would be.
 */
int order_take_samples(struct order *order, u64 until, struct sample_runs *samples);

/* Views a record of the run, which is not yet identified. */
static ALWAYS_INLINE void sorted_run_view(const struct sorted_run *run,
					  const struct indexed_record *indexed, bool swap,
					  struct ptd_record *record)
{
	record_view(record, run->block->bytes + indexed->offset, swap);
	record->block = run->block;
	record->offset = run->origin + (run->compressed ? 0 : indexed->offset);
	record->file = run->file;
	record->compressed = run->compressed;
}

#endif
