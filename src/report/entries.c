// SPDX-License-Identifier: GPL-2.0-only
#include "report/entries.h"

#include "report/stack_tree.h"

#define TREE_ROW_SIZE 200 /* as a node, an entry and text */

struct table_order {
	const struct report *report;
	const struct report_table *table;
};

static u64 distance(u64 a, u64 b)
{
	return MAX(a, b) - MIN(a, b);
}

static int compare_weights(const struct table_order *order, const struct report_entry *a,
			   const struct report_entry *b)
{
	const struct row_weights *x = a->sides, *y = b->sides;
	const bool by_total = order->table->has_totals;
	int result = 0;

	if (order->report->by_change && order->table->keys)
		result = COMPARE(distance(y[SIDE_CURRENT].self, y[SIDE_BASELINE].self),
				 distance(x[SIDE_CURRENT].self, x[SIDE_BASELINE].self));
	if (order->report->by_change && by_total && !result)
		result = COMPARE(distance(y[SIDE_CURRENT].total, y[SIDE_BASELINE].total),
				 distance(x[SIDE_CURRENT].total, x[SIDE_BASELINE].total));
	for (enum side side = 0; side < SIDES && !result; side++) {
		result = by_total ? COMPARE(y[side].total, x[side].total) : 0;
		if (!result)
			result = COMPARE(y[side].self, x[side].self);
	}
	return result;
}

static const struct key_value *values_of(const struct row *row)
{
	return (const struct key_value *)(row->key + KEY_VALUES);
}

static int compare_entries(const void *left, const void *right, void *ctx)
{
	const struct table_order *order = ctx;
	const struct report_entry *a = left, *b = right;
	int result = compare_weights(order, a, b);

	if (!order->table->keys)
		return result ? result : compare_names(a->function, b->function);
	for (size_t i = 0; i < order->table->keys->count && !result; i++)
		result = compare_key_values(&values_of(a->row)[i], &values_of(b->row)[i],
					    &order->report->aggregation->code);
	return result;
}

/* Whether it reaches the limit on either side. If not, it is counted. */
static bool is_shown(const struct report *report, struct report_table *table,
		     const struct report_entry *entry)
{
	/* A row of exactly 23.6% reaches a limit of 23.6, however those round. */
	const double least_share = report->percent_limit / 100 * (1 - 1e-14);

	for (enum side side = 0; side < SIDES; side++) {
		const struct weight_total *whole = &table->event->sides[side];
		u64 weight = table->has_totals ? entry->sides[side].total : entry->sides[side].self;

		if (whole->samples && (double)weight >= least_share * (double)whole->weight)
			return true;
	}
	table->hidden++;
	return false;
}

static bool list_rows(const struct report *report, struct report_table *table)
{
	vec_for_each(each, &report->aggregation->rows.rows) {
		struct row *row = *each;
		struct report_entry entry = { .row = row, .code_kinds = row->code_kinds };

		if (row_event(report->aggregation, row) != table->event)
			continue;
		memcpy(entry.sides, row->sides, sizeof(entry.sides));
		if (is_shown(report, table, &entry) && !vec_push(&table->entries, entry))
			return false;
	}
	if (table->entries.count)
		qsort_r(table->entries.items, table->entries.count, sizeof(*table->entries.items),
			compare_entries, &(struct table_order){ report, table });
	return true;
}

/* A node that is still to be listed. It starts with the entry, to be compared as one. */
struct pending_node {
	struct report_entry entry;
	size_t index;
};

struct tree_walk {
	struct table_order order;
	const struct stack_tree *tree;
	struct report_table *table;
	VEC(struct stack_node) nodes; /* those that are shown, each after its children */
	bool is_too_large;
	size_t *starts; /* by node: the first that is below it, or else itself */
	VEC(struct pending_node) pending;
};

static int compare_entries_reversed(const void *a, const void *b, void *ctx)
{
	return compare_entries(b, a, ctx);
}

static struct report_entry entry_of(const struct tree_walk *walk, const struct stack_node *node)
{
	struct report_entry entry = { .function = walk->tree->names.items[node->name],
				      .depth = node->depth,
				      .code_kinds = node->code_kinds };

	for (enum side side = 0; side < SIDES; side++)
		entry.sides[side] =
			(struct row_weights){ side == SIDE_CURRENT ? node->samples : 0,
					      node->sides[side].self, node->sides[side].total };
	return entry;
}

/* A node weighs no more than its parent, so those that are shown make a tree. */
static bool keep_if_shown(void *ctx, const struct stack_node *node)
{
	struct tree_walk *walk = ctx;
	const struct report_entry entry = entry_of(walk, node);

	if (!is_shown(walk->order.report, walk->table, &entry))
		return true;
	walk->is_too_large =
		walk->nodes.count >= walk->order.report->aggregation->size_max / TREE_ROW_SIZE;
	return !walk->is_too_large && vec_push(&walk->nodes, *node);
}

