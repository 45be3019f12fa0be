// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/frame_layout.h"

#include "base/vec.h"

#define DEPTH_MAX (INT32_MAX / 2)

struct layout_row {
	u32 start;
	struct frame_layout layout;
};

struct function_layouts {
	size_t count;
	struct layout_row rows[]; /* by start; the first starts at zero */
};

/* Where an instruction leads. */
struct instruction_flow {
	size_t length; /* zero if it cannot be decoded */
	s64 distance;  /* from its start to the target of a direct branch; else zero */
	bool ends_path;
	bool is_call;
	bool is_unbalanced; /* it leaves a frame that was not built since the symbol's start */
};

struct layout_search {
	const struct function_code *code;
	ZydisDecoder decoder;
	struct layout_slot {
		struct frame_layout before;
		u8 length;
		bool is_unbalanced;
	} * slots; /* one for each byte */
	VEC(u32) pending;
	bool has_branched;
	bool starts_with_fp; /* it sets a frame pointer up before its first branch */
	bool out_of_memory;
};

ZydisDecoder x86_decoder(const struct unwind_abi *abi)
{
	ZydisDecoder decoder;

	if (abi->word_size == 8)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	return decoder;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister wide)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
		       wide;
}

static bool is_based_on(const ZydisDecodedOperand *operand, ZydisRegister wide)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->mem.base) ==
		       wide;
}

static void deepen(struct frame_layout *layout, s64 bytes)
{
	s64 depth = layout->depth + bytes;

	if (depth > DEPTH_MAX || depth < -DEPTH_MAX)
		layout->shape = SHAPE_UNKNOWN;
	layout->depth = (s32)depth;
	layout->has_popped_return |= depth < 0;
}

/* For a frame that has no frame pointer so far. */
static void follow_stack_pointer(struct frame_layout *layout,
				 const ZydisDecodedInstruction *instruction,
				 const ZydisDecodedOperand *operands, s64 word)
{
	const ZydisDecodedOperand *to = &operands[0], *from = &operands[1];
	ZydisMnemonic mnemonic = instruction->mnemonic;
	bool to_fp = is_register(to, ZYDIS_REGISTER_RBP);
	bool copies_sp =
		mnemonic == ZYDIS_MNEMONIC_LEA
			? is_based_on(from, ZYDIS_REGISTER_RSP) && !from->mem.index
			: mnemonic == ZYDIS_MNEMONIC_MOV && is_register(from, ZYDIS_REGISTER_RSP);
	s64 above_sp = mnemonic == ZYDIS_MNEMONIC_LEA ? from->mem.disp.value : 0;

	/* No function starts by using its caller's frame, so the symbol labels a later part. */
	if (!layout->has_changed_fp && mnemonic != ZYDIS_MNEMONIC_NOP &&
	    (is_based_on(to, ZYDIS_REGISTER_RBP) || is_based_on(from, ZYDIS_REGISTER_RBP))) {
		layout->shape = SHAPE_BY_FP;
		return;
	}
	layout->has_changed_fp |= to_fp && to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	/* i386 code learns its own address by calling the next instruction. */
	if (mnemonic == ZYDIS_MNEMONIC_PUSH ||
	    (mnemonic == ZYDIS_MNEMONIC_CALL && to->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	     !to->imm.value.s && word == 4)) {
		deepen(layout, word);
		if (to_fp && !layout->fp_depth)
			layout->fp_depth = layout->depth;
	} else if (mnemonic == ZYDIS_MNEMONIC_POP) {
		layout->fp_depth = layout->fp_depth == layout->depth ? 0 : layout->fp_depth;
		deepen(layout, -word);
	} else if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
		   is_register(to, ZYDIS_REGISTER_RSP) &&
		   from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		deepen(layout,
		       mnemonic == ZYDIS_MNEMONIC_SUB ? from->imm.value.s : -from->imm.value.s);
	} else if (copies_sp && is_register(to, ZYDIS_REGISTER_RSP)) {
		deepen(layout, -above_sp);
	} else if (copies_sp && to_fp) {
		/* It is a frame pointer only if it points just below the return address. */
		if (layout->depth - above_sp == word && !layout->has_popped_return)
			layout->shape = SHAPE_BY_FP;
	} else if (mnemonic != ZYDIS_MNEMONIC_CALL && mnemonic != ZYDIS_MNEMONIC_RET) {
		for (size_t i = 0; i < instruction->operand_count; i++)
			if (is_register(&operands[i], ZYDIS_REGISTER_RSP) &&
			    operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				layout->shape = SHAPE_UNKNOWN;
	}
}

