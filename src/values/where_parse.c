// SPDX-License-Identifier: GPL-2.0-only
/*
 *	any	:= all ('||' all)*
 *	all	:= term ('&&' term)*
 *	term	:= '!' term | '(' any ')' | NAME OPERATOR CONSTANT | NAME
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "values/condition.h"

#define WORD_ENDS " \t\r\n()&|!<>=~\"'"
#define TEXT_TYPES (BIT(PTD_FIELD_STRING) | BIT(PTD_FIELD_CHAR))

struct where_parser {
	const char *text;
	const char *at;
	unsigned int depth;
	struct where *where;
	const struct value_scope *scope;
	struct error *err;
	int result;
};

/* Longer ones first. */
static const struct where_operator {
	const char *text;
	enum condition_kind kind;
	unsigned int orders;
} operators[] = {
	{ "==", CONDITION_ORDER, ORDER_EQUAL },
	{ "!=", CONDITION_ORDER, ORDER_LESS | ORDER_GREATER | ORDER_NONE },
	{ "<=", CONDITION_ORDER, ORDER_LESS | ORDER_EQUAL },
	{ ">=", CONDITION_ORDER, ORDER_GREATER | ORDER_EQUAL },
	{ "<", CONDITION_ORDER, ORDER_LESS },
	{ ">", CONDITION_ORDER, ORDER_GREATER },
	{ "&", CONDITION_BITS, 0 },
	{ "~", CONDITION_GLOB, 0 },
};

static size_t column_of(const struct where_parser *parser, const char *at)
{
	return (size_t)(at - parser->text) + 1;
}

/* The length of the word, the quoted text or the run of operator signs at `at`. */
static size_t token_length(const char *at)
{
	const char *closing = *at == '"' || *at == '\'' ? strchrnul(at + 1, *at) : NULL;
	size_t length = strcspn(at, WORD_ENDS);

	if (closing)
		return (size_t)(closing - at) + (*closing != '\0');
	length = length ? length : strspn(at, "&|!<>=~");
	return length ? length : *at != '\0';
}

/* Blames the token at `at`. Returns NULL. */
static void *refuse(struct where_parser *parser, const char *at, const char *why)
{
	if (*at)
		error_set(parser->err, "--where, column %zu, at '%.*s': %s", column_of(parser, at),
			  (int)MIN(token_length(at), 80), at, why);
	else
		error_set(parser->err, "--where, at the end of '%s%s': %s",
			  at - parser->text > 40 ? "..." : "", at - MIN(at - parser->text, 40),
			  why);
	parser->result = PTD_E_ARGUMENT;
	return NULL;
}

static void *allocated(struct where_parser *parser, void *memory)
{
	if (!memory)
		parser->result = error_nomem(parser->err);
	return memory;
}

static struct condition *new_condition(struct where_parser *parser, enum condition_kind kind,
				       const struct condition *operands)
{
	struct condition *condition =
		allocated(parser, arena_alloc(&parser->where->arena, sizeof(*condition)));

	if (condition)
		*condition = (struct condition){ .kind = kind, .operands = operands };
	return condition;
}

static const char *next_token(struct where_parser *parser)
{
	return parser->at += strspn(parser->at, " \t\r\n");
}

static bool is_next(struct where_parser *parser, const char *token)
{
	return !strncmp(next_token(parser), token, strlen(token));
}

static bool take(struct where_parser *parser, const char *token)
{
	return is_next(parser, token) && (parser->at += strlen(token));
}

static const char *take_text(struct where_parser *parser, size_t length)
{
	parser->at += length;
	return allocated(parser, arena_copy(&parser->where->arena, parser->at - length, length));
}

static bool parse_name(struct where_parser *parser, struct value_ref *ref)
{
	const char *start = next_token(parser);
	char option[48];

	if (!is_letter(*start) && *start != '_')
		return refuse(parser, start, "expected the name of a value");

	const char *name = take_text(parser, token_length(start));

	snprintf(option, sizeof(option), "--where, column %zu", column_of(parser, start));
	if (name)
		parser->result = value_resolve(ref, parser->scope, option, name, parser->err);
	parser->where->reads_branches |= ref->flags & VALUE_OF_BRANCH;
	return !parser->result;
}

