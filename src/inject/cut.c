// SPDX-License-Identifier: GPL-2.0-only
#include "inject/cut.h"

static int pass_if(struct cut *cut, bool is_kept, const struct ptd_record *record)
{
	return is_kept ? tool_pass(cut->next, record) : 0;
}

static bool accepts_moment(const struct filter *filter, const struct sample_id *id)
{
	return (!filter->by_time || filter_accepts_time(filter, id->time)) &&
	       filter_accepts_cpu(filter, id->cpu);
}

bool cut_context(struct event_setup *setup, const struct sample_id *id, struct context *context)
{
	const struct thread *thread = machine_thread(&setup->machine, id->pid, id->tid);
	u64 stamp = setup->trace && setup->trace->records_timed ? id->time : STAMP_LATEST;

	if (!thread || !machine_advance(&setup->machine, id->time))
		return false;
	*context = machine_context(&setup->machine, thread, stamp, NULL);
	return true;
}

/* By its time and place. */
static bool accepts(struct cut *cut, const struct sample_id *id)
{
	struct event_setup *setup = cut->setup;
	const struct filter *filter = &setup->filter;

	if (!accepts_moment(filter, id) || !filter_accepts_thread(filter, id->pid, id->tid))
		return false;
	if (!filter->comms.names.count)
		return true;

	struct context context;

	cut->ran_out_of_memory |= !cut_context(setup, id, &context);
	return !cut->ran_out_of_memory && filter_accepts_comm(filter, context.task->comm);
}

static const struct queue_cut *kept_queue(const struct cut *cut, const struct ptd_record *record)
{
	return cut->cuts_trace ? trace_cut_of(&cut->trace, record) : NULL;
}

/* Whether a record about a queue falls in the time that is kept of it. */
static bool serves_trace(const struct cut *cut, const struct ptd_record *record)
{
	const struct queue_cut *queue = kept_queue(cut, record);
	u64 time = record_time(record);

	if (!queue)
		return cut->keeps_trace;

	bool holds_trace =
		record->type == PTD_RECORD_SAMPLE && attr_samples(record->attr, PERF_SAMPLE_AUX);

	return time >= (holds_trace ? queue->begin_time : queue->since) && time <= queue->until;
}

static bool wants_event(const struct cut *cut, const struct event_attr *attr)
{
	const struct event_setup *setup = cut->setup;

	return attr ? setup->catalog.types.items[attr->index]->wanted
		    : !setup->filter.events.names.count;
}

static int keep_sample(struct cut *cut, const struct ptd_record *record, const struct sample_id *id)
{
	if (record->attr && record->attr->wire.flags & ATTR_DEFER_CALLCHAIN &&
	    !idmap_put(&cut->unresolved, (u32)id->tid, cut))
		return error_nomem(cut->setup->err);
	description_note_sample(&cut->copier->description, id->time);
	return tool_pass(cut->next, record);
}

/* Such a sample stands for each counter that it reads, with the change since the last as period. */
static int cut_counter_sample(struct cut *cut, const struct ptd_record *record,
			      const struct sample_id *id)
{
	const struct wire_attr *attr = &record->attr->wire;
	struct sample sample;
	bool is_wanted = false;
	u64 key = 0;

	sample_parse(record, &sample);
	for (size_t i = counter_count(sample.read, attr->read_format, sample.swap); i--;) {
		u64 counter = counter_at(sample.read, attr->read_format, sample.swap, i).id;
		const struct event_id *entry = recording_find_id(cut->setup->recording, counter);

		is_wanted |= wants_event(cut, entry ? entry->attr : NULL);
		key = counter_key(attr, counter, id->tid);
	}
	if (!is_wanted || id->time > cut->horizon)
		return 0;
	if (!accepts(cut, id))
		return held_records_put(&cut->counts, key, 0, record, cut->setup->err);

	int result = held_records_release(&cut->counts, key, cut->next);

	return result ? result : keep_sample(cut, record, id);
}

/* Before Linux 4.3, only a tracepoint told which thread ran. */
static bool may_serve_trace(const struct event_attr *attr)
{
	return attr_samples(attr, PERF_SAMPLE_AUX) || (attr->wire.type == PERF_TYPE_TRACEPOINT &&
						       !strcmp(attr->name, "sched:sched_switch"));
}

static int cut_sample(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	struct event_setup *setup = cut->setup;
	const struct event_attr *attr = record->attr;
	struct sample_id id = sample_subject(record);

	if (unlikely(setup->catalog.types.count < setup->recording->attrs.count)) {
		int result = catalog_update(&setup->catalog, setup->err);

		if (result)
			return result;
	}
	if (attr && (cut->cuts_trace || cut->keeps_trace) && may_serve_trace(attr) &&
	    serves_trace(cut, record))
		return keep_sample(cut, record, &id);
	if (attr && attr_samples(attr, PERF_SAMPLE_READ) && attr->wire.read_format & PERF_FORMAT_ID)
		return cut_counter_sample(cut, record, &id);
	if (!wants_event(cut, record->unknown_event ? NULL : attr) || !accepts(cut, &id))
		return 0;
	return keep_sample(cut, record, &id);
}

/* AUX and AUX_OUTPUT_HW_ID records share a ring buffer, so those of a queue come in time order. */
static int release_hw_ids(struct cut *cut, const struct queue_cut *queue, u64 time)
{
	return time < queue->since
		       ? 0
		       : held_records_release(&cut->hw_ids, (uintptr_t)queue, cut->next);
}