static struct instruction_flow follow_x86(const struct function_code *code,
					  const ZydisDecoder *decoder, size_t at,
					  struct frame_layout *layout)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;

	memset(operands, 0, 2 * sizeof(*operands));
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, code->bytes.data + at,
						 code->bytes.size - at, &instruction, operands)))
		return (struct instruction_flow){ .ends_path = true };

	ZydisMnemonic mnemonic = instruction.mnemonic;
	struct instruction_flow flow = {
		.length = instruction.length,
		.is_call = mnemonic == ZYDIS_MNEMONIC_CALL,
		.ends_path = mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP ||
			     mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3 ||
			     mnemonic == ZYDIS_MNEMONIC_HLT,
		.is_unbalanced = mnemonic == ZYDIS_MNEMONIC_RET && layout->shape == SHAPE_BY_SP &&
				 layout->depth && (layout->depth < 0 || !layout->has_popped_return),
	};

	if (!flow.is_call && operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands->imm.is_relative)
		flow.distance = instruction.length + operands->imm.value.s;
	if (layout->shape == SHAPE_BY_SP)
		follow_stack_pointer(layout, &instruction, operands, code->abi->word_size);
	if (layout->shape == SHAPE_BY_FP &&
	    (mnemonic == ZYDIS_MNEMONIC_LEAVE ||
	     (mnemonic == ZYDIS_MNEMONIC_POP && is_register(operands, ZYDIS_REGISTER_RBP)))) {
		flow.is_unbalanced = !layout->has_changed_fp;
		*layout = (struct frame_layout){ .shape = SHAPE_BY_SP, .has_changed_fp = true };
	}
	return flow;
}

bool is_arm64_call(u32 instruction)
{
	/* bl; blr; blraa and the other forms that authenticate. */
	return instruction >> 26 == 0x25 || (instruction & 0xfffffc1f) == 0xd63f0000 ||
	       (instruction & 0xfefff800) == 0xd63f0800;
}

static struct instruction_flow follow_arm64(const struct function_code *code, size_t at,
					    struct frame_layout *layout)
{
	if (at + sizeof(u32) > code->bytes.size)
		return (struct instruction_flow){ .ends_path = true };

	u32 word = load_le32(code->bytes.data + at);
	struct instruction_flow flow = { sizeof(word), .is_call = is_arm64_call(word) };

	if (word >> 26 == 0x05) /* b */
		flow.distance = 4 * (s64)sign_extend(word & 0x3ffffff, 26);
	else if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) /* b.cond; cbz, cbnz */
		flow.distance = 4 * (s64)sign_extend(word >> 5 & 0x7ffff, 19);
	else if ((word >> 25 & 0x3f) == 0x1b) /* tbz, tbnz */
		flow.distance = 4 * (s64)sign_extend(word >> 5 & 0x3fff, 14);
	/* b; br and ret; brk */
	flow.ends_path =
		word >> 26 == 0x05 || (word >> 25 == 0x6b && !flow.is_call) || word >> 21 == 0x6a1;

	if ((word & 0xfe407fff) == 0xa8407bfd) { /* ldp x29, x30, [sp...] */
		flow.is_unbalanced = layout->shape == SHAPE_IN_LINK_REGISTER;
		*layout = (struct frame_layout){ .shape = SHAPE_IN_LINK_REGISTER };
	} else if (layout->shape == SHAPE_IN_LINK_REGISTER) {
		if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #n */
			layout->shape = SHAPE_BY_FP;
		else if (flow.is_call)
			layout->shape = SHAPE_UNKNOWN;
	}
	return flow;
}

static bool same_layout(struct frame_layout a, struct frame_layout b)
{
	return a.shape == b.shape &&
	       (a.shape != SHAPE_BY_SP || (a.depth == b.depth && a.fp_depth == b.fp_depth &&
					   a.has_popped_return == b.has_popped_return));
}

/* Paths that disagree leave the layout unknown, so no instruction is followed more than twice. */
static void reach(struct layout_search *search, u64 at, struct frame_layout layout)
{
	if (at >= search->code->bytes.size)
		return;

	struct frame_layout *known = &search->slots[at].before;

	if (known->shape == SHAPE_UNKNOWN || same_layout(*known, layout))
		return;
	*known = known->shape == SHAPE_UNREACHED ? layout
						 : (struct frame_layout){ .shape = SHAPE_UNKNOWN };
	search->out_of_memory |= !vec_push(&search->pending, (u32)at);
}

