/* SPDX-License-Identifier: GPL-2.0-only */
/* A report as JSON Lines, with its exact numbers. */
#ifndef PTD_OUTPUT_REPORT_JSON_H
#define PTD_OUTPUT_REPORT_JSON_H

#include "output/document.h"
#include "report/entries.h"

void print_report_json(const struct report *report, struct document *document);

#endif
