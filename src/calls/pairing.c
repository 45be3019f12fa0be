// SPDX-License-Identifier: GPL-2.0-only
#include "calls/pairing.h"

#include "calls/probed.h"
#include "calls/traced.h"
#include "pipeline/time_span.h"
#include "session/loop.h"

/* Ends the run early, and is no error. */
#define NOTHING_LEFT 1

static bool has_tracepoints(const struct recording *recording)
{
	vec_for_each(attr, &recording->attrs)
		if ((*attr)->wire.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

/* Where there can be no calls, the run keeps the filters, and skips what they exclude. */
static int plan(struct pairing *pairing, struct recording *recording, bool calls_only,
		struct error *err)
{
	struct event_request *request = &pairing->request;
	struct itrace itrace;
	int result = itrace_parse(&itrace, request->itrace, request->engine, err);

	if (!result)
		result = recording_read_prelude(recording, err);
	if (result)
		return result;
	request->call_flow =
		itrace.branches || (calls_only && !request->itrace && !has_tracepoints(recording));
	if (!request->call_flow && !has_tracepoints(recording))
		return 0;
	result = filter_parse(&pairing->filter, &request->filter, err);
	request->filter = (struct filter_spec){ 0 };
	request->records = BIT(PTD_RECORD_EXIT) | BIT(PTD_RECORD_COMM);
	return result ? result : time_span_resolve(&pairing->filter, recording, err);
}

int pairing_open(struct pairing *pairing, struct recording *recording,
		 const struct pairing_request *request, struct error *err)
{
	*pairing = (struct pairing){
		.request = request->events,
		.stacks = tracker_new(&pairing->filter, request->min_duration, err),
	};

	int result = plan(pairing, recording, request->calls_only, err);

	if (result)
		return result;
	pairing->stacks.syscalls = syscall_names_for(recording->arch_name);
	pairing->has_setup = true;
	result = event_setup_open(&pairing->setup, recording, &pairing->request, err);
	if (!result && pairing->filter.by_time)
		result = event_setup_require_times(&pairing->setup);
	pairing->follows_branches = pairing->request.call_flow && pairing->setup.trace &&
				    pairing->setup.trace->config.branches;
	return result || pairing->follows_branches
		       ? result
		       : boundaries_find(&pairing->boundaries, &pairing->setup, &pairing->filter);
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

/* No call is joined across a loss. An overflow is too brief for other threads to have run. */
static int follow_trouble(struct pairing *pairing, const struct ptd_event *event)
{
	bool is_loss = event->kind == PTD_EVENT_LOST;

	if (!pairing->follows_branches)
		return is_loss && event->lost.record
			       ? tracker_note_loss(&pairing->stacks, event->cpu)
			       : 0;
	if (is_loss && event->lost.gap == GAP_NONE)
		return 0;
	if (is_loss && event->lost.gap != GAP_OVERFLOW && event->cpu >= 0)
		return tracker_note_loss(&pairing->stacks, event->cpu);
	return end_thread(&pairing->stacks, event);
}

static int pass_on(struct pairing *pairing, const struct ptd_event *event)
{
	const struct call_sink *sink = pairing->stacks.sink;

	return sink->other && tracker_in_view(&pairing->stacks, event) &&
			       filter_accepts_event(&pairing->filter, ptd_event_name(event))
		       ? sink->other(sink->ctx, event)
		       : 0;
}

static int take_event(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct pairing *pairing = ctx;
	struct call_tracker *tracker = &pairing->stacks;
	const struct boundary *boundary = NULL;
	int result = 0;

	tracker->clock = MAX(tracker->clock, event->time);
	switch (event->kind) {
	case PTD_EVENT_BRANCH:
		return event->branch.flags & BRANCH_CONDITIONAL ? 0 : follow_branch(tracker, event);
	case PTD_EVENT_RECORD:
		return follow_record(pairing, event);
	case PTD_EVENT_LOST:
	case PTD_EVENT_ERROR:
		result = follow_trouble(pairing, event);
		break;
	case PTD_EVENT_SAMPLE:
		if (event->sample.type && tracker->sink->leave)
			boundary = boundary_of(&pairing->boundaries, event->sample.type->attr);
		if (!boundary)
			break;
		result = follow_boundary(tracker, event, &pairing->boundaries, boundary);
		if (result != NO_BOUNDARY)
			return result;
		result = 0;
		break;
	default:
		break;
	}
	return result ? result : pass_on(pairing, event);
}

static int flush(const struct call_sink *sink)
{
	return sink->flush ? sink->flush(sink->ctx) : 0;
}

static int end_batch(void *ctx, struct buf *out UNUSED)
{
	const struct pairing *pairing = ctx;
	const struct call_tracker *tracker = &pairing->stacks;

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

	int result = tracker_finish(&pairing->stacks);

	if (!result)
		result = flush(sink);
	return result ? result : MIN(stop, 0);
}

void pairing_close(struct pairing *pairing)
{
	tracker_free(&pairing->stacks);
	boundaries_free(&pairing->boundaries);
	if (pairing->has_setup)
		event_setup_close(&pairing->setup);
	filter_free(&pairing->filter);
}
