// SPDX-License-Identifier: GPL-2.0-only
#include "output/trace_json.h"

#include <math.h>

#include "calls/call_values.h"
#include "event/off_cpu.h"
#include "output/call_rows.h"
#include "output/event_json.h"
#include "output/json.h"
#include "report/event_totals.h"

#define SAMPLE_INTERVAL_MAX (10 * NSEC_PER_SEC)

static void open_event(struct trace_json *timeline, const struct trace_track *track, u64 time,
		       struct buf *out)
{
	timeline->events++;
	buf_puts(out, "{\"pid\":");
	buf_signed(out, track->process->id);
	json_signed(out, "tid", track->id);
	json_member(out, "ts", put_microseconds, time);
}

static void open_slice(struct trace_json *timeline, const struct trace_track *track, u64 time,
		       u64 duration, const char *category, struct buf *out)
{
	open_event(timeline, track, time, out);
	json_member(out, "dur", put_microseconds, duration);
	buf_puts(out, ",\"ph\":\"X\",\"cat\":\"");
	buf_puts(out, category);
	buf_putc(out, '"');
}

/* Viewers read numbers as doubles, so one that a double would round goes as a string. */
static void argument(struct buf *out, const struct ptd_field *field)
{
	bool is_signed = field->type == PTD_FIELD_SIGNED;
	u64 magnitude = is_signed && (s64)field->value < 0 ? -field->value : field->value;
	bool quoted = (is_signed || field->type == PTD_FIELD_UNSIGNED) && magnitude > BIT(53);

	buf_puts(out, quoted ? "\"" : "");
	json_field(out, field);
	buf_puts(out, quoted ? "\"" : "");
}

/* Each with a comma after it. */
static void arguments(struct buf *out, const struct ptd_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buf_json_string(out, fields[i].name);
		buf_putc(out, ':');
		argument(out, &fields[i]);
		buf_putc(out, ',');
	}
}

static void close_object(struct buf *out)
{
	out->size -= !out->failed && out->data[out->size - 1] == ',';
	buf_putc(out, '}');
}

