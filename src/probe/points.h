/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the instructions that a request's function, line, address or marker stands for. */
#ifndef PTD_PROBE_POINTS_H
#define PTD_PROBE_POINTS_H

#include "probe/markers.h"
#include "probe/request.h"

#define POINTS_MAX 1024

struct point {
	u64 address;
	const char *name; /* of the function whose source this is; NULL if unknown */

	/* The function that really runs here. An unknown entry is zero. */
	u64 entry;
	bool has_dwarf;
	Dwarf_Die function;

	Dwarf_Die scope; /* `function`, or the inlined copy of the one that was asked for */

	struct sdt_marker marker; /* if the request names one; otherwise its name is NULL */
};

struct points {
	VEC(struct point) list; /* each address once */
};

/* At least one point, or PTD_E_ARGUMENT. The caller frees the list either way. */
int points_find(const struct program *program, const struct request *request,
		struct probe_parser *parser, const struct notifier *notifier,
		struct points *points);

#endif
