// SPDX-License-Identifier: GPL-2.0-only
/* A recursive-descent parser for the arguments of a `print fmt`. */
#include "base/escape.h"
#include "tracepoint/expr_build.h"

/* Longer spellings come before their prefixes. */
static const struct binary_operator {
	const char *spelling;
	enum expr_kind kind;
	int precedence;
} binary_operators[] = {
	{ "||", EXPR_LOGICAL_OR, 1 },
	{ "&&", EXPR_LOGICAL_AND, 2 },
	{ "|", EXPR_OR, 3 },
	{ "^", EXPR_XOR, 4 },
	{ "&", EXPR_AND, 5 },
	{ "==", EXPR_EQUAL, 6 },
	{ "!=", EXPR_NOT_EQUAL, 6 },
	{ "<<", EXPR_SHIFT_LEFT, 8 },
	{ ">>", EXPR_SHIFT_RIGHT, 8 },
	{ "<=", EXPR_LESS_EQUAL, 7 },
	{ ">=", EXPR_GREATER_EQUAL, 7 },
	{ "<", EXPR_LESS, 7 },
	{ ">", EXPR_GREATER, 7 },
	{ "+", EXPR_ADD, 9 },
	{ "-", EXPR_SUBTRACT, 9 },
	{ "*", EXPR_MULTIPLY, 10 },
	{ "/", EXPR_DIVIDE, 10 },
	{ "%", EXPR_REMAINDER, 10 },
};

/* Enumerators that kernels leave in their formats by name, and whose values never change. */
static const struct {
	const char *name;
	u8 value;
} enumerators[] = {
	{ "false", 0 },
	{ "true", 1 },
	{ "NULL", 0 },
	{ "HI_SOFTIRQ", 0 },
	{ "TIMER_SOFTIRQ", 1 },
	{ "NET_TX_SOFTIRQ", 2 },
	{ "NET_RX_SOFTIRQ", 3 },
	{ "BLOCK_SOFTIRQ", 4 },
	{ "BLOCK_IOPOLL_SOFTIRQ", 5 },
	{ "IRQ_POLL_SOFTIRQ", 5 },
	{ "TASKLET_SOFTIRQ", 6 },
	{ "SCHED_SOFTIRQ", 7 },
	{ "HRTIMER_SOFTIRQ", 8 },
	{ "RCU_SOFTIRQ", 9 },
	{ "HRTIMER_NORESTART", 0 },
	{ "HRTIMER_RESTART", 1 },
};

static const struct expr *parse_unary(struct expr_parser *p);

static bool take(struct expr_parser *p, const char *token)
{
	return take_text(&p->next, token);
}

/* An expression, which `token` must follow. */
static const struct expr *parse_until(struct expr_parser *p, const char *token)
{
	const struct expr *e = expr_parse(p);

	return e && take(p, token) ? e : NULL;
}

static struct c_type long_type(const struct expr_parser *p, bool is_signed)
{
	return (struct c_type){ (u8)p->tp->origin.long_size, is_signed };
}

char take_string_char(const char **text)
{
	char c = *(*text)++;

	if (c != '\\' || !**text)
		return c;
	c = *(*text)++;
	return (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == '0' ? '\0' : c);
}

struct span expr_keep_text(struct expr_parser *p, struct buf *text)
{
	u8 *copy = text->failed ? NULL : arena_alloc(p->arena, text->size + TEXT_SLACK);
	struct span kept = { copy, copy ? text->size : 0 };

	if (kept.size)
		memcpy(copy, text->data, kept.size);
	p->out_of_memory |= !copy;
	buf_free(text);
	return kept;
}

static const struct expr *parse_string(struct expr_parser *p)
{
	struct buf raw = { 0 }, escaped = { 0 };
	bool is_closed = true;

	while (is_closed && take(p, "\"")) {
		while (*p->next && *p->next != '"')
			buf_putc(&raw, take_string_char(&p->next));
		is_closed = take(p, "\"");
	}
	buf_text_string(&escaped, buf_string(&raw));
	p->out_of_memory |= raw.failed;
	buf_free(&raw);

	struct expr node = { .kind = EXPR_TEXT, .text = expr_keep_text(p, &escaped) };

	return is_closed ? expr_new(p, node) : NULL;
}

static const struct expr *parse_character(struct expr_parser *p)
{
	u8 c = *p->next ? (u8)take_string_char(&p->next) : 0;

	return take(p, "'") ? expr_constant(p, c, C_INT) : NULL;
}

