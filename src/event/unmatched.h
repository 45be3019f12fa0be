/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells of names in filters that matched nothing, as a misspelling looks like an idle recording. */
#ifndef PTD_EVENT_UNMATCHED_H
#define PTD_EVENT_UNMATCHED_H

#include "data/recording.h"
#include "event/filter.h"
#include "probe/probe_set.h"

/* After a whole run: a notice for each name that matched nothing. `probes` may be NULL. */
void tell_unmatched_names(const struct filter *filter, const struct recording *recording,
			  const struct probe_set *probes);

#endif
