// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reference engine: libipt's block decoder finds the way through the code. It runs when a
 * chunk's input is complete, and what it finds replaces the chunk's ITEM_STEPs.
 *
 * libipt pops its stack of calls only at compressed returns, and the CPU at all. So the flow's own
 * stack is kept beside it, and libipt is restarted at a return for which the two may differ.
 */
#include <intel-pt.h>

#include "intel-pt/flow/emulated.h"
#include "intel-pt/flow/libipt_input.h"

#define MAPPED_BYTES_MAX (1024 * MIB) /* of address space */
#define LOOPING 1000		      /* an error beyond libipt's own */

/* What follows a block or an event, unless it is one of libipt's errors, which are negative. */
enum {
	STOP,
	GO_ON,
	RESTART, /* at the replay's `ip` */
};

struct replay {
	struct flow *flow;
	struct libipt_worker *worker;
	struct pt_block_decoder *decoder;
	size_t next_item, next_mark;
	const struct mark *mark;
	unsigned int decisions;	    /* left of the mark's */
	unsigned int deferred_tips; /* after the mark, that have been used */
	unsigned int shared_calls;  /* at the top of the flow's stack, that libipt's has too */
	struct loop_guard guard;
	bool is_decided; /* the last block took one of the decisions */
	bool is_taken;	 /* by that, if it was a TNT bit */
	u64 block_ip;
	u64 ip;	      /* of the last instruction, or of the block that had none */
	u64 unmapped; /* an address that libipt had to ask for */

	/* The branch that ended the last block, whose target shows only in what comes next. */
	struct code_block *branch;
	u64 from;
};

static int read_code(u8 *buffer, size_t size, const struct pt_asid *asid UNUSED, u64 ip, void *ctx)
{
	struct replay *replay = ctx;
	struct span code = blocks_code(replay->flow->blocks, ip);

	if (!code.size)
		return -pte_nomap;
	replay->unmapped = ip;
	size = MIN(size, code.size);
	memcpy(buffer, code.data, size);
	return (int)size;
}

/* libipt caches blocks only for code that it maps itself, so it gets each file that it needs. */
static void map_file(struct replay *replay)
{
	const struct libipt_worker *worker = replay->worker;
	const struct region *region = blocks_region(replay->flow->blocks, replay->unmapped);
	const char *path = region->mapping && region->mapping->is_file && !region->mapping->code
				   ? binary_code_path(region->binary)
				   : NULL;
	int section =
		path ? pt_iscache_add_file(worker->sections, path, region->first - region->bias,
					   region->size, region->first)
		     : -1;

	if (section > 0)
		pt_image_add_cached(worker->image, worker->sections, section, NULL);
	replay->unmapped = 0;
}

static void enter_span(struct replay *replay, u32 span)
{
	const struct context *context = &replay->flow->scan->chunk->spans.items[span].context;
	const struct pt_asid any = { sizeof(any), pt_asid_no_cr3, pt_asid_no_vmcs };
	struct libipt_worker *worker = replay->worker;

	blocks_enter(replay->flow->blocks, context, replay->flow->mode);
	if (!same_maps(context, &worker->context))
		pt_image_remove_by_asid(worker->image, &any);
	worker->context = *context;
}

/* The code up to a packet is that of the packet's time, and libipt reads it before the packet. */
static void enter_next_span(struct replay *replay)
{
	const struct aux_items *steps = &replay->worker->steps;
	size_t next = replay->next_item;

	while (!replay->decisions && next < steps->count && steps->items[next].kind != ITEM_STEP)
		next++;
	if (!replay->decisions && next < steps->count &&
	    steps->items[next].span != replay->flow->model.span)
		enter_span(replay, steps->items[next].span);
}

/* Makes the mark one with decisions left, passing on the items before it. False at the end. */
static bool find_mark(struct replay *replay)
{
	const struct aux_items *steps = &replay->worker->steps;
	struct flow *flow = replay->flow;
	struct aux_chunk *chunk = flow->scan->chunk;

	while (!replay->decisions && replay->next_item < steps->count) {
		const struct aux_item *item = &steps->items[replay->next_item++];

		if (item->kind != ITEM_STEP) {
			flow->scan->out_of_memory |= !vec_push(&chunk->items, *item);
			continue;
		}
		replay->mark = &replay->worker->marks.items[replay->next_mark++];
		if (replay->deferred_tips && replay->mark->is_tip) {
			replay->deferred_tips--;
		} else {
			replay->decisions = replay->mark->decisions;
			replay->deferred_tips = 0;
		}
		flow->scan->at = replay->mark->at;
		flow->state = replay->mark->state;
		if (item->span != flow->model.span)
			enter_span(replay, item->span);
		flow->in_guest = chunk->spans.items[item->span].in_guest;
		flow->model = *item;
	}
	return replay->decisions;
}

