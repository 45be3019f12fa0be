/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When each thread left a CPU, how long it had run, and how long it then waited.
 *
 * A wait ends in an event of another thread, perhaps one that the filters leave out. So a pass of
 * its own pairs the switches first, and then any worker can look one up.
 */
#ifndef PTD_REPORT_SWITCHES_H
#define PTD_REPORT_SWITCHES_H

#include "base/spill_table.h"
#include "pipeline/setup.h"

#define SCHED_SWITCH "sched:sched_switch"

/* For a time whose other end was not recorded, or lies beyond lost records. */
#define SWITCH_UNKNOWN UINT64_MAX

struct switch_out {
	u64 time;
	u64 ran;
	u64 waited;
};

/* A zeroed table is empty. */
struct switch_table {
	const struct tracepoint *tracepoint; /* if NULL, SWITCH records tell who leaves */
	const struct tracepoint_field *prev_pid, *prev_state, *next_pid;
	struct idmap threads;
	struct spill_store store;
	struct arena arena;
};

/* Whether the recording has sched:sched_switch, or SWITCH records. Its prelude has been read. */
bool recording_has_sched_switch(const struct event_setup *setup);
bool recording_has_switch_records(const struct recording *recording);

/* Before the pipeline runs. A stream is kept in a temporary file, to be read twice. */
int switch_table_read(struct switch_table *table, struct event_setup *setup);
void switch_table_free(struct switch_table *table);

/* Whether the event is one that the table was made from, and a thread other than idle leaves. */
bool switch_table_covers(const struct switch_table *table, const struct ptd_event *event);

/* For such an event, on any thread, with a zeroed cursor of its own. Check `failed` there. */
struct switch_out switch_table_find(const struct switch_table *table, const struct ptd_event *event,
				    struct spill_cursor *cursor);

/* Why the thread left: "runnable", "sleeping", "blocked" or "waiting". */
const char *switch_reason(const struct switch_table *table, const struct ptd_event *event);

#endif
