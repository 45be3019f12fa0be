// SPDX-License-Identifier: GPL-2.0-only
/* Evaluates numeric expressions by C's rules. What C leaves undefined is zero. */
#include "tracepoint/expr.h"

struct c_type expr_common_type(struct c_type a, struct c_type b)
{
	a = a.size < C_INT.size ? C_INT : a;
	b = b.size < C_INT.size ? C_INT : b;
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct c_type){ a.size, a.is_signed && b.is_signed };
}

static u64 divide(u64 a, u64 b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return (s64)b == -1 ? -a : (u64)((s64)a / (s64)b);
}

static u64 shift(const struct expr *e, u64 value, u64 count)
{
	if (count >= 64)
		return 0;
	if (e->kind == EXPR_SHIFT_LEFT)
		return value << count;
	return e->type.is_signed ? (u64)((s64)value >> count) : value >> count;
}

static u64 operate(enum expr_kind kind, u64 a, u64 b, bool is_signed)
{
	u64 bias = is_signed ? BIT(63) : 0; /* makes an unsigned comparison a signed one */

	switch (kind) {
	case EXPR_OR:
		return a | b;
	case EXPR_XOR:
		return a ^ b;
	case EXPR_AND:
		return a & b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_DIVIDE:
		return divide(a, b, is_signed);
	case EXPR_REMAINDER:
		return b ? a - divide(a, b, is_signed) * b : 0;
	case EXPR_EQUAL:
		return a == b;
	case EXPR_NOT_EQUAL:
		return a != b;
	case EXPR_LESS:
		return a + bias < b + bias;
	case EXPR_LESS_EQUAL:
		return a + bias <= b + bias;
	case EXPR_GREATER:
		return a + bias > b + bias;
	default:
		return a + bias >= b + bias;
	}
}

static u64 arithmetic(const struct expr *e, struct span payload)
{
	struct c_type type =
		e->kind < EXPR_EQUAL ? e->type : expr_common_type(e->a->type, e->b->type);

	return operate(e->kind, c_convert(expr_value(e->a, payload), type),
		       c_convert(expr_value(e->b, payload), type), type.is_signed);
}

static u64 element(const struct expr *e, struct span payload)
{
	struct span bytes = expr_bytes(e, payload);
	u64 index = expr_value(e->a, payload);

	if (index >= bytes.size / e->type.size)
		return 0;
	return field_load(e->field, bytes.data + index * e->type.size);
}

static u64 unconverted(const struct expr *e, struct span payload)
{
	switch (e->kind) {
	case EXPR_ELEMENT:
		return element(e, payload);
	case EXPR_LENGTH:
		return expr_bytes(e, payload).size;
	case EXPR_CAST:
		return expr_value(e->a, payload);
	case EXPR_BYTE_SWAP:
		return __builtin_bswap64(expr_value(e->a, payload)) >> (64 - 8 * e->type.size);
	case EXPR_CHOICE:
		return expr_value(expr_value(e->a, payload) ? e->b : e->c, payload);
	case EXPR_LOGICAL_OR:
		return expr_value(e->a, payload) || expr_value(e->b, payload);
	case EXPR_LOGICAL_AND:
		return expr_value(e->a, payload) && expr_value(e->b, payload);
	case EXPR_SHIFT_LEFT:
	case EXPR_SHIFT_RIGHT:
		return shift(e, expr_value(e->a, payload), expr_value(e->b, payload));
	default:
		return arithmetic(e, payload);
	}
}

u64 expr_compute(const struct expr *e, struct span payload)
{
	return c_convert(unconverted(e, payload), e->type);
}
