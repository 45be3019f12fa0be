/* SPDX-License-Identifier: GPL-2.0-only */
/* How `ptdump dump` shows records and Intel PT packets. Any thread may format a listing. */
#ifndef PTD_DUMP_LISTING_H
#define PTD_DUMP_LISTING_H

#include "base/simd.h"
#include "data/recording.h"
#include "data/sample.h"
#include "dump/packet_run.h"
#include "output/format.h"

/* A copy of what formatting needs to know, since a pipe changes its recording as it is read. */
struct listing_style {
	enum output_format format;
	bool hex;
	bool intel_pt; /* AUX data is in that format */
	enum arch arch;
	u32 branch_counters;
	u32 branch_counter_width;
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
	return style->intel_pt && style->format != FORMAT_CSV;
}

void listing_free(struct listing *listing);

/* The line that a CSV listing starts with. */
void list_columns(struct buf *out, bool hex);

/* A record, with its AUX sample. The packets of an AUXTRACE record are left to list_packets(). */
void list_record(struct listing *listing, const struct ptd_record *record);

/* A sample from "PERF_RECORD_" on. */
void list_sample_text(struct listing *listing, const struct ptd_record *record,
		      const struct sample *sample);

/* The object that sample_fields() describes, written directly for speed. */
void sample_as_json(struct buf *out, const struct sample *sample, const struct event_attr *attr,
		    struct field_list *scratch);

void list_packets(struct listing *listing, const struct packet_run *run);

#endif
