/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A writer makes a new recording from a session's. The new one has the same events and header
 * features, and the records that the caller passes on or adds. This tool copies everything:
 *
 *	const struct ptd_tool tool = { .size = sizeof(tool), .other = ptd_writer_copy,
 *				       .trailing_data = ptd_writer_copy, .idle = ptd_writer_flush };
 *	ptd_session_run(session, &tool, writer);
 *
 * Functions return 0, PTD_E_IO, PTD_E_LIMIT, PTD_E_ARGUMENT or PTD_E_NOMEM. Messages and notices go
 * to the session, which must outlive the writer. After a failure, a writer can only be closed.
 */
#ifndef PTDUMP_WRITER_H
#define PTDUMP_WRITER_H

#include <ptdump/session.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_writer;

enum ptd_container {
	PTD_CONTAINER_SAME, /* as the input; but a file for a directory, a pipe if it cannot seek */
	PTD_CONTAINER_FILE,
	PTD_CONTAINER_PIPE,
};

enum ptd_byte_order {
	PTD_BYTE_ORDER_SAME,
	PTD_BYTE_ORDER_LITTLE,
	PTD_BYTE_ORDER_BIG,
};

#define PTD_COMPRESSION_SAME 0
#define PTD_COMPRESSION_NONE (-1)

/* Zero it and set `size` to its sizeof. Zero is the default for every member. */
struct ptd_writer_options {
	size_t size;
	uint32_t container;  /* an enum ptd_container */
	uint32_t byte_order; /* an enum ptd_byte_order */
	int64_t compression; /* one of the above, or a zstd level from 1 to 22 */
};

/*
 * Starts a recording at `path`, before the session is run. A regular file, which may be the
 * session's own, is replaced only by ptd_writer_commit(). A terminal is refused. `options` may be
 * NULL. The caller owns `*writer`, which is NULL after a failure.
 */
int ptd_writer_open(struct ptd_session *session, const char *path,
		    const struct ptd_writer_options *options, struct ptd_writer **writer);

/* The same for a descriptor, which stays the caller's and is never sought in. */
int ptd_writer_open_fd(struct ptd_session *session, int fd, const char *name,
		       const struct ptd_writer_options *options, struct ptd_writer **writer);

/*
 * Passes on a record of the session, or a piece of its trailing data; it is a ptd_record_fn. Pass
 * on all of a record's trailing data or, with the record, none. Malformed records are left out.
 */
int ptd_writer_copy(void *writer, const struct ptd_record *record);

/*
 * Adds a record, with its header, in the session's byte order. PTD_E_ARGUMENT if it is malformed,
 * has trailing data, or is one that the writer makes itself: ATTR, FEATURE or COMPRESSED.
 */
int ptd_writer_add(struct ptd_writer *writer, const void *record, size_t size);

/* Sends on what has been written to a pipe so far. */
int ptd_writer_flush(void *writer);

/* Completes the recording and puts it in its place. The writer can then only be closed. */
int ptd_writer_commit(struct ptd_writer *writer);

/* Frees the writer, and discards a file that was not committed. Accepts NULL. */
void ptd_writer_close(struct ptd_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
