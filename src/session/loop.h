/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one loop over the records of a recording. It passes each to a tool's callback for its type.
 */
#ifndef PTD_SESSION_LOOP_H
#define PTD_SESSION_LOOP_H

#include "session/order.h"
#include "session/tool.h"

/* For a callback to return: the loop stops after this record, and can be run again from there. */
#define LOOP_STOPPED 1

struct record_loop {
	struct ptd_record record; /* the one that callbacks get */
	struct order order;
	struct bound_tool tool;
	ptd_record_fn *trailing_data;

	/*
	 * If set, it takes most plain samples before `samples_until`, many at once. By time only.
	 */
	int (*samples)(void *ctx, struct sample_runs samples);
	u64 samples_until;

	bool by_time;
	bool is_put_back;

	struct span piece;	  /* of the data that follows the record */
	struct field_list fields; /* listed only once a callback asks for one */
	bool has_fields;
};

/* A whole pass. Returns 0, a failure, or what a callback returned to end it. */
int tool_run(struct recording *recording, const struct ptd_tool *tool, void *ctx,
	     struct error *err);

/*
 * The same in steps, for a pass that takes turns with other work. Close it whatever this returns.
 */
int record_loop_open(struct record_loop *loop, struct recording *recording,
		     const struct ptd_tool *tool, void *ctx, struct error *err);
int record_loop_run(struct record_loop *loop);
void record_loop_close(struct record_loop *loop);

/*
 * Reads the records that come before any sample or trace, for what they say about the recording.
 * Even a stream can be read from its start afterwards.
 */
int recording_read_prelude(struct recording *recording, struct error *err);

/* These take the very record that a callback was given, and not a copy. */
static inline struct record_loop *loop_of(const struct ptd_record *record)
{
	return container_of((struct ptd_record *)record, struct record_loop, record);
}

/* How many records have been read. In file order, that is this one's number. */
static inline u64 records_read(const struct ptd_record *record)
{
	return loop_of(record)->order.reader.count;
}

/* For a callback to return: the loop stops, and starts with this record when it is run again. */
static inline int record_put_back(const struct ptd_record *record)
{
	loop_of(record)->is_put_back = true;
	return LOOP_STOPPED;
}

/* In file order, reader_take_run(). Those records get no callback. */
static inline struct span records_take_run(const struct ptd_record *record)
{
	return reader_take_run(&loop_of(record)->order.reader);
}

#endif
