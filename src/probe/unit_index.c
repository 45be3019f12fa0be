// SPDX-License-Identifier: GPL-2.0-only
#include "probe/unit_index.h"

/* Damaged entries can all share one long list, which would take quadratic time to read. */
#define FUNCTION_RANGES_MAX 4096
#define DECLARATION_HOPS_MAX 8
#define FOREIGN_LOADS_MAX 1024 /* damaged entries can refer to two large units in turn */

/* What is around an entry. Each is one more than an index, or zero for none. */
struct enclosing {
	size_t function;
	size_t innermost; /* the function, or an inlined copy in it */
	size_t name;
};

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_module;
}

/* Before DWARF 5, a class declares its static variable as a member. */
static bool declares_global(Dwarf_Die *die, int tag, bool is_in_function)
{
	return !is_in_function && (tag == DW_TAG_variable ||
				   (tag == DW_TAG_member && dwarf_hasattr(die, DW_AT_declaration)));
}

bool unit_index_load(struct unit_index *index, Dwarf_Die *unit)
{
	struct enclosing enclosing[DIE_DEPTH_MAX + 1] = { 0 };
	struct die_walk walk = { .die = *unit };

	if (index->unit.addr == unit->addr)
		return true;
	index->unit = *unit;
	index->functions.count = index->names.count = index->ranges.count = 0;
	index->has_ranges = false;
	for (bool descend = true; die_walk_next(&walk, descend);) {
		struct enclosing here = enclosing[walk.depth - 1];
		int tag = dwarf_tag(&walk.die);

		descend = is_named_scope(tag) || tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_inlined_subroutine || tag == DW_TAG_try_block ||
			  tag == DW_TAG_catch_block;
		if (is_named_scope(tag) || tag == DW_TAG_typedef ||
		    declares_global(&walk.die, tag, here.function)) {
			if (!vec_push(&index->names, (struct unit_name){ walk.die, here.name }))
				return false;
			here.name = index->names.count;
		}
		if (tag == DW_TAG_subprogram && dwarf_hasattr(&walk.die, DW_AT_declaration))
			here.function = 0;
		else if (tag == DW_TAG_subprogram)
			here.function = here.innermost = index->functions.count + 1;
		if (here.function && die_is_function(&walk.die)) {
			if (!vec_push(&index->functions,
				      (struct unit_function){ walk.die, here.innermost - 1,
							      here.function - 1 }))
				return false;
			here.innermost = index->functions.count;
		}
		enclosing[walk.depth] = here;
	}
	return true;
}

bool unit_index_load_ranges(struct unit_index *index)
{
	for (size_t i = 0; !index->has_ranges && i < index->functions.count; i++) {
		Dwarf_Die *die = &index->functions.items[i].die;
		Dwarf_Addr base, start, end;
		ptrdiff_t next = 0;

		for (int count = 0; count < FUNCTION_RANGES_MAX &&
				    (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
		     count++)
			if (!vec_push(&index->ranges, (struct unit_range){ start, end, i }))
				return false;
	}
	index->has_ranges = true;
	return true;
}

static int compare_to_name(const void *die, const void *name)
{
	return COMPARE((uintptr_t)((const Dwarf_Die *)die)->addr,
		       (uintptr_t)((const struct unit_name *)name)->die.addr);
}

static void print_scopes(struct unit_index *index, size_t scope, struct buf *out)
{
	if (!scope)
		return;

	struct unit_name *entry = &index->names.items[scope - 1];
	const char *name = dwarf_diename(&entry->die);

	print_scopes(index, entry->parent, out);
	if (name)
		buf_printf(out, "%s::", name);
}

static Dwarf_Die declaration_of(Dwarf_Die *die)
{
	Dwarf_Die declaration = *die;
	Dwarf_Attribute link;

	for (int hops = 0; hops < DECLARATION_HOPS_MAX; hops++)
		if ((!dwarf_attr(&declaration, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&declaration, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &declaration))
			break;
	return declaration;
}

void unit_index_print_name(struct unit_index *index, Dwarf_Die *die, struct buf *out)
{
	Dwarf_Die declaration = declaration_of(die);
	const struct unit_name *found =
		index->names.count ? bsearch(&declaration, index->names.items, index->names.count,
					     sizeof(*found), compare_to_name)
				   : NULL;
	const char *name = dwarf_diename(die);

	print_scopes(index, found ? found->parent : 0, out);
	buf_puts(out, name ? name : "");
}

void die_print_name(Dwarf_Die *die, struct unit_index *scratch, struct buf *out)
{
	Dwarf_Die declaration = declaration_of(die), unit;
	bool may_load = declaration.cu == die->cu || declaration.cu == scratch->unit.cu ||
			scratch->foreign_loads++ < FOREIGN_LOADS_MAX;

	if (may_load && dwarf_diecu(&declaration, &unit, NULL, NULL) &&
	    !unit_index_load(scratch, &unit))
		out->failed = true;
	else
		unit_index_print_name(scratch, die, out);
}

void unit_index_free(struct unit_index *index)
{
	vec_free(&index->functions);
	vec_free(&index->names);
	vec_free(&index->ranges);
	*index = (struct unit_index){ 0 };
}
