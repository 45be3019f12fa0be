// SPDX-License-Identifier: GPL-2.0-only
#include "output/folded.h"

#include "base/escape.h"

struct folded_printer {
	struct buf names;    /* as they are printed, each with a semicolon after it */
	VEC(size_t) offsets; /* of each in `names`, and of their end */
	struct buf stack;
	VEC(size_t) depths; /* the size of `stack` at each */
};

void buf_frame_name(struct buf *out, const struct interned *name)
{
	if (name->length)
		buf_escape_text(out, name->text, name->length);
	else
		buf_puts(out, "[unnamed]");
}

/* The format has no quoting, so a semicolon in a name becomes a colon. */
static bool render_names(struct folded_printer *printer, const struct stack_tree *tree)
{
	struct buf *names = &printer->names;

	vec_for_each(name, &tree->names) {
		size_t start = names->size;

		if (!vec_push(&printer->offsets, start))
			return false;
		buf_frame_name(names, *name);
		for (size_t i = start; i < names->size; i++)
			if (names->data[i] == ';')
				names->data[i] = ':';
		buf_putc(names, ';');
	}
	return !names->failed && vec_push(&printer->offsets, names->size);
}

/* Keeps the frames that it shares with the stack before. */
static bool render_stack(struct folded_printer *printer, const struct named_stack *stack)
{
	const size_t shared = stack->shared;

	printer->depths.count = shared;
	printer->stack.size = shared ? *vec_last(&printer->depths) : 0;
	for (size_t depth = shared; depth < stack->depth; depth++) {
		const size_t *offset =
			&printer->offsets.items[stack->frames[depth] >> FRAME_KIND_BITS];

		buf_append(&printer->stack, printer->names.data + offset[0], offset[1] - offset[0]);
		if (!vec_push(&printer->depths, printer->stack.size))
			return false;
	}
	return !printer->stack.failed;
}

/* Adds up the stacks from `first` on that have the same names. Returns the one after them. */
static size_t weigh_line(const struct stack_tree *tree, size_t first, u64 weights[SIDES])
{
	const struct named_stack *stacks = tree->stacks.items;
	size_t i = first;

	do {
		for (enum side side = 0; side < SIDES; side++)
			weights[side] += stack_weight(tree, stacks[i].row, side);
	} while (++i < tree->stacks.count && stacks[i].shared == stacks[i].depth);
	return i;
}

void print_folded(const struct stack_tree *tree, bool has_baseline, struct document *out)
{
	struct folded_printer printer = { 0 };
	bool has_memory = render_names(&printer, tree);

	for (size_t i = 0; i < tree->stacks.count && has_memory && document_advance(out);) {
		u64 weights[SIDES] = { 0 };

		has_memory = render_stack(&printer, &tree->stacks.items[i]);
		i = weigh_line(tree, i, weights);
		if (!has_memory || !printer.stack.size)
			continue;
		buf_append(&out->text, printer.stack.data, printer.stack.size - 1);
		for (enum side side = has_baseline ? SIDES : SIDE_BASELINE; side--;) {
			buf_putc(&out->text, ' ');
			buf_unsigned(&out->text, weights[side]);
		}
		buf_putc(&out->text, '\n');
	}
	if (!has_memory)
		buf_fail(&out->text);
	buf_free(&printer.names);
	buf_free(&printer.stack);
	vec_free(&printer.offsets);
	vec_free(&printer.depths);
}
