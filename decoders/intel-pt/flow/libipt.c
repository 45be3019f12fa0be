// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reference engine: libipt's block decoder finds the way through the code. It runs when a
 * chunk's input is complete, and what it finds replaces the chunk's ITEM_STEPs.
 */
#include <intel-pt.h>

#include "intel-pt/flow/libipt_input.h"

#define MAPPED_BYTES_MAX (1024 * MIB) /* of address space */
#define LOOPING 1000		      /* an error beyond libipt's own */

struct reference {
	struct libipt_input input;
	struct aux_items steps; /* the chunk's items as the scan left them */
	struct pt_image_section_cache *sections;
	struct pt_image *image;
	struct context context; /* that `image` shows part of */
};

struct replay {
	struct flow *flow;
	struct reference *reference;
	struct pt_block_decoder *decoder;
	size_t next_item, next_mark;
	const struct mark *mark;
	unsigned int decisions; /* left of the mark's */
	struct loop_guard guard;
	bool is_decided; /* the last block took one of them */
	u64 ip;		 /* of the last instruction, or of the block that had none */
	u64 unmapped;	 /* an address that libipt had to ask for */

	/* The branch that ended the last block, whose target shows only in what comes next. */
	const struct code_block *branch;
	u64 from;
};

static struct reference *reference_of(const struct flow *flow)
{
	return container_of(flow->input, struct reference, input);
}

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
	const struct reference *reference = replay->reference;
	const struct region *region = blocks_region(replay->flow->blocks, replay->unmapped);
	const char *path = region->image ? binary_code_path(region->image->binary) : NULL;
	int section = path ? pt_iscache_add_file(reference->sections, path,
						 region->first - region->mapping->bias,
						 region->size, region->first)
			   : -1;

	if (section > 0)
		pt_image_add_cached(reference->image, reference->sections, section, NULL);
	replay->unmapped = 0;
}

static void enter_context(struct replay *replay, const struct context *context)
{
	struct reference *reference = replay->reference;
	const struct pt_asid any = { sizeof(any), pt_asid_no_cr3, pt_asid_no_vmcs };

	blocks_enter(replay->flow->blocks, context, replay->flow->mode);
	if (!same_maps(context, &reference->context))
		pt_image_remove_by_asid(reference->image, &any);
	reference->context = *context;
}

