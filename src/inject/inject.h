/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a new recording from a session's: all of it, a part, or with its trace decoded. */
#ifndef PTD_INJECT_INJECT_H
#define PTD_INJECT_INJECT_H

#include <ptdump/writer.h>

#include "base/destination.h"
#include "pipeline/pipeline.h"

struct inject_options {
	struct ptd_writer_options format;

	/* Its filter cuts, its `itrace` replaces the trace, and else its `probes` are embedded. */
	struct event_request events;
	bool strips;
	bool converts_callchains; /* not together with `itrace` */

	/* If set, gets the run that decoded a trace or unwound stacks, for what it counted. */
	void (*summarize)(const struct event_setup *setup);
};

/*
 * Writes the whole of the new recording, but does not commit it. Damage is not a failure: it is in
 * the session's log.
 */
int inject_run(struct ptd_session *session, const struct inject_options *options,
	       struct destination *destination);

#endif
