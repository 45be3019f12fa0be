/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a ptwrite probe can take a site or a value: "yes", "yes, but ..." or "no: ...". */
#ifndef PTD_PROBE_VERDICT_H
#define PTD_PROBE_VERDICT_H

#include "probe/variable.h"

/* These append text that is safe for a terminal. */
void verdict_on_site(const struct program *program, u64 address, struct buf *out);
void verdict_on_marker(const struct program *program, const struct sdt_marker *marker,
		       struct buf *out);
void verdict_on_value(const struct variable_fetch *value, struct buf *out);

#endif
