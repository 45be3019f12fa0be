// SPDX-License-Identifier: GPL-2.0-only
#include "output/stack_text.h"

#include "base/escape.h"
#include "output/frame_snippets.h"
#include "output/text_parts.h"
#include "stacks/walk.h"
#include "symbols/dwarf/debug_info.h"

static void render_file_name(const struct printer *printer, const char *path, struct buf *out)
{
	buf_puts(out, "\n  ");
	buf_text_string(out, printer->options->columns.full_source_path ? path : basename(path));
	buf_putc(out, ':');
}

static void line_text(struct printer *printer, struct source_line line, struct buf *out)
{
	if (!line.file) {
		buf_puts(out, "\n  ??:0");
		return;
	}
	snippet_append(&printer->snippets, source_name_key(line.file), out,
		       render_file_name(printer, line.file, out));
	buf_unsigned(out, line.line);
}

/* Like perf, it names the binary where that has no lines, and says nothing where there is none. */
static void line_or_binary_text(struct printer *printer, struct source_line line,
				const struct mapping *mapping, u64 address, struct buf *out)
{
	if (!mapping)
		return;
	if (line.file || binary_has_sources(mapping->binary, 0, UINT64_MAX)) {
		line_text(printer, line, out);
		return;
	}
	buf_puts(out, "\n  ");
	buf_text_string(out, basename(binary_name(mapping->binary)));
	buf_putc(out, '[');
	buf_commit(out, put_hex(buf_reserve(out, DIGITS_MAX), address - mapping->bias));
	buf_putc(out, ']');
}

void srcline_text(struct printer *printer, const struct ptd_event *event, struct stack_frame frame,
		  struct buf *out)
{
	line_or_binary_text(printer, stack_frame_line(event, frame),
			    event_mapping(event, frame.address, frame.space), frame.address, out);
}

static void render_inlined_name(const struct symbol *function, struct buf *out)
{
	buf_putc(out, ' ');
	buf_text_string(out, function ? function->name : "[unknown]");
}

/* It repeats the address and the offset of the real frame, and has no binary. */
static void inlined_name_text(struct printer *printer, u64 address, struct located real,
			      const struct symbol *function, u32 columns, struct buf *out)
{
	buf_commit(out, put_hex_column(put_literal(buf_reserve(out, LINE_ROOM), "\t"), address));
	if (!(columns & COLUMN_SYM))
		return;
	snippet_append(&printer->snippets, source_name_key(function), out,
		       render_inlined_name(function, out));
	if (columns & COLUMN_SYMOFF && real.symbol)
		buf_commit(out,
			   put_hex(put_literal(buf_reserve(out, LINE_ROOM), "+0x"), real.offset));
}

/* perf shows an unwound caller by the byte before its address. */
static ALWAYS_INLINE u64 shown_address(struct stack_frame frame, struct located *place)
{
	const u64 back = frame.role == FRAME_UNWOUND_CALLER;

	place->offset -= back;
	return frame.address - back;
}

static ALWAYS_INLINE char *put_frame(u64 address, struct located place, u32 columns,
				     struct buf *out)
{
	return put_located(put_literal(buf_reserve(out, LINE_ROOM), "\t"), address, place, columns,
			   out);
}

static NOINLINE void frame_with_source_text(struct printer *printer, struct stack_frame frame,
					    struct located place, struct source_place source,
					    u32 columns, bool with_inlines, bool with_lines,
					    struct buf *out)
{
	const u64 address = shown_address(frame, &place);

	for (const struct inlined_call *call = source.inlined; call && with_inlines;
	     call = call->outer) {
		inlined_name_text(printer, address, place, call->function, columns, out);
		if (with_lines) {
			line_text(printer, source.line, out);
			source.line = call->site;
		}
		buf_commit(out, put_literal(buf_reserve(out, LINE_ROOM), " (inlined)\n"));
	}
	buf_commit(out, put_frame(address, place, columns, out));
	if (with_lines)
		line_or_binary_text(printer, source.line, place.range->mapping, address, out);
	buf_putc(out, '\n');
}

static ALWAYS_INLINE bool frame_text(struct printer *printer, const struct ptd_event *event,
				     struct stack_frame frame, u32 columns, struct buf *out)
{
	const bool with_inlines = !event_stack_options(event)->no_inline;
	const bool with_lines = columns & COLUMN_SRCLINE;
	struct located place = stack_frame_locate(event, frame);
	const struct source_place source =
		stack_frame_source(frame, place, with_inlines, with_lines);

	if (with_lines || source.inlined) {
		frame_with_source_text(printer, frame, place, source, columns, with_inlines,
				       with_lines, out);
		return place.symbol;
	}

	const u64 address = shown_address(frame, &place);

	buf_commit(out, put_literal(put_frame(address, place, columns, out), "\n"));
	return place.symbol;
}

/* Sets `starts` to where the text of each frame begins in `out`. */
static void frames_text(struct printer *printer, const struct ptd_event *event,
			const struct stack_frame *frames, size_t count, u32 columns, size_t *starts,
			struct buf *out)
{
	for (size_t i = 0; i < count; i++) {
		starts[i] = out->size;
		append_frame(printer, event, frames[i], i, columns, frame_text, out);
	}
}

/* How many of the outermost of `frames`, which go from the innermost on, the last stack has. */
static size_t shared_frames(const struct last_stack *last, const struct ptd_event *event,
			    const struct stack_frame *frames, size_t count, u32 columns)
{
	size_t shared = 0;

	if (last->columns != columns || !same_maps(&last->context, event->context))
		return 0;
	for (; shared < MIN(count, last->count); shared++) {
		const struct stack_frame *a = &last->frames[shared],
					 *b = &frames[count - 1 - shared];

		if (a->address != b->address || a->space != b->space || a->role != b->role)
			break;
	}
	return shared;
}

static void deep_stack_text(struct printer *printer, const struct ptd_event *event,
			    const struct stack_frame *frames, size_t count, u32 columns,
			    struct buf *out)
{
	struct last_stack *last = &printer->last_stack;
	const size_t shared = shared_frames(last, event, frames, count, columns);
	const size_t start = out->size, shared_size = last->sizes[shared];
	char *const text_end = last->text + sizeof(last->text);
	size_t starts[LAST_STACK_FRAMES_MAX];

	frames_text(printer, event, frames, count - shared, columns, starts, out);
	buf_append(out, text_end - shared_size, shared_size);

	const size_t size = out->size - start;

	if (out->failed || size > sizeof(last->text))
		return;
	memcpy(text_end - size, out->data + start, size - shared_size);
	for (size_t i = 0; i < count - shared; i++) {
		last->frames[count - 1 - i] = frames[i];
		last->sizes[count - i] = out->size - starts[i];
	}
	last->context = *event->context;
	last->columns = columns;
	last->count = count;
}

void stack_text(struct printer *printer, const struct ptd_event *event, u32 columns,
		struct buf *out)
{
	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frames[LAST_STACK_FRAMES_MAX];
	size_t starts[LAST_STACK_FRAMES_MIN], count;

	/* A very deep stack goes in parts. */
	do {
		for (count = 0;
		     count < ARRAY_SIZE(frames) && stack_walk_next(&walk, &frames[count]);)
			count++;
		if (count < LAST_STACK_FRAMES_MIN)
			frames_text(printer, event, frames, count, columns, starts, out);
		else
			deep_stack_text(printer, event, frames, count, columns, out);
	} while (count == ARRAY_SIZE(frames));
}
