// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/walk.h"

#include "stacks/unwind.h"
#include "symbols/dwarf/debug_info.h"

/* The kernel shortens a dump of more than this, to fit a sample's other parts in its record. */
#define DUMP_SIZE_NEAR_LIMIT (62 * KIB)

/* The parts of a stack, in their order. A walk skips those that its event lacks. */
enum walk_stage {
	STAGE_CHAIN,
	STAGE_DEFERRED,
	STAGE_LBR,
	STAGE_UNWOUND,
};

struct stack_caches {
	struct unwinder unwinder;
	struct stack_ends ends;

	/* The event that `unwinder` holds the result for, which is often walked again. */
	struct unwound_event {
		u64 order;
		u64 time;
		const u8 *registers;
		bool is_counted;
	} unwound;
};

bool stack_walker_close(struct stack_walker *walker, struct stack_ends *total)
{
	struct stack_caches *caches = walker->caches;

	if (!caches)
		return true;

	bool merged = stack_ends_merge(total, &caches->ends);

	unwinder_free(&caches->unwinder);
	stack_ends_free(&caches->ends);
	free(caches);
	walker->caches = NULL;
	return merged;
}

/* Returns `got`, which says whether allocations succeeded. */
static bool check_memory(const struct ptd_event *event, bool got)
{
	if (!got)
		binary_note_out_of_memory(binaries_kernel(event->scratch->binaries));
	return got;
}

/* NULL if memory ran out. */
static struct stack_caches *caches_of(const struct ptd_event *event)
{
	struct stack_walker *walker = event->scratch->stack_walker;

