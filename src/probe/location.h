/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns a variable's DWARF location at one address into the only kind of computation that a probe
 * can do: take a register or a constant, then add an offset and load, any number of times.
 */
#ifndef PTD_PROBE_LOCATION_H
#define PTD_PROBE_LOCATION_H

#include "probe/points.h"

enum term_base {
	TERM_CONSTANT,
	TERM_REGISTER,
	TERM_ADDRESS, /* as linked; the program may be loaded elsewhere */
};

/* load(... load(base + loads[0]) ... + loads[depth - 1]) + addend */
struct term {
	enum term_base base;
	const struct ptd_register *reg;
	unsigned int depth;
	u64 loads[FETCH_DEPTH_MAX];
	u64 addend;
};

struct variable_location {
	bool in_memory;		  /* `term` is the address, not the value */
	unsigned int byte_offset; /* of the wanted part, from a register's low end */
	struct term term;
};

/*
 * Finds the `size` bytes at `offset` in a variable; their size may be zero if it is not known.
 * Returns NULL, or the rest of a sentence that starts with the variable's name and says why not.
 */
const char *locate_variable(const struct program *program, struct point *point, Dwarf_Die *variable,
			    u64 offset, u64 size, struct variable_location *location);

/* The reason when the value exists only as a calculation. */
extern const char location_computed[];

/* The reason at a function's entry, for a variable in the frame that is still to be made. */
extern const char location_not_set_yet[];

/* The reason when only its members can be fetched. */
extern const char location_in_pieces[];

/* Makes `term` stand for the word at the address that it stood for. False if that is too deep. */
bool term_load(struct term *term);

#endif
