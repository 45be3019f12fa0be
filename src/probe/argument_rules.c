// SPDX-License-Identifier: GPL-2.0-only
#include "probe/argument_rules.h"

#define NAME_MAX_SIZE 32
#define BODY_MAX_SIZE 63
#define CLASSIC (KERNEL_FUNCTION | BIT(PROBE_UPROBE) | BIT(PROBE_EPROBE))

/* The kinds of probe that have each source, and what to tell the others. */
static const struct {
	u64 kinds;
	const char *advice;
} sources[] = {
	[FETCH_REGISTER] = { BIT(PROBE_KPROBE) | BIT(PROBE_UPROBE) | BIT(PROBE_PTWRITE),
			     "use $argN or the parameter's name" },
	[FETCH_STACK_POINTER] = { ~BIT(PROBE_EPROBE), "use a $field of the event" },
	[FETCH_STACK_SLOT] = { ~BIT(PROBE_EPROBE), "use a $field of the event" },
	[FETCH_ARGUMENT] = { KERNEL_FUNCTION, "name the register" },
	[FETCH_ALL_ARGUMENTS] = { KERNEL_FUNCTION, "name the registers" },
	[FETCH_RETVAL] = { CLASSIC, "these probes are entry-only; use an r: probe" },
	[FETCH_COMM] = { CLASSIC, "ptdump shows the thread's name with each hit anyway" },
	[FETCH_IMMEDIATE] = { CLASSIC | BIT(PROBE_PTWRITE), "" },
	[FETCH_TEXT] = { CLASSIC, "use a number, such as \\1" },
	[FETCH_ADDRESS] = { CLASSIC, "memory is read only as +OFF(%REG) or $stackN" },
	[FETCH_FILE_OFFSET] = { BIT(PROBE_UPROBE), "only p: and r: probes on a file have it" },
	[FETCH_SYMBOL] = { KERNEL_FUNCTION | BIT(PROBE_EPROBE),
			   "only kernel probes know symbols; a uprobe takes @+FILEOFFSET" },
	[FETCH_BTF] = { KERNEL_FUNCTION,
			"write %REG, or let ptdump probe -x FILE -D find the variable" },
	[FETCH_EVENT_FIELD] = { BIT(PROBE_EPROBE), "" },
};

static int check_source(struct probe_parser *p, const struct arg_text *text,
			const struct arg_context *context, const struct probe_arg *arg)
{
	struct span source = text->source;
	bool is_result = arg->source == FETCH_RETVAL || span_starts_with(source, "$retval");
	bool is_parameter = arg->source == FETCH_ARGUMENT || arg->source == FETCH_ALL_ARGUMENTS ||
			    arg->source == FETCH_BTF;

	if (context->kind == PROBE_UNKNOWN)
		return 0;
	if (!(sources[arg->source].kinds & BIT(context->kind)))
		return parser_fail(p, source, "%ss cannot fetch %.*s: %s",
				   probe_kind_name(context->kind), SPAN_ARG(source),
				   sources[arg->source].advice);
	if (is_result && !context->is_return)
		return parser_fail(p, source, "$retval needs a return probe: add %%return");
	if (is_parameter && context->inside_function)
		return parser_fail(p, source,
				   "%.*s is known only at a function's entry: name the "
				   "register",
				   SPAN_ARG(source));
	if (arg->source == FETCH_ALL_ARGUMENTS && (arg->named || arg->depth || arg->type.given))
		return parser_fail(p, source, "$arg* stands alone, with no name or type");
	if (arg->type.by_name && !(BIT(context->kind) & (KERNEL_FUNCTION | BIT(PROBE_EPROBE))))
		return parser_fail(p, text->type, "only kernel probes have the type %.*s: use x64",
				   SPAN_ARG(text->type));
	return 0;
}

