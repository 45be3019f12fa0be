/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the queue that a record is about, and makes it if need be. */
#ifndef PTD_AUX_QUEUES_H
#define PTD_AUX_QUEUES_H

#include "aux/index.h"

#define NO_IDX (-1)

/* A queue goes by perf's index for it if that has been seen; else by its CPU, or its thread. */
struct queue_name {
	s32 idx;
	s32 cpu;
	s32 tid;
};

static inline u64 place_key(s32 cpu, s32 tid)
{
	return cpu >= 0 ? (u32)cpu : BIT(32) | (u32)tid;
}

static inline struct aux_queue *queue_by_idx(const struct aux_index *trace, s32 idx)
{
	return idx == NO_IDX ? NULL : idmap_get(&trace->by_idx, (u32)idx);
}

int learn_queue(struct aux_index *trace, s32 idx, s32 cpu, s32 tid, struct aux_queue **queue,
		struct error *err);

static ALWAYS_INLINE int find_queue(struct aux_index *trace, struct queue_name name,
				    struct aux_queue **queue, struct error *err)
{
	*queue = name.idx == NO_IDX ? idmap_get(&trace->by_place, place_key(name.cpu, name.tid))
				    : queue_by_idx(trace, name.idx);
	return likely(*queue) ? 0 : learn_queue(trace, name.idx, name.cpu, name.tid, queue, err);
}

static ALWAYS_INLINE struct queue_name name_of_queue(const struct aux_index *trace,
						     const struct ptd_record *record,
						     const struct sample_id *id)
{
	if (record->type == PTD_RECORD_AUXTRACE)
		return (struct queue_name){ (s32)record_get(record, auxtrace, idx),
					    (s32)record_get(record, auxtrace, cpu),
					    (s32)record_get(record, auxtrace, tid) };

	/* Where the record's event writes to: from ID_INDEX, or failing that the record. */
	bool is_switch =
		record->type == PTD_RECORD_SWITCH || record->type == PTD_RECORD_SWITCH_CPU_WIDE;
	const struct event_id *event =
		is_switch && id->cpu >= 0 ? NULL : recording_find_id(trace->recording, id->id);

	if (event && event->idx != NO_IDX)
		return (struct queue_name){ event->idx, event->cpu, event->tid };
	if (!trace->config.per_cpu)
		return (struct queue_name){ NO_IDX, -1, id->tid };
	if (id->cpu >= 0 || !event || !event->attr)
		return (struct queue_name){ NO_IDX, id->cpu, id->tid };

	/* PEBS events often record no CPU, but every event lists its ids in the same order. */
	const struct aux_queue *sibling = idmap_get(&trace->by_id_position, event->position);

	return (struct queue_name){ NO_IDX, sibling ? sibling->cpu : (s32)event->position,
				    id->tid };
}

#endif
