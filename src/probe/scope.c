// SPDX-License-Identifier: GPL-2.0-only
#include "probe/scope.h"

#include "base/idmap.h"
#include "probe/functions.h"
#include "probe/unit_index.h"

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

struct global_variable {
	struct global_variable *next;
	Dwarf_Die die;
	const char *name; /* with its scopes */
	size_t scopes_size;
	enum name_match match;
	bool is_external;
};

struct global_search {
	struct name_pattern pattern;
	struct unit_index index;
	struct buf name;
	struct arena *arena;
	struct global_variable **end; /* of the list */
};

static bool add_if_named(struct global_search *s, Dwarf_Die *unit, Dwarf_Die *die)
{
	const char *own = dwarf_diename(die);

	if (!own || !name_pattern_ends_in(&s->pattern, own) ||
	    dwarf_hasattr(die, DW_AT_declaration))
		return true;
	s->name.size = 0;
	die_print_name(die, &s->index, &s->name);

	enum name_match match = name_pattern_match(&s->pattern, buf_string(&s->name));

	if (match == NAME_DIFFERS || s->name.failed)
		return !s->name.failed;

	struct global_variable *global = arena_alloc(s->arena, sizeof(*global));

	if (!global)
		return false;
	/* rustc spreads a crate over units as it likes, so a private static may be in any. */
	*global = (struct global_variable){
		.die = *die,
		.name = span_copy(s->arena, span_of_buf(&s->name)),
		.scopes_size = s->name.size - strlen(own),
		.match = match,
		.is_external = dwarf_hasattr(die, DW_AT_location) &&
			       (dwarf_hasattr_integrate(die, DW_AT_external) ||
				dwarf_srclang(unit) == DW_LANG_Rust),
	};
	*s->end = global;
	s->end = &global->next;
	return global->name;
}

int scope_list_globals(const struct program *program, const char *name, struct arena *arena,
		       struct global_variable **list, struct error *err)
{
	struct global_search s = { .pattern = name_pattern_for(name), .arena = arena, .end = list };
	bool ok = function_pattern_prepare(&s.pattern, program);
	Dwarf_Die unit;

	s.pattern.has_wildcard = false;
	*list = NULL;
	for (Dwarf_CU *next = NULL; ok && die_next_unit(program->dwarf, &next, &unit);) {
		struct die_walk walk = { .die = unit };

		for (bool descend = true; ok && die_walk_next(&walk, descend);) {
			descend = dwarf_tag(&walk.die) == DW_TAG_namespace;
			if (dwarf_tag(&walk.die) == DW_TAG_variable)
				ok = add_if_named(&s, &unit, &walk.die);
		}
	}
	idmap_free(&s.pattern.inline_namespaces);
	unit_index_free(&s.index);
	buf_free(&s.name);
	return ok ? 0 : error_nomem(err);
}

/*
 * The innermost scope around the function wins, then a whole name, then the end of one. Among
 * equals, the point's own unit wins. Zero if the point cannot see the variable.
 */
static size_t rank_of(const struct global_variable *global, struct point *point,
		      const char *function)
{
	bool is_near = global->die.cu == point->function.cu;
	size_t shared =
		strncmp(function, global->name, global->scopes_size) ? 0 : global->scopes_size;

	return is_near || global->is_external ? 2 * (shared + global->match) + is_near : 0;
}

int scope_pick_global(struct global_variable *list, struct point *point, Dwarf_Die *variable,
		      struct error *err)
{
	struct global_variable *best = NULL, *rival = NULL;
	struct unit_index index = { 0 };
	struct buf function = { 0 };
	size_t best_rank = 0;
	int result = 0;

	for (struct global_variable *global = list; global; global = global->next) {
		if (global->scopes_size && list->next && !function.size)
			die_print_name(&point->scope, &index, &function);

		size_t rank = rank_of(global, point, buf_string(&function));

		if (rank > best_rank) {
			best = global;
			best_rank = rank;
			rival = NULL;
		} else if (best && rank == best_rank && strcmp(global->name, best->name) != 0) {
			rival = global;
		}
	}
	if (function.failed)
		result = error_nomem(err);
	else if (rival)
		result = error_fail(err, PTD_E_ARGUMENT, "this could be %s or %s: give its scope",
				    best->name, rival->name);
	else if (best)
		*variable = best->die;
	else
		result = PTD_E_ABSENT;
	unit_index_free(&index);
	buf_free(&function);
	return result;
}
