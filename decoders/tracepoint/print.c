// SPDX-License-Identifier: GPL-2.0-only
/* Writes a payload as text. Where perf and the kernel spell a value differently, as perf does. */
#include "base/escape.h"
#include "tracepoint/pointer.h"
#include "tracepoint/print_fmt.h"

struct format_printer {
	const struct tracepoint *tp;
	struct span payload;
	const struct symbol_resolver *symbols;
	struct buf *out;
};

/* `text` is empty, or from expr_keep_text(). */
static void print_span(struct buf *out, struct span text)
{
	if (text.size > TEXT_SLACK) {
		buf_append(out, text.data, text.size);
	} else if (text.size) {
		char *next = buf_reserve(out, TEXT_SLACK);

		memcpy(next, text.data, TEXT_SLACK);
		buf_commit(out, next + text.size);
	}
}

/* Up to the first NUL. Most strings are short and plain, and are copied a word at a time. */
static void print_string(struct buf *out, struct span bytes)
{
	size_t done = 0;

	for (; done + sizeof(u64) <= bytes.size; done += sizeof(u64)) {
		u64 word = load_le64(bytes.data + done);
		/* Exact for the first byte that is not printable ASCII. */
		u64 odd = ((word - EVERY_BYTE(' ')) | (word + EVERY_BYTE(1))) & EVERY_BYTE(0x80);
		size_t plain = odd ? lowest_bit(odd) / 8 : sizeof(word);
		char *next = buf_reserve(out, sizeof(word));

		store_le64(next, word);
		buf_commit(out, next + plain);
		if (odd) {
			done += plain;
			break;
		}
	}
	if (done < bytes.size && bytes.data[done])
		buf_escape_text(out, bytes.data + done,
				span_of_string(bytes.data + done, bytes.size - done).size);
}

static u64 unsigned_value(const struct format_printer *p, const struct expr *e)
{
	return zero_extend(expr_value(e, p->payload), 8U * e->type.size);
}

static void print_flags(const struct format_printer *p, const struct expr *e)
{
	u64 bits = unsigned_value(p, e->a);
	struct span separator = { 0 };

	for (const struct expr_label *label = e->labels; label && bits; label = label->next) {
		/* An int with its top bit set is still a 32-bit mask. */
		u64 mask =
			label->value >> 31 == UINT64_MAX >> 31 ? (u32)label->value : label->value;

		if (!mask || (bits & mask) != mask)
			continue;
		print_span(p->out, separator);
		print_span(p->out, label->text);
		separator = e->text;
		bits &= ~mask;
	}
	if (bits) {
		print_span(p->out, separator);
		buf_0x(p->out, bits);
	}
}

static void print_symbolic(const struct format_printer *p, const struct expr *e)
{
	u64 value = expr_value(e->a, p->payload);
	u64 bits = zero_extend(value, 8U * e->a->type.size);

	for (const struct expr_label *label = e->labels; label; label = label->next) {
		if (label->value == value || label->value == bits) {
			print_span(p->out, label->text);
			return;
		}
	}
	buf_0x(p->out, bits);
}

/* The first `e->b` elements of `e->a`, or as many as it has. */
static struct span leading_elements(const struct format_printer *p, const struct expr *e,
				    size_t size)
{
	struct span bytes = expr_bytes(e->a, p->payload);
	s64 count = (s64)expr_value(e->b, p->payload);

	bytes.size = count < 0 ? 0 : MIN((u64)count, bytes.size / size) * size;
	return bytes;
}

static void print_array(const struct format_printer *p, const struct expr *e)
{
	bool is_hex = e->kind == EXPR_HEX_ARRAY;
	u64 size = expr_value(e->c, p->payload);

	size = is_integer_size(size) ? size : 1;

	struct span bytes = leading_elements(p, e, size);

	buf_append(p->out, "{", is_hex);
	for (size_t at = 0; at < bytes.size; at += size) {
		u64 value = load_uint(bytes.data + at, size, p->tp->origin.swap);

		if (at)
			buf_putc(p->out, is_hex ? ',' : ' ');
		if (is_hex)
			buf_0x(p->out, value);
		else
			buf_unsigned(p->out, value);
	}
	buf_append(p->out, "}", is_hex);
}

/* %s of a pointer, which can only be followed to one of the kernel's constant strings. */
static void print_string_at(const struct format_printer *p, const struct expr *e)
{
	u64 address = unsigned_value(p, e);
	const char *text = idmap_get(p->tp->origin.strings, address);

	if (text)
		buf_text_string(p->out, text);
	else if (e->kind != EXPR_CONSTANT)
		buf_hex(p->out, address);
}

