/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of every type of record. */
#ifndef PTD_DATA_LAYOUT_H
#define PTD_DATA_LAYOUT_H

#include "data/record.h"

enum cpu_map_type {
	CPU_MAP_LIST,
	CPU_MAP_MASK,
	CPU_MAP_RANGE
};
enum event_update_type {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
	UPDATE_CPUS
};

struct record_layout {
	const char *name; /* perf's, without "PERF_RECORD_" */
	walk_fn *fixed;
	walk_fn *rest; /* NULL if the body is all fixed */
	u16 body_size_min;
};

#define RECORD_TYPES (PTD_RECORD_SCHEDSTAT_DOMAIN + 1)
extern const struct record_layout record_layouts[RECORD_TYPES];

/* NULL for a type that we do not know. */
static inline const struct record_layout *record_layout(u32 type)
{
	return type < RECORD_TYPES && record_layouts[type].name ? &record_layouts[type] : NULL;
}

/*
 * Visits the body and the sample id of a record that is not malformed. `w->in` is set here, and
 * `w->swapped` is a copy of the whole record. The body of a SAMPLE is not visited: see sample.h.
 */
void walk_record(struct walk *w, const struct ptd_record *record);

/* The body and the sample id of any record. */
void record_fields(const struct ptd_record *record, struct field_list *fields);

/* Whether the counts and lengths inside a record agree with its size. */
bool record_body_fits(const struct ptd_record *record);

#endif
