// SPDX-License-Identifier: GPL-2.0-only
#include "probe/enums.h"

#include "probe/functions.h"
#include "probe/unit_index.h"

struct enum_search {
	struct name_pattern pattern;
	struct unit_index index;
	struct buf name;
	enum name_match best;
	bool is_ambiguous;
	Dwarf_Die found; /* its address is NULL until one is */
	u64 found_digest;
	struct idmap seen; /* the addresses of enums, as a set: many typedefs can name one */
};

static bool add_enumerator(struct enum_type *type, struct span name, u64 value, struct arena *arena)
{
	const char *copy = span_copy(arena, name);

	return copy && vec_push(&type->enumerators,
				(struct enumerator){ value & type->mask, type->enumerators.count,
						     span_of(copy) });
}

static int compare_enumerators(const void *left, const void *right)
{
	const struct enumerator *a = left, *b = right;

	return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->order, b->order);
}

int enum_type_parse(struct enum_type *type, struct span text, struct arena *arena,
		    struct error *err)
{
	s64 value = 0;

	type->mask = UINT64_MAX;
	if (!span_take_prefix(&text, "{") || !span_strip_suffix(&text, "}"))
		return error_fail(err, PTD_E_ARGUMENT, "the list of names has no closing brace");
	do {
		struct span name = span_take_until(&text, ","), number;

		if (span_split(&name, '=', &number) && !span_to_s64(span_trim(number), &value))
			return error_fail(err, PTD_E_ARGUMENT, "'%.*s' is not a number",
					  SPAN_ARG(number));
		name = span_trim(name);
		if (!span_is_name(name, ""))
			return error_fail(err, PTD_E_ARGUMENT, "'%.*s' is not a C identifier",
					  SPAN_ARG(name));

		/* A negative int may have been recorded without its sign, as an x32. */
		if (!add_enumerator(type, name, (u64)value, arena) ||
		    (value < 0 && value >= INT32_MIN &&
		     !add_enumerator(type, name, (u32)value, arena)))
			return error_nomem(err);
		value = (s64)((u64)value + 1);
	} while (span_take_prefix(&text, ",") && span_trim(text).size);
	vec_sort(&type->enumerators, compare_enumerators);
	return 0;
}

/* False for an entry that is no enumerator. */
static bool read_enumerator(Dwarf_Die *die, const char **name, u64 *value)
{
	*name = dwarf_diename(die);
	return dwarf_tag(die) == DW_TAG_enumerator && *name &&
	       die_number(die, DW_AT_const_value, value);
}

/* Each unit repeats the enums of its headers. Copies have the same digest. */
static u64 digest_of(Dwarf_Die *type)
{
	u64 digest = 0, value;
	const char *name;

	die_for_each_child(child, type)
		if (read_enumerator(&child, &name, &value))
			digest = hash_u64(digest + value) ^ hash_bytes(name, strlen(name));
	return digest;
}

static bool consider(struct enum_search *s, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	Dwarf_Die type = *die;

	if (!name || !name_pattern_ends_in(&s->pattern, name) ||
	    (dwarf_tag(die) == DW_TAG_typedef && !die_type(die, &type)) ||
	    dwarf_tag(&type) != DW_TAG_enumeration_type || dwarf_hasattr(&type, DW_AT_declaration))
		return true;
	s->name.size = 0;
	unit_index_print_name(&s->index, die, &s->name);

	enum name_match match = name_pattern_match(&s->pattern, buf_string(&s->name));

	if (match < s->best || (match == s->best && idmap_get(&s->seen, (uintptr_t)type.addr)))
		return !s->name.failed;

	u64 digest = digest_of(&type);

	if (match > s->best || !s->found.addr) {
		s->best = match;
		s->found = type;
		s->found_digest = digest;
		s->is_ambiguous = false;
	}
	s->is_ambiguous |= digest != s->found_digest;
	return idmap_put(&s->seen, (uintptr_t)type.addr, s);
}

static bool search_units(struct enum_search *s, const struct program *program)
{
	bool ok = function_pattern_prepare(&s->pattern, program);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	u8 kind;

	/* Types are also in type units, and in the partial units that dwz makes. */
	for (Dwarf *dwarf = program->dwarf; ok && dwarf;
	     dwarf = dwarf == program->dwarf ? dwarf_getalt(dwarf) : NULL) {
		for (unit = NULL; ok && !LIBDW_FAILS(dwarf_get_units(dwarf, unit, &unit, NULL,
								     &kind, &die, &split));) {
			ok = unit_index_load(&s->index,
					     kind == DW_UT_skeleton && split.addr ? &split : &die);
			vec_for_each(entry, &s->index.names)
				ok = ok && consider(s, &entry->die);
		}
	}
	return ok;
}

static int copy_enumerators(struct enum_type *type, Dwarf_Die *die, struct arena *arena,
			    struct error *err)
{
	const char *name;
	u64 size, value;

	if (!die_number(die, DW_AT_byte_size, &size) || !size || size > sizeof(u64))
		size = sizeof(u64);
	type->mask = zero_extend(UINT64_MAX, 8 * (unsigned int)size);
	die_for_each_child(child, die)
		if (read_enumerator(&child, &name, &value) &&
		    !add_enumerator(type, span_of(name), value, arena))
			return error_nomem(err);
	vec_sort(&type->enumerators, compare_enumerators);
	return 0;
}

int enum_type_load(struct enum_type *type, const char *name, const char *path, struct arena *arena,
		   struct error *err)
{
	struct enum_search s = { .pattern = name_pattern_for(name), .best = NAME_ENDS_ALIKE };
	struct program program;
	int result = program_open(&program, path, false, err);

	if (result)
		return result;
	program_load_dwarf(&program);
	if (!search_units(&s, &program))
		result = error_nomem(err);
	else if (!s.found.addr)
		result = error_fail(err, PTD_E_ARGUMENT,
				    "the debug information of %s has no enum %s", path, name);
	else if (s.is_ambiguous)
		result = error_fail(
			err, PTD_E_ARGUMENT,
			"%s has different enums called %s: give its scope, or list its names in braces",
			path, name);
	else
		result = copy_enumerators(type, &s.found, arena, err);
	result = program_check_memory(&program, result, err);
	idmap_free(&s.pattern.inline_namespaces);
	idmap_free(&s.seen);
	unit_index_free(&s.index);
	buf_free(&s.name);
	program_close(&program);
	return result;
}

const struct enumerator *enum_type_find(const struct enum_type *type, u64 value)
{
	const struct enumerator *all = type->enumerators.items;
	size_t low = 0, high = type->enumerators.count;

	value &= type->mask;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low < type->enumerators.count && all[low].value == value ? &all[low] : NULL;
}
