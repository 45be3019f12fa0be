// SPDX-License-Identifier: GPL-2.0-only
#include "probe/die.h"

bool die_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *die)
{
	Dwarf_Die split;
	u8 type;

	while (dwarf && !dwarf_get_units(dwarf, *unit, unit, NULL, &type, die, &split)) {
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
	    dwarf_getsrcfiles(&unit, &files, &count) || index >= count)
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
