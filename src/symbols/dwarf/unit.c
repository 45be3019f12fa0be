// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/unit.h"

#define UNIT_HEADER_MAX 32

/* These two bound the time that one entry can take, however often it is referred to. */
#define ATTRIBUTES_MAX 128
#define SINGLE_ENTRY_MAX (64 * KIB)

/* The columns of a package's index that matter. Version 2 has no range lists. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8,
	COLUMNS
};

struct abbreviation {
	u64 code;
	u32 tag;
	bool has_children;
	const u8 *attributes; /* pairs of name and form, up to a pair of zeros */
};

struct abbreviations {
	const u8 *end;
	size_t count;
	struct abbreviation list[]; /* by code */
};

static bool read_unit_header(struct cursor *c, struct dwarf_unit *unit, u8 *type)
{
	struct dwarf_format *format = &unit->format;
	u64 length = cursor_length(c, &format->offset_size);

	if (c->overran || length > unit->file->sections.list[SECTION_INFO].size - cursor_offset(c))
		return false;
	unit->end = cursor_offset(c) + length;
	format->version = cursor_u16(c);
	if (format->version >= 5) {
		*type = cursor_u8(c);
		format->address_size = cursor_u8(c);
		unit->abbreviations_offset = cursor_uint(c, format->offset_size);
		if (*type == DW_UT_skeleton || *type == DW_UT_split_compile)
			unit->split_id = cursor_u64(c);
	} else {
		*type = DW_UT_compile;
		unit->abbreviations_offset = cursor_uint(c, format->offset_size);
		format->address_size = cursor_u8(c);
	}
	unit->root_offset = cursor_offset(c);
	return length;
}

static bool is_usable(const struct dwarf_unit *unit)
{
	const struct dwarf_format *format = &unit->format;

	return format->version >= 2 && format->version <= 5 && unit->root_offset < unit->end &&
	       (format->address_size == 4 || format->address_size == 8);
}

static bool read_unit_headers(struct dwarf_file *file)
{
	struct dwarf_sections *sections = &file->sections;

	for (u64 offset = 0; offset < sections->list[SECTION_INFO].size;) {
		struct cursor c = section_cursor(sections, SECTION_INFO, offset, UNIT_HEADER_MAX);
		struct dwarf_unit unit = { .file = file, .offset = offset };
		u8 type;

		if (!read_unit_header(&c, &unit, &type)) {
			section_note_damage(sections, SECTION_INFO, offset);
			break;
		}
		/* A split unit has no attributes for these: they follow the headers. */
		if (file->is_split && unit.format.version >= 5) {
			unit.str_offsets_base = 2 * (u64)unit.format.offset_size;
			unit.rnglists_base = unit.str_offsets_base + 4;
		}
		if (!is_usable(&unit))
			section_note_damage(sections, SECTION_INFO, offset);
		else if (type != DW_UT_type && type != DW_UT_split_type &&
			 !vec_push(&file->units, unit))
			return false;
		offset = unit.end;
	}
	return true;
}

static struct dwarf_unit *unit_around(const struct dwarf_file *file, u64 offset)
{
	struct dwarf_unit *unit = file->units.items;

	if (!file->units.count)
		return NULL;
	for (size_t count = file->units.count; count > 1; count -= count / 2)
		unit += unit[count / 2].offset <= offset ? count / 2 : 0;
	return unit->offset <= offset && offset < unit->end ? unit : NULL;
}

/* In a .dwp, each unit's offsets count from its own parts of the other sections. */
static void apply_package_index(struct dwarf_file *file)
{
	struct cursor c = section_cursor(&file->sections, SECTION_CU_INDEX, 0, UINT64_MAX);

	cursor_u32(&c); /* the version */

	u64 columns = cursor_u32(&c), rows = cursor_u32(&c), slots = cursor_u32(&c);

	cursor_take_array(&c, slots, sizeof(u64) + sizeof(u32));

	const u8 *kinds = cursor_take_array(&c, columns, sizeof(u32));

	for (u64 row = 0; columns && row < rows && !c.overran; row++) {
		u32 starts[COLUMNS] = { 0 };

		for (u64 column = 0; column < columns; column++) {
			u32 kind = load_u32(kinds + column * sizeof(u32), c.swap);

			starts[kind < COLUMNS ? kind : 0] = cursor_u32(&c);
		}

		struct dwarf_unit *unit = unit_around(file, starts[COLUMN_INFO]);

		if (unit && !c.overran) {
			unit->abbreviations_offset += starts[COLUMN_ABBREV];
			unit->str_offsets_base += starts[COLUMN_STR_OFFSETS];
			unit->rnglists_base += starts[COLUMN_RNGLISTS];
		}
	}
}

/* Each table ends where the next begins, so that no byte is parsed for two of them. */
static bool find_abbreviation_extents(struct dwarf_file *file)
{
	vec_for_each(unit, &file->units)
		if (!range_map_add(&file->abbreviation_extents, unit->abbreviations_offset,
				   UINT64_MAX, unit->abbreviations_offset))
			return false;
	return range_map_finish(&file->abbreviation_extents);
}

