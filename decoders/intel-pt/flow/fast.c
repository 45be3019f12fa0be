// SPDX-License-Identifier: GPL-2.0-only
/*
 * The default engine. It stands at the start of a block, and each packet moves it on: over the
 * direct branches, which leave no trace, and then through the branch that the packet decides.
 */
#include "intel-pt/flow/context.h"
#include "intel-pt/flow/emulated.h"
#include "intel-pt/flow/stubs.h"
#include "intel-pt/hit.h"

/* The TNT loop is compiled once for each. */
enum reporting {
	REPORT_NOTHING,
	REPORT_BRANCHES,
	REPORT_AS_ASKED,
};

static ALWAYS_INLINE bool leaves_no_trace(const struct code_block *block)
{
	return block->exit >= EXIT_DIRECT && block->exit != EXIT_MISSING;
}

static ALWAYS_INLINE u8 last_size(const struct code_block *block)
{
	return (u8)(block->distance[0] - block->last);
}

/* The block at `ip` ran to its end, and then to `to`. */
static ALWAYS_INLINE void report(struct flow *flow, const struct code_block *block, u64 ip, u64 to,
				 bool taken)
{
	if (flow->options->instructions)
		flow_report_run(flow, ip, block->count, !leaves_no_trace(block));
	if (unlikely(block->payload_bit) && flow->options->emulated_ptwrite)
		flow_report_bit(flow, block, ip, taken);
	if (taken && (block->flags & flow->options->branches || flow->state & BRANCH_INTR_TOGGLE))
		flow_report_branch(flow, ip + block->last, to, block->flags, last_size(block));
}

/* The free end of the chunk's items, held in registers while they are written. */
struct room {
	struct aux_item *next;
	struct aux_item *end;
};

static ALWAYS_INLINE struct room room_in(const struct aux_items *items)
{
	return (struct room){ items->items + items->count, items->items + items->capacity };
}

/* As report(), for every branch and nothing else. False if memory ran out. */
static ALWAYS_INLINE bool report_in(struct flow *flow, struct room *room,
				    const struct code_block *block, u64 ip, u64 to, bool taken)
{
	if (unlikely(room->next == room->end)) {
		struct aux_items *items = &flow->scan->chunk->items;

		items->count = items->capacity;
		if (!vec_reserve(items, 1)) {
			flow->scan->out_of_memory = true;
			return false;
		}
		*room = room_in(items);
	}
	/* Whether it was taken is hard to predict, so the item is written either way. */
	*room->next = (struct aux_item){
		.time = flow->model.time,
		.branch = { ip + block->last, to },
		.span = flow->model.span,
		.kind = ITEM_BRANCH,
		.length = last_size(block),
		.flags = (u16)(block->flags | flow->state),
	};
	room->next += taken;
	return true;
}

static void lose(struct flow *flow, enum trace_error code, u64 ip)
{
	flow->walk.deferred_count = 0;
	flow_report_error(flow, code, ip);
}

/* The block that the walk stands at cannot have made the packet. */
static NOINLINE void fail(struct flow *flow)
{
	const struct walker *walk = &flow->walk;
	const struct code_block *block = walk->block;

	if (block->exit == EXIT_MISSING)
		lose(flow, TRACE_ERROR_NO_CODE, walk->ip);
	else if (leaves_no_trace(block))
		lose(flow, TRACE_ERROR_LOOP, walk->ip);
	else
		lose(flow, TRACE_ERROR_MISMATCH, walk->ip + block->last);
}

/* A TNT bit is due, but the branch is indirect, or a return that the bit does not fit. */
static NOINLINE void stall(struct flow *flow, u64 bits, unsigned int count)
{
	struct walker *walk = &flow->walk;

	if (walk->block->exit == EXIT_INDIRECT) {
		walk->deferred_bits = bits;
		walk->deferred_count = count;
	} else if (walk->block->exit == EXIT_RETURN && !flow->returns.height &&
		   flow->returns.is_partial) {
		flow_set_track(flow, TRACK_LOST);
	} else {
		fail(flow);
	}
}

