/* SPDX-License-Identifier: GPL-2.0-only */
/* A report for people: aligned, with units, and fitted to the terminal. */
#ifndef PTD_OUTPUT_REPORT_TEXT_H
#define PTD_OUTPUT_REPORT_TEXT_H

#include "output/document.h"
#include "report/entries.h"

struct report_style {
	size_t width; /* the terminal's, or zero */
	bool shows_samples;
	bool is_quiet; /* no titles or headings */
};

void print_report_text(const struct report *report, const struct report_style *style,
		       struct document *out);

/* Such as "812 samples, 203 ms". */
void describe_weight(struct buf *out, const struct weight_total *total, struct weight_unit unit,
		     const char *noun);

/* What a recording lost, such as "5 records, 1 trace segment". False if it is nothing. */
bool describe_loss(struct buf *out, const struct report_loss *loss);

#endif
