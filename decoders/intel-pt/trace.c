// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/trace.h"

#include <inttypes.h>

#include "data/limits.h"
#include "data/record_run.h"
#include "data/sample.h"
#include "intel-pt/overlap.h"

#define AUXTRACE_PADDING_MAX 7
#define NO_IDX (-1)

/* A record, with what the functions that index it share. */
struct entry {
	struct aux_index *trace;
	const struct ptd_record *record;
	struct sample_id id;
	u64 stamp;
	struct error *err;
};

bool trace_init(struct aux_index *trace, struct recording *recording, struct machine *machine)
{
	*trace = (struct aux_index){ .recording = recording,
				     .machine = machine,
				     .simd = simd_select() };
	if (!trace_config_read(&trace->config, recording))
		return false;
	trace->records_timed = recording->attrs.count;
	vec_for_each(attr, &recording->attrs)
		trace->records_timed &= (*attr)->tail.time != 0;
	return true;
}

void trace_free(struct aux_index *trace)
{
	vec_for_each(each, &trace->queues) {
		struct aux_queue *queue = *each;

		spill_table_free(&queue->pieces);
		spill_table_free(&queue->losses);
		spill_table_free(&queue->marks);
		spill_table_free(&queue->sched_rows);
		spill_table_free(&queue->counters);
		free(queue->slots);
		free(queue);
	}
	vec_free(&trace->queues);
	idmap_free(&trace->by_idx);
	idmap_free(&trace->by_place);
	idmap_free(&trace->by_id_position);
	spool_close(&trace->store.spool);
	spool_close(&trace->spool);
}

static int new_queue(struct aux_index *trace, s32 cpu, s32 tid, struct aux_queue **made,
		     struct error *err)
{
	if (trace->queues.count >= LIMIT_TRACE_QUEUES)
		return error_fail(err, PTD_E_LIMIT,
				  "%s: more traced CPUs or threads than the limit of %d",
				  trace->recording->name, LIMIT_TRACE_QUEUES);

	struct thread *thread = machine_thread(trace->machine, -1, cpu < 0 ? tid : -1);
	struct aux_queue *queue =
		thread && vec_reserve(&trace->queues, 1) ? malloc(sizeof(*queue)) : NULL;

	if (!queue)
		return error_nomem(err);
	*queue = (struct aux_queue){
		.cpu = cpu,
		.thread = thread,
		.pieces = SPILL_TABLE(&trace->store, struct piece_row),
		.losses = SPILL_TABLE(&trace->store, struct loss_row),
		.marks = SPILL_TABLE(&trace->store, struct mark_row),
		.sched_rows = SPILL_TABLE(&trace->store, struct sched_row),
		.counters = SPILL_TABLE(&trace->store, struct counter_row),
	};
	*made = trace->queues.items[trace->queues.count++] = queue;
	return 0;
}

/* A queue goes by perf's index for it if that has been seen; else by its CPU, or its thread. */
struct queue_name {
	s32 idx;
	s32 cpu;
	s32 tid;
};

static u64 place_key(s32 cpu, s32 tid)
{
	return cpu >= 0 ? (u32)cpu : BIT(32) | (u32)tid;
}

static inline struct aux_queue *queue_by_idx(const struct aux_index *trace, s32 idx)
{
	return idx == NO_IDX ? NULL : idmap_get(&trace->by_idx, (u32)idx);
}

static NOINLINE int learn_queue(struct aux_index *trace, s32 idx, s32 cpu, s32 tid,
				struct aux_queue **queue, struct error *err)
{
	u64 place = place_key(cpu, tid);

	*queue = idmap_get(&trace->by_place, place);
	if (!*queue) {
		int result = new_queue(trace, MAX(cpu, -1), tid, queue, err);

		if (result)
			return result;
		if (!idmap_put(&trace->by_place, place, *queue))
			return error_nomem(err);
	}
	if (idx != NO_IDX && !idmap_put(&trace->by_idx, (u32)idx, *queue))
		return error_nomem(err);
	return 0;
}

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

static ALWAYS_INLINE int queue_of_entry(const struct entry *entry, struct aux_queue **queue)
{
	return find_queue(entry->trace, name_of_queue(entry->trace, entry->record, &entry->id),
			  queue, entry->err);
}

const struct aux_queue *aux_queue_at(const struct aux_index *trace, s32 cpu, s32 tid)
{
	return idmap_get(&trace->by_place, place_key(cpu, tid));
}

