/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of one frame and the memory of the stack: what a rule is applied to. */
#ifndef PTD_STACKS_UNWIND_STATE_H
#define PTD_STACKS_UNWIND_STATE_H

#include "base/bytes.h"

#define UNWIND_REGISTERS 48 /* arm64's vg, which SVE frames refer to, is 46 */

/* An architecture's registers, by their DWARF numbers. */
struct unwind_abi {
	bool is_arm64;
	u8 word_size;
	u8 sp;
	u8 fp;
	u8 pc;
	u8 return_register;
	u8 sampled_count;
	u8 sample_bits[UNWIND_REGISTERS]; /* perf's numbers */
};

struct unwind_state {
	const struct unwind_abi *abi;
	struct span dump;
	u64 dump_start;
	bool ran_past_dump; /* a read missed the dump, but could have been on the stack */
	u64 known;	    /* a bit for each register */
	u64 registers[UNWIND_REGISTERS];
};

static inline bool unwind_register(const struct unwind_state *state, u64 number, u64 *value)
{
	if (number >= UNWIND_REGISTERS || !(state->known & BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

/* Addresses wrap at the size of a word. */
static inline u64 unwind_word(const struct unwind_state *state, u64 value)
{
	return state->abi->word_size == 4 ? (u32)value : value;
}

/* `size` is 1, 2, 4 or 8. */
static inline bool unwind_read(struct unwind_state *state, u64 address, size_t size, u64 *value)
{
	u64 offset = unwind_word(state, address) - state->dump_start;

	if (unlikely(offset >= state->dump.size || size > state->dump.size - offset)) {
		state->ran_past_dump = true;
		return false;
	}
	*value = load_uint(state->dump.data + offset, size, HOST_IS_BIG_ENDIAN);
	return true;
}

/* Evaluates a DWARF expression. `initial`, unless NULL, is on the stack at the start. */
bool unwind_evaluate(struct unwind_state *state, struct span expression, const u64 *initial,
		     u64 *result);

#endif
