// SPDX-License-Identifier: GPL-2.0-only
#include "session/jit_queue.h"

#include <time.h>

#define ATTR_USE_CLOCKID BIT(25)

void jit_queue_note_time_conv(struct jit_queue *queue, const struct ptd_record *record)
{
	queue->default_clock = (struct recording_clock){
		.tsc_mult = record_get(record, time_conv, time_mult),
		.tsc_shift = record_get(record, time_conv, time_shift),
		.tsc_zero = record_get(record, time_conv, time_zero),
	};
}

static struct recording_clock clock_of(const struct jit_queue *queue, const struct event_attr *attr)
{
	if (!attr || !attr_samples(attr, PERF_SAMPLE_TIME))
		return (struct recording_clock){ 0 };
	if (attr->wire.flags & ATTR_USE_CLOCKID)
		return (struct recording_clock){ .is_monotonic =
							 attr->wire.clockid == CLOCK_MONOTONIC };
	return queue->default_clock;
}

bool jit_queue_add(struct jit_queue *queue, struct jit_source source, const struct event_attr *attr,
		   struct arena *arena)
{
	const struct recording_clock clock = clock_of(queue, attr);

	source.dump = binaries_read_jitdump(source.file, &clock);
	if (!source.dump || !source.dump->placements.count)
		return source.dump;

	struct jit_source *kept = arena_alloc(arena, sizeof(*kept));
	const struct heap_entry first = { source.dump->placements.items->time, queue->announced++,
					  kept };

	if (!kept || !vec_push(&queue->sources, first))
		return false;
	*kept = source;
	heap_rise(queue->sources.items, queue->sources.count - 1);
	return true;
}

const struct jit_placement *jit_queue_pop(struct jit_queue *queue, const struct jit_source **source)
{
	struct heap_entry *first = queue->sources.items;
	struct jit_source *from = first->value;
	const struct jit_placement *placement = &from->dump->placements.items[from->next++];

	if (from->next == from->dump->placements.count) {
		heap_pop(first, &queue->sources.count);
	} else {
		first->time = placement[1].time;
		heap_sink(first, queue->sources.count, 0);
	}
	*source = from;
	return placement;
}

void jit_queue_free(struct jit_queue *queue)
{
	vec_free(&queue->sources);
}