/* Pushes the siblings from node `first` up to `end`, so that the heaviest comes off first. */
static bool push_siblings(struct tree_walk *walk, size_t first, size_t end)
{
	const size_t start = walk->pending.count;

	for (; end > first; end = walk->starts[end - 1])
		if (!vec_push(&walk->pending,
			      (struct pending_node){ entry_of(walk, &walk->nodes.items[end - 1]),
						     end - 1 }))
			return false;
	if (walk->pending.count > start)
		qsort_r(walk->pending.items + start, walk->pending.count - start,
			sizeof(*walk->pending.items), compare_entries_reversed, &walk->order);
	return true;
}

static bool walk_tree(struct tree_walk *walk)
{
	const struct stack_node *nodes = walk->nodes.items;
	const size_t count = walk->nodes.count;

	for (size_t i = 0; i < count; i++)
		for (walk->starts[i] = i;
		     walk->starts[i] && nodes[walk->starts[i] - 1].depth > nodes[i].depth;)
			walk->starts[i] = walk->starts[walk->starts[i] - 1];
	if (!push_siblings(walk, 0, count))
		return false;
	while (walk->pending.count) {
		const struct pending_node next = walk->pending.items[--walk->pending.count];

		if (!vec_push(&walk->table->entries, next.entry) ||
		    !push_siblings(walk, walk->starts[next.index], next.index))
			return false;
	}
	return true;
}

static int list_tree(const struct report *report, struct report_table *table, struct error *err)
{
	struct event_choice choice = { 0 };
	struct stack_tree tree = { 0 };
	struct tree_walk walk = { .order = { report, table }, .tree = &tree, .table = table };

	if (event_choice_add(&choice, report->aggregation, table->event) &&
	    stack_tree_build(&tree, report->aggregation, &choice) &&
	    stack_tree_walk(&tree, keep_if_shown, &walk))
		walk.starts = calloc(walk.nodes.count + 1, sizeof(*walk.starts));

	bool has_memory = walk.starts && walk_tree(&walk);

	free(walk.starts);
	vec_free(&walk.nodes);
	vec_free(&walk.pending);
	stack_tree_free(&tree);
	vec_free(&choice.events);
	if (walk.is_too_large)
		return error_fail(
			err, PTD_E_LIMIT,
			"the rows of the tree take more than %zu MiB, which is the limit; "
			"use --percent-limit, a filter or --max-stack",
			report->aggregation->size_max / MIB);
	return has_memory ? 0 : error_nomem(err);
}

static struct report_table table_of(const struct aggregation *aggregation,
				    const struct report_event *event)
{
	const struct aggregation_request *request = &aggregation->request;
	const struct sort_keys *keys = &aggregation->keys;
	struct report_table table = { .event = event,
				      .unit = aggregation_unit(aggregation, event),
				      .has_self = request->grouping != GROUP_BY_CALLERS,
				      .has_totals = true };

	if (request->grouping != GROUP_BY_KEYS)
		return table;
	table.keys = event->is_hit ? &keys->of_hits : &keys->of_samples;
	table.has_totals =
		!request->no_totals && !keys->needs_own_frame &&
		(event->sides[SIDE_CURRENT].has_stacks || event->sides[SIDE_BASELINE].has_stacks);
	return table;
}

static int compare_tables(const void *left, const void *right)
{
	return compare_report_events(((const struct report_table *)left)->event,
				     ((const struct report_table *)right)->event);
}

int report_list(struct report *report, struct error *err)
{
	vec_for_each(event, &report->aggregation->events.by_number)
		if (((*event)->sides[SIDE_CURRENT].samples ||
		     (*event)->sides[SIDE_BASELINE].samples) &&
		    !vec_push(&report->tables, table_of(report->aggregation, *event)))
			return error_nomem(err);
	vec_sort(&report->tables, compare_tables);
	vec_for_each(table, &report->tables) {
		int result = !table->keys		? list_tree(report, table, err)
			     : list_rows(report, table) ? 0
							: error_nomem(err);

		if (result)
			return result;
	}
	return 0;
}

void report_free(struct report *report)
{
	vec_for_each(table, &report->tables)
		vec_free(&table->entries);
	vec_free(&report->tables);
}

struct ptd_field report_entry_key(const struct report *report, const struct report_table *table,
				  const struct report_entry *entry, size_t index)
{
	const char *name = report_key_ref(table, index).name;

	if (!entry->row)
		return field_bytes(name, PTD_FIELD_STRING, entry->function->text,
				   entry->function->length);
	return key_value_field(&values_of(entry->row)[index], name, &report->aggregation->code);
}
