/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of record_text.h for the records that perf itself writes. They are all rare. */
#ifndef PTD_OUTPUT_USER_RECORD_TEXT_H
#define PTD_OUTPUT_USER_RECORD_TEXT_H

#include "base/buf.h"
#include "data/record.h"

/* What follows the name of the type. It also lists the fields of any other type. */
void describe_by_fields(struct buf *out, const struct ptd_record *record);

#endif
