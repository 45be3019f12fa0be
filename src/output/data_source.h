/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a memory access was served from, in perf's words. */
#ifndef PTD_OUTPUT_DATA_SOURCE_H
#define PTD_OUTPUT_DATA_SOURCE_H

#include "base/buf.h"

/* Such as "|OP LOAD|LVL L2 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void describe_data_source(struct buf *out, u64 source);

#endif
