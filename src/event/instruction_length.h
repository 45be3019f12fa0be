/* SPDX-License-Identifier: GPL-2.0-only */
/* The length of x86 instructions that are newer than Zydis, from the form of their encoding. */
#ifndef PTD_EVENT_INSTRUCTION_LENGTH_H
#define PTD_EVENT_INSTRUCTION_LENGTH_H

#include "base/util.h"

/* How many of the first bytes are legacy prefixes or, in 64-bit mode, REX prefixes. */
size_t instruction_prefixes(const u8 *bytes, size_t size, unsigned int mode);

/*
 * For VEX, EVEX and the legacy opcodes that new instructions are added under, none of which
 * branch. Zero for any other, and if the instruction does not end within `size` bytes.
 */
size_t instruction_length(const u8 *bytes, size_t size, unsigned int mode);

#endif
