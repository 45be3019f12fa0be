/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel allows in a fetch argument of each kind of probe. For argument.c. */
#ifndef PTD_PROBE_ARGUMENT_RULES_H
#define PTD_PROBE_ARGUMENT_RULES_H

#include "probe/argument.h"

/* The kinds of probe that are on a function of the kernel. */
#define KERNEL_FUNCTION (BIT(PROBE_KPROBE) | BIT(PROBE_FPROBE) | BIT(PROBE_TRACEPOINT))

/* The parts of an argument, for errors to point at. */
struct arg_text {
	struct span body; /* FETCH[:TYPE] */
	struct span fetch;
	struct span source; /* the fetch without its +OFF(...) */
	struct span type;
};

/* These fail with PTD_E_ARGUMENT. The first also gives $comm and \"text" their type. */
int probe_arg_check(struct probe_parser *p, const struct arg_text *text,
		    const struct arg_context *context, struct probe_arg *arg);
int probe_arg_check_name(struct probe_parser *p, struct span name, enum probe_kind kind);

#endif
