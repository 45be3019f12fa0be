/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of perf, and its options before them, that ptdump does not have. */
#ifndef PTD_CLI_PERF_COMMANDS_H
#define PTD_CLI_PERF_COMMANDS_H

#include <stdbool.h>

/* What comes nearest to perf's command `name`, or NULL if perf has no such command. */
const char *perf_command_advice(const char *name);

bool is_option_of_perf_itself(const char *word);

#endif
