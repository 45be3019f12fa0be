/* SPDX-License-Identifier: GPL-2.0-only */
/* The units in one file's .debug_info, and the entries (DIEs) in them. DWARF 2 to 5. */
#ifndef PTD_SYMBOLS_DWARF_UNIT_H
#define PTD_SYMBOLS_DWARF_UNIT_H

#include "base/arena.h"
#include "base/idmap.h"
#include "symbols/dwarf/form.h"
#include "symbols/dwarf/range_map.h"
#include "symbols/dwarf/sections.h"

/* The attributes that are of use. Some stand for several spellings. */
enum attribute_slot {
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_ORIGIN, /* the abstract origin or the specification */
	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_STMT_LIST,
	AT_COMP_DIR,
	AT_LANGUAGE,
	AT_DWO_NAME,
	AT_DWO_ID,
	AT_ADDR_BASE,
	AT_STR_OFFSETS_BASE,
	AT_RNGLISTS_BASE,
	AT_RANGES_BASE,
	AT_OTHER,
};

struct dwarf_entry {
	u64 offset;
	u32 tag; /* zero for the entry that ends a list of children */
	bool has_children;
	u32 present; /* a bit for each slot */
	struct dwarf_value values[AT_OTHER + 1];
};

struct dwarf_unit {
	struct dwarf_file *file;
	struct dwarf_format format;
	u64 offset;
	u64 root_offset;
	u64 end;
	u64 abbreviations_offset;
	const struct abbreviations *abbreviations;
	u64 split_id; /* the same in a skeleton and its split unit */

	/* Set by unit_root(). */
	bool has_read_root;
	bool is_fortran;
	u64 base_address;
	u64 addr_base;
	u64 str_offsets_base;
	u64 rnglists_base;
	u64 split_ranges_base;

	/* Of a split unit: the one in the binary, which holds its addresses. */
	const struct dwarf_unit *skeleton;
};

/* Zero it, and open `sections`. */
struct dwarf_file {
	struct dwarf_sections sections;
	struct dwarf_file *supplement; /* what dwz moved out, or NULL */
	bool is_split;		       /* a .dwo or a .dwp */
	bool is_indexed;
	VEC(struct dwarf_unit) units; /* by offset, without type units */
	struct range_map abbreviation_extents;
	struct idmap abbreviations; /* by offset */
	struct arena arena;
};

/* Fills `units`, once. */
void dwarf_file_index(struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);

/* Reads the first entry, which others in the unit depend on. False if it is damaged. */
bool unit_root(struct dwarf_unit *unit, struct dwarf_entry *root);

/* Reads the entry at the cursor, in a unit whose root was read. False if it is damaged. */
bool unit_next_entry(const struct dwarf_unit *unit, struct cursor *c, struct dwarf_entry *entry);

/* Reads the entry that a value refers to, and returns its unit. NULL if there is none. */
struct dwarf_unit *unit_follow(struct dwarf_unit *unit, struct dwarf_value reference,
			       struct dwarf_entry *entry);

/* NULL if the value is no string. */
const char *unit_string(const struct dwarf_unit *unit, struct dwarf_value value);

static inline bool entry_has(const struct dwarf_entry *entry, enum attribute_slot slot)
{
	return entry->present & BIT(slot);
}

static inline u64 entry_number(const struct dwarf_entry *entry, enum attribute_slot slot,
			       u64 otherwise)
{
	return entry_has(entry, slot) && entry->values[slot].form != DW_FORM_string
		       ? entry->values[slot].number
		       : otherwise;
}

static inline const char *entry_string(const struct dwarf_unit *unit,
				       const struct dwarf_entry *entry, enum attribute_slot slot)
{
	return entry_has(entry, slot) ? unit_string(unit, entry->values[slot]) : NULL;
}

/* The address at an index into the unit's part of .debug_addr, or zero. */
u64 unit_indexed_address(const struct dwarf_unit *unit, u64 index);

/* False if the value is a constant, and not an address. */
bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, u64 *address);

/* An element of a table of offsets. UINT64_MAX if it lies outside the section. */
u64 unit_indexed_offset(const struct dwarf_unit *unit, enum section_id id, u64 base, u64 index);

#endif
