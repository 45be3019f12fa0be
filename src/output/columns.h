/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of a line of `script`, which -F chooses by perf's names. */
#ifndef PTD_OUTPUT_COLUMNS_H
#define PTD_OUTPUT_COLUMNS_H

#include "base/error.h"

struct recording;

/* The columns that any kind of event may have. They fit the u32 in the keys of text caches. */
enum column {
	COLUMN_COMM = 1 << 0,
	COLUMN_PID = 1 << 1,
	COLUMN_TID = 1 << 2,
	COLUMN_CPU = 1 << 3,
	COLUMN_MISC = 1 << 4,
	COLUMN_TOD = 1 << 5,
	COLUMN_TIME = 1 << 6,
	COLUMN_PERIOD = 1 << 7,
	COLUMN_EVENT = 1 << 8,
	COLUMN_FLAGS = 1 << 9,
	COLUMN_TRACE = 1 << 10,
	COLUMN_SYNTH = 1 << 11,
	COLUMN_ADDR = 1 << 12,
	COLUMN_IP = 1 << 13,
	COLUMN_SYM = 1 << 14,
	COLUMN_SYMOFF = 1 << 15,
	COLUMN_DSO = 1 << 16,
	COLUMN_DSOFF = 1 << 17,
	COLUMN_SRCLINE = 1 << 18,
	COLUMN_CALLINDENT = 1 << 19,
	COLUMN_INSN = 1 << 20,
	COLUMN_INSNLEN = 1 << 21,
	COLUMN_IPC = 1 << 22,
};

/* Those that only samples have. */
enum sample_column {
	COLUMN_DATA_SRC = 1ULL << 32,
	COLUMN_WEIGHT = 1ULL << 33,
	COLUMN_INS_LAT = 1ULL << 34,
	COLUMN_RETIRE_LAT = 1ULL << 35,
	COLUMN_CGROUP = 1ULL << 36,
	COLUMN_IREGS = 1ULL << 37,
	COLUMN_UREGS = 1ULL << 38,
	COLUMN_BRSTACK = 1ULL << 39,
	COLUMN_BRSTACKSYM = 1ULL << 40,
	COLUMN_BRSTACKOFF = 1ULL << 41,
	COLUMN_BPF_OUTPUT = 1ULL << 42,
	COLUMN_BRSTACKINSN = 1ULL << 43,
	COLUMN_BRSTACKINSNLEN = 1ULL << 44,
	COLUMN_PHYS_ADDR = 1ULL << 45,
	COLUMN_DATA_PAGE_SIZE = 1ULL << 46,
	COLUMN_CODE_PAGE_SIZE = 1ULL << 47,
};

#define COLUMNS_OF_THREAD (COLUMN_COMM | COLUMN_PID | COLUMN_TID | COLUMN_CPU)
#define COLUMNS_OF_SYMBOL (COLUMN_SYM | COLUMN_SYMOFF | COLUMN_DSO)
#define COLUMNS_OF_LOCATION (COLUMN_IP | COLUMNS_OF_SYMBOL)

/* perf's types of event. Each has its own defaults, and -F can name one, as in "sw:comm,ip". */
enum column_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_SYNTH,
	CLASSES
};

enum time_origin {
	ORIGIN_CLOCK,
	ORIGIN_FIRST_LINE,    /* --reltime */
	ORIGIN_PREVIOUS_LINE, /* --deltatime */
};

/* Which columns to show, and how. A zeroed choice leaves the defaults. */
struct column_choice {
	u64 added[CLASSES];
	u64 removed[CLASSES];
	enum time_origin time_origin; /* any but the clock's needs one printer to see all lines */
	u64 wall_clock_offset;	      /* a time plus this is nanoseconds since 1970, for `tod` */
	unsigned int max_blocks;      /* of `brstackinsn`; zero for no limit */
	bool no_frames;		      /* a stack is shown as empty */
	bool full_source_path;	      /* `srcline` has whole paths, and not base names */
};

/* Applies one -F option. Fails with PTD_E_ARGUMENT. */
int columns_choose(struct column_choice *choice, const char *option, struct error *err);

/* Sets `wall_clock_offset`. Fails with PTD_E_ARGUMENT if the recording rules a column out. */
int columns_fit_recording(struct column_choice *choice, const struct recording *recording,
			  struct error *err);

/* The names that -F takes, in turn. NULL past the last. */
const char *column_name(size_t index);

/* Whether -F names any of `columns`, for any class. */
static inline bool columns_asked_for(const struct column_choice *choice, u64 columns)
{
	u64 added = 0;

	for (size_t i = 0; i < CLASSES; i++)
		added |= choice->added[i];
	return added & columns;
}

/* Whether the head of a line says nothing of its event but the thread, the name and its time. */
static inline bool columns_have_plain_heads(const struct column_choice *choice)
{
	return choice->time_origin == ORIGIN_CLOCK &&
	       !columns_asked_for(choice, COLUMN_MISC | COLUMN_TOD);
}

static inline u64 columns_chosen(const struct column_choice *choice, enum column_class class,
				 u64 defaults)
{
	u64 columns = (defaults & ~choice->removed[class]) | choice->added[class];

	return columns | (columns & COLUMN_DSOFF ? COLUMN_DSO : 0);
}

#endif
