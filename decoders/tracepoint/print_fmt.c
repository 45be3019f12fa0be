// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/print_fmt.h"

#include "base/escape.h"
#include "tracepoint/expr_build.h"
#include "tracepoint/pointer.h"

#define PRINT_FMT_MAX (256 * KIB)

struct compiler {
	struct expr_parser parser; /* stands before the next argument */
	const char *format;	   /* the rest of the format string */
	VEC(struct print_step) steps;
};

/*
 * Decodes the format string. The kernel does not escape the quotes inside a static tracepoint's,
 * so only a quote before a comma or the end closes it.
 */
static bool read_format(const char **text, struct buf *out)
{
	if (!take_text(text, "\""))
		return false;
	while (**text) {
		const char *after = **text == '"' ? skip_space(*text + 1) : NULL;

		if (after && (!*after || *after == ',')) {
			*text = after;
			while (out->size && out->data[out->size - 1] == '\n')
				out->size--;
			return true;
		}
		if (after && *after == '"' && after > *text + 1)
			*text = after + 1;
		else
			buf_putc(out, take_string_char(text));
	}
	return false;
}

/* Reads up to the next conversion. Tabs and newlines are the format's own layout, and stay. */
static struct span read_literal(struct compiler *c)
{
	struct buf text = { 0 };

	for (;;) {
		size_t length = strcspn(c->format, "%\t\n");

		buf_escape_text(&text, c->format, length);
		c->format += length;
		if (!*c->format || (*c->format == '%' && c->format[1] != '%'))
			return expr_keep_text(&c->parser, &text);
		buf_putc(&text, *c->format);
		c->format += *c->format == '%' ? 2 : 1;
	}
}

static const struct expr *next_argument(struct compiler *c)
{
	return take_text(&c->parser.next, ",") ? expr_parse(&c->parser) : NULL;
}

static bool take_char(struct compiler *c, char expected)
{
	bool matches = *c->format == expected;

	c->format += matches;
	return matches;
}

static void read_flags(struct compiler *c, struct print_conversion *conversion)
{
	for (; *c->format && strchr("-0+ #", *c->format); c->format++) {
		conversion->left |= *c->format == '-';
		conversion->zero |= *c->format == '0';
		conversion->plus |= *c->format == '+';
		conversion->space |= *c->format == ' ';
		conversion->alternate |= *c->format == '#';
	}
}

/* A width or a precision. */
static bool read_amount(struct compiler *c, int *amount, const struct expr **argument)
{
	*amount = 0;
	if (take_char(c, '*')) {
		*argument = if_number(next_argument(c));
		return *argument;
	}
	for (; is_digit(*c->format); c->format++)
		*amount = MIN(*amount * 10 + *c->format - '0', UINT16_MAX);
	return true;
}

static unsigned int read_length_bits(struct compiler *c)
{
	unsigned int long_bits = 8 * c->parser.tp->origin.long_size;

	if (take_char(c, 'h'))
		return take_char(c, 'h') ? 8 : 16;
	if (take_char(c, 'l'))
		return take_char(c, 'l') ? 64 : long_bits;
	if (take_char(c, 'z') || take_char(c, 'Z') || take_char(c, 't') || *c->format == 'p')
		return long_bits;
	return take_char(c, 'L') || take_char(c, 'j') ? 64 : 32;
}

static bool read_conversion(struct compiler *c, struct print_step *step)
{
	struct print_conversion *conversion = &step->conversion;

	read_flags(c, conversion);
	conversion->precision = -1;
	if (!read_amount(c, &conversion->width, &step->width) ||
	    (take_char(c, '.') && !read_amount(c, &conversion->precision, &step->precision)))
		return false;
	step->bits = read_length_bits(c);
	if (!*c->format || !strchr("diuxXocsp", *c->format))
		return false;
	conversion->letter = *c->format++;
	if (conversion->letter == 'i')
		conversion->letter = 'd';
	for (size_t i = 0; conversion->letter == 'p' && i + 1 < sizeof(conversion->extension) &&
			   (is_letter(*c->format) || is_digit(*c->format));
	     i++)
		conversion->extension[i] = *c->format++;
	step->argument = next_argument(c);
	return step->argument;
}

static bool argument_fits(const struct print_step *step)
{
	if (step->conversion.letter == 's')
		return step->argument->kind != EXPR_RECORD;
	if (step->conversion.letter == 'p' && pointer_reads_bytes(step->conversion.extension))
		return step->argument->kind == EXPR_BYTES;
	return expr_is_number(step->argument);
}

static enum print_step_kind fastest_kind(const struct print_step *step)
{
	const struct print_conversion *conversion = &step->conversion;

	if (step->width || conversion->precision >= 0 || conversion->left || conversion->plus ||
	    conversion->space || conversion->alternate)
		return STEP_GENERAL;
	if (conversion->letter == 'x' && conversion->width <= (conversion->zero ? 16 : 0))
		return STEP_HEX;
	if (conversion->width)
		return STEP_GENERAL;
	if (conversion->letter == 'd')
		return STEP_SIGNED;
	if (conversion->letter == 'u')
		return STEP_UNSIGNED;
	return conversion->letter == 's' ? STEP_STRING : STEP_GENERAL;
}

