/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of PERF_SAMPLE_DATA_SRC, in perf's words. */
#ifndef PTD_VALUES_DATA_SOURCE_H
#define PTD_VALUES_DATA_SOURCE_H

#include "base/buf.h"

enum data_source_part {
	DATA_SOURCE_OP,
	DATA_SOURCE_LEVEL,
	DATA_SOURCE_SNOOP,
	DATA_SOURCE_TLB,
	DATA_SOURCE_LOCK,
	DATA_SOURCE_BLOCKED,
};

/* Such as "LOAD" or "L2 hit". As in perf, a level that neither hit nor missed ends in a space. */
void data_source_text(struct buf *out, u64 source, enum data_source_part part);

#endif
