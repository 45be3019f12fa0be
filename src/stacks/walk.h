/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way to walk an event's stack, whether it was recorded as a call chain, in the LBR, as a
 * stack dump or in a trace. There are two levels, and both go from the innermost outwards:
 *
 *	struct stack_walk walk = stack_walk_start(event);
 *
 *	while (stack_walk_next(&walk, &frame)) {
 *		struct function_walk functions = function_walk_start(event, frame, with_lines);
 *
 *		while (function_walk_next(&functions, &function))
 *			...
 *	}
 *
 * Frames cost a few instructions each, and load no symbols. A frame's functions depend only on its
 * address and role and on the event's maps (see same_maps()), so a caller may cache them by those.
 * All symbols and file names last as long as the run, and are the same on every worker.
 * If memory runs out a walk gives less, and the run ends with PTD_E_NOMEM after the batch.
 */
#ifndef PTD_STACKS_WALK_H
#define PTD_STACKS_WALK_H

#include "event/locate.h"
#include "stacks/stack_ends.h"
#include "symbols/dwarf/position_cache.h"
#include "symbols/dwarf/source_place.h"

struct stack_options {
	unsigned int max_frames; /* real frames, from the innermost; zero for no limit */
	bool no_inline;
	bool srcline; /* for those who print: the walk itself is told by `with_lines` */
};

/* One worker's state, which its event_scratch points to. Zero it and set `options`. */
struct stack_walker {
	struct stack_options options;
	struct stack_caches *caches; /* made on first use */
};

/* Frees it, and adds how its stacks ended to `total`. False if memory ran out. */
bool stack_walker_close(struct stack_walker *walker, struct stack_ends *total);

static inline const struct stack_options *event_stack_options(const struct ptd_event *event)
{
	return &event->scratch->stack_walker->options;
}

enum __attribute__((packed)) frame_role {
	FRAME_EXACT,	      /* the address of an instruction: sampled, interrupted or a call */
	FRAME_CHAINED_CALLER, /* a return address from a recorded call chain */
	FRAME_UNWOUND_CALLER, /* a return address from a stack dump; perf prints it less one */
};

/* A real frame. */
struct stack_frame {
	u64 address;
	enum address_space space;
	enum frame_role role;
};

struct stack_walk {
	const struct ptd_event *event;
	const u8 *next; /* words, as in a call chain */
	const u8 *end;
	const u8 *plain_end; /* the words up to here, markers aside, are callers' frames */
	size_t frames_left;
	size_t next_branch;
	enum address_space space;
	enum frame_role caller_role;
	u64 leaf_caller; /* on arm64, a frame that is due next; or zero */
	struct stack_frame found;
	u8 stage;
	bool swap;
	bool has_user_frames;

	/* For the caller, once stack_walk_next() has returned false. */
	enum stack_end stack_end;
};

static inline bool event_has_stack(const struct ptd_event *event)
{
	return event_is_sample(event) && (event->sample.parts & PERF_SAMPLE_CALLCHAIN ||
					  (event->sample.parts & PERF_SAMPLE_STACK_USER &&
					   event->sample.parts & PERF_SAMPLE_REGS_USER));
}

/* Yields nothing unless event_has_stack(), and even then a stack can be empty. */
struct stack_walk stack_walk_start(const struct ptd_event *event);

/* Sets `found`, and not the caller's frame, so that the compiler can keep that in registers. */
bool stack_walk_next_slowly(struct stack_walk *walk);

static ALWAYS_INLINE bool stack_walk_next(struct stack_walk *walk, struct stack_frame *frame)
{
	if (likely(walk->next != walk->plain_end && walk->frames_left)) {
		u64 address = load_u64(walk->next, walk->swap);

		if (likely(address < PERF_CONTEXT_MAX)) {
			*frame = (struct stack_frame){ address, walk->space, walk->caller_role };
			walk->next += sizeof(u64);
			walk->frames_left--;
			return true;
		}
	}
	if (!stack_walk_next_slowly(walk))
		return false;
	*frame = (struct stack_frame){ walk->found.address, walk->found.space, walk->found.role };
	return true;
}

