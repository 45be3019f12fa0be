// SPDX-License-Identifier: GPL-2.0-only
#include "events/indexer.h"

#include "events/record_source.h"

/* Records come by ring buffer, so those that change the machine are collected and then sorted. */
struct change {
	u64 stamp;
	u64 number;
	struct ptd_record record;
};

struct indexer {
	struct event_run *run;
	VEC(struct change) changes;
	struct arena bytes;
	const struct event_attr *sched_switch;
	const struct tracepoint_field *next_pid;
};

static int compare_changes(const void *a, const void *b)
{
	const struct change *one = a, *other = b;

	return one->stamp != other->stamp ? COMPARE(one->stamp, other->stamp)
					  : COMPARE(one->number, other->number);
}

static int collect(struct indexer *indexer, const struct ptd_record *record, u64 stamp)
{
	struct change change = { stamp == UINT64_MAX ? 0 : stamp, indexer->changes.count, *record };

	change.record.bytes = (const u8 *)arena_copy(&indexer->bytes, record->bytes, record->size);
	return change.record.bytes && vec_push(&indexer->changes, change)
		       ? 0
		       : error_nomem(indexer->run->err);
}

/* Only where no event records context switches itself. */
static void find_sched_switch(struct indexer *indexer)
{
	vec_for_each(each, &indexer->run->catalog.types) {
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

static int add_sched_switch(struct indexer *indexer, const struct ptd_record *record)
{
	struct sample sample;
	u64 next_tid;

	if (!sample_parse(record, &sample) ||
	    !tracepoint_read(indexer->next_pid, sample.raw, &next_tid))
		return 0;
	return trace_add_switch(&indexer->run->trace, sample.cpu, sample.time, (s32)next_tid,
				indexer->run->err);
}

static int index_record(struct indexer *indexer, const struct ptd_record *record, u64 number)
{
	struct event_run *run = indexer->run;
	u64 stamp = aux_stamp(&run->trace, record, number);

	run->has_records |= record_source_wants(run, record);
	if (machine_follows(record->type))
		return collect(indexer, record, stamp);
	if (record->type == PTD_RECORD_SAMPLE && record->attr &&
	    record->attr == indexer->sched_switch)
		return add_sched_switch(indexer, record);
	return trace_add_record(&run->trace, record, stamp, run->err);
}

static int read_records(struct indexer *indexer)
{
	struct event_run *run = indexer->run;
	struct ptd_record record;
	struct reader reader;
	int result = reader_open(&reader, run->recording, run->err);

	while (!result && (result = reader_next(&reader, &record)) > 0) {
		result = record.malformed ? 0 : index_record(indexer, &record, reader.count);
		/* A run is not searched for records that are to be events. */
		if (!result && (run->has_records || !run->request->records))
			result = trace_add_run(&run->trace, &reader);
	}
	reader_close(&reader);
	return result;
}

int run_index_trace(struct event_run *run)
{
	struct indexer indexer = { .run = run };

	run->machine.keeps_history = true;
	run->machine.order_is_unsure = !aux_stamps_are_times(&run->trace);
	find_sched_switch(&indexer);

	int result = read_records(&indexer);

	vec_sort(&indexer.changes, compare_changes);
	for (size_t i = 0; i < indexer.changes.count && !result; i++)
		result = machine_apply(&run->machine, &indexer.changes.items[i].record,
				       indexer.changes.items[i].stamp, run->err);
	vec_free(&indexer.changes);
	arena_free(&indexer.bytes);
	run->machine.is_frozen = true;
	return result ? result : trace_finish(&run->trace, run->err);
}
