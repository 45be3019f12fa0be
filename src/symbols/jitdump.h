/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jit-PID.dump in which a JIT compiler logs the code that it makes. Reading it only notes where
 * each function is in the file; a function's name, lines and unwinding rules are read on demand.
 */
#ifndef PTD_SYMBOLS_JITDUMP_H
#define PTD_SYMBOLS_JITDUMP_H

#include "symbols/code_file.h"

/* The offsets of a function's records. Zero for one that it lacks. */
struct jit_function {
	u64 load_at;
	u64 lines_at;
	u64 unwinding_at;
	u64 size; /* of its code */
};

/* A function was loaded at, or moved to, an address. */
struct jit_placement {
	u64 time;
	u64 address;
	u32 function;
	u32 pid; /* as the writer knows it */
};

/* What is known of the clock that a recording's times come from. */
struct recording_clock {
	bool is_monotonic;
	u64 tsc_mult; /* time = zero + (tsc * mult >> shift); zero if that is unknown */
	u64 tsc_shift;
	u64 tsc_zero;
};

struct jitdump {
	VEC(struct jit_function) functions;
	VEC(struct jit_placement) placements; /* by time */
	u32 pid;
	u32 line_bias; /* how far the writer puts the addresses of lines above the code */
	bool swap;
	bool times_are_tsc;
	char problem[128]; /* empty, or why the rest of the file could not be read */
};

struct jit_line {
	u64 position; /* in the function's code; it holds up to the next */
	u32 line;
	u32 file; /* an offset into `files` */
};

struct jit_details {
	VEC(char) name; /* with a NUL after it */
	u64 code_at;	/* in the file */
	VEC(struct jit_line) lines;
	VEC(char) files;
	VEC(u8) eh_frame;
};

/* Whether a mapped file is a jitdump, by its name. */
bool is_jitdump_name(struct span path);

/* These fill a zeroed struct, which is to be freed whatever they return. False without memory. */
bool jitdump_read(struct jitdump *dump, const struct code_file *file);
bool jit_details_read(struct jit_details *details, const struct jitdump *dump,
		      const struct jit_function *function, const struct code_file *file);

/*
 * Gives the placements the recording's times. If that cannot be done, keeps those that no other
 * overlaps, and dates them all zero. False if any was dropped.
 */
bool jitdump_convert_times(struct jitdump *dump, const struct recording_clock *clock);

/* NULL if there is none for that position. */
const struct jit_line *jit_details_line(const struct jit_details *details, u64 position);

void jitdump_free(struct jitdump *dump);
void jit_details_free(struct jit_details *details);

#endif