/* The kernel's stub has one PTWRITE instruction for each argument. */
static int check_ptwrite(struct probe_parser *p, const struct arg_text *text,
			 const struct probe_arg *arg)
{
	const struct fetch_type *type = &arg->type;
	const s16 last_general_register = 15;

	if (arg->reg && (arg->reg->dwarf == REG_NONE || arg->reg->dwarf > last_general_register))
		return parser_fail(p, text->source,
				   "ptwrite probes cannot read %.*s, only %%ax %%bx "
				   "%%cx %%dx %%si %%di %%bp %%sp and %%r8 to %%r15",
				   SPAN_ARG(text->source));
	if (type->field == PTD_FIELD_STRING || type->count || type->bit_width)
		return parser_fail(p, text->type,
				   "ptwrite probes have no strings, arrays or "
				   "bitfields such as %.*s: use an integer type",
				   SPAN_ARG(text->type));
	if (arg->depth > 1)
		return parser_fail(p, text->fetch,
				   "ptwrite probes cannot nest reads as %.*s does: "
				   "use one +OFF(%%REG)",
				   SPAN_ARG(text->fetch));
	if (arg->depth && arg->source != FETCH_REGISTER)
		return parser_fail(p, text->source,
				   "ptwrite probes read memory through a register, "
				   "not %.*s: write +OFF(%%sp) or +OFF(%%REG)",
				   SPAN_ARG(text->source));
	if (probe_arg_reads_memory(arg) && type->size < 4)
		return parser_fail(p, text->type,
				   "ptwrite probes read 4 or 8 bytes of memory, not "
				   "%.*s: use a 32- or 64-bit type",
				   SPAN_ARG(text->type));
	if (arg->depth && !p->listed && arg->offsets[0] != (s32)arg->offsets[0])
		return parser_fail(p, text->fetch,
				   "the kernel would cut the offset in %.*s to 32 "
				   "bits",
				   SPAN_ARG(text->fetch));
	return 0;
}

static int check_type(struct probe_parser *p, const struct arg_text *text, struct probe_arg *arg)
{
	struct fetch_type *type = &arg->type;
	bool is_string = type->field == PTD_FIELD_STRING && !type->by_name;
	bool has_address =
		probe_arg_reads_memory(arg) && (arg->depth || arg->source != FETCH_STACK_SLOT);

	if (arg->source == FETCH_COMM || arg->source == FETCH_TEXT) {
		if (arg->depth || (type->given && !span_equals(text->type, "string")))
			return parser_fail(p, text->fetch,
					   "%.*s is a string, and can be nothing "
					   "else",
					   SPAN_ARG(text->source));
		*type = (struct fetch_type){ .field = PTD_FIELD_STRING, .given = type->given };
		return 0;
	}
	/* For these the kernel knows the C type, and adds the read itself. */
	if (has_address || arg->source == FETCH_BTF || arg->source == FETCH_EVENT_FIELD)
		return 0;
	if (type->count || (is_string && arg->source != FETCH_IMMEDIATE))
		return parser_fail(p, text->fetch, "%.*s is read from memory: write +0(%.*s):%.*s",
				   SPAN_ARG(text->type), SPAN_ARG(text->fetch),
				   SPAN_ARG(text->type));
	return 0;
}

int probe_arg_check(struct probe_parser *p, const struct arg_text *text,
		    const struct arg_context *context, struct probe_arg *arg)
{
	int result = check_source(p, text, context, arg);

	if (!result && context->kind == PROBE_PTWRITE)
		result = check_ptwrite(p, text, arg);
	if (result)
		return result;
	if (context->kind != PROBE_UNKNOWN && text->body.size > BODY_MAX_SIZE)
		return parser_fail(p, text->body,
				   "the kernel takes at most %d characters after the '='",
				   BODY_MAX_SIZE);

	/* With BTF, the kernel follows a char pointer in $argN or $retval by itself. */
	if ((BIT(context->kind) & KERNEL_FUNCTION) && !arg->type.count &&
	    (arg->source == FETCH_ARGUMENT || arg->source == FETCH_RETVAL))
		return 0;
	return check_type(p, text, arg);
}

int probe_arg_check_name(struct probe_parser *p, struct span name, enum probe_kind kind)
{
	static const char *const reserved[] = {
		"common_type", "common_flags", "common_preempt_count", "common_pid",
		"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
	};

	if (!span_is_name(name, ""))
		return parser_fail(p, name, "the name '%.*s' is not a C identifier",
				   SPAN_ARG(name));
	if (kind == PROBE_UNKNOWN)
		return 0;
	if (name.size > NAME_MAX_SIZE)
		return parser_fail(p, name, "the name %.*s is longer than %d characters",
				   SPAN_ARG(name), NAME_MAX_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (span_equals(name, reserved[i]))
			return parser_fail(p, name, "the name %s is reserved", reserved[i]);
	return 0;
}
