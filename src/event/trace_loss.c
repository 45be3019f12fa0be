// SPDX-License-Identifier: GPL-2.0-only
#include "event/trace_loss.h"

const char *gap_reason_name(enum gap_reason reason)
{
	static const char *const names[GAP_REASONS] = {
		[GAP_NONE] = "none",	       [GAP_OVERFLOW] = "overflow",
		[GAP_TRUNCATED] = "truncated", [GAP_SNAPSHOT] = "snapshot",
		[GAP_MISSING] = "missing",     [GAP_UNDECODABLE] = "undecodable",
	};

	return names[reason];
}

const char *trace_error_text(enum trace_error code)
{
	switch (code) {
	case TRACE_ERROR_BAD_PACKET:
		return "Bad packet";
	case TRACE_ERROR_NO_CODE:
		return "Failed to get instruction";
	case TRACE_ERROR_MISMATCH:
		return "Trace doesn't match instruction";
	case TRACE_ERROR_LOOP:
		return "Never-ending loop";
	case TRACE_ERROR_OVERFLOW:
		return "Overflow packet";
	case TRACE_ERROR_LOST:
		return "Lost trace data";
	}
	return "Unknown error";
}
