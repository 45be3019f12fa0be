/* SPDX-License-Identifier: GPL-2.0-only */
/* The ptwrite probes of the synthetic probe recording, and their copy of tracefs. */
#ifndef PTD_BUILDER_DEFINITIONS_H
#define PTD_BUILDER_DEFINITIONS_H

#include "synth.h"

#define ARGUMENTS_MAX 8
#define PROBE_COUNT 6

struct argument {
	const char *name, *fetch;
	char type; /* u, s, x, or c for char */
	u8 bits;
};

struct probe {
	const char *group, *name;
	u16 id;
	u32 weight; /* how often it is hit */
	u32 site;
	bool unpaced;
	struct argument arguments[ARGUMENTS_MAX + 1]; /* up to one without a name */
};

extern const struct probe probes[PROBE_COUNT];

/* The bytes in the argument's word, and in the instruction that writes it. */
u8 argument_size(const struct argument *argument);
u8 argument_code_size(const struct argument *argument);

void write_tracefs(void);

#endif
