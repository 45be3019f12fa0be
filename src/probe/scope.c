// SPDX-License-Identifier: GPL-2.0-only
#include "probe/scope.h"

#include "probe/die.h"

static bool covers(Dwarf_Die *block, u64 address)
{
	return !die_entry(block) || dwarf_haspc(block, address) > 0;
}

static bool list_block(Dwarf_Die *block, u64 address, int depth, struct variables *variables)
{
	die_for_each_child(child, block)
		if (die_is_variable(&child) && dwarf_diename(&child) &&
		    !dwarf_hasattr(&child, DW_AT_declaration) && !vec_push(&variables->list, child))
			return false;
	die_for_each_child(child, block)
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DIE_DEPTH_MAX &&
		    covers(&child, address) && !list_block(&child, address, depth + 1, variables))
			return false;
	return true;
}

bool scope_list_locals(struct point *point, struct variables *variables)
{
	Dwarf_Die origin;

	/* A copy leaves out static variables, and those of which nothing remains. */
	if (die_reference(&point->scope, DW_AT_abstract_origin, &origin) &&
	    !list_block(&origin, point->address, DIE_DEPTH_MAX, variables))
		return false;
	return list_block(&point->scope, point->address, 0, variables);
}

static bool find_definition(Dwarf_Die *parent, struct span name, bool only_external, int depth,
			    Dwarf_Die *variable)
{
	die_for_each_child(child, parent) {
		if (dwarf_tag(&child) == DW_TAG_namespace && depth < DIE_DEPTH_MAX &&
		    find_definition(&child, name, only_external, depth + 1, variable))
			return true;
		if (dwarf_tag(&child) == DW_TAG_variable && die_is_called(&child, name) &&
		    !dwarf_hasattr(&child, DW_AT_declaration) &&
		    (!only_external || (dwarf_hasattr_integrate(&child, DW_AT_external) &&
					dwarf_hasattr(&child, DW_AT_location)))) {
			*variable = child;
			return true;
		}
	}
	return false;
}

bool scope_find_global(const struct program *program, struct point *point, const char *name,
		       Dwarf_Die *variable)
{
	Dwarf_Die unit;

	if (dwarf_diecu(&point->function, &unit, NULL, NULL) &&
	    find_definition(&unit, span_of(name), false, 0, variable))
		return true;
	for (Dwarf_CU *next = NULL; die_next_unit(program->dwarf, &next, &unit);)
		if (find_definition(&unit, span_of(name), true, 0, variable))
			return true;
	return false;
}
