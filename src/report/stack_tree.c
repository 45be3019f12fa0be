// SPDX-License-Identifier: GPL-2.0-only
#include "report/stack_tree.h"

struct tree_builder {
	struct stack_tree *tree;
	const struct aggregation *aggregation;
	u32 *indexes;	 /* of the names, by their number in the code table */
	VEC(u32) frames; /* of each location in turn, from the innermost */
	VEC(u32) starts; /* in `frames`, by the number of the location */
};

bool event_choice_add(struct event_choice *choice, const struct aggregation *aggregation,
		      const struct report_event *event)
{
	const struct weight_unit unit = aggregation_unit(aggregation, event);

	if (!choice->events.count || (choice->unit.is_count && !unit.is_count))
		choice->unit = unit;
	for (enum side side = 0; side < SIDES; side++)
		weight_total_add(&choice->sides[side], &event->sides[side]);
	return vec_push(&choice->events, event);
}

bool event_choice_has(const struct event_choice *choice, const struct report_event *event)
{
	vec_for_each(each, &choice->events)
		if (*each == event)
			return true;
	return false;
}

static int compare_name_pointers(const void *left, const void *right)
{
	return compare_names(*(void *const *)left, *(void *const *)right);
}

static bool sort_names(struct tree_builder *builder)
{
	const struct string_table *names = &builder->aggregation->code.names;
	struct stack_tree *tree = builder->tree;

	builder->indexes = calloc(names->strings.count + 1, sizeof(*builder->indexes));
	if (!builder->indexes)
		return false;
	vec_for_each(name, &names->strings)
		if (!vec_push(&tree->names, *name))
			return false;
	vec_sort(&tree->names, compare_name_pointers);
	for (size_t i = 0; i < tree->names.count; i++)
		builder->indexes[tree->names.items[i]->number] = (u32)i;
	return true;
}

static u32 frame_of(const struct tree_builder *builder, u32 name, u32 kind)
{
	return builder->indexes[name] << FRAME_KIND_BITS | kind;
}

static bool name_locations(struct tree_builder *builder)
{
	vec_for_each(each, &builder->aggregation->code.locations.strings) {
		const struct code_location *location = code_location_in(*each);

		if (!vec_push(&builder->starts, (u32)builder->frames.count))
			return false;
		for (size_t i = 0; i < location->count; i++)
			if (!vec_push(&builder->frames,
				      frame_of(builder, code_function_label(location, i)->number,
					       location->functions[i].kind)))
				return false;
	}
	return vec_push(&builder->starts, (u32)builder->frames.count);
}

/* The root is the thread's name, unless the tree is of one function. */
static bool add_stack(struct tree_builder *builder, const struct row *row)
{
	const struct aggregation *aggregation = builder->aggregation;
	const bool from_innermost = aggregation->request.grouping == GROUP_BY_CALLERS;
	const u32 *starts = builder->starts.items;
	size_t depth = !aggregation->function;

	for (size_t word = KEY_LOCATIONS; word < row->words; word++)
		depth += starts[row->key[word] + 1] - starts[row->key[word]];

	u32 *frames = arena_alloc(&builder->tree->arena, depth * sizeof(*frames));

	if (!frames)
		return false;
	if (!aggregation->function)
		frames[0] = frame_of(builder, row->key[KEY_THREAD], 0);
	for (size_t word = KEY_LOCATIONS, done = 0; word < row->words; word++)
		for (u32 i = starts[row->key[word]], end = starts[row->key[word] + 1]; i < end;
		     i++, done++)
			frames[from_innermost ? done : depth - 1 - done] = builder->frames.items[i];
	/* The function can be inlined, and so lie in the middle of its location. */
	while (aggregation->function && depth > 1 &&
	       *frames >> FRAME_KIND_BITS != builder->indexes[aggregation->function->number]) {
		frames++;
		depth--;
	}
	return vec_push(&builder->tree->stacks, (struct named_stack){ frames, (u32)depth, 0, row });
}

static bool build(struct tree_builder *builder)
{
	const struct aggregation *aggregation = builder->aggregation;
	struct stack_tree *tree = builder->tree;

	if (!sort_names(builder) || !name_locations(builder))
		return false;
	vec_for_each(row, &aggregation->rows.rows)
		if (event_choice_has(tree->choice, row_event(aggregation, *row)) &&
		    (stack_weight(tree, *row, SIDE_CURRENT) ||
		     stack_weight(tree, *row, SIDE_BASELINE)) &&
		    !add_stack(builder, *row))
			return false;
	return named_stacks_sort(tree->stacks.items, tree->stacks.count);
}

bool stack_tree_build(struct stack_tree *tree, const struct aggregation *aggregation,
		      const struct event_choice *choice)
{
	struct tree_builder builder = { .tree = tree, .aggregation = aggregation };

	tree->choice = choice;

	bool has_memory = build(&builder);

	free(builder.indexes);
	vec_free(&builder.frames);
	vec_free(&builder.starts);
	return has_memory;
}

void stack_tree_free(struct stack_tree *tree)
{
	vec_free(&tree->names);
	vec_free(&tree->stacks);
	arena_free(&tree->arena);
}

struct node_walk {
	const struct stack_tree *tree;
	bool (*visit)(void *ctx, const struct stack_node *node);
	void *ctx;
	VEC(struct stack_node) path; /* from a root to the latest */
	u64 count;
};

/* A node's total goes to its parent once it has all its children. */
static bool leave_nodes(struct node_walk *walk, size_t depth)
{
	while (walk->path.count > depth) {
		const struct stack_node *node = &walk->path.items[--walk->path.count];
		struct stack_node *parent = node->depth ? vec_last(&walk->path) : NULL;

		for (enum side side = 0; parent && side < SIDES; side++)
			parent->sides[side].total += node->sides[side].total;
		if (parent)
			parent->samples += node->samples;
		if (!walk->visit(walk->ctx, node))
			return false;
	}
	return true;
}

static bool enter_nodes(struct node_walk *walk, const struct named_stack *stack)
{
	struct stack_node *node = NULL;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		if (depth == walk->path.count &&
		    !vec_push(&walk->path,
			      (struct stack_node){ .name = stack->frames[depth] >> FRAME_KIND_BITS,
						   .depth = (u32)depth,
						   .number = walk->count++ }))
			return false;
		node = &walk->path.items[depth];
		node->code_kinds |= (u8)zero_extend(stack->frames[depth], FRAME_KIND_BITS);
	}
	if (!node)
		return true;
	node->samples += stack->row->sides[SIDE_CURRENT].samples;
	for (enum side side = 0; side < SIDES; side++) {
		node->sides[side].self += stack_weight(walk->tree, stack->row, side);
		node->sides[side].total += stack_weight(walk->tree, stack->row, side);
	}
	return true;
}

bool stack_tree_walk(const struct stack_tree *tree,
		     bool (*visit)(void *ctx, const struct stack_node *node), void *ctx)
{
	struct node_walk walk = { .tree = tree, .visit = visit, .ctx = ctx };
	const struct named_stack *stacks = tree->stacks.items;
	bool goes_on = true;

	for (size_t i = 0; i < tree->stacks.count && goes_on; i++)
		goes_on = leave_nodes(&walk, stacks[i].shared) && enter_nodes(&walk, &stacks[i]);
	goes_on = goes_on && leave_nodes(&walk, 0);
	vec_free(&walk.path);
	return goes_on;
}
