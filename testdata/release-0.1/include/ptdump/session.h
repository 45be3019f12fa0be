/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session is one open recording: a file, a pipe or a directory, of either byte order. Use a
 * session from one thread at a time; different sessions are independent.
 */
#ifndef PTDUMP_SESSION_H
#define PTDUMP_SESSION_H

#include <stdbool.h>

#include <ptdump/error.h>
#include <ptdump/tool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_session;

/* The input is bare Intel PT bytes. It reads as one AUXTRACE record with them as its data. */
#define PTD_OPEN_RAW_INTEL_PT 0x1u

/* Zero it and set `size` to its sizeof. Zero is the default for every member. */
struct ptd_open_options {
	size_t size;
	uint64_t flags;
	ptd_notice_fn *notice; /* hears of damage, on the thread that called into the library */
	void *notice_ctx;
};

/*
 * Opens the recording at `path`. `options` may be NULL. Returns 0, PTD_E_IO, PTD_E_FORMAT,
 * PTD_E_LIMIT, PTD_E_ARGUMENT or PTD_E_NOMEM.
 *
 * The caller owns `*session` and closes it even after a failure, when it serves only
 * ptd_session_error(). It is NULL only if there was no memory for it.
 */
int ptd_session_open(const char *path, const struct ptd_open_options *options,
		     struct ptd_session **session);

/* The same for a descriptor, which stays the caller's. `name` is for messages, and is copied. */
int ptd_session_open_fd(int fd, const char *name, const struct ptd_open_options *options,
			struct ptd_session **session);

/* Frees the session and everything that it handed out. Accepts NULL. */
void ptd_session_close(struct ptd_session *session);

/* Why the last call failed. Never NULL; valid until the next call on the session. */
const char *ptd_session_error(const struct ptd_session *session);

/*
 * Passes every record to `tool`, which is not kept. A recording that is not streamed can be run
 * any number of times. Returns 0; PTD_E_DAMAGED after all that could be read of a damaged or
 * unfinished recording; PTD_E_IO, PTD_E_LIMIT, PTD_E_ARGUMENT or PTD_E_NOMEM; or what a callback
 * returned to end the run.
 */
int ptd_session_run(struct ptd_session *session, const struct ptd_tool *tool, void *ctx);

/*
 * What the recording says about itself. These cannot fail. A pipe says it in its first records,
 * so the answers fill in as it is run. What they return lasts as long as the session.
 */
bool ptd_session_is_big_endian(const struct ptd_session *session);

/* perf's name for the recording's event number `index`. NULL past the last. */
const char *ptd_session_event_name(const struct ptd_session *session, size_t index);

/* The bytes of the header feature with perf's number `feature`. NULL if it is absent. */
const void *ptd_session_feature(const struct ptd_session *session, unsigned int feature,
				size_t *size);

#ifdef __cplusplus
}
#endif

#endif
