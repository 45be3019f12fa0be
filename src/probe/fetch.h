/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fetch arguments evaluated offline, against the registers and the stack dump of a sample or a
 * PEBS record. A value that depends on anything that was not recorded is null.
 */
#ifndef PTD_PROBE_FETCH_H
#define PTD_PROBE_FETCH_H

#include "base/field.h"
#include "probe/argument.h"

/* What was recorded. Zeroed, it holds nothing. */
struct fetch_state {
	u64 abi;			/* the sample's REGS_ABI_ word */
	u64 present;			/* the sample bits that have a value */
	u64 registers[SAMPLE_REG_BITS]; /* by sample bit, in host order; the rest may be unset */

	/* The valid part of the dump, and the user stack pointer, which is where it starts. */
	struct span stack;
	u64 stack_address;
	bool swap; /* the dump is not in the host's byte order */

	const char *comm; /* or NULL */
};

/* A zeroed set is empty. Once compiled, any number of threads may evaluate it. */
struct fetch_set {
	enum arch arch;
	VEC(struct probe_arg) args;
	struct arena arena;
};

/*
 * Adds each [NAME=]FETCH[:TYPE] in `text`; spaces separate them. One without a name is argN, by
 * its position in the set. `arch` is the same in every call.
 *
 * PTD_E_ARGUMENT if the syntax is wrong, `arch` has no such register, the name is taken, or it
 * could never be evaluated offline (@SYMBOL, @+FILEOFFSET, a C variable, symstr).
 */
int fetch_set_add(struct fetch_set *set, enum arch arch, const char *text, struct error *err);

/* Appends one field for each argument. Their text is borrowed from `set`, or copied into `out`. */
void fetch_set_evaluate(const struct fetch_set *set, const struct fetch_state *state,
			struct field_list *out);

void fetch_set_free(struct fetch_set *set);

#endif
