// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/code_ranges.h"

#define NO_SCOPE UINT32_MAX
#define ORIGINS_MAX 16

struct scope_reader {
	struct code_scopes *scopes;
	const struct dwarf_unit *unit;
	u64 range_budget;
	bool out_of_memory;
};

/* Returns the scope that the entry's children lie in. */
static u32 enter(struct scope_reader *reader, const struct dwarf_entry *entry, u32 outer)
{
	struct code_scopes *scopes = reader->scopes;
	struct code_scope scope = { .offset = entry->offset, .outer = outer };
	size_t index = scopes->list.count, ranges_before = scopes->by_address.ranges.count;

	if (entry->tag == DW_TAG_inlined_subroutine) {
		if (outer == NO_SCOPE || scopes->list.items[outer].depth == INLINE_DEPTH_MAX)
			return outer;
		scope.depth = scopes->list.items[outer].depth + 1;
		scope.call_file = (u32)entry_number(entry, AT_CALL_FILE, UINT32_MAX);
		scope.call_line = (u32)entry_number(entry, AT_CALL_LINE, 0);
	} else if (entry->tag != DW_TAG_subprogram) {
		return outer;
	}
	/* A child's index is above its parent's, so it wins where they overlap. */
	code_ranges_add(reader->unit, entry, index, &scopes->by_address, &reader->range_budget);
	if (!scope.depth && scopes->by_address.ranges.count == ranges_before)
		return NO_SCOPE;
	if (index < NO_SCOPE && vec_push(&scopes->list, scope))
		return (u32)index;
	reader->out_of_memory = true;
	return NO_SCOPE;
}

void scopes_read(struct code_scopes *scopes, const struct dwarf_unit *unit)
{
	struct dwarf_sections *sections = &unit->file->sections;
	u64 size = unit->end - unit->root_offset;
	struct cursor c = section_cursor(sections, SECTION_INFO, unit->root_offset, size);
	struct scope_reader reader = { scopes, unit, .range_budget = 2 * size + 4 * KIB };
	VEC(u32) parents = { 0 };
	struct dwarf_entry entry;
	u32 current = NO_SCOPE;

	/* Functions also lie within namespaces, types and functions, so nothing is skipped. */
	while (cursor_left(&c) && !reader.out_of_memory) {
		if (!unit_next_entry(unit, &c, &entry)) {
			section_note_damage(sections, SECTION_INFO, entry.offset);
			break;
		}

		u32 inner = enter(&reader, &entry, current);

		if (entry.has_children) {
			reader.out_of_memory |= !vec_push(&parents, current);
			current = inner;
		} else if (!entry.tag && parents.count) {
			current = parents.items[--parents.count];
		}
	}
	vec_free(&parents);
	if (!got_memory(sections->outcome,
			!reader.out_of_memory && range_map_finish(&scopes->by_address)))
		scopes_free(scopes);
}

void scopes_free(struct code_scopes *scopes)
{
	vec_free(&scopes->list);
	range_map_free(&scopes->by_address);
}

struct code_scope *scopes_find(const struct code_scopes *scopes, u64 address)
{
	const struct numbered_range *range = range_map_find(&scopes->by_address, address);

	return range ? &scopes->list.items[range->number] : NULL;
}

const char *scope_name(struct dwarf_unit *unit, const struct code_scope *scope)
{
	struct dwarf_value reference = { DW_FORM_ref8, { scope->offset - unit->offset } };
	const char *name = NULL;
	struct dwarf_entry entry;

	for (size_t i = 0; i < ORIGINS_MAX && (unit = unit_follow(unit, reference, &entry)); i++) {
		const char *linkage_name = entry_string(unit, &entry, AT_LINKAGE_NAME);

		/* In C, a linkage name is only an alias, such as __GI_read, and not the symbol. */
		if (linkage_name && (unit->is_fortran || !strncmp(linkage_name, "_Z", 2) ||
				     !strncmp(linkage_name, "_R", 2)))
			return linkage_name;
		name = name ?: entry_string(unit, &entry, AT_NAME) ?: linkage_name;
		if (!entry_has(&entry, AT_ORIGIN))
			break;
		reference = entry.values[AT_ORIGIN];
	}
	return name;
}
