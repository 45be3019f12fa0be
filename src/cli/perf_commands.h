/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of perf that ptdump does not have. */
#ifndef PTD_CLI_PERF_COMMANDS_H
#define PTD_CLI_PERF_COMMANDS_H

/* What comes nearest to perf's command `name`, or NULL if perf has no such command. */
const char *perf_command_advice(const char *name);

#endif
