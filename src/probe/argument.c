// SPDX-License-Identifier: GPL-2.0-only
#include "probe/argument.h"

#include <stdio.h>

#include "probe/argument_rules.h"

#define KERNEL_STACK_SLOTS 2048

static const struct {
	const char *name;
	enum ptd_field_type field;
	u8 size;
	bool by_name;
} types[] = {
	{ "u8", PTD_FIELD_UNSIGNED, 1, false },	   { "u16", PTD_FIELD_UNSIGNED, 2, false },
	{ "u32", PTD_FIELD_UNSIGNED, 4, false },   { "u64", PTD_FIELD_UNSIGNED, 8, false },
	{ "s8", PTD_FIELD_SIGNED, 1, false },	   { "s16", PTD_FIELD_SIGNED, 2, false },
	{ "s32", PTD_FIELD_SIGNED, 4, false },	   { "s64", PTD_FIELD_SIGNED, 8, false },
	{ "x8", PTD_FIELD_HEX, 1, false },	   { "x16", PTD_FIELD_HEX, 2, false },
	{ "x32", PTD_FIELD_HEX, 4, false },	   { "x64", PTD_FIELD_HEX, 8, false },
	{ "char", PTD_FIELD_CHAR, 1, false },	   { "string", PTD_FIELD_STRING, 0, false },
	{ "ustring", PTD_FIELD_STRING, 0, false }, { "symbol", PTD_FIELD_HEX, 8, true },
	{ "symstr", PTD_FIELD_STRING, 0, true },   { "%pd", PTD_FIELD_STRING, 0, true },
	{ "%pD", PTD_FIELD_STRING, 0, true },
};

const char *probe_kind_name(enum probe_kind kind)
{
	static const char *const names[] = {
		[PROBE_UNKNOWN] = "probe",
		[PROBE_KPROBE] = "kprobe",
		[PROBE_UPROBE] = "uprobe",
		[PROBE_FPROBE] = "fprobe",
		[PROBE_TRACEPOINT] = "tracepoint probe",
		[PROBE_EPROBE] = "event probe",
		[PROBE_PTWRITE] = "ptwrite probe",
	};

	return names[kind];
}

bool probe_arg_reads_memory(const struct probe_arg *arg)
{
	return arg->depth || arg->source == FETCH_STACK_SLOT || arg->source == FETCH_ADDRESS ||
	       arg->source == FETCH_FILE_OFFSET || arg->source == FETCH_SYMBOL;
}

static int parse_register(struct probe_parser *p, struct span text, enum probe_kind kind,
			  struct probe_arg *arg)
{
	enum arch arch = kind == PROBE_PTWRITE ? ARCH_X86 : p->arch;
	struct span name = span_after(text, 1);

	arg->source = FETCH_REGISTER;
	arg->reg = register_by_name(arch, name);
	if (arg->reg && kind != PROBE_UNKNOWN && arch_has_probe_registers(arch) &&
	    arg->reg->pt_regs_offset == REG_NONE)
		return parser_fail(p, text, "probes cannot read %.*s", SPAN_ARG(text));
	if (arg->reg || (arch == ARCH_UNKNOWN && span_is_name(name, "")))
		return 0;
	if (span_equals(name, "nopace") || span_equals(name, "multinop"))
		return parser_fail(p, text, "%.*s goes before the arguments of a ptw: probe",
				   SPAN_ARG(text));

	const struct ptd_register *meant = register_suggest(arch, name);

	if (meant)
		return parser_fail(p, text, "there is no register %.*s: write %%%s", SPAN_ARG(text),
				   meant->name);
	return parser_fail(p, text, "there is no register %.*s%s", SPAN_ARG(text),
			   arch == ARCH_X86	? " on x86-64: use %ax %bx %cx %dx %si %di %bp %sp "
						  "or %r8 to %r15"
			   : arch == ARCH_ARM64 ? " on arm64: use %x0 to %x29, %lr or %sp"
						: "");
}

/* name, or name->a.b */
static bool is_member_path(struct span text)
{
	do {
		if (!span_is_name(span_take_until(&text, "-."), ""))
			return false;
	} while (span_take_prefix(&text, "->") || span_take_prefix(&text, "."));
	return !text.size;
}

static int parse_variable(struct probe_parser *p, struct span text, enum probe_kind kind,
			  struct probe_arg *arg)
{
	struct span name = span_after(text, 1), rest = name;

