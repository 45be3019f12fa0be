/* SPDX-License-Identifier: GPL-2.0-only */
/* What a kind of AUX trace provides. pipeline/aux_decoders.c lists the kinds. */
#ifndef PTD_AUX_DECODER_H
#define PTD_AUX_DECODER_H

#include "aux/rows.h"
#include "event/catalog.h"
#include "event/itrace.h"

/* What a decoder is to make events of. All of it outlasts the decoder. */
struct aux_setup {
	const struct aux_index *trace;
	const struct catalog *catalog;
	const struct filter *filter;
	const struct itrace *itrace;
	unsigned int workers;
	bool whole_flow; /* every branch, whatever the filter and `itrace` say */
};

/* How an open decoder is to be driven. */
struct aux_plan {
	u64 chunk_size;
	bool has_branches;
	bool stitches;	      /* items are whole only once `stitch` has had their span */
	bool follows_threads; /* from queue to queue, so every queue is needed */
	bool emits_in_order;  /* on one thread, and from the start of the trace */
	bool has_late_items;  /* which can be as early as the start of the chunk before theirs */
};

/* Items of one list of a chunk. */
struct aux_slice {
	const struct aux_chunk *chunk;
	const struct aux_item *next;
	const struct aux_item *end;
};

struct aux_overlap {
	bool joins;	 /* the new bytes carry straight on from the old */
	u64 repeated;	 /* bytes at the start of the new piece to pass over */
	u64 old_padding; /* bytes at the end of the old one that were not trace */
};

/* Functions that return an int give 0 or a failure. */
struct aux_decoder {
	const char *name;
	u32 type; /* in AUXTRACE_INFO */
	enum arch arch;

	void (*read_config)(struct aux_config *config, const struct recording *recording);

	/* Snapshots and AUX samples copy a ring buffer, so each may repeat the end of the last. */
	int (*find_overlap)(const struct aux_index *trace, const struct piece_row *old,
			    const struct piece_row *new, struct aux_overlap *overlap,
			    struct error *err);

	/* In a timed trace, the time of the first chunk from `position` on; or UINT64_MAX. */
	int (*sync_time)(const struct aux_index *trace, const struct aux_queue *queue, u64 position,
			 u64 *time, struct error *err);

	/* Close `*decoder` whatever this returns, unless it is NULL. */
	int (*open)(const struct aux_setup *setup, struct aux_plan *plan, void **decoder,
		    struct error *err);
	void (*close)(void *decoder);

	/* On a worker: turns the bytes of a chunk that has been reset into timed items. */
	int (*decode)(void *decoder, unsigned int worker, struct aux_chunk *chunk,
		      struct error *err);
	void (*drop_rest)(struct aux_chunk *chunk);

	/* On the coordinating thread: the chunks of each queue, in order. */
	void (*receive)(void *decoder, struct aux_chunk *chunk);

	/*
	 * There too: the spans of all queues in time order, to join what they split. False without
	 * memory.
	 */
	bool (*stitch)(void *decoder, struct aux_chunk *chunk, const struct context_span *span);

	/*
	 * Whether items from `*since` on still wait for a span. All before `now` have been
	 * stitched.
	 */
	bool (*waits)(void *decoder, u64 now, u64 *since);

	/* On a worker: makes events of the next item, and any after it up to the time `through`. */
	int (*emit)(void *decoder, struct aux_slice *items, u64 through, struct emitter *to);
};

#endif
