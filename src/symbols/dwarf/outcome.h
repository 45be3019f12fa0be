/* SPDX-License-Identifier: GPL-2.0-only */
/* What went wrong while a binary's DWARF was read. Readers note it, and go on. */
#ifndef PTD_SYMBOLS_DWARF_OUTCOME_H
#define PTD_SYMBOLS_DWARF_OUTCOME_H

#include "base/util.h"

struct dwarf_outcome {
	bool out_of_memory;
	const char *damaged_section; /* the name of one, or NULL */
	u64 damaged_offset;
	bool lacks_supplement;
	bool lacks_split_unit;
	bool has_new_problem; /* one of the last four has changed */
};

/* `flag` is `lacks_supplement` or `lacks_split_unit`. */
static inline void note_lack(struct dwarf_outcome *outcome, bool *flag)
{
	outcome->has_new_problem |= !*flag;
	*flag = true;
}

/* Returns `got`, which says whether an allocation succeeded. */
static inline bool got_memory(struct dwarf_outcome *outcome, bool got)
{
	outcome->out_of_memory |= !got;
	return got;
}

#endif
