// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/record_source.h"

#include "event/off_cpu.h"
#include "pipeline/deferred.h"

#define BUFFER_BLOCKS 6
#define HELD_BUFFERS_MAX 32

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
	record_loop_close(&records->loop);
}

static int deliver_held(struct record_source *records)
{
	int result = 0;

	while (records->held && !result) {
		struct source_buffer *buffer = records->held;

		if (records->held_count > HELD_BUFFERS_MAX && !deferred_withdraw(records, buffer))
			return error_nomem(records->pipeline->err);
		if (buffer->unresolved)
			break;
		records->held = buffer->next;
		records->held_count--;
		buffer->next = NULL;
		result = records->deliver(records->ctx, buffer);
	}
	return result;
}

/* Delivers what there is, however little. */
static int flush(struct record_source *records)
{
	if (records->filling) {
		*(records->held ? &records->last_held->next : &records->held) = records->filling;
		records->last_held = records->filling;
		records->held_count++;
		records->filling = NULL;
	}
	return deliver_held(records);
}

static bool holds_block(const struct source_buffer *buffer, const struct block *block)
{
	for (size_t i = buffer->blocks.count; i--;)
		if (buffer->blocks.items[i] == block)
			return true;
	return false;
}

static bool hold_block(struct source_buffer *buffer, struct block *block)
{
	return holds_block(buffer, block) ||
	       (vec_push(&buffer->blocks, block) && block_hold(block));
}

/* A buffer pins a few blocks. Records scattered over more are copied, to keep memory small. */
static bool keep_bytes(struct source_buffer *buffer, struct ptd_record *record)
{
	if (record->block &&
	    (buffer->blocks.count < BUFFER_BLOCKS || holds_block(buffer, record->block)))
		return hold_block(buffer, record->block);
	record->bytes = (const u8 *)arena_copy(&buffer->extras, record->bytes, record->size);
	record->block = NULL;
	return record->bytes;
}

/* The next entry of the buffer that is being filled, not yet counted. NULL if memory ran out. */
static struct entry *next_entry(struct record_source *records)
{
	if (unlikely(!records->filling))
		records->filling = source_buffer_new(records->pipeline);

	struct source_buffer *buffer = records->filling;

	if (unlikely(!buffer || !vec_reserve(&buffer->entries, 1)))
		return NULL;

	struct entry *entry = &buffer->entries.items[buffer->entries.count];

	entry->time = records->time;
	entry->type = NULL;
	entry->extra = NULL;
	entry->samples_count = 0;
	return entry;
}

struct entry *record_source_append(struct record_source *records, const struct ptd_record *record)
{
	struct entry *entry = next_entry(records);
	struct source_buffer *buffer = records->filling;

	if (!entry)
		return NULL;
	entry->record = *record;
	if (!keep_bytes(buffer, &entry->record))
		return NULL;
	buffer->entries.count++;
	buffer->load += record_load(record->size);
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
	struct pipeline *pipeline = records->pipeline;
	const struct thread *thread = machine_thread(&pipeline->setup->machine, pid, tid);
	bool is_ready = thread && machine_advance(&pipeline->setup->machine, record_time(record));
	struct entry *entry = is_ready ? record_source_append(records, record) : NULL;

