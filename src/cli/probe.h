/* SPDX-License-Identifier: GPL-2.0-only */
/* ptdump probe, the one command that reads no recording. */
#ifndef PTD_CLI_PROBE_H
#define PTD_CLI_PROBE_H

#include "cli/options.h"

extern const struct command probe_command_spec;

#endif
