/* SPDX-License-Identifier: GPL-2.0-only */
/* A `print fmt`, compiled to steps that each write some literal text and then one argument. */
#ifndef PTD_TRACEPOINT_PRINT_FMT_H
#define PTD_TRACEPOINT_PRINT_FMT_H

#include "tracepoint/expr.h"

#define WIDTH_MAX 256 /* a larger width, or precision of a number, is cut to this */

enum print_step_kind {
	/* The commonest conversions, numbers first. Only hexadecimal is padded, with zeros. */
	STEP_SIGNED,
	STEP_UNSIGNED,
	STEP_HEX,
	STEP_STRING,

	STEP_PROBE_STRING, /* in quotes, or "(fault)" */
	STEP_GENERAL,	   /* any conversion */
	STEP_END,	   /* has no argument */
};

/* What stands between a `%` and the end of its conversion. */
struct print_conversion {
	char letter;
	char extension[8]; /* what follows %p */
	bool left, zero, plus, space, alternate;
	int width;
	int precision; /* negative if there is none */
};

struct print_step {
	enum print_step_kind kind;
	unsigned int bits; /* how many bits of the argument are printed */
	struct span literal;
	/* For a plain field, the 64-bit word that ends with it: one load serves every size. */
	struct {
		bool is_set;
		bool swap;
		u8 shift; /* brings the bits that count to the top */
		u32 offset;
	} word;
	const struct expr *argument;
	const struct expr *width, *precision; /* for a `*` */
	struct print_conversion conversion;
};

/* Sets the steps, and refines how fields are shown. Fails with PTD_E_FORMAT or PTD_E_NOMEM. */
int print_fmt_compile(struct tracepoint *tp, const char *text, struct arena *arena);

#endif