	if (entry)
		entry->context = machine_context(
			&pipeline->setup->machine, thread,
			pipeline->setup->trace ? aux_stamp(pipeline->setup->trace, record,
							   records->loop.order.reader.count)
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
		if (off_cpu_is_packed(attr))
			off_cpu_unpack(&sample, 0);
		extra->cgroup = machine_cgroup(&records->pipeline->setup->machine, sample.cgroup);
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
		const struct event_id *id =
			recording_find_id(records->pipeline->setup->recording, counter.id);
		const struct event_type *type =
			id && id->attr
				? records->pipeline->setup->catalog.types.items[id->attr->index]
				: NULL;

		records->pipeline->setup->counts.unknown_samples += !type;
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
	struct pipeline *pipeline = records->pipeline;
	const struct event_attr *attr = record->attr;

	pipeline->setup->counts.unknown_samples += record->unknown_event;
	if (unlikely(!attr))
		return true;
	if (unlikely(attr_samples(attr, PERF_SAMPLE_READ) &&
		     attr->wire.read_format & PERF_FORMAT_ID))
		return add_counters(records, record);

	const struct event_type *type =
		record->unknown_event ? NULL : pipeline->setup->catalog.types.items[attr->index];
	struct sample_id id = sample_subject(record);

	if ((type ? !type->wanted : pipeline->setup->filter.events.names.count) ||
	    (pipeline->setup->filter.by_time &&
	     !filter_accepts_time(&pipeline->setup->filter,
				  pipeline->setup->filter.slices ? records->time : id.time)))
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

bool record_type_makes_events(const struct event_request *request, u32 type)
{
	switch (type) {
	case PTD_RECORD_SAMPLE:
		return !request->trace_only;
	case PTD_RECORD_LOST:
	case PTD_RECORD_LOST_SAMPLES:
		return true;
	case PTD_RECORD_FINISHED_ROUND:
		return request->rounds;
	default:
		return type < PTD_RECORD_ATTR && request->records & BIT(type);
	}
}

static ALWAYS_INLINE void note_time(struct record_source *records, const struct ptd_record *record)
{
	u64 time = record_time(record);

	if (time != UINT64_MAX)
		records->time = MAX(records->time, time);
}

/* A slice need not read the rest of the file. */
static ALWAYS_INLINE bool is_past_slice(const struct record_source *records)
{
	const struct filter *filter = &records->pipeline->setup->filter;

	return filter->slices && !records->waiting.count && records->time > filter->window.last;
}

/* What a callback returns once it has dealt with its record. */
static ALWAYS_INLINE int go_on(struct record_source *records, bool has_memory)
{
	const struct source_buffer *buffer = records->filling;

	if (unlikely(!has_memory))
		return PTD_E_NOMEM;
	records->loop.samples_until =
		jit_queue_next_time(&records->pipeline->setup->machine.jit_queue);
	return is_past_slice(records) || (buffer && buffer->load >= JOB_LOAD * 3 / 4) ? LOOP_STOPPED
										      : 0;
}

/* A stream can describe an event late. Workers read the catalog, so they must be idle for that. */
static int learn_late_events(struct record_source *records)
{
	struct event_setup *setup = records->pipeline->setup;

	if (likely(catalog_is_up_to_date(&setup->catalog)))
		return 0;
	records->stop = ordered_jobs_drain(&records->pipeline->batches);
	return records->stop ? LOOP_STOPPED : catalog_update(&setup->catalog, setup->err);
}

static int take_sample(void *ctx, const struct ptd_record *record)
{
	struct record_source *records = ctx;
	int result = learn_late_events(records);

	note_time(records, record);
	return result ? result
		      : go_on(records, records->pipeline->setup->request->trace_only ||
					       add_sample(records, record));
}

/* Splits a run where the thread changes. */
static bool add_sample_run(struct record_source *records, const struct sorted_run *run)
{
	struct event_setup *setup = records->pipeline->setup;
	struct source_buffer *buffer = records->filling;
	struct indexed_record *next = run->records.next, *end = run->records.end;
	const bool swap = setup->recording->swap;

	buffer->load += (size_t)(end - next) * mean_load(run->records);
	while (next < end) {
		const u8 *ids = (const u8 *)&next->thread;
		const struct thread *thread =
			machine_thread(&setup->machine, (s32)wire_load(ids, swap, thread, pid),
				       (s32)wire_load(ids, swap, thread, tid));

		if (!thread || !vec_reserve(&buffer->samples, 1))
			return false;

		struct thread_samples *part = &buffer->samples.items[buffer->samples.count++];

		part->run = *run;
		part->run.records.next = next;
		part->run.records.end = next = MIN(next + next->thread_count, end);
		part->context = machine_context(&setup->machine, thread, STAMP_LATEST, NULL);
		part->is_last = next == end;
	}
	return hold_block(buffer, run->block);
}

static bool add_sample_runs(struct record_source *records, struct sample_runs samples)
{
	const struct filter *filter = &records->pipeline->setup->filter;
	struct entry *entry = next_entry(records);
	struct source_buffer *buffer = records->filling;

	if (!entry)
		return false;
	entry->first_samples = (u32)buffer->samples.count;
	for (const struct sorted_run *run = samples.runs; run < samples.runs + samples.count;
	     run++) {
		records->time = MAX(records->time, run->records.end[-1].time);

		bool is_outside =
			filter->by_time && (records->time < filter->window.first ||
					    run->records.next->time > filter->window.last);

		if (!is_outside && !add_sample_run(records, run))
			return false;
	}
	entry->samples_count = (u32)buffer->samples.count - entry->first_samples;
	entry->record.bytes = NULL;
	buffer->entries.count += entry->samples_count > 0;
	return true;
}

static int take_samples(void *ctx, struct sample_runs samples)
{
	int result = learn_late_events(ctx);

	return result ? result : go_on(ctx, add_sample_runs(ctx, samples));
}

static int take_other(void *ctx, const struct ptd_record *record)
{
	struct record_source *records = ctx;
	struct event_setup *setup = records->pipeline->setup;

	if (record->malformed)
		return 0;
	note_time(records, record);

	/* With a trace, the index has been through these already. */
	int result = !setup->trace && machine_follows(record->type)
			     ? machine_apply(&setup->machine, record, 0, setup->err)
			     : 0;

	return result ? result
		      : go_on(records, !record_type_makes_events(setup->request, record->type) ||
					       add_record(records, record));
}

/*
 * Those with no time are perf's own, and repeat what LOST records said. What a BPF filter dropped
 * was not lost.
 */
static int take_lost_samples(void *ctx, const struct ptd_record *record)
{
	return record_time(record) && !(record->misc & MISC_LOST_SAMPLES_BPF)
		       ? take_other(ctx, record)
		       : 0;
}

static int take_deferred_chain(void *ctx, const struct ptd_record *record)
{
	note_time(ctx, record);
	return go_on(ctx, deferred_resolve(ctx, record));
}

/* A live stream has paused, so its events so far are shown. */
static int catch_up(void *ctx)
{
	struct record_source *records = ctx;
	int result = flush(records);

	records->stop = result ? result : ordered_jobs_drain(&records->pipeline->batches);
	/* To the reader, a positive result would be a count of bytes. */
	return records->stop ? PTD_E_IO : 0;
}

int record_source_open(struct record_source *records)
{
	struct recording *recording = records->pipeline->setup->recording;
	/* If only samples have times, the file's order is all that ties them to their mappings. */
	bool in_file_order = recording->attrs.count && !recording->attrs.items[0]->tail.time;
	const struct ptd_tool tool = {
		.order = in_file_order ? PTD_ORDER_FILE : PTD_ORDER_TIME,
		.sample = take_sample,
		.lost_samples = take_lost_samples,
		.callchain_deferred = take_deferred_chain,
		.other = take_other,
		.idle = catch_up,
	};
	const struct pipeline *pipeline = records->pipeline;
	int result = record_loop_open(&records->loop, recording, &tool, records, pipeline->err);

	/* Beside a trace, each sample has to be merged with the trace's events. */
	if (!in_file_order && !pipeline->setup->trace && !pipeline->setup->request->trace_only) {
		records->loop.samples = take_samples;
		reader_use_workers(&records->loop.order.reader, pipeline->batches.pool,
				   pipeline->worker_count, true);
	}
	return result;
}

int record_source_advance(struct record_source *records)
{
	int result = record_loop_run(&records->loop);

	if (records->stop || result < 0)
		return records->stop ? records->stop : result;
	records->is_done = !result || is_past_slice(records);
	if (records->is_done && !deferred_finish(records))
		return PTD_E_NOMEM;
	return flush(records);
}
