// SPDX-License-Identifier: GPL-2.0-only
#include "events/feed.h"

#include "events/deferred.h"

#define PARCEL_ENTRIES 2048
#define PARCEL_RECORD_BYTES (192 * KIB)
#define PARCEL_BLOCKS 6
#define HELD_PARCELS_MAX 32

int feed_open(struct feed *feed)
{
	struct recording *recording = feed->run->recording;

	/* If only samples have times, the file's order is all that ties them to their mappings. */
	feed->in_file_order = recording->attrs.count && !recording->attrs.items[0]->tail.time;
	return order_open(&feed->order, recording, feed->run->err);
}

void feed_close(struct feed *feed)
{
	deferred_free(feed);
	if (feed->filling)
		parcel_drop(feed->filling);
	while (feed->held) {
		struct parcel *parcel = feed->held;

		feed->held = parcel->next;
		parcel_drop(parcel);
	}
	idmap_free(&feed->counters);
	arena_free(&feed->arena);
	order_close(&feed->order);
}

static int deliver_held(struct feed *feed)
{
	int result = 0;

	while (feed->held && !result) {
		struct parcel *parcel = feed->held;

		if (feed->held_count > HELD_PARCELS_MAX && !deferred_withdraw(feed, parcel))
			return error_nomem(feed->run->err);
		if (parcel->unresolved)
			break;
		feed->held = parcel->next;
		feed->held_count--;
		parcel->next = NULL;
		result = feed->deliver(feed->ctx, parcel);
	}
	return result;
}

int feed_flush(struct feed *feed)
{
	if (feed->filling) {
		*(feed->held ? &feed->last_held->next : &feed->held) = feed->filling;
		feed->last_held = feed->filling;
		feed->held_count++;
		feed->filling = NULL;
	}
	return deliver_held(feed);
}

/* A parcel pins a few blocks. Records scattered over more are copied, to keep memory small. */
static bool keep_bytes(struct parcel *parcel, struct ptd_record *record)
{
	for (size_t i = parcel->blocks.count; i--;)
		if (parcel->blocks.items[i] == record->block)
			return true;
	if (!record->block || parcel->blocks.count == PARCEL_BLOCKS) {
		record->bytes =
			(const u8 *)arena_copy(&parcel->extras, record->bytes, record->size);
		record->block = NULL;
		return record->bytes;
	}
	if (!vec_push(&parcel->blocks, record->block))
		return false;
	block_hold(record->block);
	return true;
}

struct entry *feed_append(struct feed *feed, const struct ptd_record *record)
{
	if (unlikely(!feed->filling))
		feed->filling = parcel_new(feed->run);

	struct parcel *parcel = feed->filling;

	if (unlikely(!parcel || !vec_reserve(&parcel->entries, 1)))
		return NULL;

	struct entry *entry = &parcel->entries.items[parcel->entries.count];

	entry->time = feed->time;
	entry->record = *record;
	entry->type = NULL;
	entry->extra = NULL;
	if (!keep_bytes(parcel, &entry->record))
		return NULL;
	parcel->entries.count++;
	parcel->record_bytes += record->size;
	return entry;
}

struct entry_extra *entry_extra(struct parcel *parcel, struct entry *entry)
{
	if (!entry->extra)
		entry->extra = arena_alloc(&parcel->extras, sizeof(*entry->extra));
	return entry->extra;
}

static struct entry *append_for_thread(struct feed *feed, const struct ptd_record *record, s32 pid,
				       s32 tid)
{
	struct event_run *run = feed->run;
	const struct thread *thread = machine_thread(&run->machine, pid, tid);
	struct entry *entry = thread ? feed_append(feed, record) : NULL;

	if (entry)
		entry->context = machine_context(
			&run->machine, thread,
			run->has_trace ? trace_stamp(&run->trace, record, feed->order.reader.count)
				       : STAMP_LATEST,
			NULL);
	return entry;
}

/* Cgroup paths and deferred chains are looked up here, where the tables are safe to read. */
static bool finish_sample(struct feed *feed, struct entry *entry)
{
	const struct event_attr *attr = entry->record.attr;

	if (attr_samples(attr, PERF_SAMPLE_CGROUP)) {
		struct entry_extra *extra = entry_extra(feed->filling, entry);
		struct sample sample;

		if (!extra)
			return false;
		sample_parse(&entry->record, &sample);
		extra->cgroup = machine_cgroup(&feed->run->machine, sample.cgroup);
	}
	return !(attr->wire.flags & ATTR_DEFER_CALLCHAIN) || deferred_wait(feed);
}

/* How far a counter has moved since its last sample. */
static bool counter_change(struct feed *feed, const struct event_attr *attr, s32 tid,
			   struct counter *counter)
{
	u64 key = counter_key(&attr->wire, counter->id, tid);
	u64 *last = idmap_get(&feed->counters, key), value = counter->value;

