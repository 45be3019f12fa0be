// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/unwind_state.h"

#include "symbols/dwarf/encoding.h"

#define OPERANDS_MAX 32
#define STEPS_MAX 256 /* an expression can loop */

struct evaluation {
	struct unwind_state *state;
	struct cursor code; /* fails along with the evaluation */
	size_t depth;
	u64 stack[OPERANDS_MAX];
};

static void push(struct evaluation *e, u64 value)
{
	if (e->depth < OPERANDS_MAX)
		e->stack[e->depth++] = unwind_word(e->state, value);
	else
		cursor_fail(&e->code);
}

static u64 peek(struct evaluation *e, size_t below)
{
	if (below < e->depth)
		return e->stack[e->depth - 1 - below];
	cursor_fail(&e->code);
	return 0;
}

static u64 pop(struct evaluation *e)
{
	u64 value = peek(e, 0);

	e->depth -= e->depth > 0;
	return value;
}

static s64 as_signed(const struct evaluation *e, u64 value)
{
	return sign_extend(value, 8u * e->state->abi->word_size);
}

static void push_register(struct evaluation *e, u64 number)
{
	u64 value;

	if (unwind_register(e->state, number, &value))
		push(e, value + cursor_sleb(&e->code));
	else
		cursor_fail(&e->code);
}

static void dereference(struct evaluation *e, size_t size)
{
	u64 value;

	if (size <= sizeof(u64) && count_bits(size) == 1 &&
	    unwind_read(e->state, pop(e), size, &value))
		push(e, value);
	else
		cursor_fail(&e->code);
}

static void jump(struct evaluation *e, bool taken)
{
	struct cursor *c = &e->code;
	u64 distance = cursor_signed(c, 2);

	if (taken && !c->overran) {
		u64 target = cursor_offset(c) + distance;

		c->next = c->start;
		cursor_take(c, target);
	}
}

/* Moves the top operand down past `count` others. */
static void rotate(struct evaluation *e, size_t count)
{
	u64 top = peek(e, 0);

	peek(e, count);
	if (e->code.overran)
		return;

	u64 *lowest = &e->stack[e->depth - 1 - count];

	memmove(lowest + 1, lowest, count * sizeof(u64));
	*lowest = top;
}

static u64 combine(struct evaluation *e, u8 opcode)
{
	u64 right = pop(e), left = pop(e);
	int order = COMPARE(as_signed(e, left), as_signed(e, right));

	switch (opcode) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (u64)(as_signed(e, left) >> MIN(right, 63));
	case DW_OP_eq:
		return order == 0;
	case DW_OP_ne:
		return order != 0;
	case DW_OP_lt:
		return order < 0;
	case DW_OP_le:
		return order <= 0;
	case DW_OP_gt:
		return order > 0;
	case DW_OP_ge:
		return order >= 0;
	default:
		cursor_fail(&e->code);
		return 0;
	}
}

static void execute(struct evaluation *e, u8 opcode)
{
	struct cursor *c = &e->code;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(e, opcode - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_const8s: {
		/* Pairs of an unsigned and a signed one, for each size. */
		unsigned int index = opcode - DW_OP_const1u, size = 1u << index / 2;

		push(e, index % 2 ? cursor_signed(c, size) : cursor_uint(c, size));
		break;
	}
	case DW_OP_constu:
	case DW_OP_consts:
		push(e, cursor_leb(c, opcode == DW_OP_consts));
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(e, opcode - DW_OP_breg0);
		break;
	case DW_OP_bregx:
		push_register(e, cursor_uleb(c));
		break;
	case DW_OP_deref:
		dereference(e, e->state->abi->word_size);
		break;
	case DW_OP_deref_size:
		dereference(e, cursor_u8(c));
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(e, peek(e, opcode == DW_OP_over));
		break;
	case DW_OP_pick:
		push(e, peek(e, cursor_u8(c)));
		break;
	case DW_OP_drop:
		pop(e);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(e, opcode == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_neg:
		push(e, -pop(e));
		break;
	case DW_OP_not:
		push(e, ~pop(e));
		break;
	case DW_OP_plus_uconst:
		push(e, pop(e) + cursor_uleb(c));
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		jump(e, opcode == DW_OP_skip || pop(e));
		break;
	case DW_OP_nop:
		break;
	default:
		push(e, combine(e, opcode));
	}
}

bool unwind_evaluate(struct unwind_state *state, struct span expression, const u64 *initial,
		     u64 *result)
{
	struct evaluation e = {
		state, cursor_over(expression.data, expression.size, HOST_IS_BIG_ENDIAN), 0, { 0 }
	};

	if (initial)
		push(&e, *initial);
	for (size_t i = 0; i < STEPS_MAX && cursor_left(&e.code); i++)
		execute(&e, cursor_u8(&e.code));
	*result = pop(&e);
	return !e.code.overran && !cursor_left(&e.code);
}