static const struct expr *parse_number(struct expr_parser *p)
{
	bool is_decimal = *p->next != '0', is_unsigned = false;
	unsigned int longs = 0;
	char *end;
	u64 value = strtoull(p->next, &end, 0);

	for (; is_word_char(*end); end++) {
		if (!strchr("uUlL", *end))
			return NULL;
		is_unsigned |= (*end | 0x20) == 'u';
		longs += (*end | 0x20) == 'l';
	}
	p->next = end;

	bool is_wide = longs > 1 || (longs && p->tp->origin.long_size == 8) ||
		       value > (is_decimal && !is_unsigned ? INT32_MAX : UINT32_MAX);
	bool is_signed = !is_unsigned && value <= (is_wide ? INT64_MAX : INT32_MAX);

	return expr_constant(p, value, (struct c_type){ is_wide ? 8 : 4, is_signed });
}

/* As perf does, takes a name that only the kernel knows (`jiffies`, `vmemmap_base`) for zero. */
static const struct expr *parse_name(struct expr_parser *p, struct span name)
{
	if (span_equals(name, "REC"))
		return expr_new(p, (struct expr){ .kind = EXPR_RECORD });
	for (size_t i = 0; i < ARRAY_SIZE(enumerators); i++)
		if (span_equals(name, enumerators[i].name))
			return expr_constant(p, enumerators[i].value, C_INT);
	return expr_new(p, (struct expr){ .kind = EXPR_CONSTANT,
					  .type = long_type(p, false),
					  .is_unresolved = true });
}

/* `{ VALUE, "text" }` after its brace. Leaves `label` without text if it can never match. */
static bool parse_label(struct expr_parser *p, struct expr_label *label)
{
	if (take(p, "}"))
		return true;

	const struct expr *value = if_kind(parse_until(p, ","), EXPR_CONSTANT);
	const struct expr *text = value ? parse_until(p, "}") : NULL;

	if (text && text->kind == EXPR_TEXT && !value->is_unresolved)
		*label = (struct expr_label){ .value = value->value, .text = text->text };
	return text;
}

static const struct expr *parse_labels(struct expr_parser *p, struct expr node)
{
	struct expr_label first = { 0 }, *last = &first;

	while (!take(p, ")")) {
		struct expr_label label = { 0 };

		if (take(p, ","))
			continue;
		if (!take(p, "{") || !parse_label(p, &label))
			return NULL;
		if (!label.text.data)
			continue;
		last = last->next = arena_alloc(p->arena, sizeof(label));
		if (!last) {
			p->out_of_memory = true;
			return NULL;
		}
		*last = label;
	}
	node.labels = first.next;
	return expr_new(p, node);
}

/* The functions below parse a helper's arguments and closing parenthesis, to complete `node`. */

static const struct expr *parse_symbolic(struct expr_parser *p, struct expr node)
{
	node.a = if_number(expr_parse(p));
	return node.a ? parse_labels(p, node) : NULL;
}

static const struct expr *parse_flags(struct expr_parser *p, struct expr node)
{
	node.a = if_number(parse_until(p, ","));

	const struct expr *separator = node.a ? if_kind(expr_parse(p), EXPR_TEXT) : NULL;

	if (!separator)
		return NULL;
	node.text = separator->text;
	return parse_labels(p, node);
}

static const struct expr *parse_hex(struct expr_parser *p, struct expr node)
{
	node.a = if_kind(parse_until(p, ","), EXPR_BYTES);
	node.b = node.a ? if_number(parse_until(p, ")")) : NULL;
	return node.b ? expr_new(p, node) : NULL;
}

static const struct expr *parse_array(struct expr_parser *p, struct expr node)
{
	node.a = if_kind(parse_until(p, ","), EXPR_BYTES);
	node.b = node.a ? if_number(parse_until(p, ",")) : NULL;
	node.c = node.b ? if_number(parse_until(p, ")")) : NULL;
	return node.c ? expr_new(p, node) : NULL;
}

static const struct expr *parse_array_name(struct expr_parser *p)
{
	return if_kind(expr_field(p, field_named(p->tp, take_word(&p->next))), EXPR_BYTES);
}

static const struct expr *parse_dynamic_array(struct expr_parser *p, struct expr node)
{
	node.a = parse_array_name(p);
	node.b = expr_constant(p, INT32_MAX, C_INT);
	node.c = node.a && node.b && take(p, ",") ? if_number(parse_until(p, ")")) : NULL;
	return node.c ? expr_new(p, node) : NULL;
}

