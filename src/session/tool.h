/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tool's table bound to its context, so that the loop, or the tool before it, can pass it
 * records.
 */
#ifndef PTD_SESSION_TOOL_H
#define PTD_SESSION_TOOL_H

#include <ptdump/tool.h>

#include "data/layout.h"

struct bound_tool {
	ptd_record_fn *every, *unknown, *by_type[RECORD_TYPES];
	void *ctx;
};

void tool_bind(struct bound_tool *bound, const struct ptd_tool *tool, void *ctx);

/* Calls `every`, and then the callback for the record's type. */
static ALWAYS_INLINE int tool_pass(const struct bound_tool *tool, const struct ptd_record *record)
{
	ptd_record_fn *callback = likely(record->type < RECORD_TYPES && !record->malformed)
					  ? tool->by_type[record->type]
					  : tool->unknown;
	int result = tool->every ? tool->every(tool->ctx, record) : 0;

	return result || !callback ? result : callback(tool->ctx, record);
}

/* The callback for records that `other` is not to get. */
int tool_drop(void *ctx, const struct ptd_record *record);

#endif
