// SPDX-License-Identifier: GPL-2.0-only
#include "output/branch_rows.h"

#include "output/event_json.h"
#include "output/flow_output.h"

/* Lengths vary too much to predict, so one copy serves all but the longest. */
#define START_COPY 64
#define REST_COPY 160

#define LOOK_AHEAD 6 /* items; the slots of a large program are seldom in the cache */
#define START_SIZE_MAX 256
#define LINE_SIZE_MAX (START_SIZE_MAX + SNIPPET_SIZE_MAX + SNIPPET_STEP)

_Static_assert(REST_COPY <= SNIPPET_SLACK, "a short snippet is read past its end");

struct line_form {
	print_event_fn *start;
	print_event_fn *rest;
	u64 tick; /* the least difference in time that shows */
};

struct line_start {
	size_t size;
	char text[START_SIZE_MAX];
};

bool has_branch_rows(enum output_format format)
{
	return format == FORMAT_TEXT || format == FORMAT_JSONL;
}

static struct line_form form_of(const struct print_options *options)
{
	if (options->format == FORMAT_JSONL)
		return (struct line_form){ event_json_start, event_json_rest, 1 };
	return (struct line_form){ branch_text_start, branch_text_rest,
				   options->nanoseconds ? 1 : 1000 };
}

/* The owner of snippets for all that the addresses of a context are looked up in. */
static u64 owner_for(struct printer *printer, const struct context *context)
{
	struct named_context *named =
		&printer->contexts[(hash_u64((uintptr_t)context->user) >> 32) %
				   ARRAY_SIZE(printer->contexts)];

	if (!named->number || !same_maps(&named->context, context))
		*named = (struct named_context){ *context, ++printer->contexts_named };
	return named->number << 24 | SNIPPET_BRANCH;
}

static ALWAYS_INLINE struct snippet_key rest_key(u64 owner, const struct aux_item *item)
{
	return (struct snippet_key){ owner | (u64)item->flags << 8, item->branch.from,
				     item->branch.to };
}

static ALWAYS_INLINE char *put_text(char *out, const char *text, size_t size, size_t usual)
{
	memcpy(out, text, usual);
	if (unlikely(size > usual))
		put_in_steps(out + usual, text + usual, size - usual);
	return out + size;
}

static ALWAYS_INLINE void prefetch_for(struct printer *printer, u64 owner,
				       const struct aux_item *item)
{
	__builtin_prefetch(snippet_slot(&printer->snippets, rest_key(owner, item)));
	__builtin_prefetch(symbol_text_slot(&printer->symbol_texts, item->branch.to));
}

/* Copies whole lines from `item` on, while they are before `until` and their rest is known. */
static const struct aux_item *copy_lines(struct printer *printer, u64 owner,
					 const struct line_start *start,
					 const struct aux_item *item, const struct aux_item *end,
					 u64 until, struct buf *out)
{
	if (!buf_has_room(out, LINE_SIZE_MAX))
		return end;

	struct snippets *snippets = &printer->snippets;
	const size_t start_size = start->size;
	const char *limit = out->data + out->capacity - LINE_SIZE_MAX;
	char *at = out->data + out->size;

	for (; item < end && item->time < until && at < limit; item++) {
		const struct snippet *rest = snippet_find(snippets, rest_key(owner, item));

		if (end - item > LOOK_AHEAD)
			prefetch_for(printer, owner, item + LOOK_AHEAD);
		if (unlikely(!rest))
			break;

		const char *text = snippets->store + rest->start;
		const size_t size = rest->size;

		buf_prefetch(at, REST_COPY);
		at = put_text(at, start->text, start_size, START_COPY);
		at = put_text(at, text, size, REST_COPY);
	}
	buf_commit(out, at);
	return item;
}

/* Appends the start of the event's line, and keeps it. False if it is too long for that. */
static bool render_start(struct printer *printer, struct line_form form,
			 const struct ptd_event *event, struct line_start *start, struct buf *out)
{
	size_t before = out->size;

	form.start(printer, event, out);
	start->size = out->size - before;
	if (start->size > START_SIZE_MAX || !buf_has_room(out, START_COPY))
		return false;
	put_text(start->text, out->data + before, start->size, START_COPY);
	return true;
}

void print_branch_row(struct printer *printer, const struct branch_row *row, struct buf *out)
{
	const struct line_form form = form_of(printer->options);
	const u64 owner = owner_for(printer, row->event->context);
	const struct aux_item *item = row->items, *end = item + row->count;
	struct line_start start;
	u64 until = 0; /* when `start` ceases to hold */

	for (size_t i = 1; i < MIN(row->count, LOOK_AHEAD + 1); i++)
		prefetch_for(printer, owner, item + i);
	while (item < end) {
		const struct ptd_event *event = branch_row_event(row, item);

		if (item->time < until) {
			buf_commit(out, put_text(buf_reserve(out, START_SIZE_MAX), start.text,
						 start.size, START_COPY));
		} else {
			u64 next_tick = event->time - event->time % form.tick + form.tick;

			until = event->timed ? next_tick : UINT64_MAX;
			if (!render_start(printer, form, event, &start, out))
				until = 0;
		}
		snippet_append(&printer->snippets, rest_key(owner, item), out,
			       form.rest(printer, event, out));
		item = copy_lines(printer, owner, &start, item + 1, end, until, out);
	}
}
