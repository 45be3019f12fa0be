/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions that ran between a sample's last branches: perf's brstackinsn. x86 only. */
#ifndef PTD_OUTPUT_BRANCH_CODE_TEXT_H
#define PTD_OUTPUT_BRANCH_CODE_TEXT_H

#include "output/printer.h"

#define COLUMNS_OF_BRANCH_CODE (COLUMN_BRSTACKINSN | COLUMN_BRSTACKINSNLEN)

/* A newline, and then a line for each instruction, oldest first, up to the sampled one. */
void branch_code_text(const struct printer *printer, const struct ptd_event *event, u64 columns,
		      struct buf *out);

#endif
