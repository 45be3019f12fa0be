/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A branch trace of a real program. Stepping is slow, so the program runs once, and each of the
 * recording's processes replays that run: at addresses of its own, and interrupted elsewhere.
 */
#include <inttypes.h>

#include "machine.h"
#include "stepper.h"

#define RETURN_STACK_DEPTH 64
#define DEFERRED_TIPS_MAX 4
#define MOVABLE_FROM BIT(46) /* only a program that is not position-independent lies lower */

/* How far a process has come. */
struct replay {
	size_t branch, mapping;
	u64 ip;
};

/* What the CPU holds back or remembers during one turn. */
struct turn {
	struct queue *q;
	struct tracer *tracer;
	u64 tnt_bits;
	u8 tnt_count;
	u64 deferred[DEFERRED_TIPS_MAX];
	u32 deferred_count;
	u64 returns[RETURN_STACK_DEPTH];
	u32 returns_top, returns_count;
};

static const char *const kind_names[] = {
	[BRANCH_JCC] = "jcc",
	[BRANCH_JMP] = "jmp",
	[BRANCH_INDIRECT_JMP] = "ijmp",
	[BRANCH_CALL] = "call",
	[BRANCH_INDIRECT_CALL] = "icall",
	[BRANCH_RET] = "ret",
	[BRANCH_SYSCALL] = "syscall",
	[BRANCH_INTERRUPT] = "interrupt",
};

static struct run stepped;
static struct replay *replays;

static u64 relocate(const struct thread *thread, u64 address)
{
	return address < MOVABLE_FROM ? address : address - thread->process * (u64)0x1235000;
}

static bool mapping_is_due(const struct replay *replay)
{
	return replay->mapping < stepped.mappings.count &&
	       stepped.mappings.items[replay->mapping].since <= replay->branch;
}

static void announce_mappings(struct queue *q)
{
	for (struct replay *r = &replays[q->thread->index]; mapping_is_due(r); r->mapping++) {
		const struct mapping *m = &stepped.mappings.items[r->mapping];

		announce_mapping(q, m->path, relocate(q->thread, m->start), m->size, m->offset);
	}
}

static void tell_truth(const struct turn *turn, const char *type, u64 from, u64 to)
{
	if (options.truth)
		buf_printf(truth_object("branch", moment_of(turn->q)),
			   ",\"type\":\"%s\",\"from\":%" PRIu64 ",\"to\":%" PRIu64, type, from, to);
}

static void flush(struct turn *turn)
{
	if (turn->tnt_count)
		tracer_tnt(turn->tracer, turn->tnt_bits, turn->tnt_count);
	for (u32 i = 0; i < turn->deferred_count; i++)
		tracer_ip(turn->tracer, ppt_tip, turn->deferred[i]);
	turn->tnt_bits = turn->deferred_count = turn->tnt_count = 0;
}

static void add_outcome(struct turn *turn, bool taken)
{
	turn->tnt_bits = turn->tnt_bits << 1 | taken;
	if (++turn->tnt_count == (options.long_tnt ? 47 : 6))
		flush(turn);
}

static void add_target(struct turn *turn, u64 target, bool may_defer)
{
	turn->deferred[turn->deferred_count++] = target;
	if (!may_defer || !turn->tnt_count || turn->deferred_count == DEFERRED_TIPS_MAX)
		flush(turn);
}

static void push_return(struct turn *turn, u64 address)
{
	turn->returns[++turn->returns_top % RETURN_STACK_DEPTH] = address;
	turn->returns_count = MIN(turn->returns_count + 1, RETURN_STACK_DEPTH);
}

static void trace_return(struct turn *turn, u64 target)
{
	if (!options.no_retcomp && turn->returns_count &&
	    turn->returns[turn->returns_top-- % RETURN_STACK_DEPTH] == target) {
		turn->returns_count--;
		add_outcome(turn, true);
		return;
	}
	/* perf pops its stack here and libipt does not, so nothing older can be relied on. */
	turn->returns_count = 0;
	add_target(turn, target, false);
}