	if (!walker->caches)
		walker->caches = calloc(1, sizeof(*walker->caches));
	check_memory(event, walker->caches);
	return walker->caches;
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
	struct stack_walk walk = { .event = event };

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
	} else if (walk->stage == STAGE_CHAIN && uses_lbr_stack(sample)) {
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

static bool has_stack_dump(const struct sample_event *sample)
{
	return sample->parts & PERF_SAMPLE_STACK_USER && sample->parts & PERF_SAMPLE_REGS_USER;
}

/* Called after the first user frame of an arm64 chain, which is at `ip`. */
static void find_leaf_caller(struct stack_walk *walk, u64 ip)
{
	const struct ptd_event *event = walk->event;
	struct stack_caches *caches = caches_of(event);
	u64 caller;

	if (!caches ||
	    !check_memory(event, unwind_leaf_caller(&caches->unwinder, event->context,
						    event->sample.values, ip, &caller)) ||
	    !caller || caller >= PERF_CONTEXT_MAX ||
	    (walk->next != walk->end && load_u64(walk->next, walk->swap) == caller))
		return;
	walk->leaf_caller = caller;
	walk->plain_end = walk->next;
}

/* The first address of a chain, and each after a marker, is where the code was stopped. */
static bool next_exact_frame(struct stack_walk *walk, struct stack_frame *frame)
{
	const struct ptd_event *event = walk->event;

	while (walk->next != walk->end) {
		u64 address = load_u64(walk->next, walk->swap);

		walk->next += sizeof(u64);
		if (address >= PERF_CONTEXT_MAX) {
			follow_marker(walk, address);
			continue;
		}
		*frame = (struct stack_frame){ address, walk->space, FRAME_EXACT };
		walk->plain_end = walk->end;
		if (walk->space == SPACE_USER && !walk->has_user_frames) {
			walk->has_user_frames = true;
			if (event->scratch->arch == ARCH_ARM64 && walk->stage < STAGE_LBR &&
			    event->sample.values->user_regs.abi)
				find_leaf_caller(walk, address);
		}
		return true;
	}
	return walk->stage == STAGE_LBR && next_lbr_frame(walk, frame);
}

static void enter_unwound_frames(struct stack_walk *walk, struct stack_caches *caches)
{
	const struct ptd_event *event = walk->event;
	const struct sample *values = event->sample.values;
	const struct unwound_event now = { event->scratch->order, event->time,
					   values->user_regs.values.bytes, false };
	struct unwinder *unwinder = &caches->unwinder;

	if (caches->unwound.order != now.order || caches->unwound.time != now.time ||
	    caches->unwound.registers != now.registers) {
		caches->unwound = now;
		check_memory(event, unwind_sample(unwinder, event->context, event->scratch->arch,
						  values, event_space(event) == SPACE_KERNEL));
	}
	enter_words(walk, STAGE_UNWOUND,
		    (struct words){ (const u8 *)unwinder->chain.items, unwinder->chain.count });
	walk->swap = false;
	walk->caller_role = FRAME_UNWOUND_CALLER;
}

static void note_end(struct stack_walk *walk, struct stack_caches *caches)
{
	const struct sample_event *sample = &walk->event->sample;
	u64 dump_size = sample->type ? sample->type->attr->wire.sample_stack_user : 0;
	struct stack_ends *ends = &caches->ends;

	walk->stack_end = caches->unwinder.end;
	if (caches->unwound.is_counted)
		return;
	caches->unwound.is_counted = true;
	check_memory(walk->event,
		     stack_ends_count(ends, walk->stack_end, caches->unwinder.last_binary));
	if (walk->stack_end == STACK_END_DUMP &&
	    sample->values->stack.size >= MIN(dump_size, DUMP_SIZE_NEAR_LIMIT)) {
		ends->full_dumps++;
		ends->dump_size = MAX(ends->dump_size, dump_size);
	}
}

static bool next_frame(struct stack_walk *walk, struct stack_frame *frame)
{
	const struct ptd_event *event = walk->event;

	if (walk->leaf_caller) {
		*frame =
			(struct stack_frame){ walk->leaf_caller, SPACE_USER, FRAME_UNWOUND_CALLER };
		walk->leaf_caller = 0;
		walk->plain_end = walk->end;
		return true;
	}
	if (next_exact_frame(walk, frame))
		return true;
	/* Where the user frames were recorded too, the dump has nothing to add. */
	if (!has_stack_dump(&event->sample) || event_space(event) == SPACE_FOREIGN ||
	    (walk->stage != STAGE_UNWOUND && (walk->has_user_frames || walk->next_branch)))
		return false;

	struct stack_caches *caches = caches_of(event);

	if (!caches)
		return false;
	if (walk->stage != STAGE_UNWOUND) {
		enter_unwound_frames(walk, caches);
		if (next_exact_frame(walk, frame))
			return true;
	}
	note_end(walk, caches);
	return false;
}

bool stack_walk_next_slowly(struct stack_walk *walk)
{
	bool has_frame = walk->frames_left && next_frame(walk, &walk->found);

	walk->frames_left = has_frame ? walk->frames_left - 1 : 0;
	return has_frame;
}

/*
 * A chain does not say which of its addresses follow a call. Nearly always it makes no difference
 * to the name. At the edge of a symbol, in the kernel it is mostly an interrupt at a function's
 * first instruction; in user code it is a call that never returns, or a signal trampoline.
 */
struct located locate_caller_at_edge(const struct ptd_event *event, struct stack_frame frame)
{
	const struct frame own = { frame.address, frame.space };

	if (!frame.address || location_of(frame_locate(event, own)).offset)
		return frame_locate(event, own);

	struct located call = frame_locate(event, (struct frame){ frame.address - 1, frame.space });
	const struct mapping *mapping = call.range->mapping;
	const struct frame_rule *rule =
		call.symbol
			? binary_find_frame_rule(mapping->binary, frame.address - 1 - mapping->bias)
				  .rule
			: NULL;

	call.offset++;
	return call.symbol && !(rule && rule->is_signal) ? call : frame_locate(event, own);
}

bool ask_for_sources(struct located place)
{
	struct symbol *symbol = (struct symbol *)place.symbol;
	struct mapped_range *range = place.range;

	if (range->sources == SOURCES_UNASKED) {
		range->known_sources =
			range->mapping ? binary_known_sources(range->mapping->binary) : NULL;
		range->sources = range->known_sources ? SOURCES_PRESENT : SOURCES_ABSENT;
	}
	if (range->sources == SOURCES_ABSENT || !symbol)
		return range->sources == SOURCES_PRESENT;
	if (symbol->sources == SOURCES_UNASKED)
		symbol->sources =
			binary_has_sources(range->mapping->binary, symbol->start, symbol->end - 1)
				? SOURCES_PRESENT
				: SOURCES_ABSENT;
	return symbol->sources == SOURCES_PRESENT;
}

struct source_place find_frame_source(struct stack_frame frame, struct located place,
				      bool with_lines)
{
	const struct mapping *mapping = place.range->mapping;

	if (!mapping)
		return (struct source_place){ 0 };
	return binary_find_source(mapping->binary, source_position(frame, place), with_lines);
}

struct source_line stack_frame_line(const struct ptd_event *event, struct stack_frame frame)
{
	return find_frame_source(frame, stack_frame_locate(event, frame), true).line;
}

struct function_walk function_walk_start(const struct ptd_event *event, struct stack_frame frame,
					 bool with_lines)
{
	const struct located place = stack_frame_locate(event, frame);
	struct function_walk walk = { location_of(place), .with_lines = with_lines };
	bool no_inline = event_stack_options(event)->no_inline;
	struct frame_function skipped;

	walk.place = stack_frame_source(frame, place, !no_inline, with_lines);
	while (no_inline && walk.place.inlined)
		function_walk_next(&walk, &skipped);
	return walk;
}
