/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a program's functions by name, in its debug information and among its symbols. */
#ifndef PTD_PROBE_FUNCTIONS_H
#define PTD_PROBE_FUNCTIONS_H

#include "probe/die.h"
#include "probe/program.h"
#include "probe/source_name.h"

/* A function, or an inlined copy, that has code. */
struct found_function {
	Dwarf_Die unit;
	Dwarf_Die die;
	Dwarf_Die outermost;   /* `die`, or the function that it was inlined into */
	const char *signature; /* the qualified name, with C++'s parameters */
	bool is_split_part; /* not a call, but a part that GCC split off and then inlined again */
};

struct found_symbol {
	struct program_symbol symbol;
	const char *name; /* demangled */
	const char *signature;
};

/* Zero it and set the first group of members. */
struct function_search {
	const struct program *program;
	struct arena *arena; /* holds the names */
	struct name_pattern pattern;
	bool keeps_mangled; /* in the names of `symbols` */

	VEC(struct found_function) functions; /* by unit */
	struct idmap by_entry;		      /* the addresses of their DWARF entries, as a set */
	VEC(struct found_symbol) symbols;
};

/* These return false if memory ran out. `file`, if not NULL, must declare the function. */
bool function_search_dwarf(struct function_search *search, const char *file);
bool function_search_symbols(struct function_search *search);

/* Lists in notices what the search found, if that is more than one function. */
void function_search_tell_of_several(struct function_search *search,
				     const struct notifier *notifier);

/* Tells the pattern which of the program's namespaces are inline. False if memory ran out. */
bool function_pattern_prepare(struct name_pattern *pattern, const struct program *program);

static inline bool function_search_has(const struct function_search *search, Dwarf_Die *die)
{
	return idmap_get(&search->by_entry, (uintptr_t)die->addr);
}

void function_search_free(struct function_search *search);

/*
 * Every symbol, sorted by demangled name and then by address, with no signature. If `inlined`,
 * also the names of inlined functions, at address zero. False if memory ran out.
 */
bool function_search_all(struct function_search *search, bool inlined);

#endif