static int cut_hw_id(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	const struct queue_cut *queue = kept_queue(cut, record);
	u64 time = record_time(record);

	if (!queue)
		return pass_if(cut, !cut->cuts_trace, record);
	if (time < queue->since)
		return held_records_put(&cut->hw_ids, (uintptr_t)queue,
					record_get(record, hw_id, hw_id), record, cut->setup->err);

	int result = release_hw_ids(cut, queue, time);

	return result ? result : pass_if(cut, time <= queue->until, record);
}

static int cut_aux(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	const struct queue_cut *queue = kept_queue(cut, record);

	if (!queue)
		return pass_if(cut, !cut->cuts_trace, record);

	int result = release_hw_ids(cut, queue, record_time(record));

	return result ? result : trace_cut_aux(&cut->trace, record, cut->next);
}

static int cut_auxtrace(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;

	return cut->cuts_trace ? trace_cut_auxtrace(&cut->trace, record, cut->next, cut->copier)
			       : tool_pass(cut->next, record);
}

static int cut_itrace_start(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	const struct queue_cut *queue = kept_queue(cut, record);

	return pass_if(cut, queue ? record_time(record) <= queue->until : !cut->cuts_trace, record);
}

static int cut_by_time_and_place(void *cut, const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);

	return pass_if(cut, accepts(cut, &id), record);
}

static int cut_switch(void *cut, const struct ptd_record *record)
{
	return serves_trace(cut, record) ? pass_if(cut, true, record)
					 : cut_by_time_and_place(cut, record);
}

/* What was lost may have been any thread's. */
static int cut_loss(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	struct sample_id id = record_sample_id(record);

	return pass_if(cut, accepts_moment(&cut->setup->filter, &id), record);
}

static int cut_deferred_callchain(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;

	return pass_if(cut, idmap_remove(&cut->unresolved, (u32)record_sample_id(record).tid),
		       record);
}

/* Names, mappings and whatever else may bear on all that comes after it. */
static int cut_side_band(void *ctx, const struct ptd_record *record)
{
	struct cut *cut = ctx;
	struct event_setup *setup = cut->setup;
	u64 time = record_time(record);
	int result = 0;

	if (record->malformed)
		return 0;
	if (cut->follows_machine && machine_follows(record->type))
		result = machine_apply(&setup->machine, record, 0, setup->err);
	return result ? result : pass_if(cut, time <= cut->horizon || time == UINT64_MAX, record);
}

int cut_end_round(struct cut *cut)
{
	struct writer *writer = &cut->copier->writer;

	/* A round promises that nothing much older will follow, but the held records may. */
	if (cut->last_round == writer->record_count || !held_records_is_empty(&cut->counts) ||
	    !held_records_is_empty(&cut->hw_ids))
		return 0;

	int result = writer_end_round(writer);

	cut->last_round = writer->record_count;
	return result;
}

static int cut_round(void *ctx, const struct ptd_record *record UNUSED)
{
	struct cut *cut = ctx;

	return cut->setup->recording->files.count > 1 ? 0 : cut_end_round(cut);
}

static const struct ptd_tool cut_tool = {
	.sample = cut_sample,
	.callchain_deferred = cut_deferred_callchain,
	.aux = cut_aux,
	.aux_output_hw_id = cut_hw_id,
	.itrace_start = cut_itrace_start,
	.auxtrace = cut_auxtrace,
	.context_switch = cut_switch,
	.switch_cpu_wide = cut_switch,
	.read = cut_by_time_and_place,
	.throttle = cut_by_time_and_place,
	.unthrottle = cut_by_time_and_place,
	.lost = cut_loss,
	.lost_samples = cut_loss,
	.finished_round = cut_round,
	.other = cut_side_band,
};

int cut_open(struct cut *cut, struct event_setup *setup, struct copier *copier,
	     const struct bound_tool *next, bool cuts_trace, bool needs_contexts)
{
	const struct recording *recording = setup->recording;
	const struct filter *filter = &setup->filter;

	*cut = (struct cut){
		.setup = setup,
		.copier = copier,
		.next = next,
		.follows_machine = (needs_contexts || filter->comms.names.count) && !setup->trace,
		.cuts_trace = cuts_trace && setup->trace,
		.keeps_trace = trace_type(recording) && !setup->trace,
	};
	cut->needs_time_order = cut->follows_machine;
	tool_bind(&cut->tool, &cut_tool, cut);
	vec_for_each(attr, &recording->attrs)
		cut->needs_time_order |= ((*attr)->wire.flags & ATTR_DEFER_CALLCHAIN) != 0;
	/* If only samples have times, the file's order is all that ties them to their names. */
	if (recording->attrs.count && !recording->attrs.items[0]->tail.time)
		cut->needs_time_order = false;

	int result = cut->cuts_trace ? trace_cut_plan(&cut->trace, setup) : 0;

	cut->horizon = filter->by_time && !cut->keeps_trace
			       ? MAX(filter->window.last, cut->trace.until)
			       : UINT64_MAX;
	return result;
}

void cut_close(struct cut *cut)
{
	trace_cut_free(&cut->trace);
	held_records_free(&cut->counts);
	held_records_free(&cut->hw_ids);
	idmap_free(&cut->unresolved);
}

int cut_finish(struct cut *cut)
{
	int result = cut->ran_out_of_memory ? error_nomem(cut->setup->err) : 0;

	for (size_t i = 0; cut->cuts_trace && i < cut->setup->trace->queues.count && !result; i++)
		result = held_records_release(&cut->hw_ids, (uintptr_t)&cut->trace.queues[i],
					      cut->next);
	return result;
}