void dwarf_file_index(struct dwarf_file *file)
{
	if (file->is_indexed)
		return;
	file->is_indexed = true;

	bool complete = read_unit_headers(file);

	apply_package_index(file);
	if (!got_memory(file->sections.outcome, complete && find_abbreviation_extents(file)))
		vec_free(&file->units);
}

void dwarf_file_close(struct dwarf_file *file)
{
	sections_close(&file->sections);
	vec_free(&file->units);
	range_map_free(&file->abbreviation_extents);
	idmap_free(&file->abbreviations);
	arena_free(&file->arena);
}

/* False at the end of the table, or if it is damaged. */
static bool read_abbreviation(struct cursor *c, struct abbreviation *abbreviation)
{
	abbreviation->code = cursor_uleb(c);
	if (!abbreviation->code)
		return false;
	abbreviation->tag = (u32)cursor_uleb(c);
	abbreviation->has_children = cursor_u8(c);
	abbreviation->attributes = c->next;
	for (size_t i = 0; i < ATTRIBUTES_MAX; i++) {
		u64 name = cursor_uleb(c), form = cursor_uleb(c);

		if (!name && !form)
			return abbreviation->tag && !c->overran;
		if (form == DW_FORM_implicit_const)
			cursor_sleb(c);
	}
	return false;
}

static int compare_codes(const void *a, const void *b)
{
	return COMPARE(((const struct abbreviation *)a)->code,
		       ((const struct abbreviation *)b)->code);
}

/* NULL if memory ran out. */
static struct abbreviations *read_abbreviations(struct dwarf_file *file, u64 offset)
{
	const struct numbered_range *extent = range_map_find(&file->abbreviation_extents, offset);
	struct cursor c = section_cursor(&file->sections, SECTION_ABBREV, offset,
					 extent ? extent->end - offset : 0);
	VEC(struct abbreviation) list = { 0 };
	struct abbreviation read;
	bool complete = true, in_order = true;

	while (complete && read_abbreviation(&c, &read)) {
		complete = vec_push(&list, read);
		in_order &= read.code == list.count;
	}
	if (!in_order)
		vec_sort(&list, compare_codes);

	size_t size = list.count * sizeof(read);
	struct abbreviations *table =
		complete ? arena_alloc(&file->arena, sizeof(*table) + size) : NULL;

	if (table && size) {
		*table = (struct abbreviations){ c.end, list.count };
		memcpy(table->list, list.items, size);
	}
	vec_free(&list);
	return table && idmap_put(&file->abbreviations, offset, table) ? table : NULL;
}

static const struct abbreviation *find_abbreviation(const struct abbreviations *table, u64 code)
{
	if (likely(code <= table->count && table->list[code - 1].code == code))
		return &table->list[code - 1];
	return bsearch(&(struct abbreviation){ .code = code }, table->list, table->count,
		       sizeof(*table->list), compare_codes);
}

static enum attribute_slot slot_of(u64 name)
{
	switch (name) {
	case DW_AT_name:
		return AT_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return AT_LINKAGE_NAME;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		return AT_ORIGIN;
	case DW_AT_low_pc:
		return AT_LOW_PC;
	case DW_AT_high_pc:
		return AT_HIGH_PC;
	case DW_AT_ranges:
		return AT_RANGES;
	case DW_AT_call_file:
		return AT_CALL_FILE;
	case DW_AT_call_line:
		return AT_CALL_LINE;
	case DW_AT_stmt_list:
		return AT_STMT_LIST;
	case DW_AT_comp_dir:
		return AT_COMP_DIR;
	case DW_AT_language:
		return AT_LANGUAGE;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return AT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return AT_DWO_ID;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return AT_ADDR_BASE;
	case DW_AT_str_offsets_base:
		return AT_STR_OFFSETS_BASE;
	case DW_AT_rnglists_base:
		return AT_RNGLISTS_BASE;
	case DW_AT_GNU_ranges_base:
		return AT_RANGES_BASE;
	default:
		return AT_OTHER;
	}
}

bool unit_next_entry(const struct dwarf_unit *unit, struct cursor *c, struct dwarf_entry *entry)
{
	entry->offset = cursor_offset(c);
	entry->tag = entry->present = entry->has_children = 0;

	u64 code = cursor_uleb(c);

	if (!code)
		return !c->overran;

	const struct abbreviation *abbreviation = find_abbreviation(unit->abbreviations, code);

	if (!abbreviation)
		return false;
	entry->tag = abbreviation->tag;
	entry->has_children = abbreviation->has_children;

	struct cursor attributes = { .next = abbreviation->attributes,
				     .end = unit->abbreviations->end };

	for (;;) {
		u64 name = cursor_uleb(&attributes), form = cursor_uleb(&attributes);

		if (!name && !form)
			return !c->overran;

		enum attribute_slot slot = slot_of(name);

		entry->values[slot] = form_read(c, form, &unit->format);
		if (form == DW_FORM_implicit_const)
			entry->values[slot].number = cursor_sleb(&attributes);
		entry->present |= 1u << slot;
	}
}