/* As in C, with a sign, or a time with its unit. NULL, or what is wrong with it. */
static const char *read_number(const char *word, struct where_constant *constant)
{
	const char *digits = word + (*word == '-' || *word == '+');
	char *end;

	if (!is_digit(digits[*digits == '.']))
		return "expected a number";
	errno = 0;

	u64 magnitude = strtoull(digits, &end, 0);

	if (!*end && errno)
		return "the number does not fit in 64 bits";
	if (!*end || parse_duration(digits, &magnitude)) {
		constant->type = PTD_FIELD_SIGNED;
		constant->integer = *word == '-' ? -(__int128)magnitude : magnitude;
		constant->as_signed = constant->integer;
		constant->real = (double)constant->integer;
		return NULL;
	}
	constant->type = PTD_FIELD_FLOAT;
	constant->real = strtod(word, &end);
	return *end || !strpbrk(word, ".eE") || !isfinite(constant->real) ? "this is not a number"
									  : NULL;
}

/* Text without quotes must not be what looks like a comparison of two values. */
static bool check_bare_text(struct where_parser *parser, const char *start, const char *word)
{
	struct value_ref ref;
	int result = value_resolve(&ref, parser->scope, "--where", word, parser->err);

	if (!result)
		return refuse(parser, start,
			      "a value can only be compared with a constant; put text in quotes");
	if (result != PTD_E_ARGUMENT)
		parser->result = result;
	return !parser->result;
}

static bool parse_constant(struct where_parser *parser, struct condition *condition)
{
	struct where_constant *constant = &condition->constant;
	const char *start = next_token(parser);
	size_t length = token_length(start);
	bool is_quoted = *start == '"' || *start == '\'';

	if (is_quoted && (length < 2 || start[length - 1] != *start))
		return refuse(parser, start, "the quote is not closed");
	if (!is_quoted && strchr(WORD_ENDS, *start))
		return refuse(parser, start, "expected a number or text");
	parser->at += is_quoted;
	constant->length = is_quoted ? length - 2 : length;
	constant->text = take_text(parser, constant->length);
	parser->at += is_quoted;
	if (!constant->text)
		return false;

	const char *word = constant->text;

	if (!is_quoted && condition->ref.types & BIT(PTD_FIELD_BOOL))
		word = !strcmp(word, "true") ? "1" : !strcmp(word, "false") ? "0" : word;

	const char *fault = is_quoted ? NULL : read_number(word, constant);

	if (!is_quoted && !fault)
		return true;
	constant->type = PTD_FIELD_STRING;
	if (is_quoted)
		return true;
	if (!(condition->ref.types & TEXT_TYPES))
		return refuse(parser, start, fault);
	return check_bare_text(parser, start, word);
}

/* NULL, or why the operator cannot apply to the value. */
static const char *operator_fault(const struct condition *condition, bool is_equality)
{
	u32 types = condition->ref.types;

	if (condition->kind == CONDITION_GLOB)
		return types & TEXT_TYPES ? NULL : "~ matches text, and this value is a number";
	if (condition->kind == CONDITION_BITS)
		return types & INTEGER_TYPES ? NULL : "& needs a value that is an integer";
	return is_equality || types & NUMBER_TYPES ? NULL : "text is compared with ==, != or ~";
}

static const char *constant_fault(const struct condition *condition, bool is_equality)
{
	const struct value_ref *ref = &condition->ref;
	enum ptd_field_type type = condition->constant.type;

	if (type == PTD_FIELD_STRING)
		return condition->kind == CONDITION_GLOB || (is_equality && ref->types & TEXT_TYPES)
			       ? NULL
			       : "expected a number";
	if (condition->kind == CONDITION_GLOB || !(ref->types & NUMBER_TYPES))
		return "the value is text, so put this in quotes";
	if (type == PTD_FIELD_FLOAT && condition->kind == CONDITION_BITS)
		return "& needs an integer";
	if (type == PTD_FIELD_FLOAT && ref->flags & VALUE_NANOSECONDS)
		return "times are whole nanoseconds, or have a unit as in 1.5s, 2ms or 10us";
	return NULL;
}