static void follow(struct layout_search *search, size_t at)
{
	const struct function_code *code = search->code;
	struct layout_slot *slot = &search->slots[at];
	struct frame_layout layout = slot->before;
	struct instruction_flow flow = code->abi->is_arm64
					       ? follow_arm64(code, at, &layout)
					       : follow_x86(code, &search->decoder, at, &layout);

	slot->length = (u8)flow.length;
	slot->is_unbalanced = flow.is_unbalanced;
	search->has_branched |= flow.distance != 0;
	search->starts_with_fp |= layout.shape == SHAPE_BY_FP && !search->has_branched;
	/* JITs make much code, and what they leave unreached is taken to have a frame pointer. */
	if (code->is_jit && layout.shape == SHAPE_BY_FP)
		return;
	if (flow.distance)
		reach(search, at + (u64)flow.distance, layout);
	/* A call at the end of a function does not return. */
	if (!flow.ends_path && !(flow.is_call && at + flow.length >= code->symbol_size))
		reach(search, at + flow.length, layout);
}

/* What can be believed of the layout before an instruction. */
static struct frame_layout believed(const struct layout_search *search, struct frame_layout layout,
				    bool is_later_part)
{
	if (layout.shape == SHAPE_UNREACHED || layout.shape == SHAPE_UNKNOWN)
		layout.shape = search->starts_with_fp || search->code->is_jit ? SHAPE_BY_FP
									      : SHAPE_UNKNOWN;
	else if (layout.shape != SHAPE_BY_FP && (is_later_part || layout.has_popped_return))
		layout.shape = search->code->is_jit ? SHAPE_BY_FP : SHAPE_UNKNOWN;
	return layout;
}

/* Returns the number of rows. `rows` may be NULL. */
static size_t make_rows(const struct layout_search *search, struct layout_row *rows)
{
	const struct function_code *code = search->code;
	struct frame_layout last = { .shape = SHAPE_UNREACHED };
	bool is_later_part = code->is_later_part;
	size_t count = 0, end = MIN(code->symbol_size, code->bytes.size);

	for (size_t at = 0; at < code->bytes.size; at++)
		is_later_part |= search->slots[at].is_unbalanced;
	/* The last slot is never reached, and stands for all that was not read. */
	for (size_t at = 0; at <= end; at += search->slots[at].length ?: 1) {
		struct frame_layout layout =
			believed(search, search->slots[at].before, is_later_part);

		if (same_layout(layout, last))
			continue;
		if (rows)
			rows[count] = (struct layout_row){ (u32)at, layout };
		count++;
		last = layout;
	}
	return count;
}

const struct function_layouts *function_layouts_new(const struct function_code *code,
						    struct arena *arena)
{
	struct layout_search search = { code, x86_decoder(code->abi),
					.slots = calloc(code->bytes.size + 1,
							sizeof(*search.slots)) };
	struct function_layouts *layouts = NULL;

	if (!search.slots)
		return NULL;
	reach(&search, 0,
	      (struct frame_layout){ .shape = code->abi->is_arm64 ? SHAPE_IN_LINK_REGISTER
								  : SHAPE_BY_SP });
	while (search.pending.count)
		follow(&search, search.pending.items[--search.pending.count]);
	if (!search.out_of_memory)
		layouts = arena_alloc(arena, sizeof(*layouts) + make_rows(&search, NULL) *
									sizeof(*layouts->rows));
	if (layouts)
		layouts->count = make_rows(&search, layouts->rows);
	vec_free(&search.pending);
	free(search.slots);
	return layouts;
}

struct frame_layout function_layout_at(const struct function_layouts *layouts, u64 offset)
{
	size_t low = 0, high = layouts->count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(layouts->rows[middle].start <= offset ? &low : &high) = middle;
	}
	return layouts->rows[low].layout;
}

/* The jump of an entry that is not yet bound leads to the next instruction. */
struct frame_layout plt_layout(const struct function_code *entry, size_t done)
{
	const u8 *bytes = entry->bytes.data;
	struct frame_layout layout = { .shape = SHAPE_BY_SP };
	ZydisDecoder decoder = x86_decoder(entry->abi);
	size_t at = 0;

	/* arm64's leaves the stack alone, but for the few instructions of its header. */
	if (entry->abi->is_arm64)
		return layout;
	/* A header starts with a push from memory, after a push by the entry. */
	if (entry->bytes.size > 1 && bytes[0] == 0xff && (bytes[1] & 0x38) == 0x30)
		layout.depth = entry->abi->word_size;
	for (size_t length = 1; at < done && length; at += length)
		length = follow_x86(entry, &decoder, at, &layout).length;
	if (at != done || layout.has_popped_return)
		layout.shape = SHAPE_UNKNOWN;
	return layout;
}
