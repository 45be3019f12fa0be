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

/* PTD_E_ARGUMENT if the kernel would refuse to enable `def`; a notice if it only might. */
int check_ptwrite_site(const struct program *program, const struct probe_def *def,
		       const struct notifier *notifier, struct error *err);

#endif
