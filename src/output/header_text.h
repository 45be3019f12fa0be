/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's header features, as the comments of `perf script --header`. */
#ifndef PTD_OUTPUT_HEADER_TEXT_H
#define PTD_OUTPUT_HEADER_TEXT_H

#include "data/recording.h"

/* `in_full` adds the topology of the machine, as perf's -I does. */
void header_text(const struct recording *recording, bool in_full, struct buf *out);

/* An element of the GROUP_DESC feature, as "name{leader,member}". */
void event_group_text(const struct recording *recording, const struct ptd_field *group,
		      struct buf *out);

#endif
