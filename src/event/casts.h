/* SPDX-License-Identifier: GPL-2.0-only */
/* The casts of --as, for one recording. */
#ifndef PTD_EVENT_CASTS_H
#define PTD_EVENT_CASTS_H

#include "event/catalog.h"
#include "probe/field_casts.h"

/* Adds each of `texts` to `casts`. One that names no field of the recording draws a notice. */
int casts_compile(struct field_casts *casts, const char *const *texts, size_t count,
		  const struct catalog *catalog, const struct fetch_set *fetches,
		  struct error *err);

#endif
