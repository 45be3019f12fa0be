// SPDX-License-Identifier: GPL-2.0-only
#include "probe/types.h"

#define BASE_TYPES_MAX 1024 /* searched for one member; damaged types can contain themselves */

bool type_is_reference(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_reference_type ||
	       dwarf_tag(type) == DW_TAG_rvalue_reference_type;
}

bool type_is_pointer(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_pointer_type || type_is_reference(type);
}

u64 type_size(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

bool type_is_signed(Dwarf_Die *type)
{
	Dwarf_Die underlying;
	u64 encoding;

	if (dwarf_tag(type) == DW_TAG_enumeration_type && die_type(type, &underlying))
		type = &underlying;
	return die_number(type, DW_AT_encoding, &encoding) &&
	       (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ||
		encoding == DW_ATE_signed_fixed);
}

static bool member_offset(Dwarf_Die *member, u64 *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &location))
		return !dwarf_hasattr(member, DW_AT_declaration);
	if (LIBDW_FAILS(dwarf_getlocation(&location, &ops, &count)) || count != 1 ||
	    ops[0].atom != DW_OP_plus_uconst)
		return !dwarf_formudata(&location, offset);
	*offset = ops[0].number;
	return true;
}

static bool find_member(Dwarf_Die *type, struct span name, int *types_left, Dwarf_Die *member,
			u64 *offset)
{
	u64 own;

	die_for_each_child(child, type) {
		if (dwarf_tag(&child) == DW_TAG_member && die_is_called(&child, name) &&
		    member_offset(&child, &own)) {
			*member = child;
			*offset += own;
			return true;
		}
	}
	die_for_each_child(child, type) {
		Dwarf_Die inner;

		if ((dwarf_tag(&child) == DW_TAG_inheritance ||
		     (dwarf_tag(&child) == DW_TAG_member && !dwarf_diename(&child))) &&
		    --*types_left > 0 && member_offset(&child, &own) && die_type(&child, &inner) &&
		    find_member(&inner, name, types_left, member, offset)) {
			*offset += own;
			return true;
		}
	}
	return false;
}

bool type_find_member(Dwarf_Die *type, struct span name, Dwarf_Die *member, u64 *offset)
{
	int types_left = BASE_TYPES_MAX;

	return find_member(type, name, &types_left, member, offset);
}

static void print_type(Dwarf_Die *owner, int depth, struct buf *out)
{
	static const char *const keywords[] = { [DW_TAG_structure_type] = "struct ",
						[DW_TAG_union_type] = "union ",
						[DW_TAG_enumeration_type] = "enum " };
	static const char *const suffixes[] = { [DW_TAG_pointer_type] = "*",
						[DW_TAG_array_type] = "*",
						[DW_TAG_reference_type] = "&",
						[DW_TAG_rvalue_reference_type] = "&&" };
	Dwarf_Die type;

	if (depth == DIE_DEPTH_MAX || !die_reference(owner, DW_AT_type, &type)) {
		buf_puts(out, "void");
		return;
	}

	size_t tag = (size_t)dwarf_tag(&type);
	const char *name = dwarf_diename(&type);

	if (tag < ARRAY_SIZE(keywords) && keywords[tag]) {
		buf_printf(out, "%s%s", keywords[tag], name ? name : "");
	} else if (name) {
		buf_puts(out, name);
	} else if (tag == DW_TAG_subroutine_type) {
		buf_puts(out, "(function_type)");
	} else {
		print_type(&type, depth + 1, out);
		if (tag < ARRAY_SIZE(suffixes) && suffixes[tag])
			buf_puts(out, suffixes[tag]);
	}
}

void die_print_type(Dwarf_Die *variable, struct buf *out)
{
	print_type(variable, 0, out);
}
