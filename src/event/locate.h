/* SPDX-License-Identifier: GPL-2.0-only */
/* From the addresses of an event to its symbols. */
#ifndef PTD_EVENT_LOCATE_H
#define PTD_EVENT_LOCATE_H

#include "event/event.h"

enum address_space {
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_EITHER,  /* the recording does not say which */
	SPACE_FOREIGN, /* a guest's or the hypervisor's */
};

struct frame {
	u64 address;
	enum address_space space;
};

static inline bool frame_is_in_kernel(struct frame frame)
{
	return frame.space == SPACE_KERNEL || (frame.space == SPACE_EITHER && frame.address >> 63);
}

/* What the address is looked up in. */
static inline const struct maps *frame_maps(const struct ptd_event *event, struct frame frame)
{
	if (frame.space == SPACE_FOREIGN)
		return NULL;
	return frame_is_in_kernel(frame) ? event->context->kernel : event->context->user;
}

static inline enum address_space space_of_misc(u16 misc)
{
	static const u8 spaces[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		SPACE_EITHER,  SPACE_KERNEL,  SPACE_USER,    SPACE_FOREIGN,
		SPACE_FOREIGN, SPACE_FOREIGN, SPACE_FOREIGN, SPACE_FOREIGN,
	};

	return spaces[misc & PERF_RECORD_MISC_CPUMODE_MASK];
}

/* Where the event's own address lies. */
static inline enum address_space event_space(const struct ptd_event *event)
{
	if (event_is_sample(event))
		return space_of_misc(event->sample.misc);
	return event->kind == PTD_EVENT_BRANCH && event->branch.flags & BRANCH_VM_EXIT
		       ? SPACE_FOREIGN
		       : SPACE_EITHER;
}

/* A guest's addresses say nothing about the host's code. */
static inline struct frame branch_source(const struct branch_event *branch)
{
	return (struct frame){ branch->from,
			       branch->flags & BRANCH_VM_EXIT ? SPACE_FOREIGN : SPACE_EITHER };
}

static inline struct frame branch_target(const struct branch_event *branch)
{
	return (struct frame){ branch->to,
			       branch->flags & BRANCH_VM_ENTRY ? SPACE_FOREIGN : SPACE_EITHER };
}

struct location event_locate(const struct ptd_event *event, u64 address, enum address_space space);

/* Where the recording has no mapping for it, kallsyms may still give a symbol. */
struct location event_locate_kernel(const struct ptd_event *event, u64 address);

/* The mapping alone, which loads no symbols. */
const struct mapping *event_mapping(const struct ptd_event *event, u64 address,
				    enum address_space space);

/* Names kernel addresses in the text of tracepoints. */
struct symbol_resolver event_kernel_resolver(const struct ptd_event *event);

#endif
