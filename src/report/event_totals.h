/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that a report has a table for, and what each weighs in all. */
#ifndef PTD_REPORT_EVENT_TOTALS_H
#define PTD_REPORT_EVENT_TOTALS_H

#include "event/catalog.h"
#include "report/code_table.h"
#include "report/rows.h"

/* A zeroed one is empty. */
struct weight_total {
	u64 samples;
	u64 weight;
	u64 lightest, heaviest; /* of one sample */
	u64 unweighed;		/* left out, for want of a weight */
	bool has_stacks;
	bool overflowed;
};

struct report_event {
	const struct interned *name; /* NULL for samples and hits that nothing names */
	u32 number;		     /* the first word of its rows' keys */
	u32 namesakes;		     /* earlier events of its recording that have the same name */
	u64 rank;		     /* its place in the recording */
	bool is_hit;		     /* of a ptwrite probe, or another PTWRITE */
	bool is_timer;		     /* its period is in nanoseconds */
	bool adapts_period;
	bool has_branch_stack;
	struct weight_total sides[SIDES];
};

struct report_events {
	VEC(struct report_event *) by_number;
	struct idmap by_name;
	struct arena arena;
};

/* All but the name, the namesakes, the number and the totals. */
struct report_event report_event_describe(const struct ptd_event *event);

/*
 * Before a baseline is read: lets each of its events stand for the one that differs only in its PMU
 * or modifiers, where that leaves no doubt. False if memory ran out.
 */
bool report_events_match(struct report_events *events, const struct catalog *baseline,
			 struct code_table *code);

/* Finds or adds the event with the name and namesakes of `draft`. NULL if memory ran out. */
struct report_event *report_events_get(struct report_events *events,
				       const struct report_event *draft, enum side side);
void report_events_free(struct report_events *events);

/* The recording's order, with those last that only a baseline has. */
int compare_report_events(const struct report_event *a, const struct report_event *b);

/* As cpu_core/cycles/ and cpu_atom/cycles/ do, whose weights can be added. */
bool differ_by_pmu_alone(const struct report_event *a, const struct report_event *b);

static inline const char *report_event_name(const struct report_event *event)
{
	return event->name ? event->name->text : "[unknown]";
}

static inline void weight_total_add(struct weight_total *to, const struct weight_total *from)
{
	if (from->samples && (!to->samples || from->lightest < to->lightest))
		to->lightest = from->lightest;
	to->heaviest = MAX(to->heaviest, from->heaviest);
	to->samples += from->samples;
	to->overflowed |=
		__builtin_add_overflow(to->weight, from->weight, &to->weight) || from->overflowed;
	to->unweighed += from->unweighed;
	to->has_stacks |= from->has_stacks;
}

#endif
