/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of branch. The bits are those of perf's PERF_IP_FLAG. */
#ifndef PTD_EVENT_BRANCH_H
#define PTD_EVENT_BRANCH_H

#include <ptdump/event.h>

#include "base/util.h"

enum branch_flag {
	BRANCH_TAKEN = PTD_BRANCH_TAKEN,
	BRANCH_CALL = PTD_BRANCH_CALL,
	BRANCH_RETURN = PTD_BRANCH_RETURN,
	BRANCH_CONDITIONAL = PTD_BRANCH_CONDITIONAL,
	BRANCH_SYSCALL = PTD_BRANCH_SYSCALL,
	BRANCH_ASYNC = PTD_BRANCH_ASYNC,
	BRANCH_INTERRUPT = PTD_BRANCH_INTERRUPT,
	BRANCH_TX_ABORT = PTD_BRANCH_TX_ABORT,
	BRANCH_TRACE_BEGIN = PTD_BRANCH_TRACE_BEGIN,
	BRANCH_TRACE_END = PTD_BRANCH_TRACE_END,
	BRANCH_IN_TX = PTD_BRANCH_IN_TX,
	BRANCH_VM_ENTRY = PTD_BRANCH_VM_ENTRY,
	BRANCH_VM_EXIT = PTD_BRANCH_VM_EXIT,
	BRANCH_INTR_DISABLE = PTD_BRANCH_INTR_DISABLE,
	BRANCH_INTR_TOGGLE = PTD_BRANCH_INTR_TOGGLE,
};

#define BRANCH_EDGES (BRANCH_TRACE_BEGIN | BRANCH_TRACE_END)

/* These tell of the CPU's state, whatever kind of branch it is. */
#define BRANCH_STATES (BRANCH_IN_TX | BRANCH_INTR_DISABLE | BRANCH_INTR_TOGGLE)

#define BRANCH_WORDS_MAX 5

/* Instructions and cycles since the last event that had them. Zero cycles if they are unknown. */
struct ipc {
	u64 instructions;
	u64 cycles;
};

/* perf's words for a branch that starts or ends the trace, and for its kind. One may be NULL. */
const char *branch_edge_word(u32 flags);
const char *branch_kind_word(u32 flags);

/* Those two, and then a letter for each of BRANCH_STATES. Returns how many there are. */
size_t branch_flag_words(u32 flags, const char *words[BRANCH_WORDS_MAX]);

#endif
