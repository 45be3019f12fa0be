// SPDX-License-Identifier: GPL-2.0-only
#include "probe/definition.h"

#include <inttypes.h>

#define MAX_ACTIVE_LIMIT 4096

static const struct {
	const char *letters;
	const char *default_group;
} kinds[] = {
	[PROBE_UNKNOWN] = { "-", NULL },	[PROBE_KPROBE] = { "p", "kprobes" },
	[PROBE_UPROBE] = { "p", "uprobes" },	[PROBE_FPROBE] = { "f", "fprobes" },
	[PROBE_EPROBE] = { "e", "eprobes" },	[PROBE_TRACEPOINT] = { "t", "tracepoints" },
	[PROBE_PTWRITE] = { "ptw", "uprobes" },
};

bool line_defines_probe(struct span line)
{
	return line.size && !span_starts_with(line, "#") && !span_starts_with(line, "s:") &&
	       !span_starts_with(line, "u:");
}

static int keep(struct probe_parser *p, struct span text, const char **copy)
{
	*copy = span_copy(p->arena, text);
	return *copy ? 0 : error_nomem(p->err);
}

static int keep_name(struct probe_parser *p, struct span name, const char *what, const char *also,
		     const char **copy)
{
	/* The kernel makes up names that it would not accept, such as p_libstdc++_0x10. */
	if (!span_is_name(name, p->listed ? "-+~,@" : also))
		return parser_fail(p, name, "the %s name '%.*s' is not a C identifier", what,
				   SPAN_ARG(name));
	if (name.size > PROBE_NAME_MAX)
		return parser_fail(p, name, "the %s name is longer than %d characters", what,
				   PROBE_NAME_MAX);
	return keep(p, name, copy);
}

int probe_parse_group(struct probe_parser *p, struct span text, const char **group)
{
	return keep_name(p, text, "group", "-", group);
}

int probe_parse_event(struct probe_parser *p, struct span text, const char **event)
{
	return keep_name(p, text, "event", "", event);
}

/* [GROUP/][EVENT] */
static int parse_names(struct probe_parser *p, struct span text, struct probe_def *def)
{
	struct span group = text, event = text;

	if (span_split(&group, '/', &event) || span_split(&group, '.', &event)) {
		int result = probe_parse_group(p, group, &def->group);

		if (result || !event.size)
			return result;
	}
	return probe_parse_event(p, event, &def->event);
}

/* p and r are taken for kprobes until the target shows a path. */
static int parse_head(struct probe_parser *p, struct span word, struct probe_def *def)
{
	struct span head = word, name;
	bool has_name = span_split(&head, ':', &name);
	struct span number = head, letters = span_take_until(&number, "0123456789");
	size_t kind = 0;
	u64 max_active = 0;

	def->is_return = span_equals(letters, "r");
	while (kind < ARRAY_SIZE(kinds) &&
	       !span_equals(def->is_return ? span_of("p") : letters, kinds[kind].letters))
		kind++;
	if (kind == ARRAY_SIZE(kinds))
		return parser_fail(p, head,
				   "'%.*s' is no kind of probe: start with p:, r:, f:, t:, "
				   "e: or ptw:",
				   SPAN_ARG(head));
	if (number.size &&
	    (!span_to_u64(number, &max_active) || !max_active || max_active > MAX_ACTIVE_LIMIT))
		return parser_fail(p, number, "the number of active calls is from 1 to %d",
				   MAX_ACTIVE_LIMIT);
	def->kind = (enum probe_kind)kind;
	def->is_removal = kind == PROBE_UNKNOWN;
	def->max_active = (u32)max_active;
	if (def->is_removal && !has_name)
		return parser_fail(p, word, "a removal is -:[GROUP/]EVENT");
	return has_name ? parse_names(p, name, def) : 0;
}

static bool parse_ptwrite_option(struct span word, struct probe_def *def)
{
	bool nopace = span_equals(word, "%nopace"), multinop = span_equals(word, "%multinop");

	def->nopace |= nopace;
	def->multinop |= multinop;
	return nopace || multinop;
}

