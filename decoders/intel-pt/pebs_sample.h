/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a PEBS record into the sample that its event asked for. */
#ifndef PTD_INTEL_PT_PEBS_SAMPLE_H
#define PTD_INTEL_PT_PEBS_SAMPLE_H

#include "data/sample.h"
#include "intel-pt/chunk.h"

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
	u64 registers[64];
	u8 branches[PEBS_LBR_ENTRIES * BRANCH_ENTRY_SIZE];
};

enum pebs_source_format pebs_source_format(const struct event_attr *attr, const char *cpuid);

/*
 * Fills in all but the thread, CPU, time and ids. Without an `attr`, the sample gets everything
 * that the record holds.
 */
void pebs_sample_build(struct pebs_sample *out, const struct pebs_value *values,
		       const struct event_attr *attr, enum pebs_source_format format);

#endif
