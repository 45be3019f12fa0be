/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the instructions of call frame information, which describe a function row by row. */
#ifndef PTD_SYMBOLS_DWARF_FRAME_PROGRAM_H
#define PTD_SYMBOLS_DWARF_FRAME_PROGRAM_H

#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/frame_rule.h"

#define REMEMBERED_ROWS_MAX 16

struct frame_row {
	struct value_rule cfa;
	s32 cfa_offset; /* outlasts an expression: an instruction may then set the register alone */
	struct value_rule registers[RULE_REGISTERS];
};

/* A CIE: what the descriptions of several functions have in common. */
struct common_entry {
	u64 section_address;
	u64 code_unit;
	u64 data_unit;
	u8 address_size;
	u8 address_encoding;
	u8 return_register;
	bool has_augmentation_data;
	bool is_signal;
	struct frame_row first_row;
};

struct frame_program {
	const struct common_entry *common;
	struct cursor code; /* its offsets are the section's */
	u64 address;	    /* where the next row starts */
	struct frame_row row;
	size_t remembered_count;
	struct frame_row remembered[REMEMBERED_ROWS_MAX];
};

/* Reads a DW_EH_PE_ value. The cursor fails if it is relative to anything but its own place. */
u64 frame_read_pointer(struct cursor *c, const struct common_entry *common, u8 encoding);

void frame_program_start(struct frame_program *program, const struct common_entry *common,
			 struct cursor code, u64 address);

/*
 * Runs until `row` is complete, and sets `address` to where that row ends: UINT64_MAX for the last.
 * False if an instruction is damaged or unknown.
 */
bool frame_program_next_row(struct frame_program *program);

/* False if the row does not define the CFA. */
bool frame_program_rule(const struct frame_program *program, union frame_rule_buffer *buffer);

#endif
