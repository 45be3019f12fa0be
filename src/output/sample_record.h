/* SPDX-License-Identifier: GPL-2.0-only */
/* A SAMPLE record as it was written, rather than the event that it stands for. */
#ifndef PTD_OUTPUT_SAMPLE_RECORD_H
#define PTD_OUTPUT_SAMPLE_RECORD_H

#include "base/arch.h"
#include "data/sample.h"

/* What the text needs to know of the recorded CPU. */
struct sampled_cpu {
	enum arch arch;
	u32 branch_counters;
	u32 branch_counter_width;
};

/* As `perf report -D` shows it, from "PERF_RECORD_" on. */
void sample_record_text(struct buf *out, const struct ptd_record *record,
			const struct sample *sample, const struct sampled_cpu *cpu);

/* The object that sample_fields() describes, written directly for speed. */
void sample_record_json(struct buf *out, const struct sample *sample, const struct event_attr *attr,
			struct field_list *scratch);

#endif
