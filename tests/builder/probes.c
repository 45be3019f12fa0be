/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording of ptwrite probe hits, and the mishaps that can befall one between its words. */
#include <inttypes.h>
#include <stdlib.h>

#include "definitions.h"
#include "machine.h"

#define HEADER_MAGIC 0x5054525731
#define HEADER_CODE_SIZE 9
#define LFENCE_SIZE 3
#define STUB_SIZE 0x100
#define OWN_PTWRITE_WEIGHT 53

enum mishap {
	NO_MISHAP,
	PREEMPTION,
	MIGRATION,
	SIGNAL,
	OVERFLOW,
	TRUNCATION,
};

struct word {
	u64 payload, ip;
	u8 size;
};

/* A probe hit, or one PTWRITE of the program's own. */
struct hit {
	const struct probe *probe; /* NULL for the latter */
	struct word words[1 + ARGUMENTS_MAX];
	u32 count, done;
	u32 survivors; /* a bit for each word that is in the trace */
	enum mishap mishap;
	u32 mishap_before; /* a word's index */
	const char *loss;
	struct moment start;
};

/* A thread's open hits: its own, then that of a signal handler. */
struct stack {
	struct hit hits[2];
	u32 depth;
};

static struct stack *stacks;
static u32 words_to_drop; /* by the overflow that is under way */

static u64 stub_page(const struct thread *thread, bool unpaced)
{
	/* As if the unpaced probe were in a library, so that FUPs of every length occur. */
	return unpaced ? 0x7f39d2e12000 : program_address(thread) - 0x7ffff000;
}

static void announce_mappings(struct queue *q)
{
	announce_program(q);
	announce_mapping(q, "[uprobes-ptwrite]", stub_page(q->thread, false), 0x1000, 0);
	announce_mapping(q, "[uprobes-ptwrite]", stub_page(q->thread, true), 0x1000, 0);
}

/* Small numbers of either sign, pointers, limits of a type, and noise. */
static u64 random_value(void)
{
	u64 bits = random_u64(), noise = bits >> 8;

	switch (bits % 8) {
	case 0:
	case 1:
	case 2:
		return noise % 100;
	case 3:
		return -(noise % 200);
	case 4:
		return 0x7ffd10000000 + zero_extend(noise, 24);
	case 5:
		return BIT((8 << noise % 4) - 1) - (noise >> 2 & 1);
	default:
		return random_u64();
	}
}

static u64 argument_value(const struct argument *argument)
{
	if (argument->fetch[0] == '\\')
		return strtoull(argument->fetch + 1, NULL, 0);
	if (argument->type == 'c')
		return random_between('A', 'Z');
	return zero_extend(random_value(), 8 * argument_size(argument));
}

static const struct probe *random_probe(void)
{
	u64 total = OWN_PTWRITE_WEIGHT;

	for (size_t i = 0; i < PROBE_COUNT; i++)
		total += probes[i].weight;

	u64 pick = random_between(0, total - 1);

	for (size_t i = 0; i < PROBE_COUNT; i++) {
		if (pick < probes[i].weight)
			return &probes[i];
		pick -= probes[i].weight;
	}
	return NULL;
}

static void fill_words(struct hit *hit, const struct thread *thread)
{
	const struct probe *probe = hit->probe;
	u64 pace = probe->unpaced ? 0 : LFENCE_SIZE;
	u64 header_ip = stub_page(thread, probe->unpaced) + (probe - probes) * STUB_SIZE + pace;
	u64 ip = header_ip + HEADER_CODE_SIZE + pace;

	for (const struct argument *a = probe->arguments; a->name; a++) {
		hit->words[hit->count++] = (struct word){ argument_value(a), ip, argument_size(a) };
		ip += argument_code_size(a) + pace;
	}
	u64 header = (u64)probe->id << 48 | (u64)(hit->count - 1) << 40 | HEADER_MAGIC;

	hit->words[0] = (struct word){ header, header_ip, 8 };
}

static void plan_mishap(struct hit *hit, bool in_handler)
{
	if (chance(options.preempt))
		hit->mishap = PREEMPTION;
	else if (chance(options.migrate))
		hit->mishap = MIGRATION;
	else if (!in_handler && chance(options.signal))
		hit->mishap = SIGNAL;
	else if (chance(options.overflow))
		hit->mishap = OVERFLOW;
	else if (chance(options.truncate))
		hit->mishap = TRUNCATION;
	else
		return;
	/* Only a loss is of interest before the header. */
	hit->mishap_before = (u32)random_between(hit->mishap < OVERFLOW, hit->count - 1);
}

static void open_hit(struct stack *stack, const struct thread *thread, const struct probe *probe)
{
	struct hit *hit = &stack->hits[stack->depth++];

	*hit = (struct hit){ .probe = probe, .count = 1 };
	if (probe) {
		fill_words(hit, thread);
		plan_mishap(hit, stack->depth > 1);
		return;
	}
	u8 size = chance(0.4) ? 4 : 8;

	hit->words[0] = (struct word){ zero_extend(random_value(), 8 * size),
				       program_address(thread) + 0x2400 + 0x31 * size, size };
}

