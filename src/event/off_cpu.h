/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of `perf record --off-cpu`, whose period is the time that a thread waited. */
#ifndef PTD_EVENT_OFF_CPU_H
#define PTD_EVENT_OFF_CPU_H

#include "data/sample.h"

#define OFF_CPU_EVENT "offcpu-time"

/* perf writes the total of each stack when it stops, with times from this one up. */
#define OFF_CPU_TOTALS_TIME 0xffffffff00000000

/* False for those times, and for the zero or all ones of other records that perf makes up. */
static inline bool time_is_real(u64 time)
{
	return time && time < OFF_CPU_TOTALS_TIME;
}

/* Whether the event's samples need off_cpu_unpack(), as they do since Linux 6.16. */
static inline bool off_cpu_is_packed(const struct event_attr *attr)
{
	return attr->wire.type == PERF_TYPE_SOFTWARE &&
	       attr->wire.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       attr_samples(attr, PERF_SAMPLE_RAW) && !strcmp(attr->name, OFF_CPU_EVENT);
}

/*
 * A packed sample is taken in whichever thread was leaving the CPU, and has the one that waited in
 * its raw data. This replaces the thread, period, address, call chain and cgroup with those, and
 * returns the sample_type bits that now mean something. A payload that is cut short changes
 * nothing.
 */
u64 off_cpu_unpack(struct sample *sample, u64 parts);

struct sample_id off_cpu_sample_id(const struct ptd_record *record);

/* The sample id of a sample, with the thread that it is about. */
static ALWAYS_INLINE struct sample_id sample_subject(const struct ptd_record *record)
{
	return unlikely(record->attr && off_cpu_is_packed(record->attr)) ? off_cpu_sample_id(record)
									 : record_sample_id(record);
}

#endif
