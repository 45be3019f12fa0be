// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/code_ranges.h"

#define ELEMENT_SIZE_MAX 32

struct range_reader {
	const struct dwarf_unit *unit;
	const struct dwarf_unit *in_binary; /* `unit`, or its skeleton */
	u64 base;
	u64 number;
	struct range_map *map;
};

static void add(struct range_reader *reader, u64 start, u64 end)
{
	const struct dwarf_sections *sections = &reader->in_binary->file->sections;

	if (start >= sections->code_start)
		got_memory(sections->outcome,
			   range_map_add(reader->map, start, end, reader->number));
}

/* A base of zero, or lld's -1, marks discarded code, unless it is the unit's own. */
static void add_relative(struct range_reader *reader, u64 start, u64 end)
{
	if ((reader->base == reader->in_binary->base_address ||
	     reader->base >= reader->in_binary->file->sections.code_start) &&
	    reader->base + start >= reader->base)
		add(reader, reader->base + start, reader->base + end);
}

/* These two read one element of a list, and return false at its end. */
static bool read_pair(struct range_reader *reader, struct cursor *c)
{
	u8 size = reader->unit->format.address_size;
	u64 start = cursor_uint(c, size), end = cursor_uint(c, size);

	if (start == largest_address(size))
		reader->base = end;
	else
		add_relative(reader, start, end);
	return start || end;
}

static bool read_element(struct range_reader *reader, struct cursor *c)
{
	const struct dwarf_unit *unit = reader->unit;
	u8 size = unit->format.address_size, kind = cursor_u8(c);
	u64 start;

	switch (kind) {
	case DW_RLE_end_of_list:
		return false;
	case DW_RLE_base_addressx:
		reader->base = unit_indexed_address(unit, cursor_uleb(c));
		break;
	case DW_RLE_base_address:
		reader->base = cursor_uint(c, size);
		break;
	case DW_RLE_offset_pair:
		start = cursor_uleb(c);
		add_relative(reader, start, cursor_uleb(c));
		break;
	case DW_RLE_startx_endx:
		start = unit_indexed_address(unit, cursor_uleb(c));
		add(reader, start, unit_indexed_address(unit, cursor_uleb(c)));
		break;
	case DW_RLE_startx_length:
		start = unit_indexed_address(unit, cursor_uleb(c));
		add(reader, start, start + cursor_uleb(c));
		break;
	case DW_RLE_start_end:
		start = cursor_uint(c, size);
		add(reader, start, cursor_uint(c, size));
		break;
	case DW_RLE_start_length:
		start = cursor_uint(c, size);
		add(reader, start, start + cursor_uleb(c));
		break;
	default:
		cursor_fail(c);
	}
	return true;
}

static void add_list(struct range_reader *reader, const struct dwarf_entry *entry, u64 *budget)
{
	const struct dwarf_unit *unit = reader->unit;
	bool is_old = unit->format.version < 5;
	enum section_id id = is_old ? SECTION_RANGES : SECTION_RNGLISTS;
	struct dwarf_sections *sections = &(is_old ? reader->in_binary : unit)->file->sections;
	u64 offset = entry_number(entry, AT_RANGES, UINT64_MAX);

	if (entry->values[AT_RANGES].form == DW_FORM_rnglistx)
		offset = unit->rnglists_base +
			 unit_indexed_offset(unit, id, unit->rnglists_base, offset);
	else if (is_old && unit->skeleton)
		offset += unit->skeleton->split_ranges_base;
	for (bool more = true; more; --*budget) {
		struct cursor c = section_cursor(sections, id, offset, ELEMENT_SIZE_MAX);

		more = is_old ? read_pair(reader, &c) : read_element(reader, &c);
		if (c.overran || !*budget) {
			section_note_damage(sections, id, offset);
			return;
		}
		offset = cursor_offset(&c);
	}
}

void code_ranges_add(const struct dwarf_unit *unit, const struct dwarf_entry *entry, u64 number,
		     struct range_map *map, u64 *budget)
{
	const struct dwarf_unit *in_binary = unit->skeleton ?: unit;
	struct range_reader reader = { unit, in_binary, in_binary->base_address, number, map };
	u64 start, end;

	if (entry_has(entry, AT_RANGES)) {
		add_list(&reader, entry, budget);
	} else if (entry_has(entry, AT_LOW_PC) && entry_has(entry, AT_HIGH_PC) &&
		   unit_address(unit, entry->values[AT_LOW_PC], &start)) {
		if (!unit_address(unit, entry->values[AT_HIGH_PC], &end))
			end = start + entry_number(entry, AT_HIGH_PC, 0);
		add(&reader, start, end);
	}
}
