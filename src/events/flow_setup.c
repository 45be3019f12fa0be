// SPDX-License-Identifier: GPL-2.0-only
#include "events/flow_setup.h"

#include <stdio.h>

#include "events/history.h"
#include "intel-pt/flow/stubs.h"

/* For all workers, and all chunks in flight. A block takes about 100 bytes. */
#define BLOCKS_MAX 400000
#define ITEMS_MAX (32 * MIB / sizeof(struct aux_item))
#define CHUNK_ITEMS_MAX ((size_t)64000)
#define CHUNK_ITEMS_MIN ((size_t)200)

int engine_parse(enum flow_engine_name *engine, const char *name, struct error *err)
{
	*engine = name && !strcmp(name, "libipt") ? ENGINE_LIBIPT : ENGINE_FAST;
	if (name && *engine == ENGINE_FAST && strcmp(name, "fast") != 0)
		return error_fail(err, PTD_E_ARGUMENT, "--engine %s: it is fast or libipt", name);
	return 0;
}

static bool filter_wants(const void *ctx, s32 cpu, const struct task *task)
{
	const struct filter *filter = ctx;

	return filter_accepts_cpu(filter, cpu) &&
	       (!task || filter_accepts_thread(filter, task->pid, task->tid));
}

static bool has_stubs(const struct event_run *run)
{
	vec_for_each(probe, &run->catalog.probes.probes)
		if ((*probe)->arg_count && (*probe)->sites)
			return true;
	return false;
}

/* Just under a power of two, which is what a list grows to. */
static size_t chunk_items(const struct event_run *run)
{
	size_t count = CHUNK_ITEMS_MAX;

	while (count / 2 >= CHUNK_ITEMS_MIN && 3 * count * run->trace.queues.count > ITEMS_MAX)
		count /= 2;
	return count - count / 16;
}

/* perf's names end with the privilege levels that were traced. */
static const char *level_suffix(const struct event_attr *event)
{
	u64 excluded = event ? event->wire.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL) : 0;

	if (excluded == ATTR_EXCLUDE_KERNEL)
		return event->wire.flags & ATTR_EXCLUDE_HV ? ":u" : ":uh";
	if (excluded == ATTR_EXCLUDE_USER)
		return event->wire.flags & ATTR_EXCLUDE_HV ? ":k" : ":kh";
	return "";
}

static void make_type(const struct event_run *run, struct flow_type *made, const char *name,
		      u64 config)
{
	snprintf(made->name, sizeof(made->name), "%s%s", name,
		 level_suffix(run->trace.config.event));
	made->attr.wire = (struct wire_attr){ .type = PERF_TYPE_HARDWARE, .config = config };
	made->type =
		(struct event_type){ .attr = &made->attr,
				     .name = made->name,
				     .wanted = filter_accepts_event(&run->filter, made->name) };
}

int run_prepare_flow(struct event_run *run)
{
	const struct itrace *itrace = &run->itrace;
	struct flow_options *options = &run->flow_options;
	bool has_flow = itrace->walks || itrace->branches || itrace->instructions;

	make_type(run, &run->branch_type, "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	make_type(run, &run->instruction_type, "instructions", PERF_COUNT_HW_INSTRUCTIONS);
	if (!itrace->power && !(has_flow && run->trace.config.branches))
		return 0;

	bool needs_history = itrace->instructions || run->request->call_depths;
	bool needs_all = run->request->call_depths ||
			 (itrace->instructions && (itrace->frames || itrace->last_branches));

	run->shown_branches = run->branch_type.type.wanted ? itrace_branch_flags(itrace) : 0;
	options->walks = itrace->walks;
	options->branches = needs_all ? BRANCH_TAKEN : run->shown_branches;
	options->instructions = itrace->instructions;
	options->power = itrace->power;
	options->blocks_max = BLOCKS_MAX / MIN(run->worker_count, 8);
	options->items_max = chunk_items(run);
	options->wants = run->filter.by_place && !needs_history ? filter_wants : NULL;
	options->ctx = &run->filter;
	run->trace_options.flow = options;
	if (has_stubs(run))
		options->stubs = stub_index_new(&run->trace, &run->catalog.probes);
	if (needs_history)
		run->history = flow_history_new(run);
	return (has_stubs(run) && !options->stubs) || (needs_history && !run->history)
		       ? error_nomem(run->err)
		       : 0;
}

void run_free_flow(struct event_run *run)
{
	stub_index_free(run->flow_options.stubs);
	flow_history_free(run->history);
}
