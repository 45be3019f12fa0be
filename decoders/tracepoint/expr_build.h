/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes the nodes of an expression: checks their operands, gives them C's types and folds
 * constants. Each function returns NULL if an operand is NULL or of the wrong kind.
 */
#ifndef PTD_TRACEPOINT_EXPR_BUILD_H
#define PTD_TRACEPOINT_EXPR_BUILD_H

#include "tracepoint/expr.h"

/* Of a tree, and of the parser's calls. It bounds the stack. */
#define EXPR_DEPTH_MAX 200

/* A copy of `node`, whose operands are not checked. */
const struct expr *expr_new(struct expr_parser *p, struct expr node);

const struct expr *expr_constant(struct expr_parser *p, u64 value, struct c_type type);
const struct expr *expr_field(struct expr_parser *p, struct tracepoint_field *field);
const struct expr *expr_index(struct expr_parser *p, const struct expr *array,
			      const struct expr *index);

/* A cast to an unknown type, or of what is not a number, changes nothing. */
const struct expr *expr_cast(struct expr_parser *p, const struct expr *a, struct c_type type);
const struct expr *expr_binary(struct expr_parser *p, enum expr_kind kind, const struct expr *a,
			       const struct expr *b);
const struct expr *expr_choice(struct expr_parser *p, const struct expr *condition,
			       const struct expr *b, const struct expr *c);

static inline const struct expr *if_number(const struct expr *e)
{
	return e && expr_is_number(e) ? e : NULL;
}

static inline const struct expr *if_kind(const struct expr *e, enum expr_kind kind)
{
	return e && e->kind == kind ? e : NULL;
}

#endif
