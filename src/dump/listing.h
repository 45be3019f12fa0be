/* SPDX-License-Identifier: GPL-2.0-only */
/* How `ptdump dump` shows records and Intel PT packets. Any thread may format a listing. */
#ifndef PTD_DUMP_LISTING_H
#define PTD_DUMP_LISTING_H

#include "base/simd.h"
#include "data/recording.h"
#include "data/sample.h"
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
};

/* Whole packets of a trace buffer. PACKET_SIZE_MAX bytes after them can be read. */
struct packet_run {
	struct span bytes;
	u64 offset;		/* in the buffer */
	unsigned int item_size; /* of the PEBS block that is open at its start */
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

void list_packets(struct listing *listing, const struct packet_run *run);

/*
 * Takes a run of `size` to 2 * `size` bytes off the front of `rest`, which has at least
 * PACKET_RUN_MARGIN bytes more than that. The two are listed exactly as the whole would be.
 */
#define PACKET_RUN_MARGIN 32
struct packet_run packet_run_split(struct packet_run *rest, size_t size, const struct simd *simd);

#endif
