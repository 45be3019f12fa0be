// SPDX-License-Identifier: GPL-2.0-only
#include "output/folded.h"

#include "base/escape.h"
#include "event/locate.h"

struct fold {
	const struct fold *parent; /* NULL for a thread's name */
	const struct function *function;
	u64 weight;
	u32 number;
};

/* NULL if memory ran out, now or when `function` was looked up. */
static struct fold *fold_under(struct folded *folded, const struct fold *parent,
			       const struct function *function)
{
	if (!function)
		return NULL;

	u64 key = (u64)(parent ? parent->number : 0) << 32 | function->number;
	struct fold *fold = idmap_get(&folded->by_path, key);

	if (likely(fold))
		return fold;
	fold = arena_alloc(&folded->arena, sizeof(*fold));
	if (!fold || !vec_push(&folded->folds, fold) || !idmap_put(&folded->by_path, key, fold))
		return NULL;
	*fold = (struct fold){ parent, function, 0, (u32)folded->folds.count };
	return fold;
}

static struct fold *root_of(struct folded *folded, const struct task *task)
{
	return fold_under(folded, NULL,
			  function_named(folded->functions, task->comm, strlen(task->comm)));
}

/* Frames without a symbol go by their binary, or every address would be a tower of its own. */
static const struct function *function_of_frame(struct folded *folded,
						const struct ptd_event *event, struct frame frame)
{
	struct location location = event_locate(event, frame.address, frame.space);

	if (location.symbol)
		return function_of_symbol(folded->functions, location.symbol);
	return function_of_binary(folded->functions,
				  location.mapping ? location.mapping->binary : NULL);
}

static bool list_frames(struct folded *folded, const struct ptd_event *event)
{
	struct frame_walk walk = frames_of(event);
	struct frame frame;

	folded->path.count = 0;
	while (event_has_callchain(event) && folded->path.count < folded->max_frames &&
	       frames_next(&walk, &frame))
		if (!vec_push(&folded->path, function_of_frame(folded, event, frame)))
			return false;
	frame = (struct frame){ event->sample.values->ip, event_space(event) };
	return folded->path.count ||
	       vec_push(&folded->path, function_of_frame(folded, event, frame));
}

bool folded_add_sample(struct folded *folded, const struct ptd_event *event)
{
	struct fold *fold =
		list_frames(folded, event) ? root_of(folded, event->context->task) : NULL;

	for (size_t i = folded->path.count; fold && i--;)
		fold = fold_under(folded, fold, folded->path.items[i]);
	if (fold)
		fold->weight++;
	return fold;
}

bool folded_enter(struct folded *folded, struct call *call, const struct call *caller)
{
	const struct fold *parent =
		caller ? folded->folds.items[caller->note] : root_of(folded, call->task);
	const struct fold *fold = parent ? fold_under(folded, parent, call->function) : NULL;

	if (fold)
		call->note = fold->number - 1;
	return fold;
}

void folded_leave(struct folded *folded, const struct call *call)
{
	folded->folds.items[call->note]->weight += call->timed ? call->span - call->in_callees : 1;
}

/* The format has no quoting, so a semicolon in a name becomes a colon. */
static void put_name(const char *name, struct buf *out)
{
	size_t start = out->size;

	buf_text_string(out, *name ? name : "[unnamed]");
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == ';')
			out->data[i] = ':';
}

void folded_line(struct folded *folded, size_t index, struct buf *out)
{
	const struct fold *leaf = folded->folds.items[index];

	if (!leaf->weight)
		return;
	folded->path.count = 0;
	for (const struct fold *fold = leaf; fold; fold = fold->parent)
		if (!vec_push(&folded->path, fold->function))
			buf_fail(out);
	for (size_t i = folded->path.count; i--;) {
		put_name(folded->path.items[i]->name, out);
		buf_putc(out, i ? ';' : ' ');
	}
	buf_unsigned(out, leaf->weight);
	buf_putc(out, '\n');
}

void folded_free(struct folded *folded)
{
	vec_free(&folded->folds);
	idmap_free(&folded->by_path);
	vec_free(&folded->path);
	arena_free(&folded->arena);
}
