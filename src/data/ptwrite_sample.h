/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples that perf makes of PTWRITE packets. */
#ifndef PTD_DATA_PTWRITE_SAMPLE_H
#define PTD_DATA_PTWRITE_SAMPLE_H

#include "data/attr.h"

#define ATTR_TYPE_SYNTH 0x80000000
#define SYNTH_PTWRITE 0

/* Their RAW data: a u32 of bit fields, then the payload, which is little-endian in any file. */
#define PTWRITE_RAW_SIZE 12

struct ptwrite_raw {
	bool has_ip;
	u64 payload;
};

static inline bool attr_is_ptwrite(const struct wire_attr *attr)
{
	return attr->type == ATTR_TYPE_SYNTH && attr->config == SYNTH_PTWRITE;
}

static inline u32 ptwrite_ip_flag(bool swap)
{
	return swap != HOST_IS_BIG_ENDIAN ? (u32)BIT(31) : 1;
}

static inline struct ptwrite_raw ptwrite_raw_decode(const u8 *raw, bool swap)
{
	return (struct ptwrite_raw){ load_u32(raw, swap) & ptwrite_ip_flag(swap),
				     load_le64(raw + sizeof(u32)) };
}

static inline void ptwrite_raw_encode(u8 *raw, struct ptwrite_raw value, bool swap)
{
	store_u32(raw, value.has_ip ? ptwrite_ip_flag(swap) : 0, swap);
	store_le64(raw + sizeof(u32), value.payload);
}

#endif