/* The type of a field that is printed by `letter`, as it stands in the payload. */
static enum ptd_field_type printed_type(const struct tracepoint_field *field, char letter)
{
	if (letter == 'c' && field->element.size == 1)
		return PTD_FIELD_CHAR;
	if (field->shown_as == PTD_FIELD_HEX || letter == 'p' || letter == 's')
		return PTD_FIELD_HEX;
	if (field->element.is_signed)
		return PTD_FIELD_SIGNED;
	return letter == 'x' || letter == 'X' ? PTD_FIELD_HEX : PTD_FIELD_UNSIGNED;
}

/* A declaration does not tell hexadecimal from decimal, or text from bytes. Its first use does. */
static void refine_field(const struct expr *e, char letter)
{
	bool is_dump = e->kind == EXPR_HEX || e->kind == EXPR_ARRAY || e->kind == EXPR_HEX_ARRAY;
	bool is_binary = is_dump || letter == 'p';

	if (is_dump)
		e = e->a;
	while (e->kind == EXPR_CAST)
		e = e->a;

	struct tracepoint_field *field = e->field;

	if (!field || field->is_printed)
		return;
	if (e->kind == EXPR_LOAD)
		field->shown_as = printed_type(field, letter);
	else if (e->kind != EXPR_BYTES || field->shape == SHAPE_SCALAR || field->element.size != 1)
		return;
	else if (!is_binary)
		field->shown_as = PTD_FIELD_STRING;
	else if (field->shown_as == PTD_FIELD_STRING)
		field->shown_as = PTD_FIELD_BYTES;
	field->is_printed = true;
}

static void find_word(struct print_step *step)
{
	const struct expr *e = step->argument;
	unsigned int field_bits = 8U * e->type.size;

	if (e->kind != EXPR_LOAD || e->value + e->type.size < sizeof(u64) ||
	    step->bits > field_bits)
		return;

	bool big_endian = e->field->swap != HOST_IS_BIG_ENDIAN;

	step->word.is_set = true;
	step->word.swap = e->field->swap;
	step->word.shift = (u8)((big_endian ? 64 : field_bits) - step->bits);
	step->word.offset = (u32)(e->value + e->type.size - sizeof(u64));
}

static bool compile_conversion(struct compiler *c, struct print_step *step)
{
	const struct tracepoint *tp = c->parser.tp;

	if (!read_conversion(c, step) || !argument_fits(step))
		return false;
	step->kind = fastest_kind(step);

	/* As in perf, "%x" of a negative short has four digits. */
	if (expr_is_number(step->argument) && step->conversion.letter != 'd')
		step->bits = MIN(step->bits, 8U * step->argument->type.size);
	find_word(step);
	/* These formats print every number in hexadecimal, whatever it is. */
	if (!expr_is_number(step->argument) || strcmp(tp->system, "syscalls") != 0)
		refine_field(step->argument, step->conversion.letter);
	if (tp->is_probe && step->kind == STEP_STRING && step->argument->kind == EXPR_BYTES &&
	    step->literal.size && step->literal.data[step->literal.size - 1] == '"' &&
	    take_char(c, '"')) {
		step->kind = STEP_PROBE_STRING;
		step->literal.size--;
	}
	return true;
}

static int compile_steps(struct compiler *c)
{
	for (bool done = false; !done;) {
		struct print_step step = { .kind = STEP_END, .literal = read_literal(c) };

		done = !take_char(c, '%');
		if (!done && !compile_conversion(c, &step))
			return PTD_E_FORMAT;
		if (!vec_push(&c->steps, step))
			return PTD_E_NOMEM;
	}
	/* Arguments may be left over, but the last one used must have ended. */
	if (!take_text(&c->parser.next, ",") && *c->parser.next)
		return PTD_E_FORMAT;

	size_t size = c->steps.count * sizeof(struct print_step);
	struct print_step *steps = arena_alloc(c->parser.arena, size);

	if (!steps || c->parser.out_of_memory)
		return PTD_E_NOMEM;
	c->parser.tp->steps = memcpy(steps, c->steps.items, size);
	return 0;
}

int print_fmt_compile(struct tracepoint *tp, const char *text, struct arena *arena)
{
	struct compiler c = { .parser = { .next = text, .tp = tp, .arena = arena } };
	struct buf format = { 0 };
	int result = PTD_E_FORMAT;

	if (strlen(text) <= PRINT_FMT_MAX && read_format(&c.parser.next, &format)) {
		c.format = buf_string(&format);
		result = format.failed ? PTD_E_NOMEM : compile_steps(&c);
	}
	buf_free(&format);
	vec_free(&c.steps);
	return c.parser.out_of_memory ? PTD_E_NOMEM : result;
}
