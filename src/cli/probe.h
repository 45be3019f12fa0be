/* SPDX-License-Identifier: GPL-2.0-only */
/* ptdump probe, which reads no recording and so shares no options with the other commands. */
#ifndef PTD_CLI_PROBE_H
#define PTD_CLI_PROBE_H

#include "cli/options.h"

extern const struct command probe_command_spec;

int cmd_probe(int argc, char **argv);

#endif
