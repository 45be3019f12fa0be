/* SPDX-License-Identifier: GPL-2.0-only */
/* A hit of a ptwrite probe: a header word, and then one word for each argument. */
#ifndef PTD_EVENT_HIT_H
#define PTD_EVENT_HIT_H

#include "probe/probe_set.h"

#define PTW_MAGIC 0x5054525731 /* "PTRW1", in the low 40 bits of a header */

enum hit_state {
	HIT_OPEN,
	HIT_COMPLETE,
	HIT_LOST,
	HIT_FALSE, /* a word of the program's own that looks like a header */
};

struct hit_word {
	u64 payload;
	u64 ip;
	u8 size;
	bool has_ip;
};

struct hit {
	enum hit_state state;
	unsigned int count;
	struct hit_word words[1 + PTW_ARGS_MAX]; /* the header first */
};

static inline u32 header_id(u64 header)
{
	return (u32)(header >> 48);
}

static inline unsigned int header_arguments(u64 header)
{
	return (u8)(header >> 40);
}

static inline bool payload_is_header(u64 payload)
{
	return zero_extend(payload, 40) == PTW_MAGIC &&
	       header_arguments(payload) - 1 < PTW_ARGS_MAX;
}

#endif
