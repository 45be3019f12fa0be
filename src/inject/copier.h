/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last tool of a chain. It writes the records that it is passed into a new recording, which
 * may differ in container, byte order and compression, and keeps that valid whatever is missing.
 */
#ifndef PTD_INJECT_COPIER_H
#define PTD_INJECT_COPIER_H

#include <ptdump/writer.h>

#include "data/writer.h"
#include "inject/swapper.h"
#include "session/tool.h"

struct copier_options {
	struct ptd_writer_options format;
	struct probe_set *probes; /* to embed, or NULL */
	bool copies_all;	  /* every record will be passed on, in order, and no other */
	u64 features_left_out;	  /* a bit for each */
	unsigned int workers;	  /* that compress; zero is one */

	/* If set, changes each event of the copy. A tool must change its samples to match. */
	void (*edit_attr)(struct wire_attr *attr);
};

/* An AUXTRACE record of a stream, held back until it is known how much of its data arrives. */
struct held_trace {
	struct buf record; /* in the copy's byte order; empty if none is held */
	struct buf data;
	struct spool more_data;
};

struct copier {
	struct bound_tool tool;
	struct recording *recording;
	struct destination *destination;
	struct error *err;
	struct writer writer;
	struct description description;
	struct swapper *swapper; /* NULL if the byte order stays */

	size_t early_events; /* those that were known before any record was copied */
	bool is_verbatim;    /* records that describe the recording are copied like any other */
	bool keeps_packing;  /* and so are compressed ones, rather than those inside them */
	bool told_of_doubt;
	bool has_news;	 /* a header record has come since the description was updated */
	bool needs_care; /* `has_news`, or the last record was followed by data */
	u64 trace_left;	 /* of that data */
	struct held_trace held;
};

/*
 * Reads the recording's prelude. The copier must not move. Close the copier whatever this returns.
 */
int copier_open(struct copier *copier, struct recording *recording, struct destination *destination,
		const struct copier_options *options, struct error *err);
void copier_close(struct copier *copier);

/* Writes the header, with what the caller has added to `description`. Records may then follow. */
int copier_start(struct copier *copier);

/* After the loop's own record, copies at once those after it that need no more than that. */
int copier_take_run(struct copier *copier, const struct ptd_record *record);

/* Adds records that are in the copy's byte order already. */
int copier_made_records(struct copier *copier, struct span records, size_t count);

/* The next piece of the data after `record`, which was the last to be copied. */
int copier_trailer(struct copier *copier, const struct ptd_record *record, struct span piece);

/* Completes the copy. The destination is still to be committed. */
int copier_finish(struct copier *copier);

#endif