static void print_mask(const struct format_printer *p, const struct expr *e)
{
	struct span bitmap = expr_bytes(e, p->payload);

	if (e->kind == EXPR_BITMASK)
		print_bitmask(p->out, bitmap, 8 * bitmap.size, &p->tp->origin);
	else
		print_bit_list(p->out, bitmap, 8 * bitmap.size, &p->tp->origin);
}

/* The argument of a %s. Of a string, prints at most `limit` bytes. */
static void print_text(const struct format_printer *p, const struct expr *e, size_t limit)
{
	struct span bytes;

	while (e->kind == EXPR_TEXT_CHOICE || e->kind == EXPR_CHOICE)
		e = expr_value(e->a, p->payload) ? e->b : e->c;
	switch (e->kind) {
	case EXPR_BYTES:
		bytes = expr_bytes(e, p->payload);
		print_string(p->out, (struct span){ bytes.data, MIN(bytes.size, limit) });
		break;
	case EXPR_TEXT:
		if (limit < e->text.size)
			print_string(p->out, (struct span){ e->text.data, limit });
		else
			print_span(p->out, e->text);
		break;
	case EXPR_FLAGS:
		print_flags(p, e);
		break;
	case EXPR_SYMBOLIC:
		print_symbolic(p, e);
		break;
	case EXPR_HEX:
		print_hex_bytes(p->out, leading_elements(p, e, 1), e->text.size ? ' ' : '\0');
		break;
	case EXPR_ARRAY:
	case EXPR_HEX_ARRAY:
		print_array(p, e);
		break;
	case EXPR_BITMASK:
	case EXPR_CPU_LIST:
		print_mask(p, e);
		break;
	default:
		if (expr_is_number(e))
			print_string_at(p, e);
	}
}

static void print_pointer(const struct format_printer *p, char extension, u64 address)
{
	bool is_code = extension && strchr("sSfFB", extension);
	u64 offset = 0;
	const char *name =
		is_code && p->symbols ? p->symbols->find(p->symbols->ctx, address, &offset) : NULL;

	if (name) {
		buf_text_string(p->out, name);
		if (extension != 's' && extension != 'f') {
			buf_putc(p->out, '+');
			buf_0x(p->out, offset);
		}
	} else if (address || is_code) {
		buf_0x(p->out, address);
	} else {
		buf_puts(p->out, "(nil)");
	}
}

static char *put_digits(char *out, u64 value, char letter)
{
	if (letter == 'd' || letter == 'u')
		return put_unsigned(out, value);
	if (letter == 'x')
		return put_hex(out, value);

	unsigned int digit_bits = letter == 'o' ? 3 : 4;
	unsigned int bits = 64 - (unsigned int)__builtin_clzll(value | 1);

	for (unsigned int i = (bits + digit_bits - 1) / digit_bits; i--;)
		*out++ = "0123456789ABCDEF"[zero_extend(value >> i * digit_bits, digit_bits)];
	return out;
}

static const char *integer_prefix(const struct print_conversion *c, u64 value)
{
	if (c->letter == 'd')
		return (s64)value < 0 ? "-" : c->plus ? "+" : c->space ? " " : "";
	if (!c->alternate || !value || c->letter == 'u')
		return "";
	return c->letter == 'x' ? "0x" : c->letter == 'X' ? "0X" : "0";
}

static void print_integer(struct buf *out, const struct print_conversion *c, u64 value)
{
	const char *prefix = integer_prefix(c, value);
	int prefix_length = (int)strlen(prefix);
	char digits[2 * DIGITS_MAX];
	int length = (int)(put_digits(digits, *prefix == '-' ? -value : value, c->letter) - digits);
	int wanted = c->precision - (c->letter == 'o' ? prefix_length : 0);

	if (c->precision < 0 && c->zero && !c->left)
		wanted = c->width - prefix_length;
	if (!c->precision && !value)
		length = 0;
	buf_append(out, prefix, prefix_length);
	if (wanted > length)
		buf_fill(out, '0', MIN(wanted - length, WIDTH_MAX));
	buf_append(out, digits, length);
}

static int amount(const struct format_printer *p, const struct expr *e)
{
	s32 value = (s32)expr_value(e, p->payload);

	return MAX(value, -INT32_MAX);
}

static void pad(struct buf *out, size_t start, const struct print_conversion *c)
{
	size_t width = MIN(c->width, WIDTH_MAX);

	if (out->size >= start + width)
		return;
	if (c->left)
		buf_fill(out, ' ', start + width - out->size);
	else
		buf_align_right(out, start, width);
}