static const struct expr *parse_accessor(struct expr_parser *p, struct expr node)
{
	const struct expr *array = parse_array_name(p);

	if (array && take(p, "["))
		array = if_kind(expr_index(p, array, parse_until(p, "]")), EXPR_BYTES);
	if (!array || !take(p, ")"))
		return NULL;
	node.field = array->field;
	node.value = array->value;
	node.field->is_cpumask |= node.kind == EXPR_CPU_LIST && node.field->element.size;
	return expr_new(p, node);
}

static const struct expr *parse_operand(struct expr_parser *p, struct expr node)
{
	node.a = if_number(parse_until(p, ")"));
	return node.a ? expr_new(p, node) : NULL;
}

static const struct expr *parse_expect(struct expr_parser *p, UNUSED struct expr node)
{
	const struct expr *value = parse_until(p, ",");

	return value && parse_until(p, ")") ? value : NULL;
}

static const struct expr *parse_constant_p(struct expr_parser *p, UNUSED struct expr node)
{
	const struct expr *value = parse_until(p, ")");

	return value ? expr_constant(p, value->kind == EXPR_CONSTANT, C_INT) : NULL;
}

/* The end of the type name that stands at `text` before a parenthesis, or NULL. */
static const char *find_type_end(const char *text)
{
	if (is_digit(*skip_space(text)) || !take_word(&text).size)
		return NULL;
	while (take_word(&text).size)
		;
	while (take_text(&text, "*") || take_text(&text, "const"))
		;
	return *text == ')' ? text + 1 : NULL;
}

static const struct expr *parse_sizeof(struct expr_parser *p, UNUSED struct expr node)
{
	const char *type_end = find_type_end(p->next);
	u64 size = 0;

	if (type_end) {
		size = c_type_named(p->next, p->tp->origin.long_size).size;
		p->next = type_end;
	} else {
		const struct expr *e = parse_until(p, ")");

		if (e)
			size = e->kind == EXPR_BYTES ? e->field->size : e->type.size;
	}
	return size ? expr_constant(p, size, long_type(p, false)) : NULL;
}