const struct aux_queue *aux_queue_of(const struct aux_index *trace, const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);
	struct queue_name name = name_of_queue(trace, record, &id);
	const struct aux_queue *queue = queue_by_idx(trace, name.idx);

	return queue ? queue : aux_queue_at(trace, name.cpu, name.tid);
}

static int append_piece(struct aux_queue *queue, struct piece_row piece, struct error *err)
{
	piece.position = queue_size(queue);
	return piece.size ? spill_table_append(&queue->pieces, &piece, err) : 0;
}

/* A buffer's size includes padding, and only the next buffer's offset tells how much. */
static int add_stream_piece(struct aux_queue *queue, struct piece_row piece, struct error *err)
{
	struct piece_row *last = spill_table_last(&queue->pieces);
	u64 expected = last ? last->aux_offset + last->size : 0;

	if (piece.aux_offset > expected)
		piece.gap_before = GAP_MISSING;
	else if (last && expected - piece.aux_offset <= MIN(AUXTRACE_PADDING_MAX, last->size - 1))
		last->size -= expected - piece.aux_offset;
	else
		piece.aux_offset = expected;
	return append_piece(queue, piece, err);
}

static int add_snapshot(struct aux_index *trace, struct aux_queue *queue, struct piece_row piece,
			struct error *err)
{
	struct piece_row whole = piece, *last = spill_table_last(&queue->pieces);
	struct overlap overlap = { 0 };
	int result = last ? overlap_find(trace, &queue->snapshot, &whole, &overlap, err) : 0;

	if (result || overlap.repeated == piece.size)
		return result;
	if (last && overlap.old_padding < last->size)
		last->size -= overlap.old_padding;
	queue->snapshot = whole;
	piece.gap_before = overlap.joins ? GAP_NONE : GAP_SNAPSHOT;
	piece.file_offset += overlap.repeated;
	piece.size -= overlap.repeated;
	return append_piece(queue, piece, err);
}

static NOINLINE int add_auxtrace(const struct entry *entry)
{
	const struct ptd_record *record = entry->record;
	struct aux_index *trace = entry->trace;
	const struct piece_row piece = {
		.size = record->trailer_size,
		.aux_offset = record_get(record, auxtrace, offset),
		.file_offset = record->offset +
			       (trace->recording->container == CONTAINER_RAW ? 0 : record->size),
		.reference = record_get(record, auxtrace, reference),
		.file = record->file,
	};
	struct aux_queue *queue;
	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;
	return trace->config.snapshot ? add_snapshot(trace, queue, piece, entry->err)
				      : add_stream_piece(queue, piece, entry->err);
}

/*
 * Tracing starts before the kernel writes the switch-in record, and a coarse clock lags further.
 * So the trace is the newcomer's from the moment that the last thread left.
 */
static ALWAYS_INLINE int arrive(struct aux_index *trace, struct aux_queue *queue, s32 pid, s32 tid,
				u64 time, struct error *err)
{
	struct thread *thread = machine_thread(trace->machine, pid, tid);
	const struct sched_row *last = spill_table_last(&queue->sched_rows);
	struct sched_row sched = { queue->left_at ? queue->left_at : time, time, thread };

	if (!thread)
		return error_nomem(err);
	thread->arrived = MAX(thread->arrived, time);
	if (last && last->thread == thread && !queue->left_at)
		return 0;
	queue->left_at = 0;
	return spill_table_append(&queue->sched_rows, &sched, err);
}

static NOINLINE int add_aux_sample(const struct entry *entry)
{
	const struct ptd_record *record = entry->record;
	struct aux_index *trace = entry->trace;
	struct aux_queue *queue;
	struct sample sample;

	if (!sample_parse(record, &sample) || !sample.aux.size)
		return 0;

	struct piece_row piece = {
		.size = sample.aux.size,
		.file_offset = record->offset + (u64)(sample.aux.data - record->bytes),
		.reference = trace->config.timed ? tsc_from_time(&trace->config, sample.time) : 0,
		.file = record->file,
	};
	int result = queue_of_entry(entry, &queue);

	if (!result && record->compressed) {
		piece.file = PIECE_IN_SPOOL;
		piece.file_offset = trace->spool.size;
		result = spool_append(&trace->spool, sample.aux.data, sample.aux.size, entry->err);
	}
	if (!result && queue->cpu >= 0 && !queue->left_at)
		result = arrive(trace, queue, sample.pid, sample.tid, sample.time, entry->err);
	return result ? result : add_snapshot(trace, queue, piece, entry->err);
}

