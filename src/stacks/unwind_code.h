/* SPDX-License-Identifier: GPL-2.0-only */
/* What a function's instructions tell about its frame, where it has no call frame information. */
#ifndef PTD_STACKS_UNWIND_CODE_H
#define PTD_STACKS_UNWIND_CODE_H

#include "base/arena.h"
#include "base/idmap.h"
#include "stacks/unwind_state.h"
#include "symbols/dwarf/debug_info.h"

/* An instruction: the one to run next, or with `is_return_address` the one after a call. */
struct code_site {
	const struct unwind_abi *abi;
	struct binary *binary;
	u64 position;
	enum code_origin origin;
	bool is_return_address;
	struct idmap *layouts; /* what is known of functions so far, by their symbols */
	struct arena *arena;   /* for those */
};

/* False if the code gives no reason to believe in any rule. */
bool infer_frame_rule(const struct code_site *site, union frame_rule_buffer *buffer);

/* These are true too if the code cannot be read. The second is for x86. */
bool may_follow_call(const struct code_site *site);
bool may_follow_syscall(const struct code_site *site);

#endif