static const struct helper {
	const char *name;
	const struct expr *(*parse)(struct expr_parser *p, struct expr node);
	enum expr_kind kind;
	u8 result_size;
	const char *separator;
} helpers[] = {
	{ "__get_str", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_rel_str", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_dynamic_array", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_rel_dynamic_array", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_sockaddr", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_rel_sockaddr", parse_accessor, .kind = EXPR_BYTES },
	{ "__get_dynamic_array_len", parse_accessor, EXPR_LENGTH, .result_size = 4 },
	{ "__get_rel_dynamic_array_len", parse_accessor, EXPR_LENGTH, .result_size = 4 },
	{ "__get_bitmask", parse_accessor, .kind = EXPR_BITMASK },
	{ "__get_rel_bitmask", parse_accessor, .kind = EXPR_BITMASK },
	{ "__get_cpumask", parse_accessor, .kind = EXPR_CPU_LIST },
	{ "__get_rel_cpumask", parse_accessor, .kind = EXPR_CPU_LIST },
	{ "__print_flags", parse_flags, .kind = EXPR_FLAGS },
	{ "__print_flags_u64", parse_flags, .kind = EXPR_FLAGS },
	{ "__print_symbolic", parse_symbolic, .kind = EXPR_SYMBOLIC },
	{ "__print_symbolic_u64", parse_symbolic, .kind = EXPR_SYMBOLIC },
	{ "__print_hex", parse_hex, EXPR_HEX, .separator = " " },
	{ "__print_hex_str", parse_hex, .kind = EXPR_HEX },
	{ "__print_array", parse_array, .kind = EXPR_ARRAY },
	{ "__print_dynamic_array", parse_dynamic_array, .kind = EXPR_HEX_ARRAY },
	{ "__fswab16", parse_operand, EXPR_BYTE_SWAP, .result_size = 2 },
	{ "__fswab32", parse_operand, EXPR_BYTE_SWAP, .result_size = 4 },
	{ "__fswab64", parse_operand, EXPR_BYTE_SWAP, .result_size = 8 },
	{ "__builtin_bswap16", parse_operand, EXPR_BYTE_SWAP, .result_size = 2 },
	{ "__builtin_bswap32", parse_operand, EXPR_BYTE_SWAP, .result_size = 4 },
	{ "__builtin_bswap64", parse_operand, EXPR_BYTE_SWAP, .result_size = 8 },
	{ "__builtin_expect", .parse = parse_expect },
	{ "__builtin_constant_p", .parse = parse_constant_p },
	{ "sizeof", .parse = parse_sizeof },
};

static const struct expr *parse_call(struct expr_parser *p, struct span name)
{
	for (const struct helper *h = helpers; h < helpers + ARRAY_SIZE(helpers); h++) {
		if (!span_equals(name, h->name))
			continue;

		struct expr node = { .kind = h->kind, .type.size = h->result_size };

		if (h->separator)
			node.text = span_of(h->separator);
		return h->parse(p, node);
	}
	return NULL;
}

static const struct expr *parse_primary(struct expr_parser *p)
{
	if (take(p, "("))
		return parse_until(p, ")");
	if (take(p, "'"))
		return parse_character(p);
	if (*p->next == '"')
		return parse_string(p);
	if (is_digit(*p->next))
		return parse_number(p);

	struct span name = take_word(&p->next);

	if (!name.size)
		return NULL;
	return take(p, "(") ? parse_call(p, name) : parse_name(p, name);
}

static struct span take_member(struct expr_parser *p)
{
	return take(p, "ent.pid") ? span_of("common_pid") : take_word(&p->next);
}

static const struct expr *parse_postfix(struct expr_parser *p)
{
	const struct expr *e = parse_primary(p);

	if (if_kind(e, EXPR_RECORD) && take(p, "->"))
		e = expr_field(p, field_named(p->tp, take_member(p)));
	while (e && take(p, "["))
		e = expr_index(p, e, parse_until(p, "]"));
	return e;
}

/* `(name)` may also be a constant. It is a cast if the type is known or an operand follows. */
static bool take_cast(struct expr_parser *p, struct c_type *type)
{
	const char *name = p->next;
	const char *end = take_text(&name, "(") ? find_type_end(name) : NULL;

	if (!end)
		return false;
	*type = c_type_named(name, p->tp->origin.long_size);
	end = skip_space(end);
	if (!type->size && !is_word_char(*end) && *end != '(' && *end != '~')
		return false;
	p->next = end;
	return true;
}

static const struct expr *address_of(struct expr_parser *p, const struct expr *e)
{
	if (if_kind(e, EXPR_LOAD) && e->value == e->field->offset)
		return expr_new(p, (struct expr){ .kind = EXPR_BYTES, .field = e->field });
	return if_kind(e, EXPR_BYTES);
}

static const struct expr *parse_prefixed(struct expr_parser *p)
{
	struct c_type type;

	if (take(p, "-"))
		return expr_binary(p, EXPR_SUBTRACT, expr_constant(p, 0, C_INT), parse_unary(p));
	if (take(p, "~"))
		return expr_binary(p, EXPR_XOR, expr_constant(p, UINT64_MAX, C_INT),
				   parse_unary(p));
	if (take(p, "!"))
		return expr_binary(p, EXPR_EQUAL, expr_constant(p, 0, C_INT), parse_unary(p));
	if (take(p, "+"))
		return if_number(parse_unary(p));
	if (take(p, "&"))
		return address_of(p, parse_unary(p));
	if (take_cast(p, &type))
		return expr_cast(p, parse_unary(p), type);
	return parse_postfix(p);
}

static const struct expr *nest(struct expr_parser *p,
			       const struct expr *(*parse)(struct expr_parser *p))
{
	const struct expr *e = ++p->nesting < EXPR_DEPTH_MAX ? parse(p) : NULL;

	p->nesting--;
	return e;
}

static const struct expr *parse_unary(struct expr_parser *p)
{
	return nest(p, parse_prefixed);
}

static const struct binary_operator *take_operator(struct expr_parser *p, int lowest_precedence)
{
	const char *next = p->next = skip_space(p->next);

	for (size_t i = 0; i < ARRAY_SIZE(binary_operators); i++) {
		const struct binary_operator *op = &binary_operators[i];

		if (*next != *op->spelling || !take_text(&next, op->spelling))
			continue;
		if (op->precedence < lowest_precedence)
			break;
		p->next = next;
		return op;
	}
	return NULL;
}

static const struct expr *parse_binary(struct expr_parser *p, int lowest_precedence)
{
	const struct expr *e = parse_unary(p);

	for (const struct binary_operator *op; e && (op = take_operator(p, lowest_precedence));)
		e = expr_binary(p, op->kind, e, parse_binary(p, op->precedence + 1));
	return e;
}

static const struct expr *parse_conditional(struct expr_parser *p)
{
	const struct expr *condition = parse_binary(p, 0);

	if (!condition || !take(p, "?"))
		return condition;

	const struct expr *chosen = parse_until(p, ":");

	return chosen ? expr_choice(p, condition, chosen, expr_parse(p)) : NULL;
}

const struct expr *expr_parse(struct expr_parser *p)
{
	return nest(p, parse_conditional);
}
