/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands, one to a file. */
#ifndef PTD_CLI_COMMANDS_H
#define PTD_CLI_COMMANDS_H

#include "cli/options.h"

extern const struct command dump_command;
extern const struct command info_command;
extern const struct command ptwrite_command;
extern const struct command script_command;
extern const struct command calls_command;
extern const struct command report_command;
extern const struct command export_command;
extern const struct command inject_command;
extern const struct command evlist_command;
extern const struct command buildid_list_command;

#endif
