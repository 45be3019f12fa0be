// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/emit_records.h"

#include "event/off_cpu.h"

static int emit_sample(const struct event_setup *setup, struct emitter *to, struct ptd_event *event,
		       const struct entry *entry)
{
	static const struct entry_extra no_extra;
	const struct entry_extra *extra = entry->extra ? entry->extra : &no_extra;
	struct sample *values = &to->scratch.sample;
	u64 parts = entry->record.attr->wire.sample_type;
	u16 misc = entry->record.misc;

	sample_parse(&entry->record, values);
	if (unlikely(off_cpu_is_packed(entry->record.attr))) {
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
	event->kind = PTD_EVENT_SAMPLE;
	event->sample = (struct sample_event){
		.type = entry->type,
		.values = values,
		.parts = parts,
		.misc = misc,
		.hw_id = -1,
		.deferred = extra->deferred,
		.cgroup = extra->cgroup,
		.record = &entry->record,
	};
	return emit(to, event);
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

int emit_entries(const struct event_setup *setup, const struct entry **next,
		 const struct entry *end, u64 through, struct emitter *to)
{
	const struct entry *entry = *next;
	struct ptd_event event;
	int result = 0;

	event.scratch = &to->scratch;
	for (; entry < end && entry->time <= through && !result; entry++) {
		/* Another core read the record, so it is not in this one's cache. */
		if (end - entry > 4) {
			__builtin_prefetch(entry[4].record.bytes);
			__builtin_prefetch(entry[4].record.bytes + 64);
		}
		event.context = &entry->context;
		event.stamp = entry->time;
		event.timed = record_id_bytes(&entry->record, time);
		result = entry->record.type == PTD_RECORD_SAMPLE
				 ? emit_sample(setup, to, &event, entry)
				 : emit_record(setup, to, &event, entry);
	}
	*next = entry;
	return result;
}
