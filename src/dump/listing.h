/* SPDX-License-Identifier: GPL-2.0-only */
/* How `ptdump dump` shows records and trace packets. Any thread may format a listing. */
#ifndef PTD_DUMP_LISTING_H
#define PTD_DUMP_LISTING_H

#include "dump/packet_run.h"
#include "output/format.h"
#include "output/sample_record.h"

/* A copy of what formatting needs to know, since a pipe changes its recording as it is read. */
struct listing_style {
	enum output_format format;
	bool hex;
	const struct aux_dumper *dumper; /* NULL if the kind of trace is not known */
	struct sampled_cpu cpu;
	const struct simd *simd;
	const char *path;      /* of the file that the records are in, escaped */
	const char *base_name; /* the same within a directory recording, or else NULL */
};

struct listing {
	struct listing_style style;
	struct buf text;
	struct field_list fields; /* scratch */
	struct buf scratch;
	const char *event; /* the name that `event_key` was made for */
	struct buf event_key;
};

static inline bool style_shows_packets(const struct listing_style *style)
{
	return style->dumper && style->format != FORMAT_CSV;
}

void listing_free(struct listing *listing);

/* The line that a CSV listing starts with. */
void list_columns(struct buf *out, bool hex);

/* A record, with its AUX sample. The packets of an AUXTRACE record are left to list_run(). */
void list_record(struct listing *listing, const struct ptd_record *record);

void list_run(struct listing *listing, const struct packet_run *run);

#endif