/* A signed value equals its bits in hex, so that an s32 of -1 is 0xffffffff. */
static void read_as_bits(struct where_constant *constant, unsigned int bits)
{
	if (constant->type == PTD_FIELD_SIGNED && !strncasecmp(constant->text, "0x", 2) && bits &&
	    !(constant->integer >> bits))
		constant->as_signed = sign_extend((u64)constant->integer, bits);
}

static struct condition *parse_comparison(struct where_parser *parser)
{
	struct condition *condition = new_condition(parser, CONDITION_ORDER, NULL);
	const struct where_operator *op = operators, *end = operators + ARRAY_SIZE(operators);
	const char *name = next_token(parser), *fault;

	if (!condition || !parse_name(parser, &condition->ref))
		return NULL;
	if (!(condition->ref.types & (NUMBER_TYPES | BIT(PTD_FIELD_STRING))))
		return refuse(parser, name,
			      condition->ref.types & BIT(PTD_FIELD_ARRAY)
				      ? "this is an array; name an element, as in NAME[0]"
				      : "raw bytes cannot be compared");

	const char *sign = next_token(parser);

	while (op < end && (is_next(parser, "&&") || !take(parser, op->text)))
		op++;
	if (op == end && condition->ref.types == BIT(PTD_FIELD_BOOL)) {
		condition->orders = ORDER_GREATER;
		condition->constant.type = PTD_FIELD_SIGNED;
		return condition;
	}
	if (op == end)
		return refuse(parser, sign, "expected one of == != < <= > >= & ~");
	condition->kind = op->kind;
	condition->orders = op->orders;

	bool is_equality = op->orders == ORDER_EQUAL || op->orders & ORDER_NONE;
	const char *constant = next_token(parser);

	if ((fault = operator_fault(condition, is_equality)))
		return refuse(parser, sign, fault);
	if (!parse_constant(parser, condition))
		return NULL;
	if ((fault = constant_fault(condition, is_equality)))
		return refuse(parser, constant, fault);
	if (condition->constant.type != PTD_FIELD_STRING)
		condition->ref.numbered = parser->scope->casts;
	if (is_equality)
		read_as_bits(&condition->constant, condition->ref.bits);
	return condition;
}

static struct condition *parse_chain(struct where_parser *parser, enum condition_kind kind);

static struct condition *parse_term(struct where_parser *parser)
{
	const char *start = next_token(parser);

	if (*start != '!' && *start != '(')
		return parse_comparison(parser);
	if (++parser->depth > WHERE_DEPTH_MAX)
		return refuse(parser, start, "conditions nest more than 100 deep");
	parser->at++;

	struct condition *inner =
		*start == '!' ? parse_term(parser) : parse_chain(parser, CONDITION_ANY);

	parser->depth--;
	if (!inner || *start == '!')
		return inner ? new_condition(parser, CONDITION_NOT, inner) : NULL;
	if (take(parser, ")"))
		return inner;
	return *parser->at ? refuse(parser, parser->at, "expected &&, || or )")
			   : refuse(parser, start, "the parenthesis is not closed");
}

static struct condition *parse_chain(struct where_parser *parser, enum condition_kind kind)
{
	struct condition *first = NULL, *last = NULL;

	do {
		struct condition *operand = kind == CONDITION_ANY
						    ? parse_chain(parser, CONDITION_ALL)
						    : parse_term(parser);

		if (!operand)
			return NULL;
		if (last)
			last->next = operand;
		first = first ? first : operand;
		last = operand;
	} while (take(parser, kind == CONDITION_ANY ? "||" : "&&"));
	return first == last ? first : new_condition(parser, kind, first);
}

int where_compile(struct where **where, const char *text, const struct value_scope *scope,
		  struct error *err)
{
	struct where_parser parser = { .text = text, .at = text, .scope = scope, .err = err };

	*where = NULL;
	if (!text || !(parser.where = allocated(&parser, calloc(1, sizeof(**where)))))
		return parser.result;
	parser.where->root = parse_chain(&parser, CONDITION_ANY);
	if (!parser.result && *next_token(&parser))
		refuse(&parser, parser.at,
		       *parser.at == ')' ? "no parenthesis is open" : "expected && or ||");
	if (parser.result)
		where_free(parser.where);
	else
		*where = parser.where;
	return parser.result;
}
