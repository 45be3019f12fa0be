// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/frame_program.h"

#define OPERAND_BITS 0x3f /* of the three instructions that hold an operand in their first byte */
#define FORMAT_BITS 0x0f  /* of a pointer encoding */
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c

u64 frame_read_pointer(struct cursor *c, const struct common_entry *common, u8 encoding)
{
	u64 value = 0;

	if ((encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel)
		value = common->section_address + cursor_offset(c);
	else if (encoding & ~FORMAT_BITS)
		cursor_fail(c);
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		value += cursor_uint(c, common->address_size);
		break;
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		value += cursor_leb(c, encoding & DW_EH_PE_signed);
		break;
	case DW_EH_PE_udata2:
	case DW_EH_PE_udata4:
	case DW_EH_PE_udata8:
		value += cursor_uint(c, 1u << ((encoding & 7) - 1));
		break;
	case DW_EH_PE_sdata2:
	case DW_EH_PE_sdata4:
	case DW_EH_PE_sdata8:
		value += cursor_signed(c, 1u << ((encoding & 7) - 1));
		break;
	default:
		cursor_fail(c);
	}
	return value & largest_address(common->address_size);
}

void frame_program_start(struct frame_program *program, const struct common_entry *common,
			 struct cursor code, u64 address)
{
	program->common = common;
	program->code = code;
	program->address = address;
	program->row = common->first_row;
	program->remembered_count = 0;
}

static struct value_rule with_offset(enum value_source source, u64 offset)
{
	return (struct value_rule){ .source = offset == (u64)(s32)offset ? source : VALUE_UNDEFINED,
				    .offset = (s32)offset };
}

static struct value_rule in_register(u64 number, u64 offset)
{
	struct value_rule rule = with_offset(VALUE_REGISTER, offset);

	rule.operand = (u16)MIN(number, UINT16_MAX);
	return rule;
}

static struct value_rule read_expression(struct cursor *c, enum value_source source)
{
	u64 size = cursor_uleb(c);
	struct value_rule rule = with_offset(source, cursor_offset(c));

	if (!cursor_take(c, size) || size > UINT16_MAX)
		rule.source = VALUE_UNDEFINED;
	rule.operand = (u16)size;
	return rule;
}

static struct value_rule read_register_rule(struct frame_program *program, u8 opcode, u64 number)
{
	const struct common_entry *common = program->common;
	struct cursor *c = &program->code;

	switch (opcode) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
		return with_offset(VALUE_AT_CFA, cursor_uleb(c) * common->data_unit);
	case DW_CFA_offset_extended_sf:
		return with_offset(VALUE_AT_CFA, cursor_sleb(c) * common->data_unit);
	case DW_CFA_GNU_negative_offset_extended:
		return with_offset(VALUE_AT_CFA, -cursor_uleb(c) * common->data_unit);
	case DW_CFA_val_offset:
		return with_offset(VALUE_CFA, cursor_uleb(c) * common->data_unit);
	case DW_CFA_val_offset_sf:
		return with_offset(VALUE_CFA, cursor_sleb(c) * common->data_unit);
	case DW_CFA_register:
		return in_register(cursor_uleb(c), 0);
	case DW_CFA_expression:
		return read_expression(c, VALUE_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(c, VALUE_EXPRESSION);
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		return common->first_row.registers[MIN(number, RULE_REGISTERS - 1)];
	case DW_CFA_undefined:
		return with_offset(VALUE_UNDEFINED, 0);
	case DW_CFA_same_value:
		return with_offset(VALUE_UNCHANGED, 0);
	default:
		cursor_fail(c);
		return with_offset(VALUE_UNDEFINED, 0);
	}
}

static void set_register(struct frame_program *program, u8 opcode, u64 number)
{
	struct value_rule rule = read_register_rule(program, opcode, number);

	rule.target = (u8)number;
	if (number < RULE_REGISTERS)
		program->row.registers[number] = rule;
}

