/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists every record of a recording in file order. Workers format; the caller's thread writes. */
#ifndef PTD_DUMP_DUMP_H
#define PTD_DUMP_DUMP_H

#include "dump/selection.h"
#include "output/format.h"

struct dump_options {
	enum output_format format;
	bool hex;
	unsigned int jobs;
	struct selection *selection;

	/* Writes `text` and empties it. A failure ends the dump. */
	int (*write)(void *ctx, struct buf *text);
	void *write_ctx;
};

int dump_recording(struct recording *recording, const struct dump_options *options,
		   struct error *err);

#endif
