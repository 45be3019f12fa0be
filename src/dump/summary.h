/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording holds and what it lost, for `ptdump info`. */
#ifndef PTD_DUMP_SUMMARY_H
#define PTD_DUMP_SUMMARY_H

#include "data/layout.h"
#include "pipeline/aux_decoders.h"

/* Types that we do not know are all counted under this one, which no record has. */
#define SUMMARY_UNKNOWN_TYPE 0

struct event_tally {
	u64 samples;
	u64 throttles;
	u64 lost_in_ring;    /* LOST records: the ring buffer was full */
	u64 lost_at_end;     /* the same loss, as perf read it from the kernel when it stopped */
	u64 lost_in_pmu;     /* the kernel's own LOST_SAMPLES records */
	u64 dropped_by_user; /* by a BPF filter, so not lost */
};

struct trace_tally {
	u64 buffers; /* AUXTRACE records and AUX samples */
	u64 bytes;
	u64 announced_bytes; /* by AUX records */
	u64 truncations;
	u64 gaps; /* AUX records marked partial, or with a collision */
	u64 overflows;
};

struct summary {
	const struct recording *recording;
	u64 records;
	u64 by_type[RECORD_TYPES];
	u64 first_time, last_time; /* zero if no record has a time */
	struct event_tally total, of_no_event;
	VEC(struct event_tally) by_event; /* one for each of the recording's attrs */
	struct trace_tally trace;
};

/* Reads the whole recording. Free the summary either way. */
int summary_read(struct summary *summary, struct recording *recording, struct error *err);
void summary_free(struct summary *summary);

static inline u64 tally_lost_samples(const struct event_tally *tally)
{
	return MAX(tally->lost_in_ring, tally->lost_at_end) + tally->lost_in_pmu;
}

/* Trace data that the kernel announced, in a recording that has none. */
static inline u64 summary_missing_trace(const struct summary *summary)
{
	return summary->trace.buffers ? 0 : summary->trace.announced_bytes;
}

bool summary_has_loss(const struct summary *summary);
bool summary_has_trace(const struct summary *summary);
const char *summary_container(const struct summary *summary);

static inline const struct aux_kind *summary_trace_kind(const struct summary *summary)
{
	return aux_kind_of(trace_type(summary->recording));
}

/* False for an event whose samples are inside the trace, which is not decoded here. */
bool summary_counts_samples(const struct summary *summary, size_t event);

/* The field of a feature that has one, kept in `scratch`. Null if the feature is absent. */
struct ptd_field summary_feature(const struct summary *summary, enum feature feature,
				 struct field_list *scratch);

void summary_as_text(const struct summary *summary, struct buf *out);
void summary_as_json(const struct summary *summary, struct buf *out);

/* A row for each type of record. */
void summary_as_csv(const struct summary *summary, struct buf *out);

#endif