	if (!last) {
		last = arena_alloc(&feed->arena, sizeof(*last));
		if (!last || !idmap_put(&feed->counters, key, last))
			return false;
	}
	counter->value -= *last;
	*last = value;
	return true;
}

/* As in perf, a sample that reads counters stands for one sample of each that has moved. */
static bool add_counters(struct feed *feed, const struct ptd_record *record)
{
	const struct event_attr *attr = record->attr;
	struct sample sample;

	sample_parse(record, &sample);
	for (size_t i = 0; i < counter_count(sample.read, attr->wire.read_format, sample.swap);
	     i++) {
		struct counter counter =
			counter_at(sample.read, attr->wire.read_format, sample.swap, i);
		const struct event_id *id = recording_find_id(feed->run->recording, counter.id);
		const struct event_type *type =
			id && id->attr ? feed->run->catalog.types.items[id->attr->index] : NULL;

		feed->run->counts.unknown_samples += !type;
		if (!type || !type->wanted)
			continue;
		if (!counter_change(feed, attr, sample.tid, &counter))
			return false;
		if (!counter.value)
			continue;

		struct entry *entry = append_for_thread(feed, record, sample.pid, sample.tid);
		struct entry_extra *extra = entry ? entry_extra(feed->filling, entry) : NULL;

		if (!extra)
			return false;
		*extra = (struct entry_extra){ .is_counter = true,
					       .id = counter.id,
					       .period = counter.value };
		entry->type = type;
		if (!finish_sample(feed, entry))
			return false;
	}
	return true;
}

static ALWAYS_INLINE bool add_sample(struct feed *feed, const struct ptd_record *record)
{
	struct event_run *run = feed->run;
	const struct event_attr *attr = record->attr;

	run->counts.unknown_samples += record->unknown_event;
	if (unlikely(!attr))
		return true;
	if (unlikely(attr_samples(attr, PERF_SAMPLE_READ) &&
		     attr->wire.read_format & PERF_FORMAT_ID))
		return add_counters(feed, record);

	const struct event_type *type =
		record->unknown_event ? NULL : run->catalog.types.items[attr->index];
	struct sample_id id = record_sample_id(record);

	if ((type ? !type->wanted : run->filter.events.names.count) ||
	    (run->filter.by_time &&
	     !filter_accepts_time(&run->filter, run->filter.slices ? feed->time : id.time)))
		return true;

	struct entry *entry = append_for_thread(feed, record, id.pid, id.tid);

	if (!entry)
		return false;
	entry->type = type;
	return finish_sample(feed, entry);
}

/* perf shows these under the name of the thread that they are about, whichever one ran. */
static bool add_record(struct feed *feed, const struct ptd_record *record)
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
	return append_for_thread(feed, record, id.pid, id.tid);
}

static ALWAYS_INLINE int take(struct feed *feed, const struct ptd_record *record)
{
	struct event_run *run = feed->run;
	u64 time = record_time(record);
	int result = 0;

	if (unlikely(record->malformed))
		return 0;
	if (time != UINT64_MAX)
		feed->time = MAX(feed->time, time);
	if (likely(record->type == PTD_RECORD_SAMPLE)) {
		if (unlikely(run->catalog.types.count < run->recording->attrs.count))
			result = catalog_update(&run->catalog, run->err);
		return result || run->request->trace_only || add_sample(feed, record)
			       ? result
			       : error_nomem(run->err);
	}
	/* With a trace, the index has been through these already. */
	if (!run->has_trace && machine_follows(record->type))
		result = machine_apply(&run->machine, record, 0, run->err);
	if (!result && record->type == PTD_RECORD_CALLCHAIN_DEFERRED &&
	    !deferred_resolve(feed, record))
		return error_nomem(run->err);
	return result || !feed_wants(run, record) || add_record(feed, record)
		       ? result
		       : error_nomem(run->err);
}

static bool is_full(const struct parcel *parcel)
{
	return parcel && (parcel->entries.count >= PARCEL_ENTRIES ||
			  parcel->record_bytes >= PARCEL_RECORD_BYTES);
}

/* A slice need not read the rest of the file. */
static bool is_past_slice(const struct feed *feed)
{
	const struct filter *filter = &feed->run->filter;

	return filter->slices && !feed->waiting.count && feed->time > filter->window.last;
}

int feed_advance(struct feed *feed)
{
	struct ptd_record record;

	while (!is_full(feed->filling)) {
		int result = feed->in_file_order ? reader_next(&feed->order.reader, &record)
						 : order_next(&feed->order, &record);

		if (unlikely(!result || is_past_slice(feed))) {
			feed->is_done = true;
			if (!deferred_finish(feed))
				return error_nomem(feed->run->err);
			break;
		}
		if (likely(result > 0))
			result = take(feed, &record);
		if (unlikely(result))
			return result;
	}
	return feed_flush(feed);
}
