// SPDX-License-Identifier: GPL-2.0-only
#include "events/record_source.h"

#include "events/deferred.h"

#define BUFFER_ENTRIES 2048
#define BUFFER_RECORD_BYTES (192 * KIB)
#define BUFFER_BLOCKS 6
#define HELD_BUFFERS_MAX 32

int record_source_open(struct record_source *records)
{
	struct recording *recording = records->run->recording;

	/* If only samples have times, the file's order is all that ties them to their mappings. */
	records->in_file_order = recording->attrs.count && !recording->attrs.items[0]->tail.time;
	return order_open(&records->order, recording, records->run->err);
}

void record_source_close(struct record_source *records)
{
	deferred_free(records);
	if (records->filling)
		source_buffer_drop(records->filling);
	while (records->held) {
		struct source_buffer *buffer = records->held;

		records->held = buffer->next;
		source_buffer_drop(buffer);
	}
	idmap_free(&records->counters);
	arena_free(&records->arena);
	order_close(&records->order);
}

static int deliver_held(struct record_source *records)
{
	int result = 0;

	while (records->held && !result) {
		struct source_buffer *buffer = records->held;

		if (records->held_count > HELD_BUFFERS_MAX && !deferred_withdraw(records, buffer))
			return error_nomem(records->run->err);
		if (buffer->unresolved)
			break;
		records->held = buffer->next;
		records->held_count--;
		buffer->next = NULL;
		result = records->deliver(records->ctx, buffer);
	}
	return result;
}

int record_source_flush(struct record_source *records)
{
	if (records->filling) {
		*(records->held ? &records->last_held->next : &records->held) = records->filling;
		records->last_held = records->filling;
		records->held_count++;
		records->filling = NULL;
	}
	return deliver_held(records);
}

/* A buffer pins a few blocks. Records scattered over more are copied, to keep memory small. */
static bool keep_bytes(struct source_buffer *buffer, struct ptd_record *record)
{
	for (size_t i = buffer->blocks.count; i--;)
		if (buffer->blocks.items[i] == record->block)
			return true;
	if (!record->block || buffer->blocks.count == BUFFER_BLOCKS) {
		record->bytes =
			(const u8 *)arena_copy(&buffer->extras, record->bytes, record->size);
		record->block = NULL;
		return record->bytes;
	}
	if (!vec_push(&buffer->blocks, record->block))
		return false;
	block_hold(record->block);
	return true;
}

struct entry *record_source_append(struct record_source *records, const struct ptd_record *record)
{
	if (unlikely(!records->filling))
		records->filling = source_buffer_new(records->run);

	struct source_buffer *buffer = records->filling;

	if (unlikely(!buffer || !vec_reserve(&buffer->entries, 1)))
		return NULL;

	struct entry *entry = &buffer->entries.items[buffer->entries.count];

	entry->time = records->time;
	entry->record = *record;
	entry->type = NULL;
	entry->extra = NULL;
	if (!keep_bytes(buffer, &entry->record))
		return NULL;
	buffer->entries.count++;
	buffer->record_bytes += record->size;
	return entry;
}

struct entry_extra *entry_extra(struct source_buffer *buffer, struct entry *entry)
{
	if (!entry->extra)
		entry->extra = arena_alloc(&buffer->extras, sizeof(*entry->extra));
	return entry->extra;
}

static struct entry *append_for_thread(struct record_source *records,
				       const struct ptd_record *record, s32 pid, s32 tid)
{
	struct event_run *run = records->run;
	const struct thread *thread = machine_thread(&run->machine, pid, tid);
	struct entry *entry = thread ? record_source_append(records, record) : NULL;

	if (entry)
		entry->context = machine_context(
			&run->machine, thread,
			run->has_trace ? aux_stamp(&run->trace, record, records->order.reader.count)
				       : STAMP_LATEST,
			NULL);
	return entry;
}

/* Cgroup paths and deferred chains are looked up here, where the tables are safe to read. */
static bool finish_sample(struct record_source *records, struct entry *entry)
{
	const struct event_attr *attr = entry->record.attr;

	if (attr_samples(attr, PERF_SAMPLE_CGROUP)) {
		struct entry_extra *extra = entry_extra(records->filling, entry);
		struct sample sample;

		if (!extra)
			return false;
		sample_parse(&entry->record, &sample);
		extra->cgroup = machine_cgroup(&records->run->machine, sample.cgroup);
	}
	return !(attr->wire.flags & ATTR_DEFER_CALLCHAIN) || deferred_wait(records);
}

/* How far a counter has moved since its last sample. */
static bool counter_change(struct record_source *records, const struct event_attr *attr, s32 tid,
			   struct counter *counter)
{
	u64 key = counter_key(&attr->wire, counter->id, tid);
	u64 *last = idmap_get(&records->counters, key), value = counter->value;

	if (!last) {
		last = arena_alloc(&records->arena, sizeof(*last));
		if (!last || !idmap_put(&records->counters, key, last))
			return false;
	}
	counter->value -= *last;
	*last = value;
	return true;
}