	if (span_equals(name, "comm") || span_equals(name, "COMM"))
		arg->source = FETCH_COMM;
	else if (kind == PROBE_EPROBE && span_is_name(name, ""))
		arg->source = FETCH_EVENT_FIELD;
	else if (span_equals(name, "retval"))
		arg->source = FETCH_RETVAL;
	else if (span_equals(name, "stack"))
		arg->source = FETCH_STACK_POINTER;
	else if (span_equals(name, "arg*"))
		arg->source = FETCH_ALL_ARGUMENTS;
	else if (span_take_prefix(&rest, "retval->"))
		arg->source = is_member_path(rest) ? FETCH_BTF : FETCH_OPAQUE;
	else if (span_take_prefix(&rest, "stack"))
		arg->source = FETCH_STACK_SLOT;
	else if (span_take_prefix(&rest, "arg"))
		arg->source = FETCH_ARGUMENT;

	if (arg->source == FETCH_OPAQUE)
		return parser_fail(p, text,
				   "%.*s is not one of $stack, $stackN, $argN, $retval and $comm",
				   SPAN_ARG(text));
	if (arg->source != FETCH_STACK_SLOT && arg->source != FETCH_ARGUMENT)
		return 0;

	bool counts_from_one = arg->source == FETCH_ARGUMENT;
	u64 limit = counts_from_one || (BIT(kind) & KERNEL_FUNCTION) ? KERNEL_STACK_SLOTS
								     : INT32_MAX / 8;

	/* Unlike the other numbers, these are always decimal. */
	while (rest.size > 1 && rest.data[0] == '0')
		rest = span_after(rest, 1);
	if (!span_to_u64(rest, &arg->number) || arg->number < counts_from_one ||
	    arg->number > limit)
		return parser_fail(p, text, "%.*s needs a decimal number from %d to %u",
				   SPAN_ARG(text), counts_from_one, (unsigned int)limit);
	return 0;
}

static int parse_address(struct probe_parser *p, struct span text, struct probe_arg *arg)
{
	struct span rest = span_after(text, 1);
	s64 offset = 0;
	bool valid;

	if (span_starts_with_digit(rest)) {
		arg->source = FETCH_ADDRESS;
		valid = span_to_u64(rest, &arg->number);
	} else if (span_take_prefix(&rest, "+")) {
		arg->source = FETCH_FILE_OFFSET;
		valid = span_to_s64(rest, &offset);
		arg->number = (u64)offset;
	} else {
		arg->source = FETCH_SYMBOL;
		valid = span_is_name(span_take_until(&rest, "+-"), ".$") &&
			(!rest.size || span_to_s64(rest, &offset));
	}
	if (!valid)
		return parser_fail(p, text, "%.*s is not @ADDRESS, @+FILEOFFSET or @SYMBOL[+-OFF]",
				   SPAN_ARG(text));
	return 0;
}

static int parse_immediate(struct probe_parser *p, struct span text, struct probe_arg *arg)
{
	struct span rest = span_after(text, 1);
	s64 value;

	if (span_take_prefix(&rest, "\"")) {
		if (!span_strip_suffix(&rest, "\""))
			return parser_fail(p, text,
					   "%.*s has no closing quote; text cannot hold "
					   "a space or a colon",
					   SPAN_ARG(text));
		arg->source = FETCH_TEXT;
		arg->text = span_copy(p->arena, rest);
		return arg->text ? 0 : error_nomem(p->err);
	}
	arg->source = FETCH_IMMEDIATE;
	if (span_to_s64(rest, &value))
		arg->number = (u64)value;
	else if (!span_to_u64(rest, &arg->number))
		return parser_fail(p, text, "%.*s is not a 64-bit number", SPAN_ARG(text));
	return 0;
}

static int parse_source(struct probe_parser *p, struct span text, enum probe_kind kind,
			struct probe_arg *arg)
{
	switch (text.size ? text.data[0] : 0) {
	case 0:
		return parser_fail(p, text, "nothing to fetch: write [NAME=]FETCH[:TYPE]");
	case '%':
		return parse_register(p, text, kind, arg);
	case '$':
		return parse_variable(p, text, kind, arg);
	case '@':
		return parse_address(p, text, arg);
	case '\\':
		return parse_immediate(p, text, arg);
	default:
		arg->source = FETCH_BTF;
		if (is_member_path(text))
			return 0;
		return parser_fail(p, text,
				   "cannot fetch %.*s: write %%REG, +OFF(FETCH), \\NUMBER, "
				   "$stackN or @ADDRESS",
				   SPAN_ARG(text));
	}
}

