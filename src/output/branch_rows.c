// SPDX-License-Identifier: GPL-2.0-only
#include "output/branch_rows.h"

#include "output/event_json.h"
#include "output/flow_output.h"

/* Lengths vary too much to predict, so one copy serves all but the longest. */
#define START_COPY 64
#define REST_COPY 160

#define LOOK_AHEAD 8	    /* items; the slots of a large program are seldom in the cache */
#define CACHED_TEXT_MAX MIB /* so little stays in the CPU's cache without help */
#define START_SIZE_MAX 256
#define LINE_SIZE_MAX (START_SIZE_MAX + SNIPPET_SIZE_MAX + SNIPPET_STEP)

_Static_assert(REST_COPY % SNIPPET_STEP == 0, "a long snippet is read in steps after that");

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

/*
 * What the rest of a line is kept under. Inside one mapping it depends only on the binary and its
 * place, so processes that have the same share their lines, and new mappings spoil none.
 */
struct line_keys {
	u64 context_owner; /* for all that the addresses of the context are looked up in */
	u64 binary_owner;
	u64 first; /* of the addresses that `binary_owner` is for */
	u64 span;
	u64 bias;
};

static u64 owner_for(struct printer *printer, const struct context *context)
{
	struct named_context *named =
		&printer->contexts[(hash_u64((uintptr_t)context->user) >> 32) %
				   ARRAY_SIZE(printer->contexts)];

	if (!named->number || !same_maps(&named->context, context) ||
	    named->context.patched != context->patched)
		*named = (struct named_context){ *context, ++printer->shared->contexts_named };
	return named->number << 24 | SNIPPET_BRANCH;
}

static void enter_mapping(struct printer *printer, struct line_keys *keys,
			  const struct ptd_event *event, u64 address)
{
	const struct mapped_range *range =
		frame_range(event, (struct frame){ address, SPACE_EITHER });
	const struct binary *binary = range->mapping ? range->mapping->binary : NULL;

	keys->binary_owner = BIT(63) | (uintptr_t)binary | SNIPPET_BRANCH;
	keys->first = range->first;
	keys->bias = range->bias;
	/* An instruction's bytes can be patched inside a mapping. */
	keys->span = binary && range->span < UINT32_MAX / 2 &&
				     !(printer->options->columns.added[CLASS_HARDWARE] &
				       (COLUMN_INSN | COLUMN_INSNLEN))
			     ? range->span + 1
			     : 0;
}

/* Most branches out of a mapping are calls of a library, and the returns from those. */
static void cross_mappings(struct printer *printer, struct line_keys *keys,
			   struct line_keys *before, const struct ptd_event *event)
{
	const struct line_keys left = *keys;

	if (event->branch.to - before->first < before->span)
		*keys = *before;
	else
		enter_mapping(printer, keys, event, event->branch.to);
	*before = left;
}

static ALWAYS_INLINE bool is_in_mapping(const struct line_keys *keys, const struct aux_item *item)
{
	return MAX(item->branch.from - keys->first, item->branch.to - keys->first) < keys->span;
}

static ALWAYS_INLINE struct snippet_key key_in_mapping(const struct line_keys *keys,
						       const struct aux_item *item)
{
	return (struct snippet_key){ keys->binary_owner ^ (u64)item->flags << 48, item->branch.from,
				     item->branch.to << 32 | (u32)keys->bias };
}

static ALWAYS_INLINE struct snippet_key rest_key(const struct line_keys *keys,
						 const struct aux_item *item)
{
	if (likely(is_in_mapping(keys, item)))
		return key_in_mapping(keys, item);
	return (struct snippet_key){ keys->context_owner | (u64)item->flags << 8, item->branch.from,
				     item->branch.to };
}

static ALWAYS_INLINE char *put_text(char *out, const char *text, size_t size, size_t usual)
{
	memcpy(out, text, usual);
	if (unlikely(size > usual))
		put_in_steps(out + usual, text + usual, size - usual);
	return out + size;
}

/* By the addresses alone, so that it can be found before their mapping is. */
static ALWAYS_INLINE u64 rest_hash(const struct aux_item *item)
{
	return (item->branch.from + (item->branch.to << 23)) * 0x9e3779b97f4a7c15;
}

/* Copies whole lines from `item` on, while they are before `until`, in the mapping, and known. */
static const struct aux_item *copy_lines(const struct snippets snippets,
					 const struct line_keys keys,
					 const struct line_start *start,
					 const struct aux_item *item, const struct aux_item *end,
					 u64 until, struct buf *out)
{
	if (!buf_has_room(out, LINE_SIZE_MAX))
		return end;

	const bool is_large = snippets.capacity > CACHED_TEXT_MAX;
	const size_t start_size = start->size;
	const char *limit = out->data + out->capacity - LINE_SIZE_MAX;
	char *at = out->data + out->size;

	for (; item < end && item->time < until && at < limit; item++) {
		const struct snippet *rest = snippet_at(&snippets, rest_hash(item));

		if (is_large && end - item > LOOK_AHEAD) {
			const struct snippet *ahead =
				snippet_at(&snippets, rest_hash(item + LOOK_AHEAD / 2));

			__builtin_prefetch(snippet_slot(&snippets, rest_hash(item + LOOK_AHEAD)));
			for (size_t i = 0; i < sizeof(*ahead) + REST_COPY; i += CACHE_LINE)
				prefetch_ahead(ahead, i);
		}
		if (unlikely(!is_in_mapping(&keys, item) ||
			     !snippet_is(rest, key_in_mapping(&keys, item))))
			break;

		buf_prefetch(at, REST_COPY);
		at = put_text(at, start->text, start_size, START_COPY);
		at = put_text(at, rest->text, rest->size, REST_COPY);
	}
	buf_commit(out, at);
	return item;
}

static void append_rest(struct printer *printer, struct line_form form,
			const struct line_keys *keys, const struct ptd_event *event,
			const struct aux_item *item, struct buf *out)
{
	struct snippets *snippets = &printer->snippets;
	const struct snippet *known = snippet_at(snippets, rest_hash(item));
	const struct snippet_key key = rest_key(keys, item);
	const size_t start = out->size;

	if (snippet_is(known, key)) {
		buf_commit(out, put_text(buf_reserve(out, SNIPPET_SIZE_MAX + SNIPPET_STEP),
					 known->text, known->size, REST_COPY));
		return;
	}
	form.rest(printer, event, out);
	snippet_keep_at(snippets, rest_hash(item), key, out, start, REST_COPY);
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
	struct line_keys keys = { .context_owner = owner_for(printer, row->event->context) };
	struct line_keys before = keys;
	const struct aux_item *item = row->items, *end = item + row->count;
	struct line_start start;
	u64 until = 0; /* when `start` ceases to hold */

	enter_mapping(printer, &keys, row->event, item->branch.from);
	for (size_t i = 1; i < MIN(row->count, LOOK_AHEAD + 1); i++)
		__builtin_prefetch(snippet_slot(&printer->snippets, rest_hash(item + i)));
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
		append_rest(printer, form, &keys, event, item, out);
		if (item->branch.to - keys.first >= keys.span)
			cross_mappings(printer, &keys, &before, event);
		item = copy_lines(printer->snippets, keys, &start, item + 1, end, until, out);
	}
}
