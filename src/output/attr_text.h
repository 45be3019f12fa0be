/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf_event_attr in perf's words, for `evlist -v` and `script --header`. */
#ifndef PTD_OUTPUT_ATTR_TEXT_H
#define PTD_OUTPUT_ATTR_TEXT_H

#include "data/recording.h"

/* "type = 1 (software), size = 136, ...", with `equals` after each name. Zeros are left out. */
void attr_text(const struct recording *recording, const struct event_attr *attr, const char *equals,
	       struct buf *out);

#endif
