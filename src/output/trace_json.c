// SPDX-License-Identifier: GPL-2.0-only
#include "output/trace_json.h"

#include "output/call_rows.h"
#include "output/event_json.h"
#include "output/json.h"

struct json_track {
	s32 pid, tid;
	const char *name;
	bool is_process;
};

/* NULL if memory ran out. */
static struct json_track *find_track(struct trace_json *timeline, s32 pid, s32 tid, bool is_process)
{
	u64 id = (u64)(u32)pid << 32 | (is_process ? BIT(31) : (u32)tid);
	struct json_track *track = idmap_get(&timeline->track_by_id, id);

	if (likely(track))
		return track;
	track = arena_alloc(&timeline->arena, sizeof(*track));
	if (!track || !idmap_put(&timeline->track_by_id, id, track) ||
	    !vec_push(&timeline->tracks, track))
		return NULL;
	*track = (struct json_track){ pid, tid, NULL, is_process };
	return track;
}

/* A track has its thread's last name. A process has its main thread's, or else its first one's. */
static bool name_tracks(struct trace_json *timeline, s32 pid, s32 tid, const char *name)
{
	struct json_track *process = find_track(timeline, pid, pid, true);
	struct json_track *thread = find_track(timeline, pid, tid, false);

	if (!process || !thread)
		return false;
	thread->name = name;
	if (!process->name || pid == tid)
		process->name = name;
	return true;
}

static void open_event(struct trace_json *timeline, const struct task *task, s32 pid, s32 tid,
		       u64 time, struct buf *out)
{
	if (!name_tracks(timeline, pid, tid, task->comm))
		buf_fail(out);
	timeline->events++;
	buf_puts(out, "{\"pid\":");
	buf_signed(out, pid);
	json_signed(out, "tid", tid);
	json_member(out, "ts", put_microseconds, time);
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

void trace_json_start(struct buf *out)
{
	buf_puts(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

void trace_json_call(struct trace_json *timeline, const struct call *call, struct buf *out)
{
	open_event(timeline, call->task, call->pid, call->tid, call->time, out);
	if (call->is_entry_only) {
		buf_puts(out, ",\"ph\":\"i\",\"s\":\"t\",\"cat\":\"probe\"");
		json_string(out, "name", call->event);
	} else {
		json_member(out, "dur", put_microseconds, call->span);
		buf_puts(out, ",\"ph\":\"X\",\"cat\":\"call\"");
		snippet_append(&timeline->printer->snippets, name_key(call->function, 0), out,
			       json_string(out, "name", call->function->name));
	}
	if (call->fields.count || call->return_fields.count || !call->returned) {
		buf_puts(out, ",\"args\":{");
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
	buf_puts(out, "},\n");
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

void trace_json_instant(struct trace_json *timeline, const struct ptd_event *event, struct buf *out)
{
	const struct field_list *list = event_fields(event);

	open_event(timeline, event->context->task, event->pid, event->tid, event->time, out);
	buf_puts(out, ",\"ph\":\"i\",\"s\":\"t\"");
	json_string(out, "cat", event_kind_name(event->kind));
	instant_name(event, out);
	buf_puts(out, ",\"args\":{");
	if (event_is_sample(event) && !(event->sample.type && event->sample.type->tracepoint))
		sample_arguments(event, out);
	arguments(out, list->fields.items, list->fields.count);
	if (event->kind == PTD_EVENT_ERROR) {
		buf_puts(out, "\"message\":");
		buf_json_string(out, ptd_event_reason(event));
	}
	close_object(out);
	buf_puts(out, "},\n");
}

void trace_json_end(const struct trace_json *timeline, struct buf *out)
{
	vec_for_each(each, &timeline->tracks) {
		const struct json_track *track = *each;

		buf_puts(out, "{\"ph\":\"M\"");
		json_signed(out, "pid", track->pid);
		json_signed(out, "tid", track->tid);
		json_string(out, "name", track->is_process ? "process_name" : "thread_name");
		buf_puts(out, ",\"args\":{\"name\":");
		json_string_value(out, track->name);
		buf_puts(out, each == vec_last(&timeline->tracks) ? "}}\n" : "}},\n");
	}
	buf_puts(out, "]}\n");
}

void trace_json_free(struct trace_json *timeline)
{
	idmap_free(&timeline->track_by_id);
	vec_free(&timeline->tracks);
	arena_free(&timeline->arena);
}
