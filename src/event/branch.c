// SPDX-License-Identifier: GPL-2.0-only
#include "event/branch.h"

const char *branch_edge_word(u32 flags)
{
	if (flags & BRANCH_TRACE_BEGIN)
		return "tr strt";
	return flags & BRANCH_TRACE_END ? "tr end" : NULL;
}

const char *branch_kind_word(u32 flags)
{
	switch (flags & ~(u32)(BRANCH_TAKEN | BRANCH_EDGES | BRANCH_STATES)) {
	case BRANCH_CALL:
		return "call";
	case BRANCH_RETURN:
		return "return";
	case BRANCH_CONDITIONAL:
		return "jcc";
	case BRANCH_CALL | BRANCH_INTERRUPT:
		return "int";
	case BRANCH_RETURN | BRANCH_INTERRUPT:
		return "iret";
	case BRANCH_CALL | BRANCH_SYSCALL:
		return "syscall";
	case BRANCH_RETURN | BRANCH_SYSCALL:
		return "sysret";
	case BRANCH_ASYNC:
		return "async";
	case BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT:
		return "hw int";
	case BRANCH_TX_ABORT:
		return "tx abrt";
	case BRANCH_CALL | BRANCH_VM_ENTRY:
		return "vmentry";
	case BRANCH_CALL | BRANCH_ASYNC | BRANCH_VM_EXIT:
		return "vmexit";
	default:
		return flags & BRANCH_EDGES ? NULL : "jmp";
	}
}

size_t branch_flag_words(u32 flags, const char *words[BRANCH_WORDS_MAX])
{
	const char *all[BRANCH_WORDS_MAX] = {
		branch_edge_word(flags),
		branch_kind_word(flags),
		flags & BRANCH_IN_TX ? "x" : NULL,
		flags & BRANCH_INTR_DISABLE ? "D" : NULL,
		flags & BRANCH_INTR_TOGGLE ? "t" : NULL,
	};
	size_t count = 0;

	for (size_t i = 0; i < BRANCH_WORDS_MAX; i++)
		if (all[i])
			words[count++] = all[i];
	return count;
}