static void set_mode(struct replay *replay, unsigned int mode)
{
	replay->flow->next_mode = mode;
	flow_enter(replay->flow);
}

static void end_branch(struct replay *replay, u64 to, u32 flags)
{
	const struct code_block *branch = replay->branch;

	replay->branch = NULL;
	if (!branch || !branch->flags)
		return;
	if (flags || branch->exit != EXIT_CONDITIONAL || replay->is_taken)
		flow_report_branch(replay->flow, replay->from, to, branch->flags | flags,
				   branch->sizes[0]);
}

static void report_step(struct flow *flow, const struct step *step)
{
	if (step->kind == STEP_BEGIN) {
		returns_begin(&flow->returns, step->to);
		flow_report_begin(flow, step->to);
	} else if (step->kind == STEP_ASYNC) {
		flow_report_branch(flow, step->from, step->to, step->flags, 0);
	}
}

static int take_event(struct replay *replay, const struct pt_event *event)
{
	enum step_kind expected = STEP_ASYNC;

	if (event->status_update)
		return GO_ON;
	if (event->type == ptev_disabled) {
		expected = STEP_END;
	} else if (event->type == ptev_enabled) {
		expected = STEP_BEGIN;
	} else if (event->type == ptev_tsx) {
		expected = STEP_REACH;
		end_branch(replay, event->variant.tsx.ip, 0);
	} else if (event->type == ptev_async_disabled) {
		end_branch(replay, event->variant.async_disabled.at, 0);
	} else if (event->type == ptev_async_branch) {
		end_branch(replay, event->variant.async_branch.from, 0);
	} else {
		return GO_ON;
	}
	if (!find_mark(replay) || replay->mark->step.kind != expected)
		return STOP;
	end_branch(replay, replay->mark->step.to, replay->mark->step.flags & BRANCH_TRACE_END);
	report_step(replay->flow, &replay->mark->step);
	replay->ip = replay->mark->site;
	replay->decisions = 0;
	replay->guard.steps = 0;
	flow_set_track(replay->flow, event->type == ptev_async_disabled || expected == STEP_END
					     ? TRACK_OFF
					     : TRACK_ON);
	return GO_ON;
}

/* Whether the last block's branch is the one that the mark, a TIP.PGD, stands for. */
static bool end_trace(struct replay *replay)
{
	struct code_block *branch = replay->branch;
	const struct step *step = &replay->mark->step;
	struct flow *flow = replay->flow;
	u64 to = step->to;

	if (branch->exit != EXIT_INDIRECT && branch->exit != EXIT_RETURN &&
	    !(step->flags & BRANCH_TRACE_END &&
	      flow_leaves_filter(flow, branch, replay->from, &to)))
		return false;
	returns_end(&flow->returns, branch, replay->from, to);
	end_branch(replay, to, step->flags & BRANCH_TRACE_END);
	replay->decisions = 0;
	flow_set_track(flow, TRACK_OFF);
	return true;
}

static int take_return(struct replay *replay, bool is_compressed)
{
	const struct caller *caller = returns_pop(&replay->flow->returns);

	if (!is_compressed || replay->shared_calls) {
		replay->shared_calls = is_compressed ? replay->shared_calls - 1 : 0;
		return GO_ON;
	}
	if (!replay->is_taken)
		return -pte_bad_retcomp;
	if (!caller)
		return -pte_retstack_empty;
	replay->ip = caller->return_to;
	end_branch(replay, replay->ip, 0);
	return RESTART;
}

/* The last block's branch needed a packet: the mark, or a TIP that was deferred past it. */
static int take_decision(struct replay *replay)
{
	const struct code_block *branch = replay->branch;
	const bool is_tnt = mark_is_tnt(replay->mark);

	replay->guard.steps = 0;
	if (replay->mark->step.kind != STEP_PASS)
		return GO_ON;
	if (is_tnt && branch->exit == EXIT_INDIRECT) {
		replay->deferred_tips++;
		return GO_ON;
	}
	replay->is_decided = true;
	replay->is_taken = replay->mark->bits >> --replay->decisions & 1;
	if (is_tnt && branch->payload_bit && replay->flow->options->emulated_ptwrite)
		flow_report_bit(replay->flow, branch, replay->block_ip, replay->is_taken);
	return branch->exit == EXIT_RETURN ? take_return(replay, is_tnt) : GO_ON;
}

