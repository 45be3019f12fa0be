/* SPDX-License-Identifier: GPL-2.0-only */
/* Which records a dump shows. A record that lacks what a filter asks about is left out. */
#ifndef PTD_DUMP_SELECTION_H
#define PTD_DUMP_SELECTION_H

#include "aux/config.h"
#include "event/filter.h"

/* Whether --event accepts an event. */
struct event_verdict {
	const char *name; /* that the event had then, as a pipe can rename it */
	bool accepted;
};

struct selection {
	struct filter filter;
	VEC(u32) types;
	bool unknown_types;
	bool is_restricted;
	struct aux_config trace; /* gives AUXTRACE records a time */
	struct event_verdict *verdicts;
};

/*
 * `types` is NULL, or names and numbers with commas between them. Fails with PTD_E_ARGUMENT.
 * Free the selection either way.
 */
int selection_parse(struct selection *selection, const struct filter_spec *spec, const char *types,
		    struct error *err);
void selection_free(struct selection *selection);

bool selection_accepts(struct selection *selection, const struct ptd_record *record);

#endif
