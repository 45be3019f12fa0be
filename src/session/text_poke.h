/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's changes to its own code. Each becomes a small mapping that holds its bytes. */
#ifndef PTD_SESSION_TEXT_POKE_H
#define PTD_SESSION_TEXT_POKE_H

#include "base/idmap.h"
#include "data/record.h"
#include "session/process_maps.h"

/* A zeroed one is empty. */
struct text_pokes {
	struct idmap by_hash; /* to a mapping, so that a site that is switched back gets the same */
	/* What each site held before its first poke. A kcore that was copied later lacks that. */
	const struct maps *unpatched;
};

/* `kernel` names addresses that `space` has no mapping for. False if memory ran out. */
bool text_poke_apply(struct text_pokes *pokes, const struct ptd_record *record,
		     struct process_maps *space, struct binary *kernel, struct arena *arena);

void text_pokes_free(struct text_pokes *pokes);

#endif
