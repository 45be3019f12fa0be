/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known about the recording's events: their names, formats and probe definitions. */
#ifndef PTD_EVENT_CATALOG_H
#define PTD_EVENT_CATALOG_H

#include "data/recording.h"
#include "event/event.h"
#include "event/filter.h"
#include "tracepoint/tracing_data.h"

/* An event that a trace's flow makes, and the recording does not have. */
struct flow_type {
	struct event_type type;
	struct event_attr attr;
	char name[24];
};

/* Zero it and set the first two members. */
struct catalog {
	struct recording *recording;
	const struct filter *filter;

	struct tracing_data *formats;
	const void *formats_source; /* the feature that they were parsed from */
	struct probe_set probes;
	bool *probe_wanted; /* by id, if --event is given */
	bool ptwrite_wanted;
	VEC(struct event_type *) types; /* by the index of their attr */
	u64 late_names; /* the recording's, when the types were last brought up to date */
	struct flow_type branches, instructions, transactions;
	struct arena arena;
};

/*
 * Loads the definitions at `path`, which may be NULL, and those in the recording. With neither,
 * and if `try_live`, those of this machine's tracefs, if the recording can have come from it.
 */
int catalog_load_probes(struct catalog *catalog, const char *path, bool try_live,
			struct error *err);

/* Makes a type for each event of the recording that has none yet, or has a new name. */
int catalog_update(struct catalog *catalog, struct error *err);

static inline bool catalog_is_up_to_date(const struct catalog *catalog)
{
	return catalog->types.count == catalog->recording->attrs.count &&
	       catalog->late_names == catalog->recording->late_names;
}

/* `trace_event`, which may be NULL, is the one that recorded the trace. */
void catalog_add_flow_types(struct catalog *catalog, const struct event_attr *trace_event);

static inline bool catalog_wants_probe(const struct catalog *catalog, const struct probe *probe)
{
	return !catalog->probe_wanted || (probe && catalog->probe_wanted[probe->id]);
}

void catalog_free(struct catalog *catalog);

#endif