static int parse_suffix(struct probe_parser *p, struct span suffix, struct probe_def *def)
{
	bool is_return = span_equals(suffix, "%return");

	if (!suffix.size)
		return 0;
	if (def->kind != PROBE_PTWRITE) {
		def->is_return = true;
		if (is_return && def->kind != PROBE_TRACEPOINT && def->kind != PROBE_EPROBE)
			return 0;
		return parser_fail(p, suffix, "%ss cannot end in %.*s%s",
				   probe_kind_name(def->kind), SPAN_ARG(suffix),
				   is_return ? "" : ", only in %return");
	}
	if (is_return)
		return parser_fail(p, suffix,
				   "ptwrite probes are entry-only (no %%return): use an "
				   "r: probe");
	if (!parse_ptwrite_option(suffix, def))
		return parser_fail(p, suffix,
				   "%.*s is not an option: write %%nopace, %%multinop or "
				   "'%%nopace %%multinop'",
				   SPAN_ARG(suffix));
	return 0;
}

/* PATH:OFFSET[%SUFFIX][(REF)] */
static int parse_file_target(struct probe_parser *p, struct span word, struct probe_def *def)
{
	struct span path = word, place, counter;

	if (!span_split_last(&path, ':', &place) || !span_starts_with_digit(place))
		return parser_fail(p, word,
				   "%.*s is not PATH:OFFSET; ptdump probe -x FILE -D "
				   "FUNCTION finds an offset",
				   SPAN_ARG(word));
	if (!span_has(path, '/'))
		return parser_fail(p, path, "the kernel needs a '/' in the path: write ./%.*s",
				   SPAN_ARG(path));
	if (span_split(&place, '(', &counter)) {
		if (def->kind == PROBE_PTWRITE)
			return parser_fail(p, counter,
					   "ptwrite probes have no SDT reference "
					   "counter: use a p: probe");
		if (!span_strip_suffix(&counter, ")") || !span_to_u64(counter, &def->ref_counter))
			return parser_fail(p, counter,
					   "a reference counter is (OFFSET), at the end");
	}

	struct span offset = span_take_until(&place, "%");

	if (!span_to_u64(offset, &def->offset))
		return parser_fail(p, offset, "%.*s is not a file offset such as 0x1170",
				   SPAN_ARG(offset));

	int result = parse_suffix(p, place, def);

	return result ? result : keep(p, path, &def->target);
}

/* [MODULE:]SYMBOL[+OFFSET][%return], or an address */
static int parse_kernel_target(struct probe_parser *p, struct span word, struct probe_def *def)
{
	struct span rest = word, place = span_take_until(&rest, "%");
	bool is_kprobe = def->kind == PROBE_KPROBE;
	int result = parse_suffix(p, rest, def);

	if (result || (is_kprobe && span_to_u64(place, &def->offset)))
		return result;

	struct span symbol = place, offset;

	def->offset = 0;
	if (span_split(&symbol, '+', &offset) && (!is_kprobe || !span_to_u64(offset, &def->offset)))
		return parser_fail(p, offset,
				   is_kprobe ? "this is not an offset"
					     : "only a p: probe can have an offset");
	/* A module's name can start with a digit, as 8021q does. */
	struct span name = symbol;

	while (span_has(name, ':') && span_starts_with_digit(name))
		name = span_after(name, 1);
	if (!span_is_name(name, is_kprobe ? ".:$-" : ".:$-*?,!/"))
		return parser_fail(p, word, "%.*s is neither a kernel symbol nor PATH:OFFSET",
				   SPAN_ARG(word));
	if (def->kind == PROBE_EPROBE && !span_has(symbol, '.') && !span_has(symbol, '/'))
		return parser_fail(p, word, "an event probe attaches to GROUP.EVENT");
	return keep(p, symbol, &def->target);
}

static int parse_target(struct probe_parser *p, struct span word, struct probe_def *def)
{
	struct span before = word, after;

	if (def->kind == PROBE_KPROBE &&
	    (span_has(word, '/') ||
	     (span_split_last(&before, ':', &after) && span_starts_with_digit(after))))
		def->kind = PROBE_UPROBE;
	if (def->kind == PROBE_UPROBE || def->kind == PROBE_PTWRITE)
		return parse_file_target(p, word, def);
	return parse_kernel_target(p, word, def);
}

