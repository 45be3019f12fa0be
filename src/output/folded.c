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

static bool enter_node(struct folded_printer *printer, const struct stack_node *node)
{
	const size_t *offset = &printer->offsets.items[node->name];

	printer->depths.count = MIN(printer->depths.count, node->depth);
	printer->stack.size = printer->depths.count ? *vec_last(&printer->depths) : 0;
	buf_append(&printer->stack, printer->names.data + offset[0], offset[1] - offset[0]);
	return !printer->stack.failed && vec_push(&printer->depths, printer->stack.size);
}

void print_folded(const struct stack_tree *tree, bool has_baseline, struct document *out)
{
	struct folded_printer printer = { 0 };
	bool has_memory = render_names(&printer, tree);

	for (size_t i = 0; i < tree->nodes.count && has_memory && document_advance(out); i++) {
		const struct stack_node *node = &tree->nodes.items[i];

		has_memory = enter_node(&printer, node);
		if (!has_memory ||
		    !(node->sides[SIDE_CURRENT].self || node->sides[SIDE_BASELINE].self))
			continue;
		buf_append(&out->text, printer.stack.data, printer.stack.size - 1);
		for (enum side side = has_baseline ? SIDES : SIDE_BASELINE; side--;) {
			buf_putc(&out->text, ' ');
			buf_unsigned(&out->text, node->sides[side].self);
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
