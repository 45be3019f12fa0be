// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/unwind_code.h"

#include <Zydis/Zydis.h>

#define PROLOGUE_MAX 256
#define PLT_ENTRY_SIZE 16

#define ARM64_RET 0xd65f03c0

enum frame_shape {
	SHAPE_UNKNOWN,
	SHAPE_OUTERMOST,
	SHAPE_SIGNAL,
	SHAPE_BY_FP, /* the frame pointer leads to the caller's, and to the return address */
	SHAPE_BY_SP,
	SHAPE_IN_LINK_REGISTER, /* on arm64, with the stack pointer moved by who knows what */
};

/* Depths count the bytes that the function has put on the stack. */
struct frame_layout {
	enum frame_shape shape;
	s64 depth;
	s64 fp_depth; /* at which the caller's frame pointer lies; zero if it was not pushed */
	bool has_changed_fp;
};

/* The first bytes of a function, of which `done` come before the site. */
struct function_start {
	size_t size;
	u64 done;
	u8 bytes[PROLOGUE_MAX];
};

/* Asking for code that is known to be missing would only add a note on it to the summary. */
static size_t read_code(const struct code_site *site, u64 position, void *code, size_t size)
{
	if (site->origin == CODE_ANONYMOUS || site->origin == CODE_NONE)
		return 0;
	return binary_read_code(site->binary, position, code, size);
}

static bool code_is(const struct code_site *site, const void *wanted, size_t size)
{
	u8 code[16];

	return read_code(site, site->position, code, size) == size && !memcmp(code, wanted, size);
}

/* The rt_sigreturn call of musl, or of arm64's vDSO, neither of which has a rule. */
static bool is_signal_trampoline(const struct code_site *site)
{
	static const u8 arm64[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
	static const u8 x86_64[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

	if (site->abi->is_arm64)
		return code_is(site, arm64, sizeof(arm64));
	return site->abi->word_size == 8 && code_is(site, x86_64, sizeof(x86_64));
}

static bool is_at_return(const struct code_site *site)
{
	u8 arm64[sizeof(u32)];

	store_le32(arm64, ARM64_RET);
	return site->abi->is_arm64 ? code_is(site, arm64, sizeof(arm64)) : code_is(site, "\xc3", 1);
}

static ZydisDecoder x86_decoder(const struct unwind_abi *abi)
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

/* `offset` is how far above the stack pointer the frame pointer is made to point. */
static enum frame_shape shape_with_fp(const struct frame_layout *layout, s64 offset, s64 word)
{
	return layout->depth - offset == word ? SHAPE_BY_FP : SHAPE_BY_SP;
}

static bool reads_through_fp(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (operand->mem.base == ZYDIS_REGISTER_RBP || operand->mem.base == ZYDIS_REGISTER_EBP);
}

/* Changes the shape from SHAPE_BY_SP once later instructions can tell no more. */
static void follow_x86(struct frame_layout *layout, const ZydisDecodedInstruction *instruction,
		       const ZydisDecodedOperand *operands, s64 word)
{
	const ZydisDecodedOperand *to = &operands[0], *from = &operands[1];
	ZydisMnemonic mnemonic = instruction->mnemonic;
	bool to_fp = is_register(to, ZYDIS_REGISTER_RBP);

	/* No function starts by using its caller's frame, so the symbol labels a later part. */
	if (!layout->has_changed_fp && (reads_through_fp(to) || reads_through_fp(from))) {
		layout->shape = SHAPE_BY_FP;
		return;
	}
	layout->has_changed_fp |= to_fp && to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		layout->depth += word;
		if (to_fp && !layout->fp_depth)
			layout->fp_depth = layout->depth;
	} else if (mnemonic == ZYDIS_MNEMONIC_POP) {
		layout->fp_depth = layout->fp_depth == layout->depth ? 0 : layout->fp_depth;
		layout->depth -= word;
	} else if ((mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD) &&
		   is_register(to, ZYDIS_REGISTER_RSP) &&
		   from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		layout->depth +=
			mnemonic == ZYDIS_MNEMONIC_SUB ? from->imm.value.s : -from->imm.value.s;
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV && to_fp &&
		   is_register(from, ZYDIS_REGISTER_RSP)) {
		layout->shape = shape_with_fp(layout, 0, word);
	} else if (mnemonic == ZYDIS_MNEMONIC_LEA && to_fp && !from->mem.index &&
		   (from->mem.base == ZYDIS_REGISTER_RSP || from->mem.base == ZYDIS_REGISTER_ESP)) {
		layout->shape = shape_with_fp(layout, from->mem.disp.value, word);
	} else if (mnemonic != ZYDIS_MNEMONIC_CALL && mnemonic != ZYDIS_MNEMONIC_RET) {
		for (size_t i = 0; i < instruction->operand_count; i++)
			if (is_register(&operands[i], ZYDIS_REGISTER_RSP) &&
			    operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				layout->shape = SHAPE_UNKNOWN;
	}
}

/* Follows the instructions in a straight line from the start of the function to the site. */
static struct frame_layout scan_x86(const struct code_site *site,
				    const struct function_start *start)
{
	struct frame_layout layout = { .shape = SHAPE_BY_SP };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder = x86_decoder(site->abi);
	s64 word = site->abi->word_size;
	bool in_plt = site->origin == CODE_IN_PLT, has_frame = false;
	size_t at = 0;

	/* A PLT's header starts with a push from memory, after a push by the entry. */
	if (in_plt && start->size > 1 && start->bytes[0] == 0xff &&
	    (start->bytes[1] & 0x38) == 0x30)
		layout.depth = word;
	for (; at < start->done && layout.shape == SHAPE_BY_SP; at += instruction.length) {
		memset(operands, 0, 2 * sizeof(*operands));
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, start->bytes + at,
							 start->size - at, &instruction, operands)))
			break;
		follow_x86(&layout, &instruction, operands, word);
		has_frame |= layout.depth != 0;
		/* What follows these is reached from elsewhere, at an unknown depth. */
		if (has_frame && !in_plt &&
		    (instruction.mnemonic == ZYDIS_MNEMONIC_RET ||
		     instruction.mnemonic == ZYDIS_MNEMONIC_JMP))
			layout.shape = SHAPE_UNKNOWN;
	}
	if (layout.shape == SHAPE_BY_SP &&
	    (at != start->done || layout.depth < 0 || layout.depth > INT32_MAX / 2))
		layout.shape = SHAPE_UNKNOWN;
	return layout;
}

