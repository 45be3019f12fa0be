// SPDX-License-Identifier: GPL-2.0-only
#include "probe/functions.h"

#include <fnmatch.h>

#include "probe/unit_index.h"
#include "symbols/demangle.h"

#define LISTED_FUNCTIONS_MAX 20

/* NULL if memory ran out, now or in `text`. */
static const char *keep_text(struct arena *arena, struct buf *text)
{
	return text->failed ? NULL : span_copy(arena, span_of_buf(text));
}

static bool add_inline_namespaces(struct name_pattern *pattern, Dwarf_Die *unit)
{
	const char *names[DIE_DEPTH_MAX + 1] = { "" };
	struct die_walk walk = { .die = *unit };

	for (bool descend = true; die_walk_next(&walk, descend);) {
		descend = dwarf_tag(&walk.die) == DW_TAG_namespace;
		if (!descend)
			continue;

		const char *name = dwarf_diename(&walk.die), *parent = names[walk.depth - 1];

		names[walk.depth] = name ? name : parent;
		if (name && dwarf_hasattr(&walk.die, DW_AT_export_symbols) &&
		    !name_pattern_add_inline(pattern, parent, name))
			return false;
	}
	return true;
}

bool function_pattern_prepare(struct name_pattern *pattern, const struct program *program)
{
	Dwarf_Die die;

	if (!strstr(pattern->text, "::"))
		return true;
	for (Dwarf_CU *unit = NULL; die_next_unit(program->dwarf, &unit, &die);)
		if (!add_inline_namespaces(pattern, &die))
			return false;
	return true;
}

static bool is_spelled(const struct name_pattern *pattern, const char *name)
{
	return name && (pattern->has_wildcard ? !fnmatch(pattern->text, name, 0)
					      : !strcmp(pattern->text, name));
}

/* `text` is scratch space. */
static enum name_match match_mangled(const struct name_pattern *pattern, const char *mangled,
				     struct buf *text)
{
	if (is_spelled(pattern, mangled))
		return NAME_MATCHES;
	text->size = 0;
	if (pattern->name.parameters.size)
		buf_demangle_signature(text, mangled);
	else
		buf_demangle(text, mangled);
	return name_pattern_match(pattern, buf_string(text));
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute name;

	if (!dwarf_attr_integrate(die, DW_AT_linkage_name, &name) &&
	    !dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &name))
		return NULL;
	return dwarf_formstring(&name);
}

static enum name_match match_entry(const struct name_pattern *pattern, struct unit_index *index,
				   Dwarf_Die *die, struct buf *text)
{
	const char *name = dwarf_diename(die);
	bool is_qualified = pattern->name.count > 1 || pattern->is_absolute;
	bool may_be_mangled = pattern->has_wildcard || !is_qualified;

	if (is_spelled(pattern, name) || (may_be_mangled && is_spelled(pattern, linkage_name(die))))
		return NAME_MATCHES;
	if (!name ||
	    !(name_pattern_ends_in(pattern, name) || (pattern->has_wildcard && is_qualified)))
		return NAME_DIFFERS;

	const char *mangled = linkage_name(die);
	enum name_match match = mangled ? match_mangled(pattern, mangled, text) : NAME_DIFFERS;

	/* GCC gives static functions no linkage name, and a C one does not tell the scopes. */
	if (match == NAME_DIFFERS) {
		text->size = 0;
		unit_index_print_name(index, die, text);
		match = name_pattern_match(pattern, buf_string(text));
	}
	return match == NAME_DIFFERS || is_qualified ? match : NAME_MATCHES;
}

/* A part that GCC split off claims to be called by its own function, from the line of its name. */
static bool is_split_part(struct unit_index *index, struct unit_function *function)
{
	const char *name = dwarf_diename(&function->die);
	u64 declared, called;

	return name && die_number(&function->die, DW_AT_call_line, &called) &&
	       die_number(&function->die, DW_AT_decl_line, &declared) && called == declared &&
	       die_is_called(&index->functions.items[function->parent].die, span_of(name));
}

static bool add_function(struct function_search *search, struct unit_index *index,
			 struct unit_function *function, struct buf *text)
{
	const char *mangled = linkage_name(&function->die);

	text->size = 0;
	if (mangled)
		buf_demangle_signature(text, mangled);
	else
		unit_index_print_name(index, &function->die, text);

	struct found_function found = { index->unit, function->die,
					index->functions.items[function->outermost].die,
					keep_text(search->arena, text),
					is_split_part(index, function) };

	return found.signature && vec_push(&search->functions, found);
}

static bool search_unit(struct function_search *search, struct unit_index *index, const char *file,
			enum name_match *best, struct buf *text)
{
	vec_for_each(function, &index->functions) {
		Dwarf_Die *die = &function->die;
		enum name_match match = match_entry(&search->pattern, index, die, text);

		if (match < *best || !program_has_code_at(search->program, die_entry(die)) ||
		    (file && !is_same_source(die_file(die, DW_AT_decl_file), file)))
			continue;
		if (match > *best)
			search->functions.count = 0;
		*best = match;
		if (!add_function(search, index, function, text))
			return false;
	}
	return !text->failed;
}

bool function_search_dwarf(struct function_search *search, const char *file)
{
	bool ok = function_pattern_prepare(&search->pattern, search->program);
	enum name_match best = NAME_ENDS_ALIKE;
	struct unit_index index = { 0 };
	struct buf text = { 0 };
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; ok && die_next_unit(search->program->dwarf, &unit, &die);)
		ok = unit_index_load(&index, &die) &&
		     search_unit(search, &index, file, &best, &text);
	vec_for_each(function, &search->functions)
		ok = ok && idmap_put(&search->by_entry, (uintptr_t)function->die.addr, function);
	unit_index_free(&index);
	buf_free(&text);
	return ok;
}