/* As in perf, a sample that reads counters stands for one sample of each that has moved. */
static bool add_counters(struct record_source *records, const struct ptd_record *record)
{
	const struct event_attr *attr = record->attr;
	struct sample sample;

	sample_parse(record, &sample);
	for (size_t i = 0; i < counter_count(sample.read, attr->wire.read_format, sample.swap);
	     i++) {
		struct counter counter =
			counter_at(sample.read, attr->wire.read_format, sample.swap, i);
		const struct event_id *id = recording_find_id(records->run->recording, counter.id);
		const struct event_type *type =
			id && id->attr ? records->run->catalog.types.items[id->attr->index] : NULL;

		records->run->counts.unknown_samples += !type;
		if (!type || !type->wanted)
			continue;
		if (!counter_change(records, attr, sample.tid, &counter))
			return false;
		if (!counter.value)
			continue;

		struct entry *entry = append_for_thread(records, record, sample.pid, sample.tid);
		struct entry_extra *extra = entry ? entry_extra(records->filling, entry) : NULL;

		if (!extra)
			return false;
		*extra = (struct entry_extra){ .is_counter = true,
					       .id = counter.id,
					       .period = counter.value };
		entry->type = type;
		if (!finish_sample(records, entry))
			return false;
	}
	return true;
}

static ALWAYS_INLINE bool add_sample(struct record_source *records, const struct ptd_record *record)
{
	struct event_run *run = records->run;
	const struct event_attr *attr = record->attr;

	run->counts.unknown_samples += record->unknown_event;
	if (unlikely(!attr))
		return true;
	if (unlikely(attr_samples(attr, PERF_SAMPLE_READ) &&
		     attr->wire.read_format & PERF_FORMAT_ID))
		return add_counters(records, record);

	const struct event_type *type =
		record->unknown_event ? NULL : run->catalog.types.items[attr->index];
	struct sample_id id = record_sample_id(record);

	if ((type ? !type->wanted : run->filter.events.names.count) ||
	    (run->filter.by_time &&
	     !filter_accepts_time(&run->filter, run->filter.slices ? records->time : id.time)))
		return true;

	struct entry *entry = append_for_thread(records, record, id.pid, id.tid);

	if (!entry)
		return false;
	entry->type = type;
	return finish_sample(records, entry);
}

/* perf shows these under the name of the thread that they are about, whichever one ran. */
static bool add_record(struct record_source *records, const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);

	switch (record->type) {
	case PTD_RECORD_FORK:
	case PTD_RECORD_EXIT:
		id.pid = (s32)record_get(record, fork, pid);
		id.tid = (s32)record_get(record, fork, tid);
		break;
	case PTD_RECORD_COMM:
	case PTD_RECORD_MMAP:
	case PTD_RECORD_MMAP2:
	case PTD_RECORD_NAMESPACES:
		id.pid = (s32)record_get(record, thread, pid);
		id.tid = (s32)record_get(record, thread, tid);
		break;
	default:
		break;
	}
	return append_for_thread(records, record, id.pid, id.tid);
}

static ALWAYS_INLINE int take(struct record_source *records, const struct ptd_record *record)
{
	struct event_run *run = records->run;
	u64 time = record_time(record);
	int result = 0;

	if (unlikely(record->malformed))
		return 0;
	if (time != UINT64_MAX)
		records->time = MAX(records->time, time);
	if (likely(record->type == PTD_RECORD_SAMPLE)) {
		if (unlikely(run->catalog.types.count < run->recording->attrs.count))
			result = catalog_update(&run->catalog, run->err);
		return result || run->request->trace_only || add_sample(records, record)
			       ? result
			       : error_nomem(run->err);
	}
	/* With a trace, the index has been through these already. */
	if (!run->has_trace && machine_follows(record->type))
		result = machine_apply(&run->machine, record, 0, run->err);
	if (!result && record->type == PTD_RECORD_CALLCHAIN_DEFERRED &&
	    !deferred_resolve(records, record))
		return error_nomem(run->err);
	return result || !record_source_wants(run, record) || add_record(records, record)
		       ? result
		       : error_nomem(run->err);
}

static bool is_full(const struct source_buffer *buffer)
{
	return buffer && (buffer->entries.count >= BUFFER_ENTRIES ||
			  buffer->record_bytes >= BUFFER_RECORD_BYTES);
}

/* A slice need not read the rest of the file. */
static bool is_past_slice(const struct record_source *records)
{
	const struct filter *filter = &records->run->filter;

	return filter->slices && !records->waiting.count && records->time > filter->window.last;
}

int record_source_advance(struct record_source *records)
{
	struct ptd_record record;

	while (!is_full(records->filling)) {
		int result = records->in_file_order ? reader_next(&records->order.reader, &record)
						    : order_next(&records->order, &record);

		if (unlikely(!result || is_past_slice(records))) {
			records->is_done = true;
			if (!deferred_finish(records))
				return error_nomem(records->run->err);
			break;
		}
		if (likely(result > 0))
			result = take(records, &record);
		if (unlikely(result))
			return result;
	}
	return record_source_flush(records);
}
