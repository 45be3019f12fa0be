/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's last branches, as the brstack fields of `perf script` show them. */
#ifndef PTD_OUTPUT_BRANCH_STACK_TEXT_H
#define PTD_OUTPUT_BRANCH_STACK_TEXT_H

#include "output/printer.h"

#define COLUMNS_OF_BRANCH_LIST (COLUMN_BRSTACK | COLUMN_BRSTACKSYM | COLUMN_BRSTACKOFF)

/* "FROM/TO/P/-/-/CYCLES/TYPE/SPECULATION" for each, in the first form that `columns` has. */
void branch_stack_text(const struct ptd_event *event, u64 columns, struct buf *out);

#endif
