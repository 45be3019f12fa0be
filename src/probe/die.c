// SPDX-License-Identifier: GPL-2.0-only
#include "probe/die.h"

#include "base/span.h"

_Thread_local bool libdw_lacked_memory;

bool die_walk_next(struct die_walk *walk, bool descend)
{
	Dwarf_Die next = { 0 };

	if (descend && walk->depth < DIE_DEPTH_MAX && !dwarf_child(&walk->die, &next)) {
		walk->die = next;
		walk->depth++;
		return true;
	}

	int status = walk->depth ? dwarf_siblingof(&walk->die, &next) : -1;

	if (status < 0 || (uintptr_t)next.addr <= (uintptr_t)walk->die.addr)
		return false;

	/* After a last child, libdw points at a closing zero. The parent's sibling is next. */
	for (u8 *end = next.addr; status; status = !*end)
		if (!--walk->depth ||
		    !dwarf_die_addr_die(dwarf_cu_getdwarf(walk->die.cu), ++end, &next) ||
		    next.cu != walk->die.cu)
			return false;
	walk->die = next;
	return true;
}

bool die_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *die)
{
	Dwarf_Die split;
	u8 type;

	while (dwarf &&
	       !LIBDW_FAILS(dwarf_get_units(dwarf, *unit, unit, NULL, &type, die, &split))) {
		if (type == DW_UT_skeleton && split.addr)
			*die = split;
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			return true;
	}
	return false;
}

bool die_is_called(Dwarf_Die *die, struct span name)
{
	const char *own = dwarf_diename(die);

	return own && span_equals(name, own);
}

bool die_is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

bool die_is_variable(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter;
}

bool die_number(Dwarf_Die *die, unsigned int attribute, u64 *value)
{
	Dwarf_Attribute found;

	return !dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), value);
}

bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
	if (!die_reference(die, DW_AT_type, type) || dwarf_peel_type(type, type))
		return false;

	/* With -fdebug-types-section, the members are in a type unit. */
	return !dwarf_hasattr(type, DW_AT_signature) || die_reference(type, DW_AT_signature, type);
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the main source file. */
const char *die_file(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;
	size_t count;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) ||
	    !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    LIBDW_FAILS(dwarf_getsrcfiles(&unit, &files, &count)) || index >= count)
		return "";

	const char *path = dwarf_filesrc(files, index, NULL, NULL);

	return path ? path : "";
}

u64 die_entry(Dwarf_Die *die)
{
	Dwarf_Addr entry, base, end;

	if (!dwarf_entrypc(die, &entry) || dwarf_ranges(die, 0, &base, &entry, &end) > 0)
		return entry;
	return 0;
}

bool die_has_location_list(Dwarf_Die *die)
{
	Dwarf_Attribute location;

	if (!dwarf_attr(die, DW_AT_location, &location))
		return false;
	return location.form == DW_FORM_sec_offset || location.form == DW_FORM_loclistx ||
	       location.form == DW_FORM_data4 || location.form == DW_FORM_data8;
}

bool is_same_source(const char *a, const char *b)
{
	struct span x = span_of(a), y = span_of(b);

	span_take_prefix(&x, "./");
	span_take_prefix(&y, "./");
	if (x.size < y.size)
		return is_same_source(b, a);
	return y.size && span_strip_suffix(&x, (const char *)y.data) &&
	       (!x.size || x.data[x.size - 1] == '/');
}

bool die_next_statement(Dwarf_Die *unit, size_t *index, struct statement_row *row)
{
	Dwarf_Lines *lines;
	size_t count;

	if (LIBDW_FAILS(dwarf_getsrclines(unit, &lines, &count)))
		return false;
	while (*index < count) {
		Dwarf_Line *line = dwarf_onesrcline(lines, (*index)++);
		bool is_statement, ends_sequence;

		if (!dwarf_linebeginstatement(line, &is_statement) && is_statement &&
		    !dwarf_lineendsequence(line, &ends_sequence) && !ends_sequence &&
		    !dwarf_lineno(line, &row->line) && !dwarf_lineaddr(line, &row->address) &&
		    (row->file = dwarf_linesrc(line, NULL, NULL)))
			return true;
	}
	return false;
}

bool die_unit_has_file(Dwarf_Die *unit, const char *file)
{
	Dwarf_Files *files;
	size_t count;

	if (LIBDW_FAILS(dwarf_getsrcfiles(unit, &files, &count)))
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *path = dwarf_filesrc(files, i, NULL, NULL);

		if (path && is_same_source(path, file))
			return true;
	}
	return false;
}
