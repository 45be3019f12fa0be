/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tuned twin of printing branches one by one. A line is a start, which lasts as long as the
 * time does, and a rest, which depends only on the code; programs loop, so both are mostly copied.
 */
#ifndef PTD_OUTPUT_BRANCH_ROWS_H
#define PTD_OUTPUT_BRANCH_ROWS_H

#include "aux/rows.h"
#include "output/printer.h"

/* Whether print_branch_row() knows the format. */
bool has_branch_rows(enum output_format format);

void print_branch_row(struct printer *printer, const struct branch_row *row, struct buf *out);

#endif
