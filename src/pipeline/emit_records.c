// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/emit_records.h"

#include "event/locate.h"
#include "event/off_cpu.h"

#define PREFETCH_DISTANCE 512

static const struct entry_extra no_extra;

static ALWAYS_INLINE int emit_sample(const struct event_setup *setup, struct emitter *to,
				     struct ptd_event *event, const struct ptd_record *record,
				     const struct event_type *type, const struct entry_extra *extra)
{
	struct sample *values = &to->scratch.sample;
	u64 parts = record->attr->wire.sample_type;
	u16 misc = record->misc;

	sample_parse(record, values);
	if (unlikely(off_cpu_is_packed(record->attr))) {
		parts = off_cpu_unpack(values, parts);
		misc = values->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	}
	if (extra->is_counter) {
		values->id = extra->id;
		values->period = extra->period;
	}
	event->pid = values->pid;
	event->tid = values->tid;
	event->cpu = values->cpu;
	event->time = values->time;
	if (extra->is_withdrawn || !event_passes(&setup->filter, event))
		return 0;
	to->counts.samples++;
	event_tally_sample(event, values->ip, misc);
	event->kind = PTD_EVENT_SAMPLE;
	/* Member by member: for an initializer of this size, gcc starts with a slow `rep stos`. */
	event->sample.type = type;
	event->sample.values = values;
	event->sample.parts = parts;
	event->sample.misc = misc;
	event->sample.hw_id = -1;
	event->sample.deferred = extra->deferred;
	event->sample.cgroup = extra->cgroup;
	event->sample.record = record;
	event->sample.ipc = (struct ipc){ 0 };
	event->sample.mode = 0;
	return emit(to, event);
}

/* Emits the part's samples up to `through`, and at least one. */
static int emit_thread_samples(const struct event_setup *setup, struct emitter *to,
			       struct ptd_event *event, struct thread_samples *part, u64 through)
{
	const struct sorted_run *run = &part->run;
	struct indexed_record *next = run->records.next;
	struct ptd_record record;
	int result = 0;

	event->context = &part->context;
	do {
		const struct event_type *type = setup->catalog.types.items[next->attr];

		/* The block was read a round ago, or by another core. */
		prefetch_ahead(run->block->bytes + next->offset, PREFETCH_DISTANCE);
		prefetch_ahead(run->block->bytes + next->offset, PREFETCH_DISTANCE + 64);
		prefetch_ahead(next, PREFETCH_DISTANCE / 2);
		event->stamp = MAX(event->stamp, next->time);
		if (!type->wanted)
			continue;
		sorted_run_view(run, next, setup->recording->swap, &record);
		record.attr = type->attr;
		result = emit_sample(setup, to, event, &record, type, &no_extra);
	} while (++next < run->records.end && next->time <= through && !result);
	part->run.records.next = next;
	return result;
}

static int merge_samples(const struct event_setup *setup, struct emitter *to,
			 struct ptd_event *event, struct thread_samples *parts, size_t part_count)
{
	struct heap_entry heap[SAMPLE_RUNS_MAX];
	size_t count = 0;
	int result = 0;

	event->timed = true;
	for (struct thread_samples *part = parts; part < parts + part_count; part++)
		if (part == parts || part[-1].is_last)
			heap[count++] = (struct heap_entry){ part->run.records.next->time,
							     part->run.number, part };
	heap_build(heap, count);
	while (count && !result) {
		struct thread_samples *part = heap[0].value;

		result = emit_thread_samples(setup, to, event, part, heap_lead(heap, count));
		if (part->run.records.next == part->run.records.end && (part++)->is_last) {
			heap_pop(heap, &count);
		} else {
			heap[0].time = part->run.records.next->time;
			heap[0].value = part;
			heap_sink(heap, count, 0);
		}
	}
	return result;
}

static int emit_record(const struct event_setup *setup, struct emitter *to, struct ptd_event *event,
		       const struct entry *entry)
{
	const struct ptd_record *record = &entry->record;
	const struct filter *filter = &setup->filter;
	struct sample_id id = record_sample_id(record);

	event->pid = record_id_bytes(record, thread) ? id.pid : entry->context.task->pid;
	event->tid = record_id_bytes(record, thread) ? id.tid : entry->context.task->tid;
	event->cpu = id.cpu;
	event->time = id.time;
	if (!event_passes(filter, event))
		return 0;
	if (record->type != PTD_RECORD_LOST && record->type != PTD_RECORD_LOST_SAMPLES) {
		event->kind = PTD_EVENT_RECORD;
		event->record = record;
		return emit(to, event);
	}
	event->kind = PTD_EVENT_LOST;
	event->lost = (struct lost_event){
		.reason = "samples",
		.count = record->type == PTD_RECORD_LOST ? record_get(record, lost, lost)
							 : record_get(record, lost_samples, lost),
		.record = record,
	};
	to->counts.lost_samples += event->lost.count;
	return filter->events.names.count && !(setup->request->records & BIT(record->type))
		       ? 0
		       : emit(to, event);
}

int emit_entries(const struct event_setup *setup, const struct source_buffer *buffer,
		 const struct entry **next, const struct entry *end, u64 through,
		 struct emitter *to)
{
	const struct entry *entry = *next;
	struct ptd_event event;
	int result = 0;

	event.scratch = &to->scratch;
	for (; entry < end && entry->time <= through && !result; entry++) {
		/* Another core read the record, so it is not in this one's cache. */
		if (end - entry > 4) {
			__builtin_prefetch(entry[4].record.bytes);
			prefetch_ahead(entry[4].record.bytes, 64);
		}
		event.stamp = entry->time;
		if (entry->samples_count) {
			result = merge_samples(setup, to, &event,
					       buffer->samples.items + entry->first_samples,
					       entry->samples_count);
			continue;
		}
		event.context = &entry->context;
		event.timed = record_id_bytes(&entry->record, time);
		result = entry->record.type == PTD_RECORD_SAMPLE
				 ? emit_sample(setup, to, &event, &entry->record, entry->type,
					       entry->extra ? entry->extra : &no_extra)
				 : emit_record(setup, to, &event, entry);
	}
	*next = entry;
	return result;
}
