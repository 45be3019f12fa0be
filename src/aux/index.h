/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The index of a trace: for each CPU or thread, one stream of bytes and the tables that say what
 * was lost from it, which thread ran and which event had which counter. One pass over the
 * records builds it; after that it is read-only, and workers decode from it in any order.
 */
#ifndef PTD_AUX_INDEX_H
#define PTD_AUX_INDEX_H

#include "aux/config.h"
#include "base/simd.h"
#include "base/spill_table.h"
#include "data/layout.h"
#include "event/catalog.h"
#include "session/machine.h"

#define COUNTER_SLOTS 64

/* Every slot in use is written again this often, so that no reader replays from the start. */
#define COUNTER_REFRESH_ROWS 128

#define PIECE_IN_SPOOL UINT16_MAX

/* Where a part of a queue's stream is stored. */
struct piece_row {
	u64 position; /* in the stream that the pieces make up */
	u64 size;
	u64 aux_offset; /* as AUX records count */
	u64 file_offset;
	u64 reference; /* a TSC value from after it was written */
	u16 file;
	u8 gap_before; /* an enum gap_reason */
};

/* The AUX buffer was full at this offset. */
struct loss_row {
	u64 aux_offset;
};

/* The trace before this offset was written before the record with this stamp. */
struct mark_row {
	u64 aux_offset;
	u64 stamp;
	const struct thread *thread;
};

/* A thread has the CPU. Trace from `since` on is its own, though it came only at `arrived`. */
struct sched_row {
	u64 since;
	u64 arrived;
	const struct thread *thread;
};

/* From AUX_OUTPUT_HW_ID. */
struct counter_row {
	u64 stamp;
	u64 id;
	u32 attr_index;
	u32 slot;
};

struct aux_queue {
	u32 number;
	s32 cpu;		     /* -1 in a per-thread recording */
	const struct thread *thread; /* where no table says better */
	struct spill_table pieces, losses, marks, sched_rows, counters;

	/* For building the tables. */
	u64 left_at; /* when the CPU was given up to a thread not yet known */
	u64 aux_end;
	struct counter_row *slots;
	size_t rows_since_refresh;
	struct piece_row snapshot; /* the last one, whole */
};

struct aux_decoder;

struct aux_index {
	const struct aux_decoder *decoder;
	struct aux_config config;
	struct recording *recording;
	struct machine *machine;
	const struct simd *simd;

	VEC(struct aux_queue *) queues; /* by CPU or thread, once finished */
	struct idmap by_idx, by_place, by_id_position;
	bool records_timed; /* stamps are times */
	bool has_switches;
	bool has_type[RECORD_TYPES]; /* whether the recording has a sound record of that type */
	u64 last_stamp;
	u64 size;
	u64 bad_hw_ids;

	struct spill_store store;
	struct spool spool; /* trace that came inside compressed records */
};

/* The recording's prelude has been read. This alone fills in `config`. */
void aux_index_init(struct aux_index *trace, const struct aux_decoder *decoder,
		    struct recording *recording, struct machine *machine);

/* Reads a seekable recording, and gives the machine its whole history too. */
int aux_index_build(struct aux_index *trace, const struct catalog *catalog, unsigned int workers,
		    struct error *err);
void aux_index_free(struct aux_index *trace);

/* The stamp of the `number`th record of the file. */
static inline u64 aux_stamp(const struct aux_index *trace, const struct ptd_record *record,
			    u64 number)
{
	return trace->records_timed ? record_time(record) : number;
}

/* Whether the trace's own times can be looked up in the tables. If not, marks give the stamp. */
static inline bool aux_stamps_are_times(const struct aux_index *trace)
{
	return trace->config.timed && trace->records_timed;
}

static inline u64 queue_size(const struct aux_queue *queue)
{
	const struct piece_row *last = spill_table_last(&queue->pieces);

	return last ? last->position + last->size : 0;
}

/* The queue of a CPU, or with -1 of a thread; and the one that a record is about. Or NULL. */
const struct aux_queue *aux_queue_at(const struct aux_index *trace, s32 cpu, s32 tid);
const struct aux_queue *aux_queue_of(const struct aux_index *trace,
				     const struct ptd_record *record);

/* Reads `size` bytes from `skip` bytes into a piece. For any thread. */
int piece_read(const struct aux_index *trace, const struct piece_row *piece, u64 skip, void *data,
	       size_t size, struct error *err);

#endif
