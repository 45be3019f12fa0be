/* SPDX-License-Identifier: GPL-2.0-only */
/* The address filters that a trace was recorded with, as AUXTRACE_INFO gives them. */
#ifndef PTD_INTEL_PT_FLOW_FILTERS_H
#define PTD_INTEL_PT_FLOW_FILTERS_H

#include "base/bytes.h"

#define ADDRESS_FILTERS_MAX 8 /* CPUs have 2 or 4 */

struct address_filter {
	u64 start; /* an offset in `file`, or without one a kernel address */
	u64 size;
	const char *file;
	bool stops; /* the trace ends in this range; else it is on only in such ranges */
};

struct address_filters {
	struct address_filter ranges[ADDRESS_FILTERS_MAX];
	unsigned int count; /* zero if any part of the text was not understood */
	char *text;
};

/* False if memory ran out. */
bool address_filters_parse(struct address_filters *filters, struct span text);
void address_filters_free(struct address_filters *filters);

#endif
