/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of an aggregation by stack, as a tree of function names. */
#ifndef PTD_REPORT_STACK_TREE_H
#define PTD_REPORT_STACK_TREE_H

#include "report/aggregation.h"
#include "report/named_stacks.h"

/* Events whose weights are added up, and in what unit. A zeroed choice is empty. */
struct event_choice {
	VEC(const struct report_event *) events; /* the first one names them */
	struct weight_total sides[SIDES];
	struct weight_unit unit;
	bool counts_samples; /* in place of weights that are all the same */
};

/* False if memory ran out. */
bool event_choice_add(struct event_choice *choice, const struct aggregation *aggregation,
		      const struct report_event *event);
bool event_choice_has(const struct event_choice *choice, const struct report_event *event);

/* It holds no nodes, since there can be one for each frame of each stack. */
struct stack_tree {
	const struct event_choice *choice;
	VEC(const struct interned *) names; /* sorted */
	VEC(struct named_stack) stacks;	    /* by their names; several can have the same */
	struct arena arena;
};

/* Takes a zeroed tree. False if memory ran out. Free it either way. */
bool stack_tree_build(struct stack_tree *tree, const struct aggregation *aggregation,
		      const struct event_choice *choice);
void stack_tree_free(struct stack_tree *tree);

static inline u64 stack_weight(const struct stack_tree *tree, const struct row *row, enum side side)
{
	return tree->choice->counts_samples ? row->sides[side].samples : row->sides[side].self;
}

struct stack_node {
	u32 name;      /* an index into `names` */
	u32 depth;     /* 0 for a thread's name, or for the function of a tree of calls */
	u8 code_kinds; /* none for a thread's name */
	u64 number;    /* counts the nodes, each before its children, which are in order of name */
	u64 samples;   /* in it and below it, on the current side */
	struct {
		u64 self, total;
	} sides[SIDES];
};

/* Gives each node after its children. False if memory ran out, or `visit` returned false. */
bool stack_tree_walk(const struct stack_tree *tree,
		     bool (*visit)(void *ctx, const struct stack_node *node), void *ctx);

#endif
