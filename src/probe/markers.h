/* SPDX-License-Identifier: GPL-2.0-only */
/* SDT markers: the NOPs that <sys/sdt.h> puts in a program, and describes in .note.stapsdt. */
#ifndef PTD_PROBE_MARKERS_H
#define PTD_PROBE_MARKERS_H

#include "base/span.h"
#include "probe/program.h"

#define SDT_SEMAPHORE_PROBLEM "ptwrite probes cannot raise the semaphore that guards this marker"

/* The strings belong to the program. */
struct sdt_marker {
	const char *provider;
	const char *name;
	const char *arguments; /* SIZE@OPERAND for each, in the assembler's syntax */
	u64 address;
	u64 base;      /* where .stapsdt.base was when the note was written */
	u64 semaphore; /* the address of a counter that must be raised, or zero */
};

struct sdt_markers {
	VEC(struct sdt_marker) list; /* by provider, name and address */
};

/* One argument, as a probe can read it. */
struct sdt_argument {
	const char *problem; /* the rest of a sentence that says why no probe can; or NULL */
	u8 size;
	bool is_signed;
	bool is_float;
	bool in_memory;
	bool is_high_byte;		/* of the register, as in %ah */
	const struct ptd_register *reg; /* NULL for a constant or a global */
	struct span symbol;		/* of a global */
	s64 number;			/* the constant, or the offset from `reg` or `symbol` */
};

/* False if the description of a note is cut short. */
bool sdt_note_parse(struct span description, size_t address_size, bool swap,
		    struct sdt_marker *marker);

/* Takes the next argument. False at the end. */
bool sdt_argument_next(struct span *arguments, enum arch arch, struct sdt_argument *argument);

/* At most PROBE_ARGS_MAX. */
unsigned int sdt_argument_count(const struct sdt_marker *marker, enum arch arch);

/*
 * The markers in the program's code that match the glob [%][sdt_]PROVIDER[:NAME]. A damaged note
 * draws a notice. The caller frees the list, even after PTD_E_NOMEM.
 */
int sdt_markers_find(const struct program *program, const char *pattern,
		     const struct notifier *notifier, struct sdt_markers *markers,
		     struct error *err);

#endif
