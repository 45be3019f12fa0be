/* SPDX-License-Identifier: GPL-2.0-only */
/* A progress bar on standard error, if that is a terminal and the run is long. */
#ifndef PTD_CLI_PROGRESS_H
#define PTD_CLI_PROGRESS_H

#include "data/recording.h"

/* Whether what is written to `fd` may appear on the terminal, through another program or not. */
bool may_reach_terminal(int fd);

/* `output` is where the results go. */
void progress_start(struct recording *recording, int output);

/* Call these before writing a message, and before writing results. */
void progress_erase(void);
void progress_yield_to_output(void);

#endif