static ALWAYS_INLINE void follow_bits(struct flow *flow, u64 bits, unsigned int count,
				      const enum reporting reporting)
{
	if (unlikely(flow->track != TRACK_ON || flow->walk.deferred_count)) {
		if (flow->track == TRACK_ON)
			fail(flow);
		return;
	}

	struct walker *walk = &flow->walk;
	struct blocks *blocks = flow->blocks;
	struct code_block *block = walk->block;
	struct loop_guard guard = { 0 };
	struct aux_items *items = &flow->scan->chunk->items;
	struct room room = room_in(items);
	u64 ip = walk->ip;

	while (count) {
		bool taken = bits >> (count - 1) & 1;
		bool switches = false;
		_Atomic(struct code_block *) *guess;
		u64 to;

		if (likely(block->exit == EXIT_CONDITIONAL)) {
			to = block_successor(block, ip, taken);
			guess = &block->next[taken];
			count--;
			guard.steps = 0;
		} else if (leaves_no_trace(block) && !is_looping(&guard, ip)) {
			taken = block->exit == EXIT_DIRECT;
			to = block_successor(block, ip, taken);
			guess = &block->next[taken];
			switches = to == flow->switch_ip && taken;
			if (block->pushes)
				returns_push(&flow->returns, block_successor(block, ip, false),
					     block);
		} else if (block->exit == EXIT_RETURN && taken && flow->returns.height) {
			const struct caller *caller = returns_pop(&flow->returns);

			to = caller->return_to;
			guess = &caller->block->next[0];
			count--;
			guard.steps = 0;
		} else {
			break;
		}
		if (reporting == REPORT_AS_ASKED)
			report(flow, block, ip, to, taken);
		else if (reporting == REPORT_BRANCHES &&
			 !report_in(flow, &room, block, ip, to, taken))
			break;
		if (unlikely(switches)) {
			if (reporting == REPORT_BRANCHES)
				items->count = (size_t)(room.next - items->items);
			flow_switch_thread(flow);
		}
		block = blocks_follow(blocks, guess, to, true);
		ip = to;
	}
	if (reporting == REPORT_BRANCHES)
		items->count = (size_t)(room.next - items->items);
	walk->ip = ip;
	walk->block = block;
	walk->in_stub = false;
	if (unlikely(count))
		stall(flow, bits, count);
}

static void take_tnt_silently(struct flow *flow, u64 bits, unsigned int count)
{
	follow_bits(flow, bits, count, REPORT_NOTHING);
}

static void take_tnt_for_branches(struct flow *flow, u64 bits, unsigned int count)
{
	follow_bits(flow, bits, count, REPORT_BRANCHES);
}

static void take_tnt_as_asked(struct flow *flow, u64 bits, unsigned int count)
{
	follow_bits(flow, bits, count, REPORT_AS_ASKED);
}

/* Runs through the current block, whose last instruction leads to `to`. */
static ALWAYS_INLINE void leave_block(struct flow *flow, u64 to, bool taken)
{
	struct walker *walk = &flow->walk;
	struct code_block *block = walk->block;
	/* A target that varies would have the workers fight over the block's cache line. */
	const bool learns = leaves_no_trace(block) || !flow->options->blocks->is_shared;

	report(flow, block, walk->ip, to, taken);
	if (block->pushes)
		returns_push(&flow->returns, block_successor(block, walk->ip, false), block);
	else if (block->exit == EXIT_RETURN)
		returns_pop(&flow->returns);
	if (unlikely(to == flow->switch_ip) && taken && !(block->flags & BRANCH_INTERRUPT))
		flow_switch_thread(flow);
	walk->ip = to;
	walk->block = blocks_follow(flow->blocks, &block->next[taken], to, learns);
	walk->in_stub = false;
}

/* Goes on by one block, if that needs no packet. */
static ALWAYS_INLINE bool advance(struct flow *flow, struct loop_guard *guard)
{
	const struct walker *walk = &flow->walk;
	bool taken = walk->block->exit == EXIT_DIRECT;

	if (!leaves_no_trace(walk->block) || is_looping(guard, walk->ip))
		return false;
	leave_block(flow, block_successor(walk->block, walk->ip, taken), taken);
	return true;
}

/* A stub runs the instruction of its site and returns to the next, so the site stands for it. */
static void place(struct flow *flow, u64 ip)
{
	struct walker *walk = &flow->walk;

	flow_enter(flow);

	u64 site = stub_site(flow, ip);

	walk->in_stub = site;
	walk->words_due = PTW_ARGS_MAX;
	walk->ip = site ? site : ip;
	walk->block = blocks_find(flow->blocks, walk->ip);
	walk->deferred_count = 0;
	if (!flow->in_guest)
		returns_regain(&flow->returns, ip, flow->blocks->missing);
	flow_set_track(flow, TRACK_ON);
}

