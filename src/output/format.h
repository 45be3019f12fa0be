/* SPDX-License-Identifier: GPL-2.0-only */
/* The choices of --format. */
#ifndef PTD_OUTPUT_FORMAT_H
#define PTD_OUTPUT_FORMAT_H

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSONL,
	FORMAT_CSV,
	FORMAT_PARQUET,
};

#endif
