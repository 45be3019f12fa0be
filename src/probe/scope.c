// SPDX-License-Identifier: GPL-2.0-only
#include "probe/scope.h"

#include "base/idmap.h"
#include "probe/die.h"

static bool covers(Dwarf_Die *block, u64 address)
{
	return !die_entry(block) || dwarf_haspc(block, address) > 0;
}

static int add_local(struct variables *variables, Dwarf_Die *die, const char *name,
		     unsigned int depth, struct error *err)
{
	struct local_variable local = { .die = *die,
					.name = name,
					.name_hash = hash_bytes(name, strlen(name)),
					.depth = depth,
					.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter };

	vec_for_each(other, &variables->list) {
		if (other->name_hash != local.name_hash || strcmp(other->name, name) != 0)
			continue;
		if (depth >= other->depth) {
			other->die = *die;
			other->depth = depth;
		}
		return 0;
	}
	if (variables->list.count == LOCALS_MAX)
		return error_fail(err, PTD_E_LIMIT, "more than %d variables are in scope",
				  LOCALS_MAX);
	return vec_push(&variables->list, local) ? 0 : error_nomem(err);
}

static int list_block(Dwarf_Die *block, u64 address, bool with_inner_blocks,
		      struct variables *variables, struct error *err)
{
	struct die_walk walk = { .die = *block };
	int result = 0;

	for (bool descend = true; !result && die_walk_next(&walk, descend);) {
		int tag = dwarf_tag(&walk.die);
		const char *name = die_is_variable(&walk.die) ? dwarf_diename(&walk.die) : NULL;

		descend = tag == DW_TAG_lexical_block && with_inner_blocks &&
			  covers(&walk.die, address);
		if (name && !dwarf_hasattr(&walk.die, DW_AT_declaration))
			result = add_local(variables, &walk.die, name, walk.depth, err);
	}
	return result;
}

int scope_list_locals(struct point *point, struct variables *variables, struct error *err)
{
	Dwarf_Die origin;
	int result = 0;

	/* A copy leaves out static variables, and those of which nothing remains. */
	if (die_reference(&point->scope, DW_AT_abstract_origin, &origin))
		result = list_block(&origin, point->address, false, variables, err);
	return result ? result : list_block(&point->scope, point->address, true, variables, err);
}

static bool find_definition(Dwarf_Die *unit, struct span name, bool only_external,
			    Dwarf_Die *variable)
{
	struct die_walk walk = { .die = *unit };

	for (bool descend = true; die_walk_next(&walk, descend);) {
		Dwarf_Die *die = &walk.die;

		descend = dwarf_tag(die) == DW_TAG_namespace;
		if (dwarf_tag(die) == DW_TAG_variable && die_is_called(die, name) &&
		    !dwarf_hasattr(die, DW_AT_declaration) &&
		    (!only_external || (dwarf_hasattr_integrate(die, DW_AT_external) &&
					dwarf_hasattr(die, DW_AT_location)))) {
			*variable = *die;
			return true;
		}
	}
	return false;
}

bool scope_find_in_unit(struct point *point, const char *name, Dwarf_Die *variable)
{
	Dwarf_Die unit;

	return dwarf_diecu(&point->function, &unit, NULL, NULL) &&
	       find_definition(&unit, span_of(name), false, variable);
}

bool scope_find_external(const struct program *program, const char *name, Dwarf_Die *variable)
{
	Dwarf_Die unit;

	for (Dwarf_CU *next = NULL; die_next_unit(program->dwarf, &next, &unit);)
		if (find_definition(&unit, span_of(name), true, variable))
			return true;
	return false;
}
