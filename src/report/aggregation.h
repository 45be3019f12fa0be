/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one aggregation: events are grouped by keys into rows, each with a weight and optional
 * statistics. Reports, trees of callers, folded stacks, flame graphs and pprof are views of it.
 *
 * Each worker fills a table of its own, and moves it to the shared one when it grows large and at
 * the end. Sums are exact and views sort by content, so no output depends on the workers.
 *
 * A row's key is the number of its event, and then
 *  - by keys: a struct key_value for each sort key;
 *  - by stack: the number of the thread's name, and of each code location from the innermost.
 */
#ifndef PTD_REPORT_AGGREGATION_H
#define PTD_REPORT_AGGREGATION_H

#include "calls/pairing.h"
#include "report/event_totals.h"
#include "report/sort_keys.h"
#include "report/switches.h"

#define AGGREGATION_SIZE_MAX (1024 * MIB)
#define WEIGHT_SAMPLES "samples"

enum {
	KEY_EVENT,
	KEY_VALUES,
	KEY_THREAD = KEY_VALUES,
	KEY_LOCATIONS,
};

enum grouping {
	GROUP_BY_KEYS,
	GROUP_BY_STACK,	  /* as it was recorded */
	GROUP_BY_ADDRESS, /* the same, from the sampled address, with lines and mappings */
	GROUP_BY_CALLERS, /* the part of a stack from the innermost call of `function` outwards */
	GROUP_BY_CALLEES, /* from its outermost call inwards */
};

/* Names are as the user typed them, or NULL. */
struct aggregation_request {
	enum grouping grouping;
	const char *sort; /* with commas between the keys */
	bool no_totals;
	const char *function;
	const char *weight;
	bool off_cpu;
	bool compares; /* a baseline will follow */
	const char *spreads[SPREADS];
};

/* What a recording lacks, which its rows therefore lack too. */
struct report_loss {
	u64 records;
	u64 trace_gaps;
	u64 hits;
	bool is_damaged;
};

struct aggregation {
	struct aggregation_request request;
	size_t size_max;
	struct code_table code;
	const struct interned *function;
	struct sort_keys keys;
	struct value_ref weight, spreads[SPREADS]; /* those with a `name` are in use */
	struct report_loss losses[SIDES];
	bool has_baseline;
	bool of_calls;

	pthread_mutex_t lock; /* for the rest */
	struct report_events events;
	struct row_table rows;
	bool is_too_large;
};

/* It must not move afterwards. */
void aggregation_init(struct aggregation *aggregation, const struct aggregation_request *request);
void aggregation_free(struct aggregation *aggregation);

/* Runs the setup's pipeline. The baseline comes last. The setup is not needed afterwards. */
int aggregate_events(struct aggregation *aggregation, struct event_setup *setup, enum side side);

/*
 * The same for calls, by stack. One weighs its self time in nanoseconds, or 1 without times. After
 * a limit of the pairing, the rows hold the calls so far.
 */
int aggregate_calls(struct aggregation *aggregation, struct pairing *pairing, enum side side);

/* For those two. It notes the losses, and returns `result` or else a limit that was passed. */
int aggregation_finish(struct aggregation *aggregation, const struct event_setup *setup,
		       enum side side, int result);

static inline bool aggregation_fits(struct aggregation *aggregation)
{
	aggregation->is_too_large |= aggregation->rows.size + code_table_size(&aggregation->code) >
				     aggregation->size_max;
	return !aggregation->is_too_large;
}

static inline const struct report_event *row_event(const struct aggregation *aggregation,
						   const struct row *row)
{
	return aggregation->events.by_number.items[row->key[KEY_EVENT]];
}

struct weight_unit {
	const char *name; /* in the plural */
	bool is_time;	  /* nanoseconds */
	bool is_count;	  /* each sample weighs 1 */
};

struct weight_unit aggregation_unit(const struct aggregation *aggregation,
				    const struct report_event *event);

#endif