static bool is_arm64_call(u32 instruction)
{
	/* bl; blr; blraa and the other forms that authenticate. */
	return instruction >> 26 == 0x25 || (instruction & 0xfffffc1f) == 0xd63f0000 ||
	       (instruction & 0xfefff800) == 0xd63f0800;
}

static enum frame_shape scan_arm64(const struct code_site *site, const struct function_start *start)
{
	const u32 add_to_fp_from_sp = 0x910003fd, immediate = 0x003ffc00;

	/* A PLT leaves the stack alone, but for the few instructions of its header. */
	if (site->origin == CODE_IN_PLT)
		return SHAPE_BY_SP;
	for (size_t at = 0; at < start->done; at += sizeof(u32)) {
		if (at + sizeof(u32) > start->size || is_arm64_call(load_le32(start->bytes + at)))
			return SHAPE_UNKNOWN;
		if ((load_le32(start->bytes + at) & ~immediate) == add_to_fp_from_sp)
			return SHAPE_BY_FP;
	}
	return start->done ? SHAPE_IN_LINK_REGISTER : SHAPE_BY_SP;
}

static struct frame_layout find_layout(const struct code_site *site)
{
	const struct symbol *symbol =
		binary_find_symbol(site->binary, site->position - site->is_return_address).symbol;
	struct frame_layout layout = { .shape = SHAPE_UNKNOWN };
	struct function_start start = { 0 };

	if (is_signal_trampoline(site))
		return (struct frame_layout){ .shape = SHAPE_SIGNAL };
	if (!site->is_return_address && is_at_return(site))
		return (struct frame_layout){ .shape = SHAPE_BY_SP };
	/* The entry points of a program and of glibc's loader. */
	if (symbol && (!strcmp(symbol->name, "_start") || !strcmp(symbol->name, "_dl_start_user")))
		return (struct frame_layout){ .shape = SHAPE_OUTERMOST };
	if (site->origin == CODE_IN_PLT || symbol) {
		start.done = site->origin == CODE_IN_PLT ? site->position % PLT_ENTRY_SIZE
							 : site->position - symbol->start;
		start.size = read_code(site, site->position - start.done, start.bytes,
				       sizeof(start.bytes));
		if (site->abi->is_arm64)
			layout.shape = scan_arm64(site, &start);
		else
			layout = scan_x86(site, &start);
	}
	/* A compiler sets a frame pointer up at the start or not at all; a JIT, anywhere. */
	if (layout.shape == SHAPE_UNKNOWN && (!start.size || site->origin == CODE_IN_JITDUMP))
		layout.shape = SHAPE_BY_FP;
	return layout;
}

