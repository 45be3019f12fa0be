// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/walk.h"

/* The parts of a stack, in their order. A walk skips those that its event lacks. */
enum walk_stage {
	STAGE_CHAIN,
	STAGE_DEFERRED,
	STAGE_LBR,
	STAGE_UNWOUND,
	STAGE_DONE,
};

bool stack_walker_close(struct stack_walker *walker UNUSED, struct stack_ends *total UNUSED)
{
	return true;
}

const struct stack_options *event_stack_options(const struct ptd_event *event UNUSED)
{
	static const struct stack_options defaults;

	return &defaults;
}

static void enter_words(struct stack_walk *walk, enum walk_stage stage, struct words words)
{
	walk->stage = (u8)stage;
	walk->next = walk->plain_end = walk->end = words.bytes;
	if (words.count)
		walk->end += words.count * sizeof(u64);
}

struct stack_walk stack_walk_start(const struct ptd_event *event)
{
	struct stack_walk walk = { event, .stage = STAGE_DONE };

	if (!event_has_stack(event))
		return walk;
	walk.frames_left = event_stack_options(event)->max_frames ?: SIZE_MAX;
	walk.caller_role = FRAME_CHAINED_CALLER;
	walk.swap = event->sample.values->swap;
	enter_words(&walk, STAGE_CHAIN, event->sample.values->callchain);
	return walk;
}

static bool uses_lbr_stack(const struct sample_event *sample)
{
	return sample->type && sample->values->branches.count &&
	       sample->type->attr->wire.branch_sample_type & BRANCH_SAMPLE_CALL_STACK;
}

static void follow_marker(struct stack_walk *walk, u64 marker)
{
	const struct sample_event *sample = &walk->event->sample;

	walk->space = SPACE_USER;
	if (marker == CONTEXT_USER_DEFERRED) {
		/* What follows is a cookie, and not an address. */
		enter_words(walk, STAGE_DEFERRED,
			    walk->stage == STAGE_CHAIN ? sample->deferred : (struct words){ 0 });
	} else if (marker != PERF_CONTEXT_USER) {
		walk->space = marker == PERF_CONTEXT_KERNEL ? SPACE_KERNEL : SPACE_FOREIGN;
	} else if (uses_lbr_stack(sample)) {
		enter_words(walk, STAGE_LBR, (struct words){ 0 });
	}
}

/* The LBR holds calls: the target of the newest, and then the source of each. */
static bool next_lbr_frame(struct stack_walk *walk, struct stack_frame *frame)
{
	const struct sample *values = walk->event->sample.values;
	size_t step = walk->next_branch++;

	if (step > values->branches.count)
		return false;
	*frame = (struct stack_frame){ step ? sample_branch(values, step - 1).from
					    : sample_branch(values, 0).to,
				       SPACE_USER, FRAME_EXACT };
	return true;
}

/* The first address of a chain, and each after a marker, is where the code was stopped. */
static bool next_exact_frame(struct stack_walk *walk, struct stack_frame *frame)
{
	while (walk->next != walk->end) {
		u64 address = load_u64(walk->next, walk->swap);

		walk->next += sizeof(u64);
		if (address < PERF_CONTEXT_MAX) {
			*frame = (struct stack_frame){ address, walk->space, FRAME_EXACT };
			walk->plain_end = walk->end;
			walk->has_user_frames |= walk->space == SPACE_USER;
			return true;
		}
		follow_marker(walk, address);
	}
	return walk->stage == STAGE_LBR && next_lbr_frame(walk, frame);
}

bool stack_walk_next_slowly(struct stack_walk *walk, struct stack_frame *frame)
{
	if (!walk->frames_left)
		return false;
	if (next_exact_frame(walk, frame)) {
		walk->frames_left--;
		return true;
	}
	walk->frames_left = 0;
	*frame = event_own_frame(walk->event);
	return walk->event->sample.values->stack.size &&
	       !walk->event->sample.values->callchain.count;
}

struct location stack_frame_locate(const struct ptd_event *event, struct stack_frame frame)
{
	return event_locate(event, frame.address, frame.space);
}

struct source_line stack_frame_line(const struct ptd_event *event UNUSED,
				    struct stack_frame frame UNUSED)
{
	return (struct source_line){ 0 };
}

struct function_walk function_walk_start(const struct ptd_event *event, struct stack_frame frame,
					 bool with_lines UNUSED)
{
	return (struct function_walk){ .location = stack_frame_locate(event, frame) };
}
