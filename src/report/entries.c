// SPDX-License-Identifier: GPL-2.0-only
#include "report/entries.h"

#include "report/stack_tree.h"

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
	size_t *ends; /* by node: the first that is not below it */
	VEC(struct pending_node) pending;
};

static int compare_entries_reversed(const void *a, const void *b, void *ctx)
{
	return compare_entries(b, a, ctx);
}

/* Pushes the siblings from node `first` up to `end`, so that the heaviest comes off first. */
static bool push_siblings(struct tree_walk *walk, size_t first, size_t end)
{
	const size_t start = walk->pending.count;

	for (size_t index = first; index < end; index = walk->ends[index]) {
		const struct stack_node *node = &walk->tree->nodes.items[index];
		struct pending_node pending = { { .function = walk->tree->names.items[node->name],
						  .depth = node->depth,
						  .code_kinds = node->code_kinds },
						index };

		for (enum side side = 0; side < SIDES; side++)
			pending.entry.sides[side] =
				(struct row_weights){ side == SIDE_CURRENT ? node->samples : 0,
						      node->sides[side].self,
						      node->sides[side].total };
		if (!vec_push(&walk->pending, pending))
			return false;
	}
	if (walk->pending.count > start)
		qsort_r(walk->pending.items + start, walk->pending.count - start,
			sizeof(*walk->pending.items), compare_entries_reversed, &walk->order);
	return true;
}

static bool walk_tree(struct tree_walk *walk, struct report_table *table)
{
	const struct stack_node *nodes = walk->tree->nodes.items;
	const size_t count = walk->tree->nodes.count;

	for (size_t i = count; i--;)
		for (walk->ends[i] = i + 1;
		     walk->ends[i] < count && nodes[walk->ends[i]].depth > nodes[i].depth;)
			walk->ends[i] = walk->ends[walk->ends[i]];
	if (!push_siblings(walk, 0, count))
		return false;
	while (walk->pending.count) {
		const struct pending_node next = walk->pending.items[--walk->pending.count];

		if (!is_shown(walk->order.report, table, &next.entry))
			table->hidden += walk->ends[next.index] - next.index - 1;
		else if (!vec_push(&table->entries, next.entry) ||
			 !push_siblings(walk, next.index + 1, walk->ends[next.index]))
			return false;
	}
	return true;
}

static bool list_tree(const struct report *report, struct report_table *table)
{
	struct event_choice choice = { 0 };
	struct stack_tree tree = { 0 };
	struct tree_walk walk = { .order = { report, table }, .tree = &tree };

	if (event_choice_add(&choice, report->aggregation, table->event) &&
	    stack_tree_build(&tree, report->aggregation, &choice))
		walk.ends = calloc(tree.nodes.count + 1, sizeof(*walk.ends));

	bool has_memory = walk.ends && walk_tree(&walk, table);

	free(walk.ends);
	vec_free(&walk.pending);
	stack_tree_free(&tree);
	vec_free(&choice.events);
	return has_memory;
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

bool report_list(struct report *report)
{
	vec_for_each(event, &report->aggregation->events.by_number)
		if (((*event)->sides[SIDE_CURRENT].samples ||
		     (*event)->sides[SIDE_BASELINE].samples) &&
		    !vec_push(&report->tables, table_of(report->aggregation, *event)))
			return false;
	vec_sort(&report->tables, compare_tables);
	vec_for_each(table, &report->tables)
		if (!(table->keys ? list_rows(report, table) : list_tree(report, table)))
			return false;
	return true;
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
