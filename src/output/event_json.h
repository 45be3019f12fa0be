/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as JSON Lines. docs/json.md lists the keys. */
#ifndef PTD_OUTPUT_EVENT_JSON_H
#define PTD_OUTPUT_EVENT_JSON_H

#include "output/printer.h"

void event_json(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* Up to the value of `time`, so that the text of a thread is in one piece. */
void event_json_head(const struct ptd_event *event, const char *kind, struct buf *out);

/* The value of `kind`. */
const char *event_kind_name(enum ptd_event_kind kind);

#endif
