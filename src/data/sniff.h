/* SPDX-License-Identifier: GPL-2.0-only */
/* Guesses what a file is that is not a recording, to tell its user what to do. */
#ifndef PTD_DATA_SNIFF_H
#define PTD_DATA_SNIFF_H

#include "base/bytes.h"

#define SNIFF_SIZE 512

/* Completes the sentence "It is not a perf.data recording: ...", from the first bytes. */
const char *sniff_describe(struct span head);

#endif
