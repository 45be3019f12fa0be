/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A flame graph as one SVG file. Its heaviest frames are elements, so it shows without a script.
 * Many more are listed as data, which flame_graph.js searches, and draws once a zoom widens them.
 */
#ifndef PTD_OUTPUT_FLAME_GRAPH_H
#define PTD_OUTPUT_FLAME_GRAPH_H

#include "output/document.h"
#include "report/stack_tree.h"

void print_flame_graph(const struct stack_tree *tree, const struct aggregation *aggregation,
		       const struct event_choice *choice, struct document *out);

#endif