static void enter_program(struct turn *turn, u64 ip)
{
	tracer_ip(turn->tracer, ppt_tip_pge, ip);
	tell_truth(turn, "begin", 0, ip);
}

static void leave_program(struct turn *turn, enum branch_kind kind, u64 ip)
{
	flush(turn);
	if (kind == BRANCH_INTERRUPT)
		tracer_ip(turn->tracer, ppt_fup, ip);
	tracer_ip(turn->tracer, ppt_tip_pgd, 0);
	tell_truth(turn, kind_names[kind], ip, 0);
}

static void trace_branch(struct turn *turn, const struct branch *b)
{
	bool jumps = b->to != b->from + b->length;

	if (b->kind == BRANCH_INDIRECT_CALL || (b->kind == BRANCH_CALL && jumps))
		push_return(turn, b->from + b->length);

	if (b->kind == BRANCH_JCC)
		add_outcome(turn, jumps);
	else if (b->kind == BRANCH_RET)
		trace_return(turn, b->to);
	else if (b->kind == BRANCH_INDIRECT_CALL || b->kind == BRANCH_INDIRECT_JMP)
		add_target(turn, b->to, options.deferred_tips);

	if (jumps || b->kind != BRANCH_JCC)
		tell_truth(turn, kind_names[b->kind], b->from, b->to);
}

/* Replays up to and including the next branch. False if that entered the kernel. */
static bool replay_block(struct turn *turn, struct replay *replay)
{
	struct branch b = stepped.branches.items[replay->branch];
	u64 ticks = 1 + b.instructions / 2;

	b.from = relocate(turn->q->thread, b.from);
	b.to = relocate(turn->q->thread, b.to);
	if (tracer_psb_is_due(turn->tracer)) {
		flush(turn);
		tracer_psb(turn->tracer, replay->ip);
		turn->returns_count = 0;
	}
	if (tracer_mtc_within(turn->tracer, ticks))
		flush(turn);
	tracer_advance(turn->tracer, ticks);

	if (b.kind != BRANCH_INTERRUPT && chance(options.interrupt)) {
		leave_program(turn, BRANCH_INTERRUPT, b.from);
		replay->ip = b.from;
		return false;
	}
	replay->branch++;
	replay->ip = b.to;
	if (b.kind == BRANCH_SYSCALL || b.kind == BRANCH_INTERRUPT) {
		leave_program(turn, b.kind, b.from);
		return false;
	}
	trace_branch(turn, &b);
	return true;
}

static bool run(struct queue *q, UNUSED bool ending)
{
	struct replay *replay = &replays[q->thread->index];
	struct turn turn = { .q = q, .tracer = &q->tracer };

	if (!replay->ip)
		replay->ip = relocate(q->thread, stepped.entry);
	tracer_mode_64(turn.tracer);
	enter_program(&turn, replay->ip);
	for (u64 count = random_between(2000, 40000); count; count--) {
		if (replay_block(&turn, replay))
			continue;
		if (replay->branch == stepped.branches.count)
			return true;
		/* It is announced between turns, where even a coarse clock puts it in order. */
		if (mapping_is_due(replay))
			return false;
		tracer_advance(turn.tracer, random_between(200, 2000));
		enter_program(&turn, replay->ip);
	}
	leave_program(&turn, BRANCH_INTERRUPT, replay->ip);
	return false;
}

void write_flow(void)
{
	if (!options.program[0])
		die("flow needs a program, after --");
#ifndef __x86_64__
	die("flow needs an x86-64 machine");
#endif
	const struct workload workload = {
		.comm = basename(options.program[0]),
		.pt_config = PT_ON | PT_BRANCH | (options.no_retcomp ? PT_NORETCOMP : 0),
		.watermark = 64 * KIB,
		.process_interval = 1,
		.exec = announce_mappings,
		.schedule = announce_mappings,
		.run = run,
	};

	step_program(&stepped);
	options.size = UINT64_MAX; /* every process runs to its end */
	replays = allocate_zeroed(options.threads, sizeof(*replays));
	machine_record(&workload);
	free(replays);
	run_free(&stepped);
}
