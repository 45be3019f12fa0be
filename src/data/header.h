/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording that is being written says about itself: its events and features. A file
 * holds them in sections around its records, and a pipe in records of their own.
 */
#ifndef PTD_DATA_HEADER_H
#define PTD_DATA_HEADER_H

#include "base/error.h"
#include "data/encode.h"
#include "data/feature.h"

struct header_event {
	struct span attr; /* in the output's byte order */
	const u64 *ids;
	size_t id_count;
	const char *name;
};

/* Zero it, and set the first three members. */
struct header {
	bool swap;
	bool trims_attrs; /* of zeros past the size that perf 6.1 knows */
	struct notifier notifier;

	VEC(struct header_event) events;
	struct span features[FEATURE_BITS]; /* `data` is set, and owned, for one that is present */
	struct arena arena;

	/* What a pipe has been told so far. */
	size_t events_sent;
	bool feature_sent[FEATURE_BITS];
};

void header_free(struct header *header);

/* These copy what they are given. */
int header_add_event(struct header *header, const struct header_event *event, struct error *err);
int header_set_feature(struct header *header, unsigned int feature, struct span content,
		       struct error *err);

/* Sets a feature from `content`, which may have run out of memory, and frees that. */
int header_take_feature(struct header *header, unsigned int feature, struct buf *content,
			struct error *err);

/* Sets feature EVENT_DESC from the events. */
int header_describe_events(struct header *header, struct error *err);

/* Appends the records that tell a pipe what it has not been told yet. */
int header_encode_news(struct header *header, struct buf *out, struct error *err);

/* Appends the ids and attrs of a file, which will lie at `offset`, and notes where in `file`. */
void header_encode_events(const struct header *header, u64 offset, struct wire_file_header *file,
			  struct buf *out);

/* Appends the table of a file's features, which follow it in the order of their numbers. */
void header_encode_feature_table(const struct header *header, u64 offset, struct buf *out);

/* Appends the FILE_HEADER_SIZE bytes that start a file. */
void header_encode_start(const struct header *header, const struct wire_file_header *file,
			 struct buf *out);

#endif
