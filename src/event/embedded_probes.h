/* SPDX-License-Identifier: GPL-2.0-only */
/* Probe definitions inside a recording's tracing data. docs/inject.md describes the format. */
#ifndef PTD_EVENT_EMBEDDED_PROBES_H
#define PTD_EVENT_EMBEDDED_PROBES_H

#include "probe/probe_set.h"
#include "tracepoint/tracing_data.h"

/*
 * Adds the probes that `data` carries, if any; `data` may be NULL. Fails with PTD_E_NOMEM, or with
 * PTD_E_FORMAT if they are malformed or of a newer version, and then adds nothing.
 */
int embedded_probes_load(struct probe_set *set, const struct tracing_data *data, struct error *err);

/* Makes `data` carry `set` in place of any earlier probes, and adds the formats that it lacks. */
int embedded_probes_store(const struct probe_set *set, struct tracing_data *data,
			  struct error *err);

#endif
