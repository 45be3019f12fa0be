/* SPDX-License-Identifier: GPL-2.0-only */
/* Which events the user asked for. A zeroed filter accepts all; any thread may consult one. */
#ifndef PTD_EVENT_FILTER_H
#define PTD_EVENT_FILTER_H

#include "event/name_list.h"

/* As on the command line; NULL for no restriction. */
struct filter_spec {
	const char *pids;
	const char *tids;
	const char *cpus;
	const char *comms;
	const char *events;
	const char *symbols;
	const char *dsos;
	const char *time;
	const char *slice;
	bool time_is_offset; /* seconds count from the first sample, as with perf's --reltime */
};

/* Both ends count. While `relative`, they are billionths of the recording's span. */
struct time_range {
	u64 first;
	u64 last;
	bool relative;
};

struct id_list {
	VEC(s32) ids; /* sorted */
};

struct filter {
	struct id_list pids, tids, cpus;
	struct name_list comms, events, symbols, dsos;
	VEC(struct time_range) ranges;
	u64 slice, slices;
	struct time_range window; /* encloses every time that passes, if `by_time` */
	bool by_time;
	bool time_is_offset; /* until the span is set */
	bool by_place;	     /* by pid, tid, CPU or comm */
};

/* Fails with PTD_E_ARGUMENT, or as reading a file of names does. Free the filter either way. */
int filter_parse(struct filter *filter, const struct filter_spec *spec, struct error *err);
void filter_free(struct filter *filter);

/* Percentages and slices mean nothing until the recording's first and last time are set. */
bool filter_needs_span(const struct filter *filter);
void filter_set_span(struct filter *filter, u64 first, u64 last);

bool id_list_accepts(const struct id_list *list, s32 id);
bool filter_accepts_comm(const struct filter *filter, const char *comm);
bool filter_accepts_time(const struct filter *filter, u64 time);

/* `time` is accepted. Returns a time up to which all later ones are too. */
u64 filter_accepts_until(const struct filter *filter, u64 time);

/* By event_name_matches(). It is slow, so keep the answer. */
bool filter_accepts_event(const struct filter *filter, const char *name);

static inline bool filter_accepts_thread(const struct filter *filter, s32 pid, s32 tid)
{
	return id_list_accepts(&filter->pids, pid) && id_list_accepts(&filter->tids, tid);
}

static inline bool filter_accepts_cpu(const struct filter *filter, s32 cpu)
{
	return id_list_accepts(&filter->cpus, cpu);
}

static inline bool filter_accepts_place(const struct filter *filter, s32 cpu, s32 pid, s32 tid,
					const char *comm)
{
	return !filter->by_place ||
	       (filter_accepts_cpu(filter, cpu) && filter_accepts_thread(filter, pid, tid) &&
		filter_accepts_comm(filter, comm));
}

/* A number and a unit, such as 1.5us. False if it is anything else. */
bool parse_duration(const char *text, u64 *nanoseconds);

#endif