/* libipt does not say what kind of branch a block ends with, nor how long it is. */
static int take_block(struct replay *replay, const struct pt_block *block)
{
	struct flow *flow = replay->flow;

	replay->ip = replay->block_ip = block->ip;
	end_branch(replay, block->ip, 0);
	if (!find_mark(replay) || replay->mark->step.kind == STEP_GAP)
		return STOP;
	if (!block->ninsn)
		return GO_ON;
	if (block->mode != ptem_unknown)
		set_mode(replay, block->mode == ptem_64bit   ? 64
				 : block->mode == ptem_32bit ? 32
							     : 16);
	if (returns_regain(&flow->returns, block->ip, flow->blocks->missing))
		replay->shared_calls = 0;

	struct code_block *last = blocks_find(flow->blocks, block->end_ip);
	const bool needs_packet = last->count == 1 && last->exit < EXIT_DIRECT;

	flow_report_run(flow, block->ip, block->ninsn, needs_packet);
	replay->ip = block->end_ip;
	if (last->count == 1) {
		replay->branch = last;
		replay->from = block->end_ip;
		if (replay->mark->step.kind == STEP_END && end_trace(replay))
			return STOP;
		if (last->pushes)
			returns_push(&flow->returns, block_successor(last, block->end_ip, false),
				     last);
		replay->shared_calls = MIN(replay->shared_calls + last->pushes, RETURN_STACK_SIZE);
	}
	if (needs_packet)
		return take_decision(replay);
	return is_looping(&replay->guard, block->ip) ? -LOOPING : GO_ON;
}

static void fail(struct replay *replay, int error)
{
	struct flow *flow = replay->flow;
	const struct code_block *last = blocks_find(flow->blocks, replay->ip);

	if (error == -pte_retstack_empty && flow->returns.is_partial)
		flow_set_track(flow, TRACK_LOST);
	else if (error == -pte_nomap || error == -pte_bad_insn)
		flow_report_error(flow, TRACE_ERROR_NO_CODE,
				  replay->ip + (last->count ? last->sizes[0] : 0));
	else
		flow_report_error(flow, error == -LOOPING ? TRACE_ERROR_LOOP : TRACE_ERROR_MISMATCH,
				  replay->ip);
}

/* Sets libipt to `ip`, with what is left of the mark. Returns its status. */
static int restart(struct replay *replay)
{
	const struct libipt_worker *worker = replay->worker;
	const size_t marks_used =
		MIN(replay->next_mark + replay->deferred_tips, worker->marks.count);
	const struct restart from = { replay->ip, replay->flow->mode,
				      replay->mark ? replay->mark->bits : 0, replay->decisions };

	replay->shared_calls = 0;
	replay->guard.steps = 0;
	return pt_blk_sync_set(
		replay->decoder,
		libipt_input_restart(replay->worker,
				     marks_used ? worker->marks.items[marks_used - 1].end : 0,
				     from));
}

/* From `ip` to the next PSB or the end of tracing, or until the way is lost. */
static void follow(struct replay *replay, u64 ip)
{
	struct flow *flow = replay->flow;
	int status = 0, result = RESTART;

	replay->ip = ip;
	flow_set_track(flow, TRACK_ON);
	while (result == RESTART || (status >= 0 && result == GO_ON && flow->track == TRACK_ON)) {
		if (result == RESTART) {
			status = restart(replay);
			result = GO_ON;
		} else if (status & pts_event_pending) {
			struct pt_event event;

			status = pt_blk_event(replay->decoder, &event, sizeof(event));
			result = status < 0 ? result : take_event(replay, &event);
		} else {
			struct pt_block block = { 0 };

			replay->is_decided = false;
			enter_next_span(replay);
			status = pt_blk_next(replay->decoder, &block, sizeof(block));
			if (block.ip)
				result = take_block(replay, &block);
			if (replay->unmapped)
				map_file(replay);
			/* The packet that did not fit may give the address to go on from. */
			replay->decisions += status < 0 && result != RESTART && replay->is_decided;
		}
		flow->scan->out_of_memory |= status == -pte_nomem || status == -pte_bad_file;
	}
	if (result != STOP && flow->track == TRACK_ON && find_mark(replay) &&
	    replay->mark->step.kind != STEP_GAP)
		fail(replay, result < 0 ? result : status);
	replay->branch = NULL;
}