static void set_cfa(struct frame_row *row, u64 number, u64 offset)
{
	row->cfa = in_register(number, offset);
	row->cfa_offset = row->cfa.offset;
}

static void set_cfa_offset(struct frame_row *row, u64 offset)
{
	if (row->cfa.source == VALUE_REGISTER)
		set_cfa(row, row->cfa.operand, offset);
	row->cfa_offset = (s32)offset;
}

/* Any instruction that stays within the row. */
static void change_row(struct frame_program *program, u8 opcode)
{
	struct frame_row *row = &program->row;
	struct cursor *c = &program->code;
	u64 number;

	switch (opcode) {
	case DW_CFA_def_cfa:
		number = cursor_uleb(c);
		set_cfa(row, number, cursor_uleb(c));
		break;
	case DW_CFA_def_cfa_sf:
		number = cursor_uleb(c);
		set_cfa(row, number, cursor_sleb(c) * program->common->data_unit);
		break;
	case DW_CFA_def_cfa_register:
		set_cfa(row, cursor_uleb(c), (u64)row->cfa_offset);
		break;
	case DW_CFA_def_cfa_offset:
		set_cfa_offset(row, cursor_uleb(c));
		break;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa_offset(row, cursor_sleb(c) * program->common->data_unit);
		break;
	case DW_CFA_def_cfa_expression:
		row->cfa = read_expression(c, VALUE_EXPRESSION);
		break;
	case DW_CFA_remember_state:
		if (program->remembered_count < REMEMBERED_ROWS_MAX)
			program->remembered[program->remembered_count++] = *row;
		else
			cursor_fail(c);
		break;
	case DW_CFA_restore_state:
		if (program->remembered_count)
			*row = program->remembered[--program->remembered_count];
		else
			cursor_fail(c);
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(c);
		break;
	/* The unwinder clears an arm64 signature from every return address, signed or not. */
	case DW_CFA_AARCH64_negate_ra_state:
	case CFA_NEGATE_RA_STATE_WITH_PC:
	case DW_CFA_nop:
		break;
	default:
		if (opcode > OPERAND_BITS)
			set_register(program, opcode & (u8)~OPERAND_BITS, opcode & OPERAND_BITS);
		else
			set_register(program, opcode, cursor_uleb(c));
	}
}

bool frame_program_next_row(struct frame_program *program)
{
	const struct common_entry *common = program->common;
	struct cursor *c = &program->code;
	u64 start = program->address;

	while (program->address == start && cursor_left(c)) {
		u8 opcode = cursor_u8(c);

		if ((opcode & ~OPERAND_BITS) == DW_CFA_advance_loc)
			program->address += (opcode & OPERAND_BITS) * common->code_unit;
		else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
			program->address += cursor_uint(c, 1u << (opcode - DW_CFA_advance_loc1)) *
					    common->code_unit;
		else if (opcode == DW_CFA_set_loc)
			program->address = frame_read_pointer(c, common, common->address_encoding);
		else
			change_row(program, opcode);
	}
	if (program->address == start)
		program->address = UINT64_MAX;
	return !c->overran && program->address > start;
}

bool frame_program_rule(const struct frame_program *program, union frame_rule_buffer *buffer)
{
	const struct frame_row *row = &program->row;
	u8 return_register = program->common->return_register;
	struct frame_rule *rule = &buffer->rule;

	*rule = (struct frame_rule){
		.expressions = program->code.start,
		.cfa = row->cfa,
		.return_register = return_register,
		.is_signal = program->common->is_signal,
		.is_outermost = row->registers[return_register].source == VALUE_UNDEFINED,
	};
	for (size_t i = 0; i < RULE_REGISTERS; i++)
		if (row->registers[i].source != VALUE_UNCHANGED)
			rule->changed[rule->count++] = row->registers[i];
	return row->cfa.source == VALUE_REGISTER || row->cfa.source == VALUE_EXPRESSION ||
	       rule->is_outermost;
}
