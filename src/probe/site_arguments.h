/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of a request, as fetch arguments at each site of one event. For resolve.c. */
#ifndef PTD_PROBE_SITE_ARGUMENTS_H
#define PTD_PROBE_SITE_ARGUMENTS_H

#include "probe/points.h"
#include "probe/resolve.h"

/*
 * Appends them to `lines`, which has one for each point. The kernel wants the same names and types
 * at every site, so a site that lacks a variable sends a constant in its place.
 */
int site_arguments_print(struct resolver *r, const struct request *request, struct point *points,
			 size_t count, struct buf *lines);

#endif
