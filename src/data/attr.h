/* SPDX-License-Identifier: GPL-2.0-only */
/* An event of the recording: its perf_event_attr, its name, and the layout of its records. */
#ifndef PTD_DATA_ATTR_H
#define PTD_DATA_ATTR_H

#include <linux/perf_event.h>

#include "base/buf.h"
#include "data/walk.h"

#define ATTR_SIZE_OLDEST 64

/* Bits of `flags`, numbered as a little-endian writer does. */
#define ATTR_INHERIT BIT(1)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_FREQ BIT(10)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_AUX_OUTPUT BIT(31)
#define ATTR_DEFER_CALLCHAIN BIT(38)

#define SAMPLE_PARTS_MAX 32

/* Where the commonest values are in a sample or a sample id. Zero means absent. */
struct id_offsets {
	u8 thread;
	u8 time;
	u8 id;
	u8 stream_id;
	u8 cpu;
};

/* Whether a word of counters for each branch follows the branch stack of a sample. */
enum branch_counters {
	BRANCH_COUNTERS_NO,
	BRANCH_COUNTERS_YES,	/* the event or another in its group asks for them */
	BRANCH_COUNTERS_BY_SIZE /* some other event does, which is not known to be in its group */
};

struct event_attr {
	struct wire_attr wire; /* in host order, zero where the recording's was shorter */
	struct span raw;       /* as recorded */
	VEC(u64) ids;
	u32 index;
	const char *name;
	bool name_is_recorded; /* rather than made up from the type and config */
	bool name_is_fixed;    /* records that use it are on their way to other threads */
	const char *late_name; /* given after that, and only for the reading thread; or NULL */

	/* Worked out by sample_layout_compile(). */
	u8 parts[SAMPLE_PARTS_MAX]; /* indexes into sample_parts[] */
	u8 part_count;
	u8 branch_counters; /* an enum branch_counters; the recording can raise it */
	bool is_intricate;  /* its samples are more than fixed parts, a call chain and RAW data */
	u16 sample_size_min;
	u64 variable_parts;	  /* the sample_type bits whose size varies */
	struct id_offsets sample; /* from the start of a sample record */
	struct id_offsets tail;	  /* back from the end of another kernel record */
	u8 tail_size;
};

static inline bool attr_samples(const struct event_attr *attr, u64 sample_type)
{
	return attr->wire.sample_type & sample_type;
}

/* The size that the attr at `bytes` claims. There are at least ATTR_SIZE_OLDEST of them. */
size_t attr_claimed_size(const u8 *bytes, bool swap);

void attr_decode(struct wire_attr *attr, struct span raw, bool swap);

/* Writes `size` bytes: the attr, cut short or followed by zeros. */
void attr_encode(u8 *out, size_t size, const struct wire_attr *attr, bool swap);

/* Visits an attr that fills the rest of the walk's input. */
void walk_attr(struct walk *w);

/* The name that perf gives an event when the recording has none: "cycles:u", "raw 0x1c0". */
void attr_default_name(const struct wire_attr *attr, struct buf *name);

#endif
