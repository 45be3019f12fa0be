// SPDX-License-Identifier: GPL-2.0-only
#include "aux/index.h"

#include "aux/decoder.h"
#include "aux/queues.h"
#include "data/sample.h"
#include "session/loop.h"

#define AUXTRACE_PADDING_MAX 7

/* They read the trace too, which the tool skips, so with fewer it would only lose time. */
#define READING_WORKERS 4

/* The record being indexed, with what the functions that index it share. */
struct stamped_record {
	struct aux_index *trace;
	struct error *err;
	const struct ptd_record *record;
	struct sample_id id;
	u64 stamp;
};

/* Records come by ring buffer, so those that change the machine are collected and then sorted. */
struct machine_change {
	u64 stamp;
	u64 number;
	struct ptd_record record;
};

struct indexer {
	struct stamped_record current;
	VEC(struct machine_change) changes;
	struct arena bytes;
	const struct event_attr *sched_switch;
	const struct tracepoint_field *next_pid;
};

void aux_index_init(struct aux_index *trace, const struct aux_decoder *decoder,
		    struct recording *recording, struct machine *machine)
{
	*trace = (struct aux_index){ .decoder = decoder,
				     .recording = recording,
				     .machine = machine,
				     .simd = simd_select() };
	decoder->read_config(&trace->config, recording);
	trace->records_timed = recording->attrs.count;
	vec_for_each(attr, &recording->attrs)
		trace->records_timed &= (*attr)->tail.time != 0;
}

static ALWAYS_INLINE const struct stamped_record *start_record(struct indexer *indexer,
							       const struct ptd_record *record)
{
	struct stamped_record *entry = &indexer->current;
	struct aux_index *trace = entry->trace;

	entry->record = record;
	entry->id = record_sample_id(record);
	entry->stamp = trace->records_timed ? entry->id.time : records_read(record);
	if (entry->stamp != UINT64_MAX)
		trace->last_stamp = MAX(trace->last_stamp, entry->stamp);
	return entry;
}

