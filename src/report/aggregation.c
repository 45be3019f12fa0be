// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregation.h"

#include "base/pool.h"
#include "event/off_cpu.h"
#include "report/aggregator.h"

void aggregation_init(struct aggregation *aggregation, const struct aggregation_request *request)
{
	*aggregation =
		(struct aggregation){ .request = *request, .size_max = AGGREGATION_SIZE_MAX };
	pthread_mutex_init(&aggregation->lock, NULL);
	code_table_init(&aggregation->code);
	aggregation->code.root = request->function;
	aggregation->code.compares = request->compares;
}

void aggregation_free(struct aggregation *aggregation)
{
	row_table_free(&aggregation->rows);
	report_events_free(&aggregation->events);
	sort_keys_free(&aggregation->keys);
	code_table_free(&aggregation->code);
	pthread_mutex_destroy(&aggregation->lock);
}

static int resolve_names(struct aggregation *aggregation, const struct event_setup *setup)
{
	static const char *const options[SPREADS] = { "--stats", "--histogram" };
	const struct aggregation_request *request = &aggregation->request;
	const struct value_scope scope = event_setup_scope(setup);
	int result = 0;

	if (request->weight && strcmp(request->weight, WEIGHT_SAMPLES) != 0)
		result = value_resolve_number(&aggregation->weight, &scope, "--weight",
					      request->weight, setup->err);
	for (enum spread spread = 0; spread < SPREADS && !result; spread++)
		if (request->spreads[spread])
			result = value_resolve_number(&aggregation->spreads[spread], &scope,
						      options[spread], request->spreads[spread],
						      setup->err);
	if (result)
		return result;
	if ((aggregation->weight.flags | aggregation->spreads[SPREAD_STATS].flags |
	     aggregation->spreads[SPREAD_HISTOGRAM].flags) &
	    VALUE_OF_BRANCH)
		aggregation->keys.has_branches = aggregation->keys.needs_own_frame = true;
	if (request->grouping == GROUP_BY_KEYS) {
		result = sort_keys_resolve(&aggregation->keys, request->sort, &scope, setup->err);
		aggregation->code.details = aggregation->keys.details;
		return result;
	}
	aggregation->code.details = request->grouping == GROUP_BY_ADDRESS
					    ? DETAIL_FUNCTIONS | DETAIL_LINES | DETAIL_ADDRESSES
					    : DETAIL_FUNCTIONS;
	if (!request->function)
		return 0;
	aggregation->function =
		code_table_name(&aggregation->code, request->function, strlen(request->function));
	return aggregation->function ? 0 : error_nomem(setup->err);
}

static int find_waits(struct switch_table *switches, struct event_setup *setup)
{
	if (recording_has_sched_switch(setup))
		return event_setup_require_times(setup) ?: switch_table_read(switches, setup);
	vec_for_each(type, &setup->catalog.types)
		if (!strcmp((*type)->name, OFF_CPU_EVENT))
			return 0;
	return error_fail(setup->err, PTD_E_ARGUMENT,
			  "--off-cpu needs " SCHED_SWITCH ", which %s lacks; record with "
			  "-e " SCHED_SWITCH " -g and either -a or --switch-events",
			  setup->recording->name);
}

/* An event that is in two groups is recorded twice, and its two tables must not be added. */
static bool count_namesakes(struct aggregator_setup *shared, const struct catalog *catalog)
{
	struct string_table names = { 0 };
	u32 *counts = calloc(catalog->types.count + 1, sizeof(*counts));
	bool has_memory = counts;

	for (size_t i = 0; i < catalog->types.count && has_memory; i++) {
		const char *text = catalog->types.items[i]->name;
		const struct interned *name = string_table_add(&names, text, strlen(text));

		has_memory = name && vec_push(&shared->namesakes, counts[name->number]++);
	}
	free(counts);
	string_table_free(&names);
	return has_memory;
}

int aggregate_events(struct aggregation *aggregation, struct event_setup *setup, enum side side)
{
	struct aggregator_setup shared = { .aggregation = aggregation,
					   .side = side,
					   .workers = worker_count(setup->request->jobs) };
	const struct event_sink sink = aggregator_sink(&shared);
	const struct value_scope scope = event_setup_scope(setup);
	int result = resolve_names(aggregation, setup);

	if (!result && (aggregation->keys.has_branches || aggregation->request.off_cpu))
		result = where_compile(&shared.where, setup->request->where, &scope, setup->err);
	/* Only the aggregator knows the waits, which a condition sees as periods. */
	if (aggregation->request.off_cpu) {
		where_free(setup->where);
		setup->where = NULL;
	}
	if (!result && !count_namesakes(&shared, &setup->catalog))
		result = error_nomem(setup->err);
	if (!result && side == SIDE_BASELINE &&
	    !report_events_match(&aggregation->events, &setup->catalog, &aggregation->code))
		result = error_nomem(setup->err);
	if (!result && aggregation->request.off_cpu)
		result = find_waits(&shared.switches, setup);
	if (!result)
		result = pipeline_run(setup, &sink);
	if (shared.cannot_read_switches)
		result = spill_error(setup->err);
	switch_table_free(&shared.switches);
	vec_free(&shared.namesakes);
	where_free(shared.where);
	return aggregation_finish(aggregation, setup, side, result);
}

int aggregation_finish(struct aggregation *aggregation, const struct event_setup *setup,
		       enum side side, int result)
{
	const struct event_counts *counts = &setup->counts;
	struct report_loss *loss = &aggregation->losses[side];

	aggregation->has_baseline |= side == SIDE_BASELINE;
	aggregation->code.is_in_baseline = true;
	*loss = (struct report_loss){ counts->lost_samples + counts->broken_pebs, counts->errors,
				      counts->incomplete_hits, setup->recording->damage.count };
	for (size_t reason = 0; reason < GAP_REASONS; reason++)
		loss->trace_gaps += counts->gaps[reason];
	if (aggregation->is_too_large)
		return error_fail(setup->err, PTD_E_LIMIT,
				  "the distinct rows of %s take more than %zu MiB, which is the "
				  "limit; use fewer --sort keys, a filter or --max-stack",
				  setup->recording->name, aggregation->size_max / MIB);
	vec_for_each(event, &aggregation->events.by_number)
		if (!result && (*event)->sides[side].overflowed)
			return error_fail(setup->err, PTD_E_LIMIT,
					  "the weights in %s add up to more than 64 bits hold; "
					  "--weight " WEIGHT_SAMPLES " counts instead",
					  setup->recording->name);
	return result;
}

struct weight_unit aggregation_unit(const struct aggregation *aggregation,
				    const struct report_event *event)
{
	const struct aggregation_request *request = &aggregation->request;
	const struct weight_unit time = { .name = "ns", .is_time = true };
	const struct weight_unit count = { .name = aggregation->of_calls ? "calls"
						   : event->is_hit	 ? "hits"
									 : "samples",
					   .is_count = true };
	const struct value_ref *weight = &aggregation->weight;

	if (request->off_cpu || (weight->name && weight->flags & VALUE_NANOSECONDS))
		return time;
	if (weight->name && weight->id != VALUE_PERIOD)
		return (struct weight_unit){ .name = weight->name };
	if (request->weight && !weight->name)
		return count;
	if (aggregation->keys.has_branches && event->has_branch_stack)
		return (struct weight_unit){ .name = "branches", .is_count = true };
	if (event->is_timer)
		return time;
	for (enum side side = 0; side < SIDES; side++)
		if (event->sides[side].heaviest > 1 ||
		    event->sides[side].weight != event->sides[side].samples)
			return (struct weight_unit){ .name = "events" };
	return count;
}
