/* SPDX-License-Identifier: GPL-2.0-only */
/* What the instruction at a probe's site allows. The kernel says so late, or never. */
#ifndef PTD_PROBE_SITE_CHECK_H
#define PTD_PROBE_SITE_CHECK_H

#include "probe/definition.h"
#include "probe/program.h"

/*
 * False if `address` is inside an instruction, counting from `entry`; a probe there would corrupt
 * the program. Then `*start` is where that instruction starts. True if that cannot be told.
 */
bool is_instruction_start(const struct program *program, u64 entry, u64 address, u64 *start);

enum ptwrite_site {
	SITE_REFUSED,	  /* the kernel will not enable the probe */
	SITE_NEVER_FIRES, /* it will, but can find no place for the stub */
	SITE_PUNNED,	  /* the site's bytes fix the stub's place, which is likely to be free */
	SITE_FIVE_NOPS,	  /* as SITE_PUNNED, but %multinop would make it a SITE_NOP */
	SITE_NOP,	  /* the stub can go anywhere */
};

/* By the rules of version 2 of the kernel patches. The first two results leave a reason. */
enum ptwrite_site judge_ptwrite_site(const struct program *program, u64 offset, bool multinop,
				     struct error *reason);

/* True, with the reason, if version 2 would read another address or could kill the program. */
bool ptwrite_arg_is_risky(const struct probe_arg *arg, struct error *reason);

/* PTD_E_ARGUMENT if the kernel would refuse to enable `def`; a notice if it only might. */
int check_ptwrite_site(const struct program *program, const struct probe_def *def,
		       const struct notifier *notifier, struct error *err);

#endif