/* Whether the latest frame was unwound from a stack dump. */
static inline bool stack_walk_is_in_dump(const struct stack_walk *walk)
{
	return walk->caller_role == FRAME_UNWOUND_CALLER;
}

/* The event's own address, for --sort srcline, or to stand in for an empty stack. */
static inline struct stack_frame event_own_frame(const struct ptd_event *event)
{
	return (struct stack_frame){ ptd_event_ip(event), event_space(event), FRAME_EXACT };
}

/* For stack_frame_locate(): a chained caller at the edge of a symbol or of a mapping. */
struct located locate_caller_at_edge(const struct ptd_event *event, struct stack_frame frame);

/*
 * A caller is named by its call, which may be the last instruction of its function. The offset is
 * that of the frame's address all the same.
 */
static ALWAYS_INLINE struct located stack_frame_locate(const struct ptd_event *event,
						       struct stack_frame frame)
{
	const u64 back = frame.role == FRAME_UNWOUND_CALLER;
	struct located place =
		frame_locate(event, (struct frame){ frame.address - back, frame.space });

	if (unlikely(!place.offset || frame.address == place.range->first) &&
	    frame.role == FRAME_CHAINED_CALLER && frame.space == SPACE_USER)
		return locate_caller_at_edge(event, frame);
	place.offset += back;
	return place;
}

/* For may_have_inlines(). */
bool ask_for_sources(struct located place);

/* False if it is certain that no calls are inlined there. */
static ALWAYS_INLINE bool may_have_inlines(struct located place)
{
	enum sources_state state = place.range->sources;

	if (state == SOURCES_PRESENT && place.symbol)
		state = atomic_load_explicit(&place.symbol->sources, memory_order_relaxed);
	return unlikely(state == SOURCES_UNASKED) ? ask_for_sources(place)
						  : state == SOURCES_PRESENT;
}

/* Where in its binary a frame's instruction is. No call leads to the very start of a symbol. */
static ALWAYS_INLINE u64 source_position(struct stack_frame frame, struct located place)
{
	const bool follows_call = frame.role != FRAME_EXACT && (!place.symbol || place.offset);

	return frame.address - follows_call - place.range->bias;
}

/* For stack_frame_source(), when the answer is not at hand. */
struct source_place find_frame_source(struct stack_frame frame, struct located place,
				      bool with_lines);

/* `place` is the frame's. `with_lines` brings the inlined calls in any case, for their sites. */
static ALWAYS_INLINE struct source_place stack_frame_source(struct stack_frame frame,
							    struct located place, bool with_inlines,
							    bool with_lines)
{
	if (with_lines)
		return find_frame_source(frame, place, true);
	if (!with_inlines || !may_have_inlines(place))
		return (struct source_place){ 0 };

	const struct source_place *known =
		position_cache_get(place.range->known_sources, source_position(frame, place));

	return likely(known) ? *known : find_frame_source(frame, place, false);
}

/* The line of the instruction itself, in the innermost inlined function: perf's `srcline`. */
struct source_line stack_frame_line(const struct ptd_event *event, struct stack_frame frame);

struct frame_function {
	const struct symbol *symbol; /* NULL if unknown. An inlined one has a name, but no start */
	struct source_line line;     /* within this function; only `with_lines` */
	bool is_inlined;
};

struct function_walk {
	struct location location; /* of the frame, for the caller */
	struct source_place place;
	bool with_lines;
	bool is_done;
};

/* Yields the inlined functions, unless the options say `no_inline`, and last the real one. */
struct function_walk function_walk_start(const struct ptd_event *event, struct stack_frame frame,
					 bool with_lines);

static inline bool function_walk_next(struct function_walk *walk, struct frame_function *function)
{
	const struct inlined_call *call = walk->place.inlined;

	if (walk->is_done)
		return false;
	*function = (struct frame_function){ call ? call->function : walk->location.symbol,
					     walk->place.line, call };
	if (call)
		walk->place.inlined = call->outer;
	if (call && walk->with_lines)
		walk->place.line = call->site;
	walk->is_done = !call;
	return true;
}

#endif