static bool place_if_readable(struct flow *flow, u64 ip)
{
	place(flow, ip);
	return flow_can_read(flow, flow->walk.ip);
}

static void recover(struct flow *flow, u64 ip)
{
	if (ip && place_if_readable(flow, ip))
		flow_report_begin(flow, ip);
}

static void take_tip(struct flow *flow, u64 ip)
{
	struct walker *walk = &flow->walk;
	struct loop_guard guard = { 0 };

	if (likely(flow->track == TRACK_ON)) {
		while (advance(flow, &guard))
			;
		if (unlikely(walk->block->exit != EXIT_INDIRECT &&
			     walk->block->exit != EXIT_RETURN))
			fail(flow);
	}
	if (unlikely(flow->track != TRACK_ON)) {
		recover(flow, ip);
		return;
	}

	unsigned int deferred = walk->deferred_count;

	leave_block(flow, ip, true);
	if (unlikely(flow->mode != flow->next_mode || walk->block->exit == EXIT_MISSING ||
		     flow->returns.user_count))
		place(flow, ip);
	walk->deferred_count = 0;
	if (deferred) {
		flow->state &= ~(u32)BRANCH_INTR_TOGGLE;
		flow->engine->tnt(flow, walk->deferred_bits, deferred);
	}
}

/* Runs the instructions of the current block that come before `ip`. False if none is at `ip`. */
static bool stop_inside(struct flow *flow, u64 ip)
{
	struct walker *walk = &flow->walk;
	unsigned int count = 0;
	u64 at = walk->ip;

	while (at < ip && count + 1 < walk->block->count)
		at += walk->block->sizes[count++];
	if (at != ip)
		return false;
	flow_report_run(flow, walk->ip, count, false);
	walk->ip = ip;
	walk->block = blocks_find(flow->blocks, ip);
	return true;
}

/* Goes on to `ip` without a packet, or loses the way. */
static bool reach(struct flow *flow, u64 ip)
{
	struct walker *walk = &flow->walk;
	struct loop_guard guard = { 0 };
	bool is_stub = may_be_stub(flow, ip);
	u64 site = stub_site(flow, ip);

	do {
		if (!is_stub && stop_inside(flow, ip))
			return true;
		if (is_stub && walk->block->is_site && (!site || site == walk->ip)) {
			stub_remember(flow, ip, walk->ip);
			return true;
		}
	} while (advance(flow, &guard));
	fail(flow);
	return false;
}

/* With an address filter, any kind of branch can end the trace, and `to` tells which. */
static void take_end(struct flow *flow, u64 to, u32 flags)
{
	struct walker *walk = &flow->walk;
	struct loop_guard guard = { 0 };

	do {
		struct code_block *block = walk->block;

		if (block->exit == EXIT_INDIRECT || block->exit == EXIT_RETURN ||
		    (flags && flow_leaves_filter(flow, block, walk->ip, &to))) {
			flow_report_run(flow, walk->ip, block->count, true);
			flow_report_branch(flow, walk->ip + block->last, to, block->flags | flags,
					   last_size(block));
			returns_end(&flow->returns, block, walk->ip, to);
			return;
		}
		if (block->is_site && may_be_stub(flow, to)) {
			flow_report_branch(flow, walk->ip, to, BRANCH_TAKEN | BRANCH_TRACE_END, 0);
			return;
		}
	} while (advance(flow, &guard));
	fail(flow);
}

/* Whether the next thing that needs a packet can be the PTWRITE of a word. */
static bool word_lies_ahead(struct flow *flow, bool is_header)
{
	const struct code_block *block = flow->walk.block;
	struct loop_guard guard = { 0 };
	u64 ip = flow->walk.ip;

	for (bool skip = flow->walk.in_stub;; skip = false) {
		if (block->exit == EXIT_PTWRITE || (is_header && block->is_site && !skip))
			return true;
		if (!leaves_no_trace(block) || is_looping(&guard, ip))
			return false;
		ip = block_successor(block, ip, block->exit == EXIT_DIRECT);
		block = blocks_find(flow->blocks, ip);
	}
}

