/* SPDX-License-Identifier: GPL-2.0-only */
/* A compiled --where: what where_parse.c builds and where.c evaluates. */
#ifndef PTD_VALUES_CONDITION_H
#define PTD_VALUES_CONDITION_H

#include "values/where.h"

enum condition_kind {
	CONDITION_ANY, /* of its operands */
	CONDITION_ALL,
	CONDITION_NOT,
	CONDITION_ORDER, /* == != < <= > >= */
	CONDITION_BITS,	 /* & */
	CONDITION_GLOB,	 /* ~ */
};

/* How a value stands to a constant. */
enum value_order {
	ORDER_LESS = 1 << 0,
	ORDER_EQUAL = 1 << 1,
	ORDER_GREATER = 1 << 2,
	ORDER_NONE = 1 << 3, /* a NaN, or text against a number */
};

/* Packed, as an arena does not align for 128 bits. */
struct __attribute__((packed, aligned(8))) where_constant {
	enum ptd_field_type type; /* PTD_FIELD_SIGNED for any integer; or a float or a string */
	__int128 integer;	  /* so that every s64 and u64 has its own value */
	__int128 as_signed;	  /* what a signed value is compared with */
	double real;
	const char *text;
	size_t length;
};

/* A chain of && or || is one condition, so only parentheses and ! make the tree deep. */
struct condition {
	enum condition_kind kind;
	const struct condition *operands; /* the first */
	const struct condition *next;	  /* operand of the same condition */
	struct value_ref ref;
	unsigned int orders; /* those that make it true */
	struct where_constant constant;
};

struct where {
	const struct condition *root;
	bool reads_branches;
	struct arena arena;
};

#endif
