/* SPDX-License-Identifier: GPL-2.0-only */
/* Carries a recording's events and features over to the header of its copy. */
#ifndef PTD_INJECT_DESCRIPTION_H
#define PTD_INJECT_DESCRIPTION_H

#include "data/header.h"
#include "data/recording.h"
#include "event/off_cpu.h"
#include "probe/probe_set.h"
#include "tracepoint/tracing_data.h"

/* Zero it, and set the first group of members. */
struct description {
	struct recording *recording;
	struct header *header;
	struct error *err;
	struct probe_set *probes; /* to embed, with those that are there already; or NULL */
	u64 left_out;		  /* a bit for each feature that is not to be carried */
	void (*edit_attr)(struct wire_attr *attr); /* or NULL */
	bool is_pipe;
	bool is_verbatim; /* features are carried even if they are malformed */

	struct tracing_data *tracing; /* NULL if there is none */
	bool tracing_changed;	      /* so its recorded bytes will not do */
	bool tracing_is_due;	      /* the header has yet to get it */
	struct idmap placeholders;    /* the tracepoint ids that got one */
	bool names_are_due;	      /* the recorded EVENT_DESC will not do */
	size_t events_taken;
	const u8 *features_taken[FEATURE_BITS];
	struct buf build_ids;	       /* a pipe's records of them */
	u64 first_sample, last_sample; /* their times, if the samples are not the recording's */
};

void description_free(struct description *d);

/* Takes in whatever the recording has said about itself since the last call. */
int description_update(struct description *d);

/* Add to the copy. `attr` is in host order, and `format` is as in tracefs. */
int description_add_event(struct description *d, const struct wire_attr *attr, u64 id,
			  const char *name);
int description_add_format(struct description *d, const char *system, struct span format);

/* Keeps a BUILD_ID record, which is in the copy's byte order, for the feature. */
void description_add_build_id(struct description *d, struct span record);

/* Both ends are zero until a sample has a time. */
static inline void widen_sample_times(u64 *first, u64 *last, u64 time)
{
	if (!time_is_real(time))
		return;
	if (!*first || time < *first)
		*first = time;
	*last = MAX(*last, time);
}

static inline void description_note_sample(struct description *d, u64 time)
{
	widen_sample_times(&d->first_sample, &d->last_sample, time);
}

/* Brings the header up to date with the calls above. */
int description_publish(struct description *d);

/* The byte order of tracepoint payloads in the copy. */
bool description_payloads_are_big_endian(const struct description *d);

#endif