static ALWAYS_INLINE int queue_of_entry(const struct stamped_record *entry,
					struct aux_queue **queue)
{
	return find_queue(entry->trace, name_of_queue(entry->trace, entry->record, &entry->id),
			  queue, entry->err);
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
	struct aux_overlap overlap = { 0 };
	int result =
		last ? trace->decoder->find_overlap(trace, &queue->snapshot, &whole, &overlap, err)
		     : 0;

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

static int add_auxtrace(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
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

static int add_aux_sample(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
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

static int add_aux(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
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

static int add_itrace_start(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
	s32 pid = (s32)record_get(record, thread, pid), tid = (s32)record_get(record, thread, tid);
	struct aux_queue *queue;
	int result = queue_of_entry(entry, &queue);

	if (result)
		return result;

	const struct event_id *event = recording_find_id(entry->trace->recording, entry->id.id);

	if (event && !idmap_put(&entry->trace->by_id_position, event->position, queue))
		return error_nomem(entry->err);
	return arrive(entry->trace, queue, pid, tid, entry->stamp, entry->err);
}

static ALWAYS_INLINE int leave(const struct stamped_record *entry, struct aux_queue *queue)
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

static int add_switch(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
	struct aux_index *trace = entry->trace;
	struct aux_queue *queue;

	trace->has_type[record->type] = true;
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

static int add_hw_id(void *ctx, const struct ptd_record *record)
{
	const struct stamped_record *entry = start_record(ctx, record);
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

/* sched:sched_switch is all that kernels before 4.3 offer. */
static int add_sched_switch(const struct indexer *indexer, const struct ptd_record *record)
{
	struct aux_index *trace = indexer->current.trace;
	struct error *err = indexer->current.err;
	struct aux_queue *queue;
	struct sample sample;
	u64 next_tid;

	if (!trace->config.per_cpu || !sample_parse(record, &sample) || sample.cpu < 0 ||
	    !tracepoint_read(indexer->next_pid, sample.raw, &next_tid))
		return 0;

	int result = find_queue(trace, (struct queue_name){ NO_IDX, sample.cpu, -1 }, &queue, err);

	if (result)
		return result;
	trace->has_switches = true;
	queue->left_at = 0;
	return arrive(trace, queue, -1, (s32)next_tid, sample.time, err);
}

static int add_sample(void *ctx, const struct ptd_record *record)
{
	struct indexer *indexer = ctx;

	indexer->current.trace->has_type[PTD_RECORD_SAMPLE] = true;
	if (record->attr && record->attr == indexer->sched_switch)
		return add_sched_switch(indexer, record);
	if (record->attr && attr_samples(record->attr, PERF_SAMPLE_AUX))
		return add_aux_sample(ctx, record);
	start_record(indexer, record);
	return 0;
}

static int add_other(void *ctx, const struct ptd_record *record)
{
	struct indexer *indexer = ctx;
	struct aux_index *trace = indexer->current.trace;

	if (record->malformed)
		return 0;
	if (record->type < RECORD_TYPES)
		trace->has_type[record->type] = true;
	if (!machine_follows(record->type)) {
		start_record(indexer, record);
		return 0;
	}

	u64 stamp = aux_stamp(trace, record, records_read(record));
	struct machine_change change = { stamp == UINT64_MAX ? 0 : stamp, indexer->changes.count,
					 *record };

	change.record.bytes = (const u8 *)arena_copy(&indexer->bytes, record->bytes, record->size);
	return change.record.bytes && vec_push(&indexer->changes, change)
		       ? 0
		       : error_nomem(indexer->current.err);
}

/* A thread that exits leaves no SWITCH record, so its CPU is free from now unless one follows. */
static int add_exit(void *ctx, const struct ptd_record *record)
{
	struct aux_index *trace = ((struct indexer *)ctx)->current.trace;
	const struct sample_id id = record_sample_id(record);
	struct aux_queue *queue =
		id.cpu < 0 ? NULL : idmap_get(&trace->by_place, place_key(id.cpu, -1));
	const struct sched_row *last = queue ? spill_table_last(&queue->sched_rows) : NULL;

	if (last && !queue->left_at && trace->records_timed &&
	    current_task(last->thread)->tid == (s32)record_get(record, fork, tid))
		queue->left_at = id.time;
	return add_other(ctx, record);
}

static const struct ptd_tool index_tool = {
	.exit = add_exit,
	.auxtrace = add_auxtrace,
	.aux = add_aux,
	.itrace_start = add_itrace_start,
	.aux_output_hw_id = add_hw_id,
	.context_switch = add_switch,
	.switch_cpu_wide = add_switch,
	.sample = add_sample,
	.other = add_other,
};

static int compare_changes(const void *a, const void *b)
{
	const struct machine_change *one = a, *other = b;

	return one->stamp != other->stamp ? COMPARE(one->stamp, other->stamp)
					  : COMPARE(one->number, other->number);
}

/* Only where no event records context switches itself. */
static void find_sched_switch(struct indexer *indexer, const struct catalog *catalog)
{
	vec_for_each(each, &catalog->types) {
		const struct event_type *type = *each;

		if (type->attr->wire.flags & ATTR_CONTEXT_SWITCH) {
			indexer->sched_switch = NULL;
			return;
		}
		if (type->tracepoint &&
		    !strcmp(tracepoint_name(type->tracepoint), "sched_switch")) {
			indexer->sched_switch = type->attr;
			indexer->next_pid = tracepoint_find_field(type->tracepoint, "next_pid");
		}
	}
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

/* Most of the time goes into reading the file, which a few workers do ahead of the tool. */
static int run_indexer(struct indexer *indexer, unsigned int workers, struct error *err)
{
	struct record_loop loop;
	struct pool *pool = NULL;
	int result = record_loop_open(&loop, indexer->current.trace->recording, &index_tool,
				      indexer, err);

	if (!result && workers >= READING_WORKERS && (pool = pool_new(READING_WORKERS)))
		reader_use_workers(&loop.order.reader, pool, READING_WORKERS, false);
	if (!result)
		result = record_loop_run(&loop);
	pool_free(pool);
	record_loop_close(&loop);
	return result;
}

int aux_index_build(struct aux_index *trace, const struct catalog *catalog, unsigned int workers,
		    struct error *err)
{
	struct indexer indexer = { .current = { .trace = trace, .err = err } };
	struct machine *machine = trace->machine;

	machine->keeps_history = true;
	machine->order_is_unsure = !aux_stamps_are_times(trace);
	find_sched_switch(&indexer, catalog);

	int result = run_indexer(&indexer, workers, err);

	vec_sort(&indexer.changes, compare_changes);
	for (size_t i = 0; i < indexer.changes.count && !result; i++)
		result = machine_apply(machine, &indexer.changes.items[i].record,
				       indexer.changes.items[i].stamp, err);
	if (!result && !machine_advance(machine, STAMP_LATEST))
		result = error_nomem(err);
	vec_free(&indexer.changes);
	arena_free(&indexer.bytes);
	machine->is_frozen = true;

	vec_sort(&trace->queues, compare_queues);
	for (u32 i = 0; i < trace->queues.count && !result; i++) {
		trace->queues.items[i]->number = i;
		trace->size += queue_size(trace->queues.items[i]);
		result = mark_missing_end(trace->queues.items[i], err);
	}
	return result;
}