static void saved_at(struct frame_rule *rule, unsigned int number, s64 offset)
{
	rule->changed[rule->count++] = (struct value_rule){ .target = (u8)number,
							    .source = VALUE_AT_CFA,
							    .offset = (s32)offset };
}

static void set_cfa(struct frame_rule *rule, u8 number, s64 offset)
{
	rule->cfa = (struct value_rule){ .source = VALUE_REGISTER,
					 .operand = number,
					 .offset = (s32)offset };
}

/* The kernel leaves the interrupted registers in a struct rt_sigframe at the stack pointer. */
static void restore_signal_frame(const struct unwind_abi *abi, struct frame_rule *rule)
{
	static const u8 x86_64_order[] = {
		8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16
	};
	const s64 x86_64_start = 40, arm64_start = 312;

	set_cfa(rule, abi->sp, abi->is_arm64 ? arm64_start : x86_64_start);
	for (unsigned int i = 0; i <= abi->pc; i++)
		saved_at(rule, abi->is_arm64 ? i : x86_64_order[i], i * sizeof(u64));
	rule->return_register = abi->pc;
	rule->is_signal = true;
}

bool infer_frame_rule(const struct code_site *site, union frame_rule_buffer *buffer)
{
	const struct unwind_abi *abi = site->abi;
	struct frame_layout layout = find_layout(site);
	struct frame_rule *rule = &buffer->rule;
	s64 word = abi->word_size;

	*rule = (struct frame_rule){ .return_register = abi->return_register, .is_inferred = true };
	switch (layout.shape) {
	case SHAPE_UNKNOWN:
		return false;
	case SHAPE_OUTERMOST:
		rule->is_outermost = true;
		break;
	case SHAPE_SIGNAL:
		restore_signal_frame(abi, rule);
		break;
	case SHAPE_BY_FP:
		set_cfa(rule, abi->fp, 2 * word);
		saved_at(rule, abi->fp, -2 * word);
		saved_at(rule, abi->return_register, -word);
		/* On arm64 that pair may lie anywhere in the frame. */
		rule->lacks_sp = abi->is_arm64;
		break;
	case SHAPE_BY_SP:
	case SHAPE_IN_LINK_REGISTER:
		set_cfa(rule, abi->sp, abi->is_arm64 ? 0 : layout.depth + word);
		if (layout.fp_depth)
			saved_at(rule, abi->fp, -word - layout.fp_depth);
		if (!abi->is_arm64)
			saved_at(rule, abi->return_register, -word);
		rule->lacks_sp = layout.shape == SHAPE_IN_LINK_REGISTER;
	}
	return true;
}

static bool x86_ends_with_call(const struct code_site *site, const u8 *code, size_t size)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder = x86_decoder(site->abi);

	for (size_t length = 2; length <= size; length++)
		if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + size - length,
							       length, &instruction)) &&
		    instruction.mnemonic == ZYDIS_MNEMONIC_CALL && instruction.length == length)
			return true;
	return false;
}

bool may_follow_syscall(const struct code_site *site)
{
	u8 code[2];

	/* syscall, or int $0x80, after which sysenter also returns. */
	return read_code(site, site->position - sizeof(code), code, sizeof(code)) != sizeof(code) ||
	       !memcmp(code, "\x0f\x05", sizeof(code)) || !memcmp(code, "\xcd\x80", sizeof(code));
}

bool may_follow_call(const struct code_site *site)
{
	u8 code[7]; /* the longest call, without its prefixes */
	size_t size = site->abi->is_arm64 ? sizeof(u32) : MIN(sizeof(code), site->position);

	if (read_code(site, site->position - size, code, size) != size)
		return site->origin != CODE_NONE;
	return site->abi->is_arm64 ? is_arm64_call(load_le32(code))
				   : x86_ends_with_call(site, code, size);
}
