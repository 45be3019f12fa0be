// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/context.h"

#include "intel-pt/psb.h"

static bool goes_by_switches(const struct packet_scan *scan)
{
	return aux_stamps_are_times(scan->trace) && scan->trace->has_switches &&
	       scan->sched_rows_passed;
}

/* With such records, only the recorded threads are traced, and each a little past its last. */
static bool has_task_switches(const struct aux_index *trace)
{
	return trace->has_type[PTD_RECORD_SWITCH] && !trace->has_type[PTD_RECORD_SWITCH_CPU_WIDE];
}

void flow_hold_thread(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	enum thread_hold hold = HOLD_NONE;

	if (flow->in_kernel && goes_by_switches(scan)) {
		if (flow->options->switch_ip && flow->track == TRACK_ON)
			hold = HOLD_UNTIL_SWITCH;
		else if (has_task_switches(scan->trace))
			hold = HOLD_UNTIL_ARRIVAL;
	}
	if (scan->is_holding && hold != scan->hold)
		scan_end_span(scan);
	scan->hold = hold;
}

void flow_enter_span(struct flow *flow)
{
	const struct aux_chunk *chunk = flow->scan->chunk;

	if (!chunk->spans.count)
		return;
	flow->model.span = (u32)chunk->spans.count - 1;
	flow->in_guest = vec_last(&chunk->spans)->in_guest;
	if (blocks_enter(flow->blocks, &vec_last(&chunk->spans)->context, flow->mode) &&
	    flow->engine && flow->engine->relocate)
		flow->engine->relocate(flow, false);
}

void flow_set_in_kernel(struct flow *flow, bool in_kernel)
{
	flow->in_kernel = in_kernel;
	if (in_kernel)
		return;
	flow->thread_is_unsure = false;
	flow_catch_up(flow);
	flow->sched_rows_seen = flow->scan->sched_rows_passed;
}

void flow_set_in_guest(struct flow *flow, bool in_guest)
{
	flow->scan->in_guest = in_guest;
	scan_end_span(flow->scan);
	flow_catch_up(flow);
}

static const struct mapping *mapping_at(const struct packet_scan *scan, u64 time, u64 ip)
{
	const struct context context = machine_context(
		scan->trace->machine, vec_last(&scan->chunk->spans)->thread, time, NULL);

	return context_find_code(&context, ip).mapping;
}

/* Moves the time on to when the mapping at `ip` next changes. False if that is not called for. */
static bool await_change(struct flow *flow, u64 ip)
{
	struct packet_scan *scan = flow->scan;
	const struct mapping *known = blocks_region(flow->blocks, ip)->mapping;

	if ((known && known->is_file) || flow->in_guest || !scan->chunk->spans.count ||
	    blocks_find(flow->blocks, ip)->exit != EXIT_MISSING)
		return false;

	const u64 next_stamp = scan_next_stamp(scan);
	u64 before = scan->time, after = MIN(next_stamp, scan->thread_until - 1);

	if (after <= before || mapping_at(scan, after, ip) == known)
		return false;
	while (before + 1 < after) {
		u64 middle = before + (after - before) / 2;

		*(mapping_at(scan, middle, ip) == known ? &before : &after) = middle;
	}
	scan->time = after;
	flow_catch_up(flow);
	return !scan->out_of_memory;
}

/* A trampoline gets its place first, and then its code. */
void flow_await_mapping(struct flow *flow, u64 ip)
{
	while (await_change(flow, ip))
		;
}

bool flow_is_in_switch(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;

	return goes_by_switches(scan) && !scan->is_holding &&
	       scan->sched_rows_passed > MAX(flow->sched_rows_seen, 1) &&
	       scan->time <= scan_sched_row(scan, scan->sched_rows_passed - 1).arrived;
}

/* All of the chunk so far turns out to be the end of the thread before. */
static void reassign_spans(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	const struct thread *thread = scan_sched_thread(scan, scan->sched_rows_passed - 2);
	struct context context = machine_context(scan->trace->machine, thread, scan->stamp, NULL);

	vec_for_each(span, &scan->chunk->spans) {
		context.kernel = span->context.kernel;
		context.patched = span->context.patched;
		span->context = context;
		span->thread = thread;
	}
}

void flow_switch_thread(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	size_t passed = scan->sched_rows_passed;

	if (!flow->options->switch_ip || !goes_by_switches(scan))
		return;
	if (flow_is_in_switch(flow)) {
		if (flow->thread_is_unsure)
			reassign_spans(flow);
	} else if (passed < scan->chunk->queue->sched_rows.count &&
		   (scan->is_holding ||
		    scan_sched_row(scan, passed).since <= scan_next_stamp(scan))) {
		passed++;
	}
	flow->thread_is_unsure = false;
	flow->sched_rows_seen = scan->sched_rows_min = scan->sched_rows_passed = passed;
	scan_end_span(scan);
	flow_catch_up(flow);
}

void flow_leave_thread(struct flow *flow)
{
	if (flow->thread_is_unsure && has_task_switches(flow->scan->trace) &&
	    flow_is_in_switch(flow)) {
		reassign_spans(flow);
		scan_end_span(flow->scan);
	}
	flow_set_in_kernel(flow, false);
}

bool flow_is_wanted(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	const struct flow_options *options = flow->options;
	const struct aux_index *trace = scan->trace;
	const struct chunk_bytes *input = &scan->input;
	const u8 *bytes = input->bytes.items;
	struct aux_chunk *chunk = scan->chunk;
	u64 end = UINT64_MAX, tsc;
	bool wanted = false;

	if (!options->wants)
		return true;
	if (chunk->queue->cpu >= 0 && !(aux_stamps_are_times(trace) && trace->has_switches))
		return options->wants(options->ctx, chunk->queue->cpu, NULL);
	if (!aux_stamps_are_times(trace))
		return options->wants(options->ctx, -1, vec_last(&chunk->spans)->context.task);
	if (psb_tsc(bytes + input->end, bytes + input->bytes.count, &tsc))
		end = time_from_tsc(&trace->config, tsc_extend(tsc, input->reference));

	const size_t span_count = chunk->spans.count, rows_passed = scan->sched_rows_passed;

	if (flow_is_in_switch(flow))
		wanted = options->wants(options->ctx, chunk->queue->cpu,
					current_task(scan_sched_thread(scan, rows_passed - 2)));
	for (u64 time = scan->time; !wanted; time += scan->span_length) {
		scan_start_span(scan, time);
		if (scan->out_of_memory)
			break;
		wanted = options->wants(options->ctx, chunk->queue->cpu,
					vec_last(&chunk->spans)->context.task);
		chunk->spans.count = span_count;
		if (!scan->span_length || scan->span_length >= end - MIN(time, end))
			break;
	}
	scan->sched_rows_passed = rows_passed;
	scan_end_span(scan);
	return wanted;
}