/* Makes the mark one with decisions left, passing on the items before it. False at the end. */
static bool find_mark(struct replay *replay)
{
	const struct aux_items *steps = &replay->reference->steps;
	struct flow *flow = replay->flow;
	struct aux_chunk *chunk = flow->scan->chunk;

	while (!replay->decisions && replay->next_item < steps->count) {
		const struct aux_item *item = &steps->items[replay->next_item++];

		if (item->kind != ITEM_STEP) {
			flow->scan->out_of_memory |= !vec_push(&chunk->items, *item);
			continue;
		}
		replay->mark = &flow->input->marks.items[replay->next_mark++];
		replay->decisions = replay->mark->decisions;
		flow->scan->at = replay->mark->at;
		flow->in_tx = replay->mark->in_tx;
		if (item->span != flow->model.span)
			enter_context(replay, &chunk->spans.items[item->span].context);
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
	if (flags || branch->exit != EXIT_CONDITIONAL || to != replay->from + branch->sizes[0])
		flow_report_branch(replay->flow, replay->from, to, branch->flags | flags,
				   branch->sizes[0]);
}

static void report_step(struct flow *flow, const struct step *step)
{
	if (step->kind == STEP_BEGIN)
		flow_report_begin(flow, step->to);
	else if (step->kind == STEP_ASYNC)
		flow_report_branch(flow, step->from, step->to, step->flags, 0);
}

/* These return 1 to go on, 0 where the decoder has to be restarted, or libipt's error. */
static int take_event(struct replay *replay, const struct pt_event *event)
{
	enum step_kind expected = STEP_ASYNC;

	if (event->status_update)
		return 1;
	if (event->type == ptev_disabled) {
		expected = STEP_END;
	} else if (event->type == ptev_enabled) {
		expected = STEP_BEGIN;
	} else if (event->type == ptev_tsx) {
		expected = STEP_TRANSACTION;
		end_branch(replay, event->variant.tsx.ip, 0);
	} else if (event->type == ptev_async_disabled) {
		end_branch(replay, event->variant.async_disabled.at, 0);
	} else if (event->type == ptev_async_branch) {
		end_branch(replay, event->variant.async_branch.from, 0);
	} else {
		return 1;
	}
	if (!find_mark(replay) || replay->mark->step.kind != expected)
		return 0;
	end_branch(replay, replay->mark->step.to, BRANCH_TRACE_END);
	report_step(replay->flow, &replay->mark->step);
	replay->decisions = 0;
	replay->guard.steps = 0;
	flow_set_track(replay->flow, event->type == ptev_async_disabled || expected == STEP_END
					     ? TRACK_OFF
					     : TRACK_ON);
	return 1;
}

/* libipt does not say what kind of branch a block ends with, nor how long it is. */
static int take_block(struct replay *replay, const struct pt_block *block)
{
	struct flow *flow = replay->flow;

	replay->ip = block->ip;
	end_branch(replay, block->ip, 0);
	if (!find_mark(replay) || replay->mark->step.kind == STEP_GAP)
		return 0;
	if (!block->ninsn)
		return 1;
	if (block->mode != ptem_unknown)
		set_mode(replay, block->mode == ptem_64bit   ? 64
				 : block->mode == ptem_32bit ? 32
							     : 16);
	flow_report_run(flow, block->ip, block->ninsn);

	const struct code_block *last = blocks_find(flow->blocks, block->end_ip);

	replay->ip = block->end_ip;
	if (last->count == 1) {
		replay->branch = last;
		replay->from = block->end_ip;
	}
	if (last->count != 1 || last->exit >= EXIT_DIRECT)
		return is_looping(&replay->guard, block->ip) ? -LOOPING : 1;
	replay->is_decided = replay->mark->step.kind == STEP_PASS;
	replay->decisions -= replay->is_decided;
	replay->guard.steps = 0;
	return 1;
}

static void fail(struct replay *replay, int error)
{
	struct flow *flow = replay->flow;
	const struct code_block *last = blocks_find(flow->blocks, replay->ip);

	replay->branch = NULL;
	if (error == -pte_retstack_empty && flow->stack_is_partial)
		flow_set_track(flow, TRACK_LOST);
	else if (error == -pte_nomap || error == -pte_bad_insn)
		flow_report_error(flow, TRACE_ERROR_NO_CODE,
				  replay->ip + (last->count ? last->sizes[0] : 0));
	else
		flow_report_error(flow, error == -LOOPING ? TRACE_ERROR_LOOP : TRACE_ERROR_MISMATCH,
				  replay->ip);
}

/* From the address of the current mark, to the next PSB or until the way is lost. */
static void follow(struct replay *replay)
{
	int status = pt_blk_sync_set(replay->decoder,
				     libipt_input_restart(replay->flow->input, replay->mark));
	int result = 1;

	replay->ip = replay->mark->site;
	replay->guard.steps = 0;
	flow_set_track(replay->flow, TRACK_ON);
	while (status >= 0 && result > 0) {
		if (status & pts_event_pending) {
			struct pt_event event;

			status = pt_blk_event(replay->decoder, &event, sizeof(event));
			result = status < 0 ? result : take_event(replay, &event);
			continue;
		}

		if (replay->flow->track == TRACK_OFF)
			break;

		struct pt_block block = { 0 };

		replay->is_decided = false;
		status = pt_blk_next(replay->decoder, &block, sizeof(block));
		if (block.ip)
			result = take_block(replay, &block);
		if (replay->unmapped)
			map_file(replay);
		/* The packet that did not fit may give the address to go on from. */
		replay->decisions += status < 0 && replay->is_decided;
	}
	if (result && find_mark(replay) && replay->flow->track == TRACK_ON &&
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

	replay->decisions = 0;
	set_mode(replay, mark->mode);
	report_step(flow, step);
	if (step->kind == STEP_GAP) {
		flow_set_track(flow, TRACK_LOST);
		flow->lost_in = NULL;
		return false;
	}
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
		flow->stack_is_partial = false;
	if (is_lost || step->kind != STEP_SYNC)
		flow_report_begin(flow, step->to);
	return true;
}

/* The recording gives it as "GenuineIntel,FAMILY,MODEL,STEPPING", with commas or dashes. */
static void set_cpu(struct pt_config *config, const char *cpuid)
{
	static const char vendor[] = "GenuineIntel";

	if (!cpuid || strncmp(cpuid, vendor, strlen(vendor)) != 0)
		return;

	char *next = (char *)cpuid + strlen(vendor);
	int base = *next == '-' ? 16 : 10;

	config->cpu.vendor = pcv_intel;
	config->cpu.family = (u16)(*next ? strtoul(next + 1, &next, 10) : 0);
	config->cpu.model = (u8)(*next ? strtoul(next + 1, &next, base) : 0);
	config->cpu.stepping = (u8)(*next ? strtoul(next + 1, &next, base) : 0);
	pt_cpu_errata(&config->errata, &config->cpu);
}

static struct pt_block_decoder *new_decoder(struct replay *replay)
{
	struct reference *reference = replay->reference;
	struct pt_config config = {
		.size = sizeof(config),
		.begin = reference->input.bytes.items,
		.end = reference->input.bytes.items + reference->input.bytes.count,
		.flags.variant.block = { .end_on_call = 1, .end_on_jump = 1 },
	};

	set_cpu(&config, replay->flow->scan->trace->recording->cpuid);

	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);

	if (decoder) {
		pt_image_set_callback(reference->image, read_code, replay);
		pt_blk_set_image(decoder, reference->image);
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

static void finish(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;

	if (!flow->input || !flow->input->marks.count)
		return;

	struct replay replay = { .flow = flow, .reference = reference_of(flow) };
	const struct aux_items spare = replay.reference->steps;
	const u8 *end = scan->at;

	replay.reference->steps = scan->chunk->items;
	scan->chunk->items = (struct aux_items){ spare.items, 0, spare.capacity };
	replay.decoder = new_decoder(&replay);
	scan->out_of_memory |= !replay.decoder;
	flow->model.span = UINT32_MAX;
	while (!scan->out_of_memory && find_mark(&replay))
		if (pass_mark(&replay))
			follow(&replay);
	pt_blk_free_decoder(replay.decoder);
	renumber_spans(scan->chunk);
	flow->input->marks.count = flow->input->bytes.count = 0;
	scan->at = end;
}

static void prepare(struct flow *flow, bool blocks_are_new)
{
	struct reference *reference =
		blocks_are_new && !flow->input ? calloc(1, sizeof(*reference)) : NULL;

	if (!reference)
		return;
	flow->input = &reference->input;
	reference->sections = pt_iscache_alloc(NULL);
	reference->image = pt_image_alloc(NULL);
	flow->scan->out_of_memory |= !reference->sections || !reference->image;
	pt_iscache_set_limit(reference->sections, MAPPED_BYTES_MAX);
}

void libipt_engine_free(struct flow *flow)
{
	if (!flow->input)
		return;

	struct reference *reference = reference_of(flow);

	pt_image_free(reference->image);
	pt_iscache_free(reference->sections);
	vec_free(&reference->steps);
	vec_free(&reference->input.bytes);
	vec_free(&reference->input.marks);
	free(reference);
}

const struct flow_engine libipt_engine = { transcribe_tnt, transcribe_tip, transcribe_step, prepare,
					   finish };
