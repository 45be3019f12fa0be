/* SPDX-License-Identifier: GPL-2.0-only */
/* Merges by time the code that the announced jitdumps have still to load or move. */
#ifndef PTD_SESSION_JIT_QUEUE_H
#define PTD_SESSION_JIT_QUEUE_H

#include "base/arena.h"
#include "base/heap.h"
#include "data/record.h"
#include "symbols/binaries.h"
#include "symbols/jitdump.h"

/* A jitdump, and how far it has been applied. */
struct jit_source {
	struct binary *file;
	const struct jitdump *dump;
	size_t next; /* among its placements */
	struct process *process;
	u32 program; /* that the process ran when it announced the file */
};

/* A zeroed one is empty. */
struct jit_queue {
	VEC(struct heap_entry) sources;
	u64 announced;
	struct recording_clock default_clock; /* from TIME_CONV */
};

/* When the next placement falls due; UINT64_MAX if there is none. */
static inline u64 jit_queue_next_time(const struct jit_queue *queue)
{
	return queue->sources.count ? queue->sources.items->time : UINT64_MAX;
}

void jit_queue_note_time_conv(struct jit_queue *queue, const struct ptd_record *record);

/*
 * Reads `source.file`. `attr` tells the recording's clock; it is NULL if records are not applied
 * in time order. False if memory ran out.
 */
bool jit_queue_add(struct jit_queue *queue, struct jit_source source, const struct event_attr *attr,
		   struct arena *arena);

/* Takes the next placement. The queue is not empty. */
const struct jit_placement *jit_queue_pop(struct jit_queue *queue,
					  const struct jit_source **source);

void jit_queue_free(struct jit_queue *queue);

#endif
