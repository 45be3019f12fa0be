/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of a line of `script`, which -F chooses by perf's names. */
#ifndef PTD_OUTPUT_COLUMNS_H
#define PTD_OUTPUT_COLUMNS_H

#include "base/error.h"

enum column {
	COLUMN_COMM = 1 << 0,
	COLUMN_PID = 1 << 1,
	COLUMN_TID = 1 << 2,
	COLUMN_CPU = 1 << 3,
	COLUMN_TIME = 1 << 4,
	COLUMN_PERIOD = 1 << 5,
	COLUMN_EVENT = 1 << 6,
	COLUMN_FLAGS = 1 << 7,
	COLUMN_TRACE = 1 << 8,
	COLUMN_SYNTH = 1 << 9,
	COLUMN_ADDR = 1 << 10,
	COLUMN_DATA_SRC = 1 << 11,
	COLUMN_WEIGHT = 1 << 12,
	COLUMN_INS_LAT = 1 << 13,
	COLUMN_RETIRE_LAT = 1 << 14,
	COLUMN_CGROUP = 1 << 15,
	COLUMN_IP = 1 << 16,
	COLUMN_SYM = 1 << 17,
	COLUMN_SYMOFF = 1 << 18,
	COLUMN_DSO = 1 << 19,
	COLUMN_IREGS = 1 << 20,
	COLUMN_UREGS = 1 << 21,
	COLUMN_BRSTACK = 1 << 22,
	COLUMN_BRSTACKSYM = 1 << 23,
	COLUMN_PHYS_ADDR = 1 << 24,
	COLUMN_DATA_PAGE_SIZE = 1 << 25,
	COLUMN_CODE_PAGE_SIZE = 1 << 26,
	COLUMN_CALLINDENT = 1 << 27,
};

#define COLUMNS_OF_THREAD (COLUMN_COMM | COLUMN_PID | COLUMN_TID | COLUMN_CPU)
#define COLUMNS_OF_SYMBOL (COLUMN_SYM | COLUMN_SYMOFF | COLUMN_DSO)
#define COLUMNS_OF_LOCATION (COLUMN_IP | COLUMNS_OF_SYMBOL)

/* Each has defaults of its own, and -F can name one, as in "sw:comm,ip". */
enum column_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_SYNTH,
	CLASSES
};

/* A zeroed choice leaves the defaults. */
struct column_choice {
	u32 added[CLASSES];
	u32 removed[CLASSES];
};

/* Applies one -F option. Fails with PTD_E_ARGUMENT. */
int columns_choose(struct column_choice *choice, const char *option, struct error *err);

static inline u32 columns_chosen(const struct column_choice *choice, enum column_class class,
				 u32 defaults)
{
	return (defaults & ~choice->removed[class]) | choice->added[class];
}

#endif
