/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that a run can deliver, and what the name of a value means among them. */
#ifndef PTD_VALUES_SCOPE_H
#define PTD_VALUES_SCOPE_H

#include "aux/config.h"
#include "event/catalog.h"
#include "event/itrace.h"
#include "values/value.h"

/* event_setup_scope() fills in all but the last three members. */
struct value_scope {
	const struct catalog *catalog;
	const struct fetch_set *fetches;
	const struct field_casts *casts; /* or NULL */
	const struct aux_config *trace;	 /* NULL without one */
	const struct itrace *itrace;
	bool trace_only; /* records give no samples */
	u64 records;	 /* BIT() of each type of record that becomes an event */

	/* These come before any other of their name. */
	const struct value_def *extras;
	size_t extra_count;

	/* Of the built-in values there are only `time` to `event`; `return_fields.` is a prefix. */
	bool of_calls;
};

/* Whether the type has samples of its own. */
static inline bool scope_makes_samples(const struct value_scope *scope,
				       const struct event_type *type)
{
	const struct wire_attr *attr = &type->attr->wire;

	return !scope->trace_only && !(scope->trace && type->attr == scope->trace->event) &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

/* Whether the trace can hold the probe's hits. */
static inline bool scope_makes_hits(const struct value_scope *scope, const struct probe *probe)
{
	return scope->trace && scope->itrace->hits && probe->arg_count && probe->id <= UINT16_MAX;
}

/* These two also ask that --event chose it. */
static inline bool scope_has_samples_of(const struct value_scope *scope,
					const struct event_type *type)
{
	return type->wanted && scope_makes_samples(scope, type);
}

static inline bool scope_has_hits_of(const struct value_scope *scope, const struct probe *probe)
{
	return scope_makes_hits(scope, probe) && catalog_wants_probe(scope->catalog, probe);
}

/*
 * `name` must outlive the reference. If no event has it, fails with PTD_E_ARGUMENT and a message
 * that starts with `option`, such as "--sort", and lists the names that there are.
 */
int value_resolve(struct value_ref *ref, const struct value_scope *scope, const char *option,
		  const char *name, struct error *err);

/* The same, but a value that is never a number fails too, and an enum gives its number. */
int value_resolve_number(struct value_ref *ref, const struct value_scope *scope, const char *option,
			 const char *name, struct error *err);

#endif