static void describe_arguments(struct buf *b, const struct hit *hit)
{
	const struct probe *probe = hit->probe;

	buf_printf(b, ",\"event\":\"%s/%s\",\"id\":%u,\"args\":{", probe->group, probe->name,
		   probe->id);
	for (u32 i = 1; i < hit->count; i++) {
		const struct argument *a = &probe->arguments[i - 1];

		buf_printf(b, "%s\"%s\":", i > 1 ? "," : "", a->name);
		if (a->type == 's')
			buf_signed(b, sign_extend(hit->words[i].payload, a->bits));
		else
			buf_unsigned(b, zero_extend(hit->words[i].payload, a->bits));
	}
	buf_putc(b, '}');
}

static void tell_truth(const struct hit *hit, int end_cpu)
{
	const char *kind = hit->probe ? "probe" : "ptwrite";
	struct buf *b = truth_object(hit->loss ? "lost" : kind, hit->start);
	const struct word *first = hit->words;

	if (hit->probe)
		describe_arguments(b, hit);
	else
		buf_printf(b, ",\"payload\":%" PRIu64 ",\"size\":%u,\"ip\":%" PRIu64,
			   first->payload, first->size, first->ip);
	if (end_cpu != hit->start.cpu)
		buf_printf(b, ",\"end_cpu\":%d", end_cpu);
	if (hit->loss)
		buf_printf(b, ",\"reason\":\"%s\"", hit->loss);
	if (hit->loss && hit->probe) {
		buf_puts(b, ",\"survivors\":[");
		for (u32 left = hit->survivors; left; left &= left - 1)
			buf_printf(b, "%s%u", left == hit->survivors ? "" : ",", lowest_bit(left));
		buf_putc(b, ']');
	}
}

/* NULL while words reach the trace. */
static const char *current_loss(const struct queue *q)
{
	return q->truncated ? "truncated" : words_to_drop ? "overflow" : NULL;
}

static void start_gap(struct queue *q, enum mishap mishap)
{
	if (current_loss(q))
		return;
	if (mishap == OVERFLOW)
		words_to_drop = (u32)random_between(1, 8);
	else
		q->truncated = true;
	if (options.truth)
		buf_printf(truth_object("gap", moment_of(q)), ",\"reason\":\"%s\"",
			   current_loss(q));
}

static void write_word(struct queue *q, struct stack *stack, struct hit *hit)
{
	const struct word *word = &hit->words[hit->done];
	const char *loss = current_loss(q);
	u64 ticks = !hit->done		  ? random_between(40, 300)
		    : hit->probe->unpaced ? random_between(4, 6)
					  : random_between(18, 26);

	if (q->truncated)
		q->tracer.now += ticks;
	else
		tracer_advance(&q->tracer, ticks);
	if (!hit->done)
		hit->start = moment_of(q);

	if (loss) {
		/* A hit that a handler interrupted is lost too: nothing is joined across a gap. */
		for (u32 i = 0; i < stack->depth; i++)
			stack->hits[i].loss = loss;
		if (words_to_drop && !--words_to_drop)
			tracer_overflow(&q->tracer);
		return;
	}
	if (tracer_psb_is_due(&q->tracer))
		tracer_psb(&q->tracer, 0);
	tracer_ptwrite(&q->tracer, word->payload, word->size, word->ip);
	hit->survivors |= 1U << hit->done;
	if (options.truth)
		truth_word(moment_of(q), word->size, word->ip, word->payload);
}

/* False if the thread loses the CPU. */
static bool suffer_mishap(struct queue *q, struct stack *stack, struct hit *hit)
{
	enum mishap mishap = hit->mishap;

	hit->mishap = NO_MISHAP;
	if (mishap == PREEMPTION || mishap == MIGRATION) {
		q->thread->placement = mishap == PREEMPTION ? ON_SAME_CPU : ON_OTHER_CPU;
		return false;
	}
	if (mishap == SIGNAL)
		open_hit(stack, q->thread, &probes[random_between(0, PROBE_COUNT - 1)]);
	else
		start_gap(q, mishap);
	return true;
}

/* False if the thread loses the CPU first. */
static bool finish_open_hits(struct queue *q, struct stack *stack)
{
	while (stack->depth) {
		struct hit *hit = &stack->hits[stack->depth - 1];

		if (hit->mishap && hit->done == hit->mishap_before) {
			if (!suffer_mishap(q, stack, hit))
				return false;
			continue;
		}
		write_word(q, stack, hit);
		if (++hit->done < hit->count)
			continue;
		if (options.truth)
			tell_truth(hit, moment_of(q).cpu);
		stack->depth--;
	}
	return true;
}

static bool run(struct queue *q, bool ending)
{
	struct stack *stack = &stacks[q->thread->index];
	u64 count = ending ? 0 : random_between(1, 31);

	while (finish_open_hits(q, stack) && count--)
		open_hit(stack, q->thread, random_probe());
	if (words_to_drop)
		tracer_overflow(&q->tracer);
	words_to_drop = 0;
	return ending && !stack->depth;
}

void write_probes(void)
{
	const struct workload workload = {
		.comm = "server",
		.pt_config = PT_ON | PT_PTW | (options.no_fup ? 0 : PT_FUP_ON_PTW) |
			     (options.no_cyc ? 0 : PT_CYC),
		.watermark = 8 * KIB,
		.process_interval = 5,
		.exec = announce_mappings,
		.run = run,
	};

	if (options.notes)
		write_tracefs();
	stacks = allocate_zeroed(options.threads, sizeof(*stacks));
	machine_record(&workload);
	free(stacks);
}
