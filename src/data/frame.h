/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a reader that finds where the next record is, also after damage. */
#ifndef PTD_DATA_FRAME_H
#define PTD_DATA_FRAME_H

#include "data/reader.h"

/* What the steps of reading return, besides a failure. */
enum {
	EXHAUSTED,
	FOUND,
	TRY_AGAIN
};

static inline struct recording_file *current_file(const struct reader *reader)
{
	return &reader->recording->files.items[reader->file];
}

/* Whether no earlier pass has been here. */
static inline bool is_first_pass(const struct reader *reader)
{
	return reader->count >= reader->recording->records_read && !reader->recording->read_to_end;
}

#define report(reader, offset, ...)                                                              \
	(is_first_pass(reader)                                                                   \
		 ? damage_report(&(reader)->recording->damage, current_file(reader)->input.name, \
				 offset, __VA_ARGS__)                                            \
		 : (void)0)

/* Brings the whole of the next record into the outer window. */
int frame_outer(struct reader *reader);

/* Brings the whole of the next record into the inner window, if it has arrived. */
int frame_inner(struct reader *reader);

/*
 * Moves to the next place where records plausibly start. Returns FOUND, EXHAUSTED or a failure.
 * If the source is not `final`, it may yet give more.
 */
int frame_search(struct reader *reader, struct window *window, bool final);

#endif