static bool add_symbol(struct function_search *search, const struct program_symbol *symbol,
		       const char *mangled, bool with_signature, struct buf *text)
{
	struct found_symbol found = { .symbol = *symbol };

	text->size = 0;
	if (search->keeps_mangled)
		buf_puts(text, mangled);
	else
		buf_demangle(text, mangled);
	found.name = found.signature = keep_text(search->arena, text);
	if (with_signature) {
		text->size = 0;
		buf_demangle_signature(text, mangled);
		found.signature = keep_text(search->arena, text);
	}
	return found.name && found.signature && vec_push(&search->symbols, found);
}

bool function_search_symbols(struct function_search *search)
{
	struct buf mangled = { 0 }, text = { 0 };
	struct program_symbol symbol;
	struct symbol_walk walk;
	unsigned int best = 0;
	bool ok = true;

	for (symbol_walk_start(search->program, &walk); ok && symbol_walk_next(&walk, &symbol);) {
		if (!symbol.is_function)
			continue;
		mangled.size = 0;
		buf_append(&mangled, symbol.name.data, symbol.name.size);

		enum name_match match =
			match_mangled(&search->pattern, buf_string(&mangled), &text);

		/* An old version counts only if no current one matches as well. */
		unsigned int rank = 2 * (unsigned int)match + !symbol.is_old_version;

		if (match == NAME_DIFFERS || rank < best)
			continue;
		if (rank > best)
			search->symbols.count = 0;
		best = rank;
		ok = add_symbol(search, &symbol, buf_string(&mangled), true, &text);
	}
	ok = ok && !mangled.failed && !text.failed;
	buf_free(&mangled);
	buf_free(&text);
	return ok;
}

/* One of several functions that a name stands for. */
struct candidate_function {
	const char *signature;
	const char *file; /* "" without debug information */
	u64 line;
};

static bool is_listed(const struct candidate_function *list, size_t count,
		      const struct candidate_function *one)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(list[i].signature, one->signature) && list[i].line == one->line &&
		    is_same_source(list[i].file, one->file) == (bool)*one->file)
			return true;
	return false;
}

void function_search_tell_of_several(struct function_search *search,
				     const struct notifier *notifier)
{
	struct candidate_function list[LISTED_FUNCTIONS_MAX + 1];
	size_t total = search->symbols.count ? search->symbols.count : search->functions.count;
	size_t count = 0;

	for (size_t i = 0; i < total && count < ARRAY_SIZE(list); i++) {
		struct candidate_function *one = &list[count];

		*one = (struct candidate_function){ .file = "" };
		if (search->symbols.count) {
			one->signature = search->symbols.items[i].signature;
		} else {
			one->signature = search->functions.items[i].signature;
			one->file = die_file(&search->functions.items[i].die, DW_AT_decl_file);
			die_number(&search->functions.items[i].die, DW_AT_decl_line, &one->line);
		}
		count += !is_listed(list, count, one);
	}
	if (count < 2)
		return;
	notify(notifier, PTD_NOTICE_INFO,
	       "%s stands for %s%zu functions; a scope, parameters or @FILE picks one:",
	       search->pattern.text, count > LISTED_FUNCTIONS_MAX ? "more than " : "",
	       MIN(count, LISTED_FUNCTIONS_MAX));
	for (size_t i = 0; i < MIN(count, LISTED_FUNCTIONS_MAX); i++)
		notify(notifier, PTD_NOTICE_INFO, "  %s%s%s", list[i].signature,
		       *list[i].file ? "@" : "", list[i].file);
}

static bool add_inlined_names(struct function_search *search)
{
	struct unit_index index = { 0 };
	Dwarf_Die die;
	bool ok = true;

	for (Dwarf_CU *unit = NULL; ok && die_next_unit(search->program->dwarf, &unit, &die);) {
		ok = unit_index_load(&index, &die);
		vec_for_each(function, &index.functions) {
			const char *name = dwarf_hasattr(&function->die, DW_AT_inline)
						   ? dwarf_diename(&function->die)
						   : NULL;
			struct found_symbol found = { { .is_function = true }, name, name };

			ok = ok && (!name || vec_push(&search->symbols, found));
		}
	}
	unit_index_free(&index);
	return ok;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct found_symbol *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : COMPARE(a->symbol.address, b->symbol.address);
}

bool function_search_all(struct function_search *search, bool inlined)
{
	struct buf mangled = { 0 }, text = { 0 };
	struct program_symbol symbol;
	struct symbol_walk walk;
	bool ok = !inlined || add_inlined_names(search);

	symbol_walk_start(search->program, &walk);
	walk.with_labels = true;
	while (ok && symbol_walk_next(&walk, &symbol)) {
		mangled.size = 0;
		buf_append(&mangled, symbol.name.data, symbol.name.size);
		ok = add_symbol(search, &symbol, buf_string(&mangled), false, &text) &&
		     !mangled.failed;
	}
	vec_sort(&search->symbols, compare_symbols);
	buf_free(&mangled);
	buf_free(&text);
	return ok;
}

void function_search_free(struct function_search *search)
{
	idmap_free(&search->pattern.inline_namespaces);
	idmap_free(&search->by_entry);
	vec_free(&search->functions);
	vec_free(&search->symbols);
}