/* Takes the current mark without the decoder. Returns whether that can start from it. */
static bool pass_mark(struct replay *replay)
{
	struct flow *flow = replay->flow;
	const struct mark *mark = replay->mark;
	const struct step *step = &mark->step;
	bool is_lost = flow->track == TRACK_LOST;

	replay->decisions = replay->deferred_tips = 0;
	set_mode(replay, mark->mode);
	report_step(flow, step);
	if (step->kind == STEP_GAP) {
		flow_report_gap(flow);
		return false;
	}
	if (step->kind == STEP_SYNC)
		returns_clear(&flow->returns);
	if (step->kind == STEP_END || step->flags & BRANCH_TRACE_END ||
	    (step->kind == STEP_SYNC && !step->to)) {
		flow_set_track(flow, TRACK_OFF);
		return false;
	}
	if (step->kind == STEP_BEGIN || step->kind == STEP_ASYNC || !step->to)
		return step->to;
	if ((is_lost || (flow->track == TRACK_NEW && flow->scan->chunk->start)) &&
	    !flow_can_read(flow, mark->site))
		return false;
	if (step->kind == STEP_SYNC)
		flow->returns.is_partial = false;
	if (is_lost || step->kind != STEP_SYNC)
		flow_report_begin(flow, step->to);
	return true;
}

static struct pt_block_decoder *new_decoder(struct replay *replay)
{
	const struct cpu_model cpu = replay->flow->scan->options->config.cpu;
	const struct libipt_worker *worker = replay->worker;
	struct pt_config config = {
		.size = sizeof(config),
		.begin = worker->bytes.items,
		.end = worker->bytes.items + worker->bytes.count,
		.cpu = { cpu.family ? pcv_intel : pcv_unknown, cpu.family, cpu.model,
			 cpu.stepping },
		.flags.variant.block = { .end_on_call = 1, .end_on_jump = 1 },
	};

	pt_cpu_errata(&config.errata, &config.cpu);

	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);

	if (decoder) {
		pt_image_set_callback(worker->image, read_code, replay);
		pt_blk_set_image(decoder, worker->image);
	}
	return decoder;
}

/* The items have moved, and each span must start where its first now is. */
static void renumber_spans(struct aux_chunk *chunk)
{
	u32 next = 0;

	for (u32 i = 0; i < chunk->spans.count; i++) {
		while (next < chunk->items.count && chunk->items.items[next].span < i)
			next++;
		chunk->spans.items[i].first = next;
	}
}

static void replay_marks(struct replay *replay)
{
	struct flow *flow = replay->flow;

	flow->model.span = UINT32_MAX;
	if (flow->track == TRACK_ON) {
		set_mode(replay, flow->paused_mode);
		follow(replay, flow->walk.ip);
	}
	while (!flow->scan->out_of_memory && find_mark(replay))
		if (pass_mark(replay))
			follow(replay, replay->mark->site);
	flow->walk.ip = replay->ip;
	flow->paused_mode = replay->mark ? replay->mark->mode : flow->mode;
}

static void finish(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	struct libipt_worker *worker = libipt_of(flow);

	if (!worker || !worker->marks.count)
		return;

	/*
	 * The replay uses these for its own ends, and the scan of a chunk's rest needs them back.
	 */
	const unsigned int mode = flow->mode, next_mode = flow->next_mode;
	const u32 state = flow->state;
	const u8 *end = scan->at;
	const struct aux_items spare = worker->steps;
	struct replay replay = { .flow = flow, .worker = worker };

	worker->steps = scan->chunk->items;
	scan->chunk->items = (struct aux_items){ spare.items, 0, spare.capacity };
	replay.decoder = scan->out_of_memory ? NULL : new_decoder(&replay);
	scan->out_of_memory |= !replay.decoder;
	if (replay.decoder)
		replay_marks(&replay);
	pt_blk_free_decoder(replay.decoder);
	renumber_spans(scan->chunk);
	worker->marks.count = worker->bytes.count = 0;
	flow->mode = mode;
	flow->next_mode = next_mode;
	flow->state = state;
	scan->at = end;
}

static void prepare(struct flow *flow, bool blocks_are_new)
{
	if (!blocks_are_new || libipt_of(flow))
		return;

	struct libipt_worker *worker = calloc(1, sizeof(*worker));

	if (worker) {
		worker->sections = pt_iscache_alloc(NULL);
		worker->image = pt_image_alloc(NULL);
	}
	if (!worker || !worker->sections || !worker->image) {
		libipt_engine_free(worker);
		flow->scan->out_of_memory = true;
		return;
	}
	pt_iscache_set_limit(worker->sections, MAPPED_BYTES_MAX);
	flow->scan->flow_worker->libipt = worker;
}

void libipt_engine_free(struct libipt_worker *worker)
{
	if (!worker)
		return;
	pt_image_free(worker->image);
	pt_iscache_free(worker->sections);
	vec_free(&worker->steps);
	vec_free(&worker->bytes);
	vec_free(&worker->marks);
	free(worker);
}

const struct flow_engine libipt_engine = { transcribe_tnt, transcribe_tip, transcribe_step, prepare,
					   finish };
