/* SPDX-License-Identifier: GPL-2.0-only */
/* A command's --help. scripts/lib/man_page.py and completion.bash rely on its layout. */
#ifndef PTD_CLI_HELP_H
#define PTD_CLI_HELP_H

#include "cli/options.h"

void print_help(const struct command *command);

#endif
