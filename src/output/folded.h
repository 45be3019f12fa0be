/* SPDX-License-Identifier: GPL-2.0-only */
/* Folded stacks, for flame graphs: "thread;outer;inner weight", a line for each distinct stack. */
#ifndef PTD_OUTPUT_FOLDED_H
#define PTD_OUTPUT_FOLDED_H

#include "output/document.h"
#include "report/stack_tree.h"

/* With a baseline its weight comes before the current one, as flamegraph.pl reads them. */
void print_folded(const struct stack_tree *tree, bool has_baseline, struct document *out);

/* A name as the pictures show it: safe for a terminal, and never empty. */
void buf_frame_name(struct buf *out, const struct interned *name);

#endif
