/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How to get from the registers at one instruction to those of the caller. Registers have their
 * DWARF numbers. The CFA is the canonical frame address: the stack pointer before the call.
 */
#ifndef PTD_SYMBOLS_DWARF_FRAME_RULE_H
#define PTD_SYMBOLS_DWARF_FRAME_RULE_H

#include "base/arena.h"
#include "base/idmap.h"

/* Registers with higher numbers never lead to a caller on the architectures that are unwound. */
#define RULE_REGISTERS 33

enum __attribute__((packed)) value_source {
	VALUE_UNCHANGED,
	VALUE_UNDEFINED,
	VALUE_AT_CFA,	     /* in memory at the CFA plus `offset` */
	VALUE_CFA,	     /* the CFA plus `offset` */
	VALUE_REGISTER,	     /* register `operand` plus `offset` */
	VALUE_AT_EXPRESSION, /* in memory, where an expression says */
	VALUE_EXPRESSION,
};

/* An expression is `operand` bytes, at `offset` in the rule's `expressions`. */
struct value_rule {
	u8 target; /* the register that gets the value */
	enum value_source source;
	u16 operand;
	s32 offset;
};

/* Immutable, and compared as bytes, so it has no padding. */
struct frame_rule {
	const u8 *expressions;
	struct value_rule cfa;
	u16 return_register;
	u16 count;
	bool is_signal;	   /* the caller was interrupted, so its address is not a return address */
	bool is_outermost; /* there is no caller */
	bool is_inferred;  /* from the code and conventions, for lack of call frame information */
	bool lacks_sp;	   /* the CFA is not the caller's stack pointer, which stays unknown */
	struct value_rule changed[];
};

/* Room for any rule. */
union frame_rule_buffer {
	struct frame_rule rule;
	u8 bytes[sizeof(struct frame_rule) + RULE_REGISTERS * sizeof(struct value_rule)];
};

/* The one copy of `rule` in `arena`, which `shared` keeps track of. NULL if memory ran out. */
const struct frame_rule *frame_rule_share(const struct frame_rule *rule, struct idmap *shared,
					  struct arena *arena);

#endif