static NOINLINE void print_general(const struct format_printer *p, const struct print_step *step)
{
	struct print_conversion c = step->conversion;
	size_t start = p->out->size;

	if (step->width) {
		int width = amount(p, step->width);

		c.left |= width < 0;
		c.width = abs(width);
	}
	if (step->precision)
		c.precision = MAX(amount(p, step->precision), -1);

	if (c.letter == 's') {
		print_text(p, step->argument, c.precision < 0 ? SIZE_MAX : (size_t)c.precision);
	} else if (step->argument->kind == EXPR_BYTES) {
		pointer_print(p->out, c.extension, expr_bytes(step->argument, p->payload),
			      c.width || step->width ? c.width : 1, &p->tp->origin);
		return;
	} else {
		u64 value = c_convert(expr_value(step->argument, p->payload),
				      (struct c_type){ (u8)(step->bits / 8), c.letter == 'd' });

		if (c.letter == 'p')
			print_pointer(p, c.extension[0], value);
		else if (c.letter == 'c')
			buf_escape_text(p->out, &(u8){ (u8)value }, 1);
		else
			print_integer(p->out, &c, value);
	}
	pad(p->out, start, &c);
}

static void print_probe_string(const struct format_printer *p, const struct expr *e)
{
	struct span bytes = expr_bytes(e, p->payload);

	if (!bytes.size) {
		buf_puts(p->out, "(fault)");
		return;
	}
	buf_putc(p->out, '"');
	print_string(p->out, bytes);
	buf_putc(p->out, '"');
}

/* The bits of the argument that count, at the top of a word. */
static ALWAYS_INLINE u64 top_aligned(const struct print_step *step, struct span payload)
{
	if (likely(step->word.is_set))
		return load_u64(payload.data + step->word.offset, step->word.swap)
		       << step->word.shift;
	return expr_value(step->argument, payload) << (64 - step->bits);
}

static ALWAYS_INLINE char *put_number(char *out, const struct print_step *step, struct span payload)
{
	u64 top = top_aligned(step, payload);
	unsigned int unused = 64 - step->bits;

	if (step->kind == STEP_HEX)
		return put_hex_padded(out, top >> unused, step->conversion.width);
	if (step->kind == STEP_SIGNED)
		return put_signed(out, (s64)top >> unused);
	return put_unsigned(out, top >> unused);
}

/*
 * Writes numbers for as long as they come and there is room, and then the literal of the step
 * that it returns. This keeps the position in a register for most of a line.
 */
static ALWAYS_INLINE const struct print_step *
print_run(struct buf *out, const struct print_step *step, struct span payload)
{
	char *next = buf_reserve(out, BUF_RESERVE_MAX);
	const char *limit = next + BUF_RESERVE_MAX - (TEXT_SLACK + 1 + DIGITS_MAX);

	for (; likely(step->literal.size <= TEXT_SLACK && next < limit); step++) {
		memcpy(next, step->literal.data, TEXT_SLACK);
		next += step->literal.size;
		if (step->kind > STEP_HEX) {
			buf_commit(out, next);
			return step;
		}
		next = put_number(next, step, payload);
	}
	buf_commit(out, next);
	print_span(out, step->literal);
	return step;
}

static void print_steps(const struct format_printer *p)
{
	for (const struct print_step *step = p->tp->steps;; step++) {
		step = print_run(p->out, step, p->payload);
		if (step->kind == STEP_END)
			return;
		if (step->kind == STEP_STRING)
			print_text(p, step->argument, SIZE_MAX);
		else if (step->kind == STEP_PROBE_STRING)
			print_probe_string(p, step->argument);
		else
			print_general(p, step);
	}
}

static void print_value(struct buf *out, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_NULL:
		buf_puts(out, "(null)");
		break;
	case PTD_FIELD_CHAR:
		buf_escape_text(out, &(u8){ (u8)field->value }, 1);
		break;
	case PTD_FIELD_ARRAY:
	case PTD_FIELD_STRUCT:
		buf_putc(out, '{');
		for (size_t i = 0; i < field->count; i++) {
			if (i)
				buf_putc(out, ',');
			print_value(out, &field->elements[i]);
		}
		buf_putc(out, '}');
		break;
	default:
		buf_field_value(out, field);
	}
}

static NOINLINE void print_fields(const struct format_printer *p)
{
	struct field_list list = { 0 };

	tracepoint_fields(p->tp, p->payload, &list);
	vec_for_each(field, &list.fields) {
		if (field != list.fields.items)
			buf_putc(p->out, ' ');
		if (field->name)
			buf_puts(p->out, field->name);
		buf_putc(p->out, '=');
		print_value(p->out, field);
	}
	p->out->failed |= list.failed;
	field_list_free(&list);
}

void tracepoint_print(const struct tracepoint *tp, struct span payload,
		      const struct symbol_resolver *symbols, struct buf *out)
{
	const struct format_printer printer = { tp, payload, symbols, out };

	if (likely(tp->steps && payload.size >= tp->fixed_size))
		print_steps(&printer);
	else
		print_fields(&printer);
}
