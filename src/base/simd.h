/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The routines that use vector instructions, chosen at run time. Each has a scalar twin in
 * simd_scalar.c that defines its result.
 */
#ifndef PTD_BASE_SIMD_H
#define PTD_BASE_SIMD_H

#include "base/util.h"

#define HEX_ROW_BYTES 16
#define HEX_ROW_WIDTH (3 * HEX_ROW_BYTES)

struct simd {
	const char *name;

	/* The first place where `first` is followed by `second`, or NULL. */
	const u8 *(*find_pair)(const u8 *from, const u8 *end, u8 first, u8 second);

	/* The first place where `first`, `second` stands eight times running, or NULL. */
	const u8 *(*find_pair_run)(const u8 *from, const u8 *end, u8 first, u8 second);

	/* The first byte that is not zero, or `end`. */
	const u8 *(*skip_zeros)(const u8 *from, const u8 *end);

	/* Writes " xx" for the first `count` of 16 readable bytes, and spaces for the others. */
	void (*hex_row)(char *out, const u8 *bytes, size_t count);

	/* Writes those bytes as ASCII, '.' for what is not printable, and spaces for the others. */
	void (*ascii_row)(char *out, const u8 *bytes, size_t count);
};

extern const struct simd simd_scalar;
#ifdef __x86_64__
extern const struct simd simd_avx2;
#endif

/* The best that this CPU has, unless PTDUMP_SIMD=scalar. */
const struct simd *simd_select(void);

#endif