static bool read_entry_at(const struct dwarf_unit *unit, u64 offset, struct dwarf_entry *entry)
{
	struct dwarf_sections *sections = &unit->file->sections;

	if (offset >= unit->root_offset && offset < unit->end) {
		struct cursor c = section_cursor(sections, SECTION_INFO, offset,
						 MIN(unit->end - offset, SINGLE_ENTRY_MAX));

		if (unit_next_entry(unit, &c, entry))
			return true;
	}
	section_note_damage(sections, SECTION_INFO, offset);
	return false;
}

static bool is_fortran(u64 language)
{
	const u64 fortran_2018 = 0x2d; /* newer than some dwarf.h */

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08 || language == fortran_2018;
}

bool unit_root(struct dwarf_unit *unit, struct dwarf_entry *root)
{
	struct dwarf_file *file = unit->file;

	unit->abbreviations = idmap_get(&file->abbreviations, unit->abbreviations_offset)
				      ?: read_abbreviations(file, unit->abbreviations_offset);
	if (!got_memory(file->sections.outcome, unit->abbreviations) ||
	    !read_entry_at(unit, unit->root_offset, root))
		return false;
	unit->has_read_root = true;
	unit->is_fortran = is_fortran(entry_number(root, AT_LANGUAGE, 0));
	unit->split_id = entry_number(root, AT_DWO_ID, unit->split_id);
	if (file->is_split)
		return true;
	unit->addr_base = entry_number(root, AT_ADDR_BASE, 0);
	unit->str_offsets_base = entry_number(root, AT_STR_OFFSETS_BASE, 0);
	unit->rnglists_base = entry_number(root, AT_RNGLISTS_BASE, 0);
	unit->split_ranges_base = entry_number(root, AT_RANGES_BASE, 0);
	if (entry_has(root, AT_LOW_PC))
		unit_address(unit, root->values[AT_LOW_PC], &unit->base_address);
	return true;
}

struct dwarf_unit *unit_follow(struct dwarf_unit *unit, struct dwarf_value reference,
			       struct dwarf_entry *entry)
{
	struct dwarf_file *file = unit->file;

	switch (reference.form) {
	case DW_FORM_ref1:
	case DW_FORM_ref2:
	case DW_FORM_ref4:
	case DW_FORM_ref8:
	case DW_FORM_ref_udata:
		return read_entry_at(unit, unit->offset + reference.number, entry) ? unit : NULL;
	case DW_FORM_ref_addr:
		break;
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		file = file->supplement;
		break;
	default:
		return NULL;
	}
	if (!file)
		return NULL;
	dwarf_file_index(file);
	unit = unit_around(file, reference.number);
	if (!unit || (!unit->has_read_root && !unit_root(unit, entry)))
		return NULL;
	return read_entry_at(unit, reference.number, entry) ? unit : NULL;
}

u64 unit_indexed_offset(const struct dwarf_unit *unit, enum section_id id, u64 base, u64 index)
{
	u8 size = unit->format.offset_size;
	struct cursor c = section_cursor(&unit->file->sections, id, base + index * size, size);
	u64 offset = cursor_uint(&c, size);

	return c.overran ? UINT64_MAX : offset;
}

const char *unit_string(const struct dwarf_unit *unit, struct dwarf_value value)
{
	struct dwarf_file *file = unit->file;

	switch (value.form) {
	case DW_FORM_string:
		return value.text;
	case DW_FORM_strp:
		return section_string(&file->sections, SECTION_STR, value.number);
	case DW_FORM_line_strp:
		return section_string(&file->sections, SECTION_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return file->supplement ? section_string(&file->supplement->sections, SECTION_STR,
							 value.number)
					: NULL;
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return section_string(&file->sections, SECTION_STR,
				      unit_indexed_offset(unit, SECTION_STR_OFFSETS,
							  unit->str_offsets_base, value.number));
	default:
		return NULL;
	}
}

u64 unit_indexed_address(const struct dwarf_unit *unit, u64 index)
{
	const struct dwarf_unit *holder = unit->skeleton ?: unit;
	u8 size = holder->format.address_size;
	struct cursor c = section_cursor(&holder->file->sections, SECTION_ADDR,
					 holder->addr_base + index * size, size);

	return cursor_uint(&c, size);
}

bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, u64 *address)
{
	switch (value.form) {
	case DW_FORM_addr:
		*address = value.number;
		return true;
	case DW_FORM_addrx:
	case DW_FORM_addrx1:
	case DW_FORM_addrx2:
	case DW_FORM_addrx3:
	case DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		*address = unit_indexed_address(unit, value.number);
		return true;
	default:
		return false;
	}
}
