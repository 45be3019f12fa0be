// SPDX-License-Identifier: GPL-2.0-only
#include "probe/prologue.h"

static bool is_optimized(Dwarf_Die *die)
{
	for (struct die_walk walk = { .die = *die }; die_walk_next(&walk, true);)
		if (die_has_location_list(&walk.die))
			return true;
	return false;
}

static bool unit_is_optimized(struct prologue_cache *cache, Dwarf_Die *unit)
{
	if (cache->unit != unit->addr)
		*cache = (struct prologue_cache){ unit->addr, is_optimized(unit) };
	return cache->is_optimized;
}

static bool keeps_parameters_in_frame(Dwarf_Die *function)
{
	die_for_each_child(child, function) {
		Dwarf_Attribute location;
		Dwarf_Op *ops;
		size_t count;

		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return !LIBDW_FAILS(dwarf_getlocation(
				       dwarf_attr(&child, DW_AT_location, &location), &ops,
				       &count)) &&
			       count == 1 && ops[0].atom == DW_OP_fbreg;
	}
	return false;
}

/* The second row of the function's line table, which is where debuggers stop too. */
static u64 end_of_prologue(Dwarf_Die *unit, Dwarf_Die *function, u64 entry)
{
	Dwarf_Lines *lines;
	size_t count;
	bool inside = false;

	if (LIBDW_FAILS(dwarf_getsrclines(unit, &lines, &count)))
		return entry;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		bool ends_sequence = true, ends_prologue = false;
		Dwarf_Addr address = 0;

		dwarf_lineaddr(row, &address);
		dwarf_lineendsequence(row, &ends_sequence);
		dwarf_lineprologueend(row, &ends_prologue);
		if (inside)
			return dwarf_haspc(function, address) > 0 ? address : entry;
		inside = address == entry && !ends_sequence;
		if (inside && ends_prologue)
			break;
	}
	return entry;
}

u64 prologue_skip(struct prologue_cache *cache, Dwarf_Die *unit, Dwarf_Die *function, u64 entry)
{
	if (is_optimized(function) ||
	    (!keeps_parameters_in_frame(function) && unit_is_optimized(cache, unit)))
		return entry;
	return end_of_prologue(unit, function, entry);
}
