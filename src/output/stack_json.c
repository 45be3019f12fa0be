// SPDX-License-Identifier: GPL-2.0-only
#include "output/stack_json.h"

#include "output/event_json.h"
#include "output/frame_snippets.h"
#include "stacks/walk.h"

static void render_file(const char *path, struct buf *out)
{
	json_string(out, "file", path);
	json_key(out, "line");
}

static void line_json(struct printer *printer, struct source_line line, struct buf *out)
{
	if (!line.file)
		return;
	snippet_append(&printer->snippets, source_name_key(line.file), out,
		       render_file(line.file, out));
	buf_unsigned(out, line.line);
}

static void render_inlined_name(const struct symbol *function, struct buf *out)
{
	buf_puts(out, "{\"sym\":");
	json_string_value(out, function ? function->name : NULL);
}

/* `inlines`, `file` and `line`, as the options say. */
static NOINLINE void source_json(struct printer *printer, struct source_place place,
				 const struct stack_options *options, struct buf *out)
{
	if (place.inlined && !options->no_inline)
		buf_puts(out, ",\"inlines\":[");
	for (const struct inlined_call *call = place.inlined; call; call = call->outer) {
		if (!options->no_inline) {
			snippet_append(&printer->snippets, source_name_key(call->function), out,
				       render_inlined_name(call->function, out));
			line_json(printer, place.line, out);
			buf_puts(out, call->outer ? "}," : "}]");
		}
		if (options->srcline)
			place.line = call->site;
	}
	line_json(printer, place.line, out);
}

/* With a comma after it. */
static ALWAYS_INLINE bool frame_json(struct printer *printer, const struct ptd_event *event,
				     struct stack_frame frame, u32 style UNUSED, struct buf *out)
{
	const struct stack_options *options = event_stack_options(event);
	const struct located place = stack_frame_locate(event, frame);
	const struct source_place source =
		stack_frame_source(frame, place, !options->no_inline, options->srcline);
	char *at =
		put_json_hex(put_literal(buf_reserve(out, LINE_ROOM), "{\"ip\":"), frame.address);

	at = put_json_names(at, "", place, out);
	if (options->srcline || source.inlined) {
		buf_commit(out, at);
		source_json(printer, source, options, out);
		at = buf_reserve(out, JSON_MEMBER_MAX);
	}
	buf_commit(out, put_literal(at, "},"));
	return place.symbol;
}

static void callchain_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frame;
	size_t depth = 0;

	json_key(out, "callchain");
	buf_putc(out, '[');
	for (; stack_walk_next(&walk, &frame); depth++)
		append_frame(printer, event, frame, depth, 0, frame_json, out);
	out->size -= depth && !out->failed;
	buf_putc(out, ']');
	if (walk.stack_end != STACK_WHOLE)
		json_string(out, "callchain_end", stack_end_name(walk.stack_end));
}

void stack_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct stack_options *options = event_stack_options(event);

	if (printer->options->callchains && event_has_stack(event))
		callchain_json(printer, event, out);
	else if (options->srcline)
		source_json(printer, function_walk_start(event, event_own_frame(event), true).place,
			    options, out);
}
