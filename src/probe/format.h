/* SPDX-License-Identifier: GPL-2.0-only */
/* The `format` file of a probe event, as far as a probe set needs it. */
#ifndef PTD_PROBE_FORMAT_H
#define PTD_PROBE_FORMAT_H

#include "probe/probe_set.h"

struct probe_format {
	const char *text; /* with the kernel's spacing restored */
	u32 id;
	bool is_probe;
	unsigned int arg_count; /* zero if no ptwrite probe could have this format */
	struct ptw_arg args[PTW_ARGS_MAX];
};

/* True if the trimmed `line` is of a kind that formats have. */
bool is_format_line(struct span line);

/* PTD_E_ARGUMENT sets parser->fault to the bad line, or to nothing if lines are missing. */
int probe_format_parse(struct probe_parser *parser, struct span text, struct probe_format *format);

/* Appends the format that the kernel gives a ptwrite probe. A string is an array of char. */
void ptw_format_print(struct buf *out, const struct probe *probe);

#endif