/* perf counts from _text, so such an offset may well be a function's entry. */
static bool is_inside_function(const struct probe_def *def)
{
	return def->kind == PROBE_KPROBE && def->target && def->offset &&
	       strcmp(def->target, "_text") != 0 && strcmp(def->target, "_stext") != 0;
}

static int check_target(struct probe_parser *p, struct span head, struct span target,
			const struct probe_def *def)
{
	if (def->max_active &&
	    (!def->is_return || (def->kind != PROBE_KPROBE && def->kind != PROBE_FPROBE)))
		return parser_fail(p, head,
				   "only kernel return probes take a number of active calls");
	if (p->listed)
		return 0;
	if (def->is_return && is_inside_function(def))
		return parser_fail(p, target,
				   "a return probe goes on a function's entry: leave out "
				   "the offset");
	if (def->kind == PROBE_PTWRITE && ptw_jump_crosses_page(def->offset))
		return parser_fail(
			p, target,
			"the %d-byte jump at this site would cross a page: probe a nearby instruction",
			PTW_JUMP_SIZE);
	if (def->kind == PROBE_PTWRITE && p->arch != ARCH_X86 && p->arch != ARCH_UNKNOWN)
		return parser_fail(p, head, "ptwrite probes exist only on x86-64: use a p: probe");
	return 0;
}

static int parse_arg(struct probe_parser *p, struct span word, struct probe_def *def)
{
	struct probe_arg *arg = &def->args[def->arg_count];
	struct arg_context context = {
		.kind = def->kind,
		.is_return = def->is_return,
		.inside_function = is_inside_function(def),
		.index = def->arg_count,
	};
	int result = probe_arg_parse(p, word, &context, arg);

	for (unsigned int i = 0; !result && i < def->arg_count; i++)
		if (!strcmp(def->args[i].name, arg->name))
			return parser_fail(p, word, "two arguments are called %s: rename one",
					   arg->name);
	def->arg_count++;
	return result;
}

static int parse_args(struct probe_parser *p, struct span text, struct probe_def *def)
{
	size_t limit = def->kind == PROBE_PTWRITE ? PTW_ARGS_MAX : PROBE_ARGS_MAX, count = 0;
	struct span word;

	for (struct span rest = text; span_take_word(&rest, &word); count++) {
		if (def->kind == PROBE_EPROBE && span_equals(word, "if")) {
			if (keep(p, span_trim(rest), &def->filter))
				return PTD_E_NOMEM;
			break;
		}
		if (count == limit)
			return parser_fail(p, word, "%ss take at most %zu arguments",
					   probe_kind_name(def->kind), limit);
	}
	if (!count && def->kind == PROBE_PTWRITE)
		return parser_fail(p, word,
				   "a ptwrite probe needs at least one argument; \\0 will do");
	if (count && !(def->args = arena_alloc(p->arena, count * sizeof(*def->args))))
		return error_nomem(p->err);

	int result = 0;

	while (!result && def->arg_count < count && span_take_word(&text, &word))
		result = parse_arg(p, word, def);
	return result;
}

static void print_default_event(struct buf *out, const struct probe_def *def)
{
	struct span target = span_of(def->target), last = target;

	switch (def->kind) {
	case PROBE_UPROBE:
	case PROBE_PTWRITE:
		span_split_last(&target, '/', &last);
		last = span_take_until(&last, ".-_");
		buf_printf(out, "%c_%.*s_0x%" PRIx64, def->kind == PROBE_PTWRITE ? 't' : 'p',
			   SPAN_ARG(last), def->offset);
		break;
	case PROBE_KPROBE:
		buf_printf(out, "%c_%s_%" PRIu64, def->is_return ? 'r' : 'p', def->target,
			   def->offset);
		break;
	case PROBE_FPROBE:
		buf_printf(out, "%s__%s", def->target, def->is_return ? "exit" : "entry");
		break;
	default:
		if (!span_split_last(&target, '/', &last))
			span_split_last(&target, '.', &last);
		buf_append(out, last.data, last.size);
	}
}

