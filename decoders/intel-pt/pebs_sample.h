/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a PEBS record into the sample that its event asked for. */
#ifndef PTD_INTEL_PT_PEBS_SAMPLE_H
#define PTD_INTEL_PT_PEBS_SAMPLE_H

#include "aux/chunk.h"
#include "data/sample.h"
#include "intel-pt/pebs_route.h"

#define PEBS_BLOCK_ITEMS 32
#define PEBS_LBR_ENTRIES 30

/* The parts of a sample that come from the blocks beyond the basic one. */
#define PEBS_PARTS                                                           \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_BRANCH_STACK)

/* How a memory block's auxiliary word is laid out, which depends on the CPU model. */
enum pebs_source_format {
	PEBS_SOURCE_NONE,
	PEBS_SOURCE_GRACEMONT,
	PEBS_SOURCE_CRESTMONT
};

/* A sample, and the storage that it points into. */
struct pebs_sample {
	struct sample sample;
	u64 tsc;      /* zero if the record has none */
	u64 recorded; /* the sample_type bits that the record had values for */
	bool is_bare; /* the last sample built had nothing but an address */
	u64 registers[64];
	u8 branches[PEBS_LBR_ENTRIES * BRANCH_ENTRY_SIZE];
};

enum pebs_source_format pebs_source_format(const struct event_attr *attr, const char *cpuid);

/*
 * Fills in all but the thread, CPU, time and ids. Without an `attr`, the sample gets everything
 * that the record holds.
 */
void pebs_sample_build_any(struct pebs_sample *out, const struct pebs_value *values,
			   const struct event_attr *attr, enum pebs_source_format format);

static inline u64 pebs_period(const struct event_attr *attr)
{
	return attr->wire.flags & ATTR_FREQ ? 0 : attr->wire.sample_period;
}

/* The same, with a short cut from one bare sample to the next. */
static inline void pebs_sample_build(struct pebs_sample *out, const struct pebs_value *values,
				     const struct event_attr *attr, enum pebs_source_format format)
{
	if (out->is_bare && values->block == PEBS_END && attr &&
	    !(attr->wire.sample_type & PEBS_PARTS)) {
		out->sample.ip = values->value;
		out->sample.period = pebs_period(attr);
		return;
	}
	pebs_sample_build_any(out, values, attr, format);
}

#endif
