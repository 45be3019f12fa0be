/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arguments of a `print fmt`: C expressions over a payload, and the kernel's print helpers.
 * libtraceevent's own tree will not do. It has no types, so signed values compare wrongly; it
 * cannot hold a probe's string array; and malformed arguments crash the parser that builds it.
 */
#ifndef PTD_TRACEPOINT_EXPR_H
#define PTD_TRACEPOINT_EXPR_H

#include "tracepoint/format.h"

enum expr_kind {
	/* Numbers. */
	EXPR_CONSTANT, /* value */
	EXPR_LOAD,     /* a scalar or an element of `field`, at offset `value` */
	EXPR_MASK,     /* a & value, where a is a load: the commonest test */
	EXPR_ELEMENT,  /* field[a] */
	EXPR_LENGTH,   /* of `field`, in bytes */
	EXPR_CAST,
	EXPR_BYTE_SWAP,
	EXPR_CHOICE, /* a ? b : c */
	EXPR_LOGICAL_OR,
	EXPR_LOGICAL_AND,
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_SHIFT_LEFT,
	EXPR_SHIFT_RIGHT,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_REMAINDER,
	EXPR_EQUAL,
	EXPR_NOT_EQUAL,
	EXPR_LESS,
	EXPR_LESS_EQUAL,
	EXPR_GREATER,
	EXPR_GREATER_EQUAL,

	/* What only %s or %p can print. */
	EXPR_RECORD, /* REC itself */
	EXPR_BYTES,  /* those of `field`, or of its string number `value` */
	EXPR_TEXT,   /* text */
	EXPR_TEXT_CHOICE,
	EXPR_FLAGS,	/* the labels of the bits of a, with `text` between them */
	EXPR_SYMBOLIC,	/* the label of a */
	EXPR_HEX,	/* b bytes of a, with `text` between them */
	EXPR_ARRAY,	/* b elements of a, each of c bytes */
	EXPR_HEX_ARRAY, /* the same, as {0x1,0x2} */
	EXPR_BITMASK,
	EXPR_CPU_LIST,
};

struct expr_label {
	u64 value;
	struct span text;
	struct expr_label *next;
};

/* All text in it is safe for a terminal. */
struct expr {
	enum expr_kind kind;
	struct c_type type; /* of a number */
	bool is_unresolved; /* uses a name whose value only the kernel knows */
	u8 depth;
	u64 value;
	struct tracepoint_field *field;
	const struct expr *a, *b, *c;
	struct span text;
	const struct expr_label *labels;
};

struct expr_parser {
	const char *next;
	struct tracepoint *tp;
	struct arena *arena;
	unsigned int nesting;
	bool out_of_memory;
};

/* Parses one argument. NULL if it is malformed or cannot be evaluated. */
const struct expr *expr_parse(struct expr_parser *p);

/* Decodes the character at `*text` in a C string, and moves past it. */
char take_string_char(const char **text);

/* Frees `text`, and returns a copy in the arena that is followed by TEXT_SLACK readable bytes. */
struct span expr_keep_text(struct expr_parser *p, struct buf *text);
#define TEXT_SLACK 32

static inline bool expr_is_number(const struct expr *e)
{
	return e->kind < EXPR_RECORD;
}

/* The type in which C does arithmetic on these two. */
struct c_type expr_common_type(struct c_type a, struct c_type b);

u64 expr_compute(const struct expr *e, struct span payload);

/* Extended to 64 bits by its type. `payload` has at least the tracepoint's fixed size. */
static inline u64 expr_value(const struct expr *e, struct span payload)
{
	if (e->kind == EXPR_LOAD)
		return field_load(e->field, payload.data + e->value);
	if (e->kind == EXPR_MASK)
		return field_load(e->a->field, payload.data + e->a->value) & e->value;
	return e->kind == EXPR_CONSTANT ? e->value : expr_compute(e, payload);
}

/* For EXPR_BYTES; empty if they are not in the payload. */
static inline struct span expr_bytes(const struct expr *e, struct span payload)
{
	struct span bytes;

	if (e->field->shape == SHAPE_ARRAY)
		return (struct span){ payload.data + e->field->offset, e->field->size };
	field_locate(e->field, payload, e->value, &bytes);
	return bytes;
}

#endif
