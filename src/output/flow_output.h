/* SPDX-License-Identifier: GPL-2.0-only */
/* Branches and power events, as text and as JSON. */
#ifndef PTD_OUTPUT_FLOW_OUTPUT_H
#define PTD_OUTPUT_FLOW_OUTPUT_H

#include "output/printer.h"

/* Whole lines. */
void branch_text(struct printer *printer, const struct ptd_event *event, struct buf *out);
void power_text(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* The halves of branch_text(): the thread and time, and what depends only on the code. */
print_event_fn branch_text_start, branch_text_rest;

/* The members that follow `time`. */
void branch_json(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* " to=0x... flags=...", for CSV. */
void branch_details(const struct ptd_event *event, struct buf *out);

/* These append keys: a power event's name and place; and `ipc`, if it is known. */
void power_json(const struct ptd_event *event, struct buf *out);
void ipc_json(struct ipc ipc, struct buf *out);

#endif
