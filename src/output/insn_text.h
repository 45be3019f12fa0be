/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns ipc, insnlen and insn, which end the line of a sample or a branch. */
#ifndef PTD_OUTPUT_INSN_TEXT_H
#define PTD_OUTPUT_INSN_TEXT_H

#include "output/printer.h"

#define COLUMNS_OF_INSTRUCTION (COLUMN_IPC | COLUMN_INSNLEN | COLUMN_INSN)

void insn_text(struct printer *printer, const struct ptd_event *event, u64 columns,
	       struct buf *out);

#endif
