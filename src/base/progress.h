/* SPDX-License-Identifier: GPL-2.0-only */
/* How far a pass over a recording has come: told once for each block, by the caller's thread. */
#ifndef PTD_BASE_PROGRESS_H
#define PTD_BASE_PROGRESS_H

#include "base/util.h"

enum progress_stage {
	PROGRESS_READING,
	PROGRESS_MERGING, /* records that had to be set aside until all had been read */
	PROGRESS_DECODING,
};

/* `done` and `total` are bytes. `done` falls when a stage starts again. */
typedef void progress_fn(enum progress_stage stage, u64 done, u64 total);

#endif