static ALWAYS_INLINE int add_aux(const struct entry *entry)
{
	const struct ptd_record *record = entry->record;
	struct aux_index *trace = entry->trace;
	u64 end = record_get(record, aux, aux_offset) + record_get(record, aux, aux_size);
	struct aux_queue *queue;

	if (trace->config.snapshot || trace->config.in_samples)
		return 0;

	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;
	queue->aux_end = MAX(queue->aux_end, end);
	if (record_get(record, aux, flags) & PERF_AUX_FLAG_TRUNCATED)
		result = spill_table_append(&queue->losses, &(struct loss_row){ end }, entry->err);
	if (result || (aux_stamps_are_times(trace) && (trace->has_switches || queue->cpu < 0)))
		return result;

	struct mark_row mark = { end, entry->stamp,
				 machine_thread(trace->machine, entry->id.pid, entry->id.tid) };

	return mark.thread ? spill_table_append(&queue->marks, &mark, entry->err)
			   : error_nomem(entry->err);
}

static ALWAYS_INLINE int add_itrace_start(const struct entry *entry)
{
	s32 pid = (s32)record_get(entry->record, thread, pid),
	    tid = (s32)record_get(entry->record, thread, tid);
	struct aux_queue *queue;
	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;

	const struct event_id *event = recording_find_id(entry->trace->recording, entry->id.id);

	if (event && !idmap_put(&entry->trace->by_id_position, event->position, queue))
		return error_nomem(entry->err);
	return arrive(entry->trace, queue, pid, tid, entry->stamp, entry->err);
}

static ALWAYS_INLINE int leave(const struct entry *entry, struct aux_queue *queue)
{
	struct thread *thread = machine_thread(entry->trace->machine, entry->id.pid, entry->id.tid);

	if (!thread)
		return error_nomem(entry->err);
	thread->left = MAX(thread->left, entry->id.time);

	/* A thread that was running when recording began has no other record. */
	int result =
		queue->sched_rows.count
			? 0
			: spill_table_append(&queue->sched_rows,
					     &(struct sched_row){ .thread = thread }, entry->err);

	queue->left_at = entry->id.time;
	return result;
}

static ALWAYS_INLINE int add_switch(const struct entry *entry)
{
	const struct ptd_record *record = entry->record;
	struct aux_index *trace = entry->trace;
	struct aux_queue *queue;

	if (!trace->config.per_cpu)
		return 0;

	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;
	trace->has_switches = true;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		result = arrive(trace, queue, entry->id.pid, entry->id.tid, entry->id.time,
				entry->err);
		/* Whatever announced the thread, none of its code ran before this record. */
		if (!result)
			((struct sched_row *)spill_table_last(&queue->sched_rows))->arrived =
				entry->id.time;
		return result;
	}
	result = leave(entry, queue);
	if (result || record->type == PTD_RECORD_SWITCH)
		return result;
	return arrive(trace, queue, (s32)record_get(record, cpu_switch, next_prev_pid),
		      (s32)record_get(record, cpu_switch, next_prev_tid), entry->id.time,
		      entry->err);
}

int trace_add_switch(struct aux_index *trace, s32 cpu, u64 time, s32 next_tid, struct error *err)
{
	struct aux_queue *queue;

	if (!trace->config.per_cpu || cpu < 0)
		return 0;

	int result = find_queue(trace, (struct queue_name){ NO_IDX, cpu, -1 }, &queue, err);

	trace->has_switches = true;
	return result ? result : arrive(trace, queue, -1, next_tid, time, err);
}

static int refresh_counters(struct aux_queue *queue, u64 stamp, struct error *err)
{
	int result = 0;

	queue->rows_since_refresh = 0;
	for (struct counter_row *row = queue->slots; row < queue->slots + COUNTER_SLOTS && !result;
	     row++) {
		row->stamp = stamp;
		if (row->id)
			result = spill_table_append(&queue->counters, row, err);
	}
	return result;
}

static ALWAYS_INLINE int add_hw_id(const struct entry *entry)
{
	const struct ptd_record *record = entry->record;
	u64 slot = record_get(record, hw_id, hw_id);
	struct aux_queue *queue;

	if (slot >= COUNTER_SLOTS || !record->attr) {
		entry->trace->bad_hw_ids++;
		return 0;
	}

	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;
	if (!queue->slots)
		queue->slots = calloc(COUNTER_SLOTS, sizeof(*queue->slots));
	if (!queue->slots)
		return error_nomem(entry->err);

	/* A counter given to an event that we do not know is no longer its last owner's. */
	const struct event_id *owner = recording_find_id(entry->trace->recording, entry->id.id);
	bool is_known = owner && owner->attr && entry->id.id;
	struct counter_row row = { entry->stamp, is_known ? entry->id.id : 0,
				   is_known ? owner->attr->index : 0, (u32)slot };

	entry->trace->bad_hw_ids += !is_known;
	if (queue->slots[slot].id == row.id)
		return 0;
	queue->slots[slot] = row;
	result = spill_table_append(&queue->counters, &row, entry->err);
	if (!result && ++queue->rows_since_refresh == COUNTER_REFRESH_ROWS)
		result = refresh_counters(queue, entry->stamp, entry->err);
	return result;
}

