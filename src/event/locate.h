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

static ALWAYS_INLINE struct space_maps frame_maps(const struct context *context, struct frame frame)
{
	if (unlikely(frame.space == SPACE_FOREIGN))
		return (struct space_maps){ 0 };
	return frame_is_in_kernel(frame) ? (struct space_maps){ context->kernel, NULL }
					 : (struct space_maps){ context->user, context->eventual };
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

/* A location as the loops over frames take it. `range` is valid until the next lookup. */
struct located {
	struct mapped_range *range;
	const struct symbol *symbol;
	u64 offset; /* into the symbol; without one, it is zero wherever one may have just ended */
};

/* It loads no symbols. */
static ALWAYS_INLINE struct mapped_range *frame_range(const struct ptd_event *event,
						      struct frame frame)
{
	return mapped_ranges_find(&event->scratch->ranges, frame_maps(event->context, frame),
				  frame.address);
}

/* Counts it for its binary, so that the notes on missing ones come heaviest first. */
static ALWAYS_INLINE void event_tally_sample(const struct ptd_event *event, u64 ip, u16 misc)
{
	const struct frame frame = { ip, space_of_misc(misc) };

	frame_range(event, frame)->samples += frame.space != SPACE_EITHER;
}

/* For locate_in_range(), when the answer is not at hand. */
const struct symbol *range_find_symbol(struct mapped_range *range, u64 position);

static ALWAYS_INLINE struct located locate_in_range(struct mapped_range *range, u64 address)
{
	const struct symbol_area *area = range->symbols;
	const u64 position = address - range->bias;

	if (!area && likely(range->has_searched))
		return (struct located){ range, NULL, 1 };

	const struct symbol *symbol = likely(area) ? symbol_area_nearest(area, position) : NULL;

	if (likely(symbol && position < symbol->end))
		return (struct located){ range, symbol, position - symbol->start };
	if (likely(symbol && !area->has_fallback))
		return (struct located){ range, NULL, position - symbol->end };
	symbol = range_find_symbol(range, position);
	return (struct located){ range, symbol, symbol ? position - symbol->start : 0 };
}

static ALWAYS_INLINE struct located frame_locate(const struct ptd_event *event, struct frame frame)
{
	return locate_in_range(frame_range(event, frame), frame.address);
}

static inline struct location location_of(struct located place)
{
	return (struct location){ place.range->mapping, place.symbol,
				  place.symbol ? place.offset : 0 };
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
