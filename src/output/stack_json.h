/* SPDX-License-Identifier: GPL-2.0-only */
/* Stacks and source lines in JSON. docs/stacks.md lists the keys. */
#ifndef PTD_OUTPUT_STACK_JSON_H
#define PTD_OUTPUT_STACK_JSON_H

#include "output/printer.h"
#include "stacks/walk.h"

/*
 * Members for a sample, each after a comma: `callchain` and `callchain_end` if stacks are shown and
 * it has one, or else with --srcline the source of its own address.
 */
void stack_json(struct printer *printer, const struct ptd_event *event, struct buf *out);

#endif
