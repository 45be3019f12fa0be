/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits on what a recording may ask of us, all far above real use. docs/limits.md lists them. */
#ifndef PTD_DATA_LIMITS_H
#define PTD_DATA_LIMITS_H

#include "base/util.h"

#define LIMIT_EVENTS 65536
#define LIMIT_ATTR_SIZE 4096
#define LIMIT_IDS (4 * MIB)
#define LIMIT_FILES 16384 /* in a directory recording */
#define LIMIT_FEATURE_SIZE (256 * MIB)
#define LIMIT_FEATURES_SIZE (512 * MIB)
#define LIMIT_ZSTD_WINDOW_LOG 27	  /* what level 22 uses */
#define LIMIT_ZSTD_EXPANSION (1024 * MIB) /* of one compressed record */
#define LIMIT_TRACE_QUEUES 65536

#endif