static ALWAYS_INLINE int add_side_band(const struct entry *entry)
{
	if (entry->stamp != UINT64_MAX)
		entry->trace->last_stamp = MAX(entry->trace->last_stamp, entry->stamp);
	switch (entry->record->type) {
	case PTD_RECORD_SWITCH:
	case PTD_RECORD_SWITCH_CPU_WIDE:
		return add_switch(entry);
	case PTD_RECORD_AUX:
		return add_aux(entry);
	case PTD_RECORD_ITRACE_START:
		return add_itrace_start(entry);
	case PTD_RECORD_AUX_OUTPUT_HW_ID:
		return add_hw_id(entry);
	default:
		return 0;
	}
}

int trace_add_record(struct aux_index *trace, const struct ptd_record *record, u64 stamp,
		     struct error *err)
{
	const struct entry entry = { trace, record, record_sample_id(record), stamp, err };
	int result = add_side_band(&entry);

	if (record->type == PTD_RECORD_AUXTRACE)
		return add_auxtrace(&entry);
	if (record->type == PTD_RECORD_SAMPLE && record->attr &&
	    attr_samples(record->attr, PERF_SAMPLE_AUX))
		return add_aux_sample(&entry);
	return result;
}

int trace_add_run(struct aux_index *trace, struct reader *reader)
{
	const struct recording *recording = trace->recording;
	struct record_run run = record_run_start(reader);
	struct ptd_record record;
	int result = 0;

	if (recording->swap || trace->simd == &simd_scalar)
		return 0;
	while (!result && record_run_peek(&run, false, &record) &&
	       identify_side_band(recording, &record)) {
		const struct sample_id id = record_sample_id(&record);

		record_run_take(&run, &record);
		result = add_side_band(&(struct entry){ trace, &record, id,
							trace->records_timed ? id.time : run.count,
							reader->err });
	}
	record_run_finish(run, reader);
	return result;
}

static int compare_queues(const void *a, const void *b)
{
	const struct aux_queue *one = *(struct aux_queue *const *)a,
			       *other = *(struct aux_queue *const *)b;

	return one->cpu != other->cpu
		       ? COMPARE(one->cpu, other->cpu)
		       : COMPARE(current_task(one->thread)->tid, current_task(other->thread)->tid);
}

/* An empty last piece carries the gap, where the kernel wrote more than the file holds. */
static int mark_missing_end(struct aux_queue *queue, struct error *err)
{
	const struct piece_row *last = spill_table_last(&queue->pieces);

	if (!last || queue->aux_end <= last->aux_offset + last->size)
		return 0;

	const struct piece_row end = { .position = queue_size(queue),
				       .aux_offset = queue->aux_end,
				       .reference = last->reference,
				       .gap_before = GAP_MISSING };

	return spill_table_append(&queue->pieces, &end, err);
}

int trace_finish(struct aux_index *trace, struct error *err)
{
	int result = 0;

	vec_sort(&trace->queues, compare_queues);
	for (u32 i = 0; i < trace->queues.count && !result; i++) {
		trace->queues.items[i]->number = i;
		trace->size += queue_size(trace->queues.items[i]);
		result = mark_missing_end(trace->queues.items[i], err);
	}
	return result;
}

int piece_read(const struct aux_index *trace, const struct piece_row *piece, u64 skip, void *data,
	       size_t size, struct error *err)
{
	u64 offset = piece->file_offset + skip;

	if (piece->file == PIECE_IN_SPOOL)
		return spool_read(&trace->spool, data, size, offset, err);

	struct input *input = &trace->recording->files.items[piece->file].input;
	ssize_t got = input_read_fully(input, data, size, offset, err);

	if (got >= 0 && (size_t)got < size)
		return error_fail(err, PTD_E_IO,
				  "%s: offset %#" PRIx64
				  ": the file shrank while it was being read",
				  input->name, offset + (u64)got);
	return got < 0 ? (int)got : 0;
}