static int fill_default_names(struct probe_parser *p, struct probe_def *def)
{
	if (!def->group)
		def->group = kinds[def->kind].default_group;
	if (def->event)
		return 0;
	def->event = "";
	if (!def->target)
		return 0;

	struct buf text = { 0 };

	print_default_event(&text, def);
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] == ':' || text.data[i] == '.')
			text.data[i] = '_';

	struct span name = span_of_string(buf_string(&text), PROBE_NAME_MAX);
	int result = text.failed ? error_nomem(p->err) : 0;

	/* The kernel makes up names that it would not accept, as for libstdc++. */
	if (!result && span_is_name(name, ""))
		result = keep(p, name, &def->event);
	buf_free(&text);
	return result;
}

static int parse_probe(struct probe_parser *p, struct span head, struct span rest,
		       struct probe_def *def)
{
	struct span target, word;

	if (!span_take_word(&rest, &target))
		return parser_fail(p, target,
				   "%.*s needs a place to probe: PATH:OFFSET or a kernel "
				   "symbol",
				   SPAN_ARG(head));

	int result = parse_target(p, target, def);

	for (struct span ahead = rest; def->kind == PROBE_PTWRITE &&
				       span_take_word(&ahead, &word) &&
				       parse_ptwrite_option(word, def);)
		rest = ahead;
	if (!result)
		result = check_target(p, head, target, def);
	return result ? result : parse_args(p, rest, def);
}

int probe_def_parse(struct probe_parser *p, struct span line, struct probe_def *def)
{
	struct span rest = span_trim(span_take_until(&line, "#")), head;

	*def = (struct probe_def){ 0 };
	for (size_t i = 0; i < rest.size; i++)
		if ((rest.data[i] < ' ' && rest.data[i] != '\t') || rest.data[i] == 0x7f)
			return parser_fail(p, ((struct span){ rest.data + i, 1 }),
					   "a definition is one line of text, without the control "
					   "character 0x%02x",
					   rest.data[i]);
	if (!span_take_word(&rest, &head))
		return parser_fail(p, head, "the definition is empty");

	int result = parse_head(p, head, def);

	if (!result && !def->is_removal)
		result = parse_probe(p, head, rest, def);
	if (!result)
		result = fill_default_names(p, def);
	if (!result && def->is_removal && rest.size)
		result = keep(p, span_trim(rest), &def->target);
	return result;
}

static void print_target(struct buf *out, const struct probe_def *def)
{
	if (def->target)
		buf_printf(out, " %s", def->target);
	if (def->kind == PROBE_UPROBE || def->kind == PROBE_PTWRITE)
		buf_printf(out, ":0x%" PRIx64, def->offset);
	else if (def->kind == PROBE_KPROBE && def->target)
		buf_printf(out, "+%" PRIu64, def->offset);
	else if (def->kind == PROBE_KPROBE)
		buf_printf(out, " 0x%" PRIx64, def->offset);
	else if (def->is_return)
		buf_puts(out, "%return");
	if (def->ref_counter)
		buf_printf(out, "(0x%" PRIx64 ")", def->ref_counter);
	if (def->nopace)
		buf_puts(out, "%nopace");
	if (def->multinop)
		buf_puts(out, def->nopace ? " %multinop" : "%multinop");
}

void probe_def_print(struct buf *out, const struct probe_def *def)
{
	buf_puts(out, def->is_return && def->kind != PROBE_FPROBE ? "r" : kinds[def->kind].letters);
	if (def->max_active)
		buf_unsigned(out, def->max_active);
	buf_putc(out, ':');
	if (def->group)
		buf_printf(out, "%s/", def->group);
	buf_puts(out, def->event);
	print_target(out, def);
	for (unsigned int i = 0; i < def->arg_count; i++) {
		buf_putc(out, ' ');
		if (def->args[i].named)
			buf_printf(out, "%s=", def->args[i].name);
		buf_puts(out, def->args[i].body);
	}
	if (def->filter)
		buf_printf(out, " if %s", def->filter);
}

bool probe_def_same_event(const struct probe_def *a, const struct probe_def *b)
{
	if (a->kind != b->kind || a->is_return != b->is_return || a->arg_count != b->arg_count)
		return false;
	for (unsigned int i = 0; i < a->arg_count; i++) {
		const struct probe_arg *x = &a->args[i], *y = &b->args[i];

		if (strcmp(x->name, y->name) != 0 || x->type.field != y->type.field ||
		    x->type.size != y->type.size)
			return false;
	}
	return true;
}
