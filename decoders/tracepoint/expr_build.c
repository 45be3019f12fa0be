// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/expr_build.h"

const struct expr *expr_new(struct expr_parser *p, struct expr node)
{
	const struct expr *operands[] = { node.a, node.b, node.c };
	bool is_constant = node.a && !node.field && expr_is_number(&node);

	for (size_t i = 0; i < ARRAY_SIZE(operands) && operands[i]; i++) {
		if (operands[i]->depth == EXPR_DEPTH_MAX)
			return NULL;
		node.depth = MAX(node.depth, (u8)(operands[i]->depth + 1));
		node.is_unresolved |= operands[i]->is_unresolved;
		is_constant &= operands[i]->kind == EXPR_CONSTANT;
	}
	if (is_constant)
		node = (struct expr){
			.kind = EXPR_CONSTANT,
			.type = node.type,
			.is_unresolved = node.is_unresolved,
			.value = expr_compute(&node, (struct span){ 0 }),
		};

	struct expr *copy = arena_alloc(p->arena, sizeof(*copy));

	if (copy)
		*copy = node;
	else
		p->out_of_memory = true;
	return copy;
}

const struct expr *expr_constant(struct expr_parser *p, u64 value, struct c_type type)
{
	return expr_new(p, (struct expr){ .kind = EXPR_CONSTANT, .type = type, .value = value });
}

static const struct expr *load(struct expr_parser *p, struct tracepoint_field *field, u64 index)
{
	return expr_new(p, (struct expr){ .kind = EXPR_LOAD,
					  .type = field->element,
					  .field = field,
					  .value = field->offset + index * field->element.size });
}

const struct expr *expr_field(struct expr_parser *p, struct tracepoint_field *field)
{
	if (!field)
		return NULL;
	if (field->shape == SHAPE_SCALAR)
		return load(p, field, 0);
	return expr_new(p, (struct expr){ .kind = EXPR_BYTES, .field = field });
}

const struct expr *expr_index(struct expr_parser *p, const struct expr *array,
			      const struct expr *index)
{
	if (!if_kind(array, EXPR_BYTES) || !if_number(index) || !array->field->element.size)
		return NULL;

	struct tracepoint_field *field = array->field;
	bool is_constant = index->kind == EXPR_CONSTANT;

	if (field->shape == SHAPE_STRINGS) {
		if (!is_constant || index->value >= field->size / LOCATOR_SIZE)
			return NULL;
		return expr_new(
			p,
			(struct expr){ .kind = EXPR_BYTES, .field = field, .value = index->value });
	}
	if (field->shape == SHAPE_ARRAY && is_constant &&
	    index->value < field->size / field->element.size)
		return load(p, field, index->value);
	return expr_new(p, (struct expr){ .kind = EXPR_ELEMENT,
					  .type = field->element,
					  .field = field,
					  .a = index });
}

const struct expr *expr_cast(struct expr_parser *p, const struct expr *a, struct c_type type)
{
	if (!if_number(a) || !type.size ||
	    (type.size == a->type.size && type.is_signed == a->type.is_signed))
		return a;
	return expr_new(p, (struct expr){ .kind = EXPR_CAST, .type = type, .a = a });
}

const struct expr *expr_binary(struct expr_parser *p, enum expr_kind kind, const struct expr *a,
			       const struct expr *b)
{
	if (!if_number(a) || !if_number(b))
		return NULL;

	struct c_type type = expr_common_type(a->type, b->type);

	/* A mask that is not negative leaves a result that needs no conversion. */
	if (kind == EXPR_AND && a->kind == EXPR_LOAD && b->kind == EXPR_CONSTANT &&
	    (s64)b->value >= 0)
		return expr_new(
			p, (struct expr){
				   .kind = EXPR_MASK, .type = type, .a = a, .value = b->value });
	if (kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT)
		type = expr_common_type(a->type, a->type);
	else if (kind == EXPR_LOGICAL_OR || kind == EXPR_LOGICAL_AND || kind >= EXPR_EQUAL)
		type = C_INT;
	return expr_new(p, (struct expr){ .kind = kind, .type = type, .a = a, .b = b });
}

const struct expr *expr_choice(struct expr_parser *p, const struct expr *condition,
			       const struct expr *b, const struct expr *c)
{
	if (!if_number(condition) || !b || !c)
		return NULL;
	if (condition->kind == EXPR_CONSTANT && !(expr_is_number(b) && expr_is_number(c)))
		return condition->value ? b : c;

	struct expr node = { .kind = EXPR_TEXT_CHOICE, .a = condition, .b = b, .c = c };

	if (expr_is_number(b) && expr_is_number(c)) {
		node.kind = EXPR_CHOICE;
		node.type = expr_common_type(b->type, c->type);
	}
	return expr_new(p, node);
}
