// SPDX-License-Identifier: GPL-2.0-only
#include "calls/pairing.h"

#include "calls/call_values.h"
#include "calls/probed.h"
#include "calls/traced.h"
#include "event/off_cpu.h"
#include "event/unmatched.h"
#include "pipeline/time_span.h"
#include "session/loop.h"
#include "values/value_filter.h"

/* Ends the run early, and is no error. */
#define NOTHING_LEFT 1

/* By this long after an exit, a LOST record that was written with it has come. */
#define LOSS_DELAY_MAX (NSEC_PER_SEC / 10)

static bool has_tracepoints(const struct recording *recording)
{
	vec_for_each(attr, &recording->attrs)
		if ((*attr)->wire.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

/* Where there can be no calls, the run keeps the filters, and skips what they exclude. */
static int plan(struct pairing *pairing, struct recording *recording,
		const struct pairing_request *asked, struct error *err)
{
	struct event_request *request = &pairing->request;
	struct itrace itrace;
	int result = itrace_parse(&itrace, request->itrace, request->engine, err);

	if (!result)
		result = recording_read_prelude(recording, err);
	if (result)
		return result;

	bool has_samples_to_pair = asked->pairs.count || has_tracepoints(recording);

	request->call_flow = !asked->pairs.count &&
			     (itrace.branches ||
			      (asked->calls_only && !request->itrace && !has_samples_to_pair));
	if (!request->call_flow && !has_samples_to_pair)
		return 0;
	pairing->has_own_filters = true;
	request->where = NULL;
	result = filter_parse(&pairing->filter, &request->filter, err);
	request->filter = (struct filter_spec){ 0 };
	request->records = BIT(PTD_RECORD_EXIT) | BIT(PTD_RECORD_COMM);
	return result ? result : time_span_resolve(&pairing->filter, recording, err);
}

/* A timeline has both calls and other events, and a condition need only make sense for one. */
static int compile_where(struct pairing *pairing, const struct pairing_request *request,
			 struct error *err)
{
	const struct value_scope events = event_setup_scope(&pairing->setup);
	const struct value_scope calls = call_scope(events);
	const char *text = request->events.where;
	int for_others =
		request->calls_only ? 0 : where_compile(&pairing->where, text, &events, err);

	if (for_others && for_others != PTD_E_ARGUMENT)
		return for_others;
	pairing->wants_no_others = for_others;

	int for_calls = where_compile(&pairing->stacks.where, text, &calls, err);

	pairing->stacks.wants_none = for_calls;
	return for_calls == PTD_E_ARGUMENT && !request->calls_only && !for_others ? 0 : for_calls;
}

int pairing_open(struct pairing *pairing, struct recording *recording,
		 const struct pairing_request *request, struct error *err)
{
	*pairing = (struct pairing){
		.request = request->events,
		.stacks = tracker_new(&pairing->filter, request->min_duration, err),
	};

	int result = plan(pairing, recording, request, err);

	if (result)
		return result;
	pairing->stacks.syscalls = syscall_names_for(recording->arch_name);
	pairing->has_setup = true;
	result = event_setup_open(&pairing->setup, recording, &pairing->request, err);
	if (!result && pairing->filter.by_time)
		result = event_setup_require_times(&pairing->setup);
	if (!result && pairing->has_own_filters)
		result = compile_where(pairing, request, err);
	if (result)
		return result;

	const struct value_scope scope = event_setup_scope(&pairing->setup);

	pairing->follows_branches = pairing->request.call_flow && pairing->setup.trace &&
				    pairing->setup.trace->config.branches;
	result = pairs_open(&pairing->pairs, &request->pairs, &scope, err);
	return result || pairing->follows_branches || pairing->pairs.count
		       ? result
		       : boundaries_find(&pairing->boundaries, &pairing->setup, &pairing->filter);
}

static bool list_field(struct string_table *names, const struct boundary *boundary,
		       const char *name)
{
	return boundary_hides_field(boundary, name) || string_table_add(names, name, strlen(name));
}

static bool list_sample_fields(const struct pairing *pairing, const struct event_type *type,
			       enum pair_end end, struct string_table *names)
{
	const struct boundary *boundary = boundary_of(&pairing->boundaries, type->attr);
	bool has_memory = true;
	const char *name;

	if (boundary ? boundary->is_exit != (end == PAIR_EXIT)
		     : !pairs_with_end(&pairing->pairs, end, type->name))
		return true;
	vec_for_each(fetch, &pairing->setup.fetches.args)
		has_memory &= list_field(names, boundary, fetch->name);
	for (size_t i = 0; type->tracepoint && (name = tracepoint_field_name(type->tracepoint, i));
	     i++)
		has_memory &= list_field(names, boundary, name);
	return has_memory;
}

bool pairing_list_fields(const struct pairing *pairing, enum pair_end end,
			 struct string_table *names)
{
	const struct catalog *catalog = &pairing->setup.catalog;
	bool has_memory = !pairs_with_end(&pairing->pairs, end, "ptwrite") ||
			  (list_field(names, NULL, "payload") && list_field(names, NULL, "size"));

	vec_for_each(type, &catalog->types)
		has_memory &= list_sample_fields(pairing, *type, end, names);
	vec_for_each(probe, &catalog->probes.probes)
		for (size_t i = 0; i < (*probe)->arg_count; i++)
			if (pairs_with_end(&pairing->pairs, end, (*probe)->full_name))
				has_memory &= list_field(names, NULL, (*probe)->args[i].name);
	return has_memory;
}

static int end_thread(struct call_tracker *tracker, const struct ptd_event *event)
{
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	if (!result)
		result = tracker_unwind(tracker, thread, 0);
	if (!result)
		call_stack_free(&thread->stack);
	return result;
}

/* After an exec, only the calls in the kernel that made it can return. */
static int follow_record(struct pairing *pairing, const struct ptd_event *event)
{
	struct thread_calls *thread;

	if (event->record->type == PTD_RECORD_EXIT)
		return end_thread(&pairing->stacks, event);
	if (!(event->record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return 0;

	int result = tracker_thread(&pairing->stacks, event, &thread);

	return result || !innermost_call(thread) || innermost_call(thread)->open.in_kernel
		       ? result
		       : tracker_unwind(&pairing->stacks, thread, 0);
}

/* Whether an entry or an exit can have gone missing here. */
static bool breaks_calls(const struct pairing *pairing, const struct ptd_event *event)
{
	bool reads_trace = pairing->follows_branches || pairing->pairs.count;

	if (event->kind == PTD_EVENT_ERROR || event->lost.gap != GAP_NONE)
		return reads_trace;
	return event->lost.record ? !pairing->follows_branches
				  : pairs_include(&pairing->pairs, ptd_event_name(event));
}

/* No call is joined across a loss. An overflow is too brief for other threads to have run. */
static int follow_trouble(struct pairing *pairing, const struct ptd_event *event)
{
	if (pairing->follows_branches && error_spares_calls(event))
		return follow_missing_code(&pairing->stacks, event);
	if (!breaks_calls(pairing, event))
		return 0;

	const struct lost_event *lost = event->kind == PTD_EVENT_LOST ? &event->lost : NULL;
	bool is_of_cpu = lost && (lost->record || (lost->gap != GAP_NONE &&
						   lost->gap != GAP_OVERFLOW && event->cpu >= 0));
	int result = pairs_abandon_keyed(&pairing->pairs, &pairing->stacks);

	if (!result && lost && lost->record)
		result = pairing->pairs.count
				 ? pairs_take_back(&pairing->pairs, &pairing->stacks, event)
				 : tracker_take_back(&pairing->stacks, event);
	if (result)
		return result;
	return is_of_cpu ? tracker_note_loss(&pairing->stacks, event->cpu)
			 : end_thread(&pairing->stacks, event);
}

static bool has_wanted_values(const struct pairing *pairing, const struct ptd_event *event)
{
	return ptd_event_reason(event) ||
	       (!pairing->wants_no_others && filter_accepts_code(&pairing->filter, event) &&
		where_accepts(pairing->where, &(const struct value_subject){ .event = event }));
}

static int pass_on(struct pairing *pairing, const struct ptd_event *event)
{
	const struct call_sink *sink = pairing->stacks.sink;

	return sink->other && tracker_in_view(&pairing->stacks, event) &&
			       filter_accepts_event(&pairing->filter, ptd_event_name(event)) &&
			       has_wanted_values(pairing, event)
		       ? sink->other(sink->ctx, event)
		       : 0;
}

/* Returns NO_BOUNDARY for an event that the sink should get as it is. */
static int follow_event(struct pairing *pairing, const struct ptd_event *event)
{
	struct call_tracker *tracker = &pairing->stacks;
	const struct boundary *boundary;
	int result;

	switch (event->kind) {
	case PTD_EVENT_BRANCH:
		return !pairing->follows_branches || event->branch.flags & BRANCH_CONDITIONAL
			       ? 0
			       : follow_branch(tracker, event);
	case PTD_EVENT_RECORD:
		return event->record->type == PTD_RECORD_EXIT ||
				       event->record->type == PTD_RECORD_COMM
			       ? follow_record(pairing, event)
			       : NO_BOUNDARY;
	case PTD_EVENT_LOST:
	case PTD_EVENT_ERROR:
		result = follow_trouble(pairing, event);
		return result ? result : NO_BOUNDARY;
	default:
		break;
	}
	if (!tracker->sink->leave)
		return NO_BOUNDARY;
	if (pairing->pairs.count)
		return pairs_follow(&pairing->pairs, tracker, event);
	boundary = event->kind == PTD_EVENT_SAMPLE && event->sample.type
			   ? boundary_of(&pairing->boundaries, event->sample.type->attr)
			   : NULL;
	return boundary ? follow_boundary(tracker, event, &pairing->boundaries, boundary)
			: NO_BOUNDARY;
}

static int take_event(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct pairing *pairing = ctx;

	if (time_is_real(event->time))
		pairing->stacks.clock = MAX(pairing->stacks.clock, event->time);

	int result = follow_event(pairing, event);

	return result == NO_BOUNDARY ? pass_on(pairing, event) : result;
}

static int flush(const struct call_sink *sink)
{
	return sink->flush ? sink->flush(sink->ctx) : 0;
}

static int end_batch(void *ctx, struct buf *out UNUSED)
{
	struct pairing *pairing = ctx;
	struct call_tracker *tracker = &pairing->stacks;
	int result = pairs_release(&pairing->pairs, tracker,
				   tracker->clock - MIN(tracker->clock, LOSS_DELAY_MAX));

	if (result)
		return result;
	if (pairing->filter.by_time && tracker->clock > pairing->filter.window.last &&
	    !tracker->open_in_view)
		return NOTHING_LEFT;
	return flush(tracker->sink);
}

int pairing_deliver(struct pairing *pairing, const struct call_sink *sink)
{
	const struct event_sink events = { .ctx = pairing,
					   .event = take_event,
					   .write = end_batch };

	pairing->stacks.sink = sink;

	int stop = pipeline_run(&pairing->setup, &events);

	/* Past a limit, the calls so far are still worth having. */
	if (stop < 0 && stop != PTD_E_LIMIT)
		return stop;

	int result = pairs_abandon_keyed(&pairing->pairs, &pairing->stacks);

	if (!result)
		result = pairs_release(&pairing->pairs, &pairing->stacks, UINT64_MAX);
	if (!result)
		result = tracker_finish(&pairing->stacks);
	if (!result && !stop && pairing->has_own_filters)
		tell_unmatched_names(&pairing->filter, pairing->setup.recording,
				     &pairing->setup.catalog.probes);
	if (!result)
		result = flush(sink);
	return result ? result : MIN(stop, 0);
}

void pairing_close(struct pairing *pairing)
{
	tracker_free(&pairing->stacks);
	pairs_free(&pairing->pairs);
	where_free(pairing->where);
	boundaries_free(&pairing->boundaries);
	if (pairing->has_setup)
		event_setup_close(&pairing->setup);
	filter_free(&pairing->filter);
}
