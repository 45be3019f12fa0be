// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/unwind_code.h"

#include "stacks/frame_layout.h"

#define FUNCTION_MAX (64 * KIB)
#define LOOK_AHEAD 512 /* past a symbol, for the end of the function that it is a label in */
#define LABELS_MAX 32  /* between the start of a function and a site */
#define PLT_ENTRY_SIZE 16

#define ARM64_RET 0xd65f03c0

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
	if (site->abi->is_arm64)
		return code_is(site, arm64, sizeof(arm64));
	return code_is(site, "\xc3", 1) || code_is(site, "\xc2", 1);
}

/* NULL if the code is in no file, or memory ran out. */
static const struct function_layouts *layouts_of(const struct code_site *site,
						 const struct symbol *symbol)
{
	const struct function_layouts *layouts = idmap_get(site->layouts, (uintptr_t)symbol);

	if (layouts || site->origin == CODE_ANONYMOUS)
		return layouts;

	size_t size = MIN(symbol->end - symbol->start, FUNCTION_MAX);
	u8 *bytes = malloc(size + LOOK_AHEAD);
	const struct function_code code = {
		.abi = site->abi,
		.bytes = { bytes,
			   bytes ? read_code(site, symbol->start, bytes, size + LOOK_AHEAD) : 0 },
		.symbol_size = symbol->end - symbol->start,
		.is_later_part = strstr(symbol->name, ".cold"),
		.is_jit = site->origin == CODE_IN_JITDUMP,
	};

	layouts = bytes ? function_layouts_new(&code, site->arena) : NULL;
	free(bytes);
	if (!layouts || !idmap_put(site->layouts, (uintptr_t)symbol, (void *)layouts))
		binary_note_out_of_memory(site->binary);
	return layouts;
}

/* The symbol that `symbol` is a label in, or else itself. */
static const struct symbol *enclosing_function(struct binary *binary, const struct symbol *symbol)
{
	const struct symbol *before = symbol;

	for (int i = 0; i < LABELS_MAX && before && before->start; i++) {
		before = binary_find_symbol(binary, before->start - 1).symbol;
		if (before && before->end > symbol->start)
			return before;
	}
	return symbol;
}

static struct frame_layout find_plt_layout(const struct code_site *site)
{
	size_t done = site->position % PLT_ENTRY_SIZE;
	u8 bytes[2 * PLT_ENTRY_SIZE];
	size_t size = read_code(site, site->position - done, bytes, sizeof(bytes));

	return plt_layout(&(struct function_code){ site->abi, .bytes = { bytes, size } }, done);
}

/* The entry points of a program and of glibc's loader, and musl's call of a new thread. */
static bool starts_stack(const char *name, bool is_caller)
{
	return !strcmp(name, "_start") || !strcmp(name, "_dl_start_user") ||
	       (is_caller && !strcmp(name, "__clone"));
}

static struct frame_layout find_layout(const struct code_site *site)
{
	u64 position = site->position - site->is_return_address;
	const struct symbol *symbol = binary_find_symbol(site->binary, position).symbol;

	if (is_signal_trampoline(site))
		return (struct frame_layout){ .shape = SHAPE_SIGNAL };
	if (!site->is_return_address && is_at_return(site))
		return (struct frame_layout){ .shape = SHAPE_BY_SP };
	if (symbol && starts_stack(symbol->name, site->is_return_address))
		return (struct frame_layout){ .shape = SHAPE_OUTERMOST };
	if (site->origin == CODE_IN_PLT)
		return find_plt_layout(site);
	if (symbol && site->origin == CODE_IN_FILE)
		symbol = enclosing_function(site->binary, symbol);

	const struct function_layouts *layouts = symbol ? layouts_of(site, symbol) : NULL;

	if (!layouts)
		return (struct frame_layout){ .shape = SHAPE_BY_FP };

	struct frame_layout layout = function_layout_at(layouts, position - symbol->start);

	/* A call overwrites the link register. Before the first instruction, no stack is taken. */
	if (layout.shape == SHAPE_IN_LINK_REGISTER && site->is_return_address)
		layout.shape = SHAPE_UNKNOWN;
	else if (layout.shape == SHAPE_IN_LINK_REGISTER && position == symbol->start)
		layout.shape = SHAPE_BY_SP;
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
	case SHAPE_UNREACHED:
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
