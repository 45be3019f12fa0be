/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows the branches of a function, to learn where each instruction finds its caller. */
#ifndef PTD_STACKS_FRAME_LAYOUT_H
#define PTD_STACKS_FRAME_LAYOUT_H

#include <Zydis/Zydis.h>

#include "base/arena.h"
#include "stacks/unwind_state.h"

enum __attribute__((packed)) frame_shape {
	SHAPE_UNREACHED,
	SHAPE_UNKNOWN,
	SHAPE_OUTERMOST,
	SHAPE_SIGNAL,
	SHAPE_BY_FP, /* the frame pointer leads to the caller's, and to the return address */
	SHAPE_BY_SP,
	SHAPE_IN_LINK_REGISTER, /* on arm64, with the stack pointer moved by who knows what */
};

/* Depths count the bytes that the function has put on the stack. */
struct frame_layout {
	s32 depth;
	s32 fp_depth; /* at which the caller's frame pointer lies; zero if it was not pushed */
	enum frame_shape shape;
	bool has_changed_fp;
	bool has_popped_return; /* the return address left its slot, so the depth tells nothing */
};

struct function_code {
	const struct unwind_abi *abi;
	struct span bytes; /* may go on past the symbol, which may be only a label */
	size_t symbol_size;
	bool is_later_part; /* of a function, so its start is not where a call arrives */
	bool is_jit;
};

struct function_layouts;

/* The result is in `arena`. NULL if memory ran out. */
const struct function_layouts *function_layouts_new(const struct function_code *code,
						    struct arena *arena);

/* The layout before the instruction that holds the byte at `offset`. */
struct frame_layout function_layout_at(const struct function_layouts *layouts, u64 offset);

/* The layout after the first `done` bytes of a PLT entry or header. */
struct frame_layout plt_layout(const struct function_code *entry, size_t done);

ZydisDecoder x86_decoder(const struct unwind_abi *abi);
bool is_arm64_call(u32 instruction);

#endif