void trace_json_start(struct trace_json *timeline, struct buf *out)
{
	code_table_init(&timeline->code);
	timeline->code.details = DETAIL_FUNCTIONS;
	timeline->code_cache.table = &timeline->code;
	buf_puts(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

/* A counter belongs to a process, and is named for its event and its value. */
static void add_counter(struct trace_json *timeline, const struct trace_track *track, u64 time,
			const char *event, const char *name, const struct ptd_field *value,
			struct buf *out)
{
	if (!(value->type == PTD_FIELD_FLOAT ? isfinite(value->real) : field_is_number(value)))
		return;

	struct ptd_field number = *value;

	if (number.type != PTD_FIELD_FLOAT && number.type != PTD_FIELD_SIGNED)
		number.type = PTD_FIELD_UNSIGNED;
	timeline->text.size = 0;
	buf_printf(&timeline->text, "%s %s", event ?: "[unknown]", name);
	open_event(timeline, track, time, out);
	buf_puts(out, ",\"ph\":\"C\",\"cat\":\"counter\"");
	json_string(out, "name", buf_string(&timeline->text));
	buf_puts(out, ",\"args\":{\"value\":");
	json_field(out, &number);
	buf_puts(out, "}},\n");
	if (timeline->text.failed)
		buf_fail(out);
}

static void add_call_counters(struct trace_json *timeline, const struct trace_track *track,
			      const struct call *call, struct buf *out)
{
	struct call_subject own;

	vec_for_each(given, &timeline->counters) {
		struct value_ref ref = *given;
		struct ptd_field value;

		if (ref.def ? ref.id > VALUE_TID : ref.id != VALUE_FIELD)
			continue;

		const bool is_result = !ref.def && !field_member(&call->fields, ref.field);

		ref.flags |= VALUE_OR_RETURNED;
		call_subject_init(&own, call);
		value_read(&ref, &own.subject, &value);
		add_counter(timeline, track, call->time + (is_result ? call->span : 0), call->event,
			    ref.name, &value, out);
	}
}

static void call_name(struct trace_json *timeline, const struct call *call, struct buf *out)
{
	snippet_append(&timeline->printer->snippets, name_key(call->function, 0), out,
		       json_string(out, "name", call->function->name));
}

static void call_arguments(const struct call *call, struct buf *out)
{
	const struct function *function = call->function;

	if (!call->fields.count && !call->return_fields.count && call->returned &&
	    function->key == function->name)
		return;
	buf_puts(out, ",\"args\":{");
	if (function->key != function->name) {
		buf_puts(out, "\"function\":");
		buf_json_string(out, function->key);
		buf_putc(out, ',');
	}
	arguments(out, call->fields.elements, call->fields.count);
	if (call->return_fields.count) {
		buf_puts(out, "\"return\":{");
		arguments(out, call->return_fields.elements, call->return_fields.count);
		close_object(out);
	} else if (!call->returned && !call->is_entry_only) {
		buf_puts(out, "\"no return\":true");
	}
	close_object(out);
}

/* The two ends of an asynchronous slice, which a viewer gives a row of its own if it must. */
static void open_overlapping_call(struct trace_json *timeline, const struct trace_track *track,
				  const struct call *call, struct buf *out)
{
	const u64 id = timeline->events;

	open_event(timeline, track, call->time, out);
	buf_puts(out, ",\"ph\":\"b\",\"cat\":\"call\"");
	json_unsigned(out, "id", id);
	call_name(timeline, call, out);
	call_arguments(call, out);
	buf_puts(out, "},\n");
	open_event(timeline, track, call->time + call->span, out);
	buf_puts(out, ",\"ph\":\"e\",\"cat\":\"call\"");
	json_unsigned(out, "id", id);
	call_name(timeline, call, out);
}

void trace_json_call(struct trace_json *timeline, const struct call *call, struct buf *out)
{
	const struct trace_track *track =
		track_of_thread(&timeline->tracks, call->task, call->pid, call->tid);

	if (!track) {
		buf_fail(out);
		return;
	}
	if (call->is_entry_only) {
		open_event(timeline, track, call->time, out);
		buf_puts(out, ",\"ph\":\"i\",\"s\":\"t\",\"cat\":\"probe\"");
		json_string(out, "name", call->event);
		call_arguments(call, out);
	} else if (call->is_keyed) {
		open_overlapping_call(timeline, track, call, out);
	} else {
		open_slice(timeline, track, call->time, call->span, "call", out);
		call_name(timeline, call, out);
		call_arguments(call, out);
	}
	buf_puts(out, "},\n");
	add_call_counters(timeline, track, call, out);
}

static bool list_stack(struct trace_json *timeline, const struct ptd_event *event)
{
	struct location_walk walk;
	const struct cached_frame *cached;

	timeline->stack.count = 0;
	location_walk_start(&walk, &timeline->code_cache, event);
	while (location_walk_next(&walk, &cached)) {
		const struct code_location *location =
			cached ? code_location_in(cached->location) : NULL;

		if (!location || !vec_reserve(&timeline->stack, location->count))
			return false;
		for (size_t i = 0; i < location->count; i++)
			timeline->stack.items[timeline->stack.count++] =
				code_function_label(location, i);
	}
	return true;
}

/* Viewers nest slices by their times alone, so no two ends on a track have the same time. */
static u64 draw_at(struct trace_track *track, u64 time)
{
	track->drawn_until = MAX(time, track->drawn_until + 1);
	return track->drawn_until;
}

/* Ends the sampled slices below `depth` just before `time`. */
static void end_slices(struct trace_json *timeline, struct trace_track *track, size_t depth,
		       u64 time, struct buf *out)
{
	while (track->stack.count > depth) {
		const struct sampled_slice *slice = &track->stack.items[--track->stack.count];
		const u64 end = draw_at(track, time - MIN(time, track->stack.count - depth + 1));

		open_slice(timeline, track, slice->start, end - slice->start, "sample", out);
		snippet_append(&timeline->printer->snippets, name_key(slice->name, 0), out,
			       json_string(out, "name", slice->name->text));
		buf_puts(out, "},\n");
	}
}

/* The time that a sample stands for; zero if that is not known, or another event is charted. */
static u64 charted_interval(struct trace_json *timeline, const struct ptd_event *event)
{
	const struct event_type *type = event->sample.type;

	if (timeline->nests_calls || !type || type->tracepoint ||
	    !strcmp(type->name, OFF_CPU_EVENT))
		return 0;

	const struct wire_attr *attr = &type->attr->wire;
	u64 interval = 0;

	if (report_event_describe(event).is_timer)
		interval = event->sample.values->period;
	else if (attr->flags & ATTR_FREQ && attr->sample_period)
		interval = NSEC_PER_SEC / attr->sample_period;
	if (interval && !timeline->charted)
		timeline->charted = attr;
	/* On a hybrid CPU, the upper half of `config` names the PMU. */
	return interval && attr->type == timeline->charted->type &&
			       (u32)attr->config == (u32)timeline->charted->config
		       ? MIN(interval, SAMPLE_INTERVAL_MAX)
		       : 0;
}

/* A sample lies in the middle of its interval. Those in a row share the slices of their callers. */
static void chart_sample(struct trace_json *timeline, struct trace_track *track, u64 time,
			 u64 interval, struct buf *out)
{
	const struct interned *const *outermost = vec_last(&timeline->stack);
	u64 start = time - MIN(time, interval / 2);
	size_t depth = 0;

	if (start > track->stack_ends + interval / 2)
		end_slices(timeline, track, 0, track->stack_ends, out);
	else if (track->stack.count)
		start = MIN(time, (start + track->stack_ends) / 2);
	while (depth < MIN(track->stack.count, timeline->stack.count) &&
	       track->stack.items[depth].name == *(outermost - depth))
		depth++;
	end_slices(timeline, track, depth, start, out);
	for (; depth < timeline->stack.count; depth++)
		if (!vec_push(&track->stack, (struct sampled_slice){ *(outermost - depth),
								     draw_at(track, start) }))
			buf_fail(out);
	track->stack_ends = time + interval / 2;
}

static void add_run(struct trace_json *timeline, const struct trace_track *thread,
		    const struct ptd_event *event, u64 duration, struct buf *out)
{
	const struct trace_track *cpu = track_of_cpu(&timeline->tracks, event->cpu);

	if (!cpu) {
		buf_fail(out);
		return;
	}
	open_slice(timeline, cpu, event->time - duration, duration, "sched", out);
	json_string(out, "name", thread->name);
	buf_printf(out, ",\"args\":{\"pid\":%d,\"tid\":%d}},\n", event->pid, event->tid);
}

static void add_wait(struct trace_json *timeline, struct trace_track *thread,
		     const struct ptd_event *event, u64 duration, struct buf *out)
{
	const char *reason = switch_reason(timeline->switches, event);
	const u64 start = draw_at(thread, event->time),
		  end = draw_at(thread, event->time + duration);

	if (timeline->nests_calls) {
		open_event(timeline, thread, start, out);
		buf_printf(out, ",\"ph\":\"B\",\"cat\":\"sched\",\"name\":\"%s\"},\n", reason);
		open_event(timeline, thread, end, out);
		buf_puts(out, ",\"ph\":\"E\",\"cat\":\"sched\"");
	} else {
		open_slice(timeline, thread, start, end - start, "sched", out);
	}
	json_string(out, "name", reason);
	buf_puts(out, "},\n");
}

/*
 * The run that ends goes on the CPU's track, and the wait that begins on the thread's. Programs
 * that read a timeline with calls take each complete event for a call and each track for a thread.
 * So there, a wait is a pair of events that begin and end it, and CPUs have no tracks.
 */
static void add_switch(struct trace_json *timeline, struct trace_track *thread,
		       const struct ptd_event *event, struct buf *out)
{
	const struct switch_out times =
		switch_table_find(timeline->switches, event, &timeline->switch_cursor);

	if (times.ran != SWITCH_UNKNOWN && event->cpu >= 0 && !timeline->nests_calls)
		add_run(timeline, thread, event, times.ran, out);
	end_slices(timeline, thread, 0, MIN(thread->stack_ends, event->time), out);
	if (times.waited != SWITCH_UNKNOWN)
		add_wait(timeline, thread, event, times.waited, out);
}

static void instant_name(const struct ptd_event *event, struct buf *out)
{
	if (event->kind == PTD_EVENT_LOST)
		buf_printf(out, ",\"name\":\"lost: %s\"", event->lost.reason);
	else if (event->kind == PTD_EVENT_PROBE && !event->probe.probe)
		buf_printf(out, ",\"name\":\"probe %u\"",
			   (unsigned int)header_id(event->probe.hit->words[0].payload));
	else
		json_string(out, "name",
			    ptd_event_name(event) ? ptd_event_name(event)
						  : event_kind_name(event->kind));
}

/* What a sample has to show where there is no format to give it fields. */
static void sample_arguments(const struct ptd_event *event, struct buf *out)
{
	const struct sample_event *sample = &event->sample;
	const char *symbol = ptd_event_symbol(event);

	buf_puts(out, "\"ip\":");
	buf_commit(out, put_json_hex(buf_reserve(out, JSON_MEMBER_MAX), sample->values->ip));
	if (symbol)
		json_string(out, "sym", symbol);
	if (sample->parts & PERF_SAMPLE_ADDR)
		json_hex(out, "addr", sample->values->addr);
	buf_putc(out, ',');
}

static void stack_argument(const struct trace_json *timeline, struct buf *out)
{
	buf_puts(out, "\"stack\":[");
	vec_for_each(name, &timeline->stack) {
		buf_json_string(out, (*name)->text);
		buf_putc(out, name == vec_last(&timeline->stack) ? ']' : ',');
	}
	buf_putc(out, ',');
}

static void add_instant(struct trace_json *timeline, const struct trace_track *track,
			const struct ptd_event *event, bool with_stack, struct buf *out)
{
	const struct field_list *list = event_fields(event);

	open_event(timeline, track, event->time, out);
	buf_puts(out, ",\"ph\":\"i\",\"s\":\"t\"");
	json_string(out, "cat", event_kind_name(event->kind));
	instant_name(event, out);
	buf_puts(out, ",\"args\":{");
	if (event_is_sample(event) && !(event->sample.type && event->sample.type->tracepoint))
		sample_arguments(event, out);
	if (with_stack && !field_list_find(list, "stack"))
		stack_argument(timeline, out);
	arguments(out, list->fields.items, list->fields.count);
	if (event->kind == PTD_EVENT_ERROR) {
		buf_puts(out, "\"message\":");
		buf_json_string(out, ptd_event_reason(event));
	}
	close_object(out);
	buf_puts(out, "},\n");
}

void trace_json_event(struct trace_json *timeline, const struct ptd_event *event, struct buf *out)
{
	const bool is_switch = switch_table_covers(timeline->switches, event);

	if (event->kind == PTD_EVENT_RECORD && !is_switch)
		return;

	struct trace_track *track =
		track_of_thread(&timeline->tracks, event->context->task, event->pid, event->tid);

	if (!track || !list_stack(timeline, event)) {
		buf_fail(out);
		return;
	}

	/* The idle task has one id on all CPUs, so its samples are no sequence. */
	const u64 interval =
		timeline->stack.count && event->tid > 0 ? charted_interval(timeline, event) : 0;

	if (interval)
		chart_sample(timeline, track, event->time, interval, out);
	if (is_switch)
		add_switch(timeline, track, event, out);
	if (event->kind == PTD_EVENT_RECORD)
		return;
	add_instant(timeline, track, event, timeline->stack.count && !interval, out);
	vec_for_each(ref, &timeline->counters) {
		const struct ptd_field value = event_value(ref, event);

		add_counter(timeline, track, event->time, ptd_event_name(event), ref->name, &value,
			    out);
	}
}

void trace_json_end(struct trace_json *timeline, struct buf *out)
{
	vec_for_each(track, &timeline->tracks.all)
		end_slices(timeline, *track, 0, (*track)->stack_ends, out);
	trace_tracks_describe(&timeline->tracks, out);
	buf_puts(out, "]}\n");
}

void trace_json_free(struct trace_json *timeline)
{
	trace_tracks_free(&timeline->tracks);
	if (timeline->code_cache.table)
		code_table_free(&timeline->code);
	code_cache_free(&timeline->code_cache);
	vec_free(&timeline->stack);
	vec_free(&timeline->counters);
	buf_free(&timeline->text);
}
