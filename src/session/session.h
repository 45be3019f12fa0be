/* SPDX-License-Identifier: GPL-2.0-only */
/* The public session, as the layers above it see it. */
#ifndef PTD_SESSION_SESSION_H
#define PTD_SESSION_SESSION_H

#include <ptdump/session.h>

#include "data/recording.h"

struct ptd_session {
	struct recording recording;
	struct error error;
	bool is_open;
};

/* Ends a pass over the session that came to `result`: success becomes PTD_E_DAMAGED if due. */
int session_finish(struct ptd_session *session, int result);

#endif
