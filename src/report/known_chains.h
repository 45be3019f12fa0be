/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rows of whole call chains. A tracepoint is reached along few paths, so one lookup mostly
 * stands for that of each frame. Only the first chains are kept, up to a fixed size.
 */
#ifndef PTD_REPORT_KNOWN_CHAINS_H
#define PTD_REPORT_KNOWN_CHAINS_H

#include "base/string_table.h"
#include "event/event.h"
#include "report/rows.h"

struct chain_rows {
	struct row *self;
	size_t first, end; /* in the `totals` of all chains; `end` is zero until they are listed */
};

/* A zeroed one is empty. */
struct known_chains {
	struct idmap by_hash;
	VEC(struct row *) totals;
	struct arena arena;
	size_t size; /* of what is in the arena */
};

/* Whether it is a tracepoint's sample whose frames follow from its recorded chain alone. */
static inline bool chain_may_repeat(const struct ptd_event *event)
{
	return event_tracepoint(event) && !event->sample.deferred.count &&
	       !(event->sample.parts & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK));
}

/* `prefix` stands for the sample's other keys. NULL if there is no room for a new chain. */
struct chain_rows *known_chains_get(struct known_chains *chains, const struct interned *prefix,
				    const struct ptd_event *event);

/* It can be used again afterwards. */
void known_chains_free(struct known_chains *chains);

#endif