/* Takes each +OFF( and its ) off `*text`. */
static int parse_dereferences(struct probe_parser *p, struct span *text, struct probe_arg *arg)
{
	for (;;) {
		struct span whole = *text, number = whole;
		bool negative = span_take_prefix(&number, "-");
		u64 offset;

		if (!negative && !span_take_prefix(&number, "+"))
			return 0;
		span_take_prefix(&number, "u");
		if (!span_split(&number, '(', text) || !span_strip_suffix(text, ")"))
			return parser_fail(p, whole, "%.*s is not of the form +OFF(FETCH)",
					   SPAN_ARG(whole));
		if (!span_to_u64(number, &offset) || offset > (u64)INT64_MAX + negative)
			return parser_fail(p, number,
					   "'%.*s' is not an offset: write +0(FETCH), "
					   "-8(FETCH) or +0x10(FETCH)",
					   SPAN_ARG(number));
		if (arg->depth == FETCH_DEPTH_MAX)
			return parser_fail(p, whole, "memory reads nest at most %d deep",
					   FETCH_DEPTH_MAX);
		memmove(arg->offsets + 1, arg->offsets, arg->depth++ * sizeof(arg->offsets[0]));
		arg->offsets[0] = (s64)(negative ? -offset : offset);
	}
}

static int parse_bitfield(struct probe_parser *p, struct span text, struct fetch_type *type)
{
	struct span width_text = span_after(text, 1), offset_text, container_text;
	u64 width, offset, container;

	if (!span_split(&width_text, '@', &offset_text) ||
	    !span_split(&offset_text, '/', &container_text) || !span_to_u64(width_text, &width) ||
	    !span_to_u64(offset_text, &offset) || !span_to_u64(container_text, &container) ||
	    container < 8 || container > 64 || count_bits(container) != 1)
		return parser_fail(p, text,
				   "%.*s is not bWIDTH@OFFSET/SIZE with a size of 8, 16, "
				   "32 or 64",
				   SPAN_ARG(text));
	if (!width || width > container || offset > container - width)
		return parser_fail(p, text, "the bits of %.*s do not lie within its %u",
				   SPAN_ARG(text), (unsigned int)container);
	type->field = PTD_FIELD_UNSIGNED;
	type->size = (u8)(container / 8);
	type->bit_width = (u8)width;
	type->bit_offset = (u8)offset;
	return 0;
}

static int parse_type(struct probe_parser *p, struct span text, struct fetch_type *type)
{
	struct span name = text, count_text;
	u64 count = 0;

	if (span_split(&name, '[', &count_text) &&
	    (!span_strip_suffix(&count_text, "]") || !span_to_u64(count_text, &count) || !count ||
	     count > FETCH_ARRAY_MAX))
		return parser_fail(p, text, "%.*s is not TYPE[N] with N from 1 to %d",
				   SPAN_ARG(text), FETCH_ARRAY_MAX);
	type->count = (u8)count;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (span_equals(name, types[i].name)) {
			type->field = types[i].field;
			type->size = types[i].size;
			type->by_name = types[i].by_name;
			return 0;
		}
	}
	if (name.size && name.data[0] == 'b' && span_starts_with_digit(span_after(name, 1)))
		return parse_bitfield(p, name, type);
	return parser_fail(p, name,
			   "there is no type '%.*s': use u8 to u64, s8 to s64, x8 to x64, "
			   "char, string or bWIDTH@OFFSET/SIZE",
			   SPAN_ARG(name));
}

static int parse_body(struct probe_parser *p, struct span body, const struct arg_context *context,
		      struct probe_arg *arg)
{
	struct arg_text text = { .body = body, .fetch = body, .type = span_after(body, body.size) };

	arg->type = (struct fetch_type){ .field = PTD_FIELD_HEX, .size = 8 };
	arg->type.given = span_split(&text.fetch, ':', &text.type);
	text.source = text.fetch;

	int result = parse_dereferences(p, &text.source, arg);

	if (!result)
		result = parse_source(p, text.source, context->kind, arg);
	if (!result && arg->type.given)
		result = parse_type(p, text.type, &arg->type);
	return result ? result : probe_arg_check(p, &text, context, arg);
}

static const char *default_name(struct arena *arena, struct span body, unsigned int index)
{
	struct span fetch = span_take_until(&body, ":");
	char name[16];

	snprintf(name, sizeof(name), "arg%u", index + 1);
	return span_copy(arena, span_is_name(fetch, "") ? fetch : span_of(name));
}

int probe_arg_parse(struct probe_parser *p, struct span word, const struct arg_context *context,
		    struct probe_arg *arg)
{
	struct span name = word, body = word;

	*arg = (struct probe_arg){ .named = span_split(&name, '=', &body) };
	arg->name = arg->named ? span_copy(p->arena, name)
			       : default_name(p->arena, body, context->index);
	arg->body = span_copy(p->arena, body);
	if (!arg->name || !arg->body)
		return error_nomem(p->err);

	int result = arg->named ? probe_arg_check_name(p, name, context->kind) : 0;

	if (result)
		return result;
	result = parse_body(p, body, context, arg);
	if (result == PTD_E_ARGUMENT && p->listed && context->kind != PROBE_PTWRITE) {
		arg->source = FETCH_OPAQUE;
		return 0;
	}
	return result;
}