/* The flow does not need words, but the branches before one should be listed before it. */
static void take_word(struct flow *flow, u64 payload)
{
	struct walker *walk = &flow->walk;
	struct loop_guard guard = { 0 };
	bool is_header = payload_is_header(payload);

	if (walk->in_stub && walk->words_due && !is_header) {
		walk->words_due--;
		return;
	}
	/* An interrupt came before the header. */
	if (walk->in_stub && walk->words_due == PTW_ARGS_MAX)
		walk->in_stub = false;
	if (!word_lies_ahead(flow, is_header))
		return;
	for (;;) {
		bool is_own = walk->block->exit == EXIT_PTWRITE;

		if (is_header && walk->block->is_site && !walk->in_stub) {
			walk->in_stub = true;
			walk->words_due = header_arguments(payload);
			return;
		}
		if (!advance(flow, &guard) || is_own)
			return;
	}
}

static void take_sync(struct flow *flow, u64 ip)
{
	if (!ip) {
		flow_set_track(flow, TRACK_OFF);
	} else if (flow->track == TRACK_NEW && flow->scan->chunk->start) {
		place_if_readable(flow, ip);
	} else if (flow->track == TRACK_NEW || flow->track == TRACK_OFF) {
		place(flow, ip);
	} else {
		if (flow->track == TRACK_ON && reach(flow, ip) &&
		    flow->walk.block->exit == EXIT_MISSING)
			fail(flow);
		if (flow->track == TRACK_LOST)
			recover(flow, ip);
	}
	returns_clear(&flow->returns);
	flow->returns.is_partial = flow->track == TRACK_LOST;
}

static void take_async(struct flow *flow, const struct step *step)
{
	if (flow->track == TRACK_ON && !(step->flags & BRANCH_VM_EXIT))
		reach(flow, step->from);
	flow_report_branch(flow, step->from, step->to, step->flags, 0);
	if (step->to && !(step->flags & BRANCH_TRACE_END))
		place(flow, step->to);
	else
		flow_set_track(flow, TRACK_OFF);
}

static void take_step(struct flow *flow, const struct step *step)
{
	if (flow->track == TRACK_ON && flow->walk.deferred_count && step->kind != STEP_GAP &&
	    step->kind != STEP_WORD && step->kind != STEP_PASS)
		fail(flow);

	switch (step->kind) {
	case STEP_SYNC:
		take_sync(flow, step->to);
		break;
	case STEP_BEGIN:
		place(flow, step->to);
		returns_begin(&flow->returns, step->to);
		flow_report_begin(flow, step->to);
		break;
	case STEP_END:
		if (flow->track == TRACK_ON)
			take_end(flow, step->to, step->flags & BRANCH_TRACE_END);
		flow_set_track(flow, TRACK_OFF);
		break;
	case STEP_ASYNC:
		take_async(flow, step);
		break;
	case STEP_REACH:
		if (flow->track == TRACK_ON)
			reach(flow, step->to);
		FALLTHROUGH;
	case STEP_PASS:
		if (flow->track == TRACK_LOST)
			recover(flow, step->to);
		break;
	case STEP_WORD:
		if (flow->track == TRACK_ON)
			take_word(flow, step->to);
		break;
	case STEP_GAP:
		flow_report_gap(flow);
		break;
	}
}

/* The blocks that the walk remembers may be another worker's, or another process's. */
static void relocate(struct flow *flow, bool blocks_are_new)
{
	struct walker *walk = &flow->walk;

	for (size_t i = 0; i < RETURN_STACK_SIZE && blocks_are_new; i++)
		flow->returns.callers[i].block = flow->blocks->missing;
	if (flow->track == TRACK_ON)
		walk->block = blocks_find(flow->blocks, walk->ip);
}

const struct flow_engine *fast_engine(const struct flow_options *options)
{
	static const struct flow_engine engines[] = {
		[REPORT_NOTHING] = { take_tnt_silently, take_tip, take_step, .relocate = relocate },
		[REPORT_BRANCHES] = { take_tnt_for_branches, take_tip, take_step,
				      .relocate = relocate },
		[REPORT_AS_ASKED] = { take_tnt_as_asked, take_tip, take_step,
				      .relocate = relocate },
	};

	if (options->instructions || options->emulated_ptwrite)
		return &engines[REPORT_AS_ASKED];
	if (options->branches & BRANCH_TAKEN)
		return &engines[REPORT_BRANCHES];
	return &engines[options->branches ? REPORT_AS_ASKED : REPORT_NOTHING];
}
