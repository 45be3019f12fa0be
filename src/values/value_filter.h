/* SPDX-License-Identifier: GPL-2.0-only */
/* --dsos, --symbols and --where: the filters that need a whole event, and so apply last. */
#ifndef PTD_VALUES_VALUE_FILTER_H
#define PTD_VALUES_VALUE_FILTER_H

#include "event/sink.h"
#include "values/where.h"

/* One for each worker. */
struct value_filter {
	const struct filter *filter;
	const struct where *where; /* or NULL */
	int (*event)(void *worker, const struct ptd_event *event, struct buf *out);
	void *sink_state;
};

/* Whether --dsos names the binary in the event's value `id`, by its path or its file name. */
bool filter_accepts_dso(const struct filter *filter, enum value_id id,
			const struct ptd_event *event);

/* By --dsos and --symbols. Side-band records pass, as in perf. */
bool filter_accepts_code(const struct filter *filter, const struct ptd_event *event);

/*
 * If there is anything to filter by, puts `own` between the emitter and its sink. The sink then
 * gets single events only, as rows of them would go round the filter.
 */
void value_filter_attach(struct value_filter *own, const struct filter *filter,
			 const struct where *where, struct emitter *emitter);

#endif
