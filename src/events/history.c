// SPDX-License-Identifier: GPL-2.0-only
#include "events/history.h"

#include "intel-pt/flow/blocks.h"

#define CALLS_MAX 65536
#define BLOCKS_MAX 200000

struct open_call {
	u64 return_to;
	bool ended_trace; /* so it returns when the trace next begins */
};

struct thread_past {
	VEC(struct open_call) calls;
	u64 branch_count;
	struct last_branch {
		u64 from;
		u64 to;
		u32 flags;
	} branches[]; /* a ring */
};

struct sampler {
	u64 count;    /* instructions since the last sample */
	u64 interval; /* of time, in which that was, plus one */
};

struct flow_history {
	const struct event_run *run;
	struct idmap threads;
	struct sampler *samplers; /* by queue */
	struct blocks blocks;

	/* What is left of the current run. */
	struct sampler *sampler;
	struct thread_past *past;
	u64 ip;
	u64 ip_lag; /* instructions from `ip` to the first that is left */
	u64 left;

	struct sample sample;
	u64 chain[2 * ITRACE_HISTORY_MAX];
	u8 stack[ITRACE_HISTORY_MAX][BRANCH_ENTRY_SIZE];
};

struct flow_history *flow_history_new(const struct event_run *run)
{
	struct flow_history *history = calloc(1, sizeof(*history));

	if (!history)
		return NULL;
	history->run = run;
	history->blocks.probes = &run->catalog.probes;
	history->samplers = calloc(run->trace.queues.count + 1, sizeof(*history->samplers));
	if (history->samplers)
		return history;
	free(history);
	return NULL;
}

void flow_history_free(struct flow_history *history)
{
	if (!history)
		return;
	idmap_for_each(slot, &history->threads) {
		vec_free(&((struct thread_past *)slot->value)->calls);
		free(slot->value);
	}
	idmap_free(&history->threads);
	blocks_free(&history->blocks);
	free(history->samplers);
	free(history);
}

static struct thread_past *past_of(struct flow_history *history, const struct ptd_event *event)
{
	/* Each CPU has an idle thread, and all are number 0. */
	u64 key = event->tid > 0 ? (u32)event->tid : BIT(32) | (u32)event->cpu;
	struct thread_past *past = idmap_get(&history->threads, key);

	if (likely(past))
		return past;
	past = calloc(1, sizeof(*past) +
				 history->run->itrace.last_branches * sizeof(past->branches[0]));
	if (past && idmap_put(&history->threads, key, past))
		return past;
	free(past);
	return NULL;
}

/* After a longjmp, a return leaves several calls. One that fits no recent call leaves none. */
static void unwind(struct thread_past *past, u64 to)
{
	for (size_t i = past->calls.count; i && past->calls.count - i < ITRACE_HISTORY_MAX; i--) {
		if (past->calls.items[i - 1].return_to == to) {
			past->calls.count = i - 1;
			return;
		}
	}
}

static bool follow_calls(struct thread_past *past, const struct branch_event *branch)
{
	if (branch->flags & BRANCH_CALL) {
		/* A call to its own end only reads the instruction pointer. */
		if (branch->to == branch->return_to)
			return true;
		if (past->calls.count == CALLS_MAX) {
			past->calls.count /= 2;
			memcpy(past->calls.items, past->calls.items + CALLS_MAX / 2,
			       CALLS_MAX / 2 * sizeof(*past->calls.items));
		}
		return vec_push(
			&past->calls,
			(struct open_call){ branch->return_to, branch->flags & BRANCH_TRACE_END });
	}
	if (branch->flags & BRANCH_RETURN)
		unwind(past, branch->to);
	else if (branch->flags & BRANCH_TRACE_BEGIN && past->calls.count &&
		 vec_last(&past->calls)->ended_trace)
		past->calls.count--;
	return true;
}

bool history_add_branch(struct flow_history *history, struct ptd_event *event)
{
	unsigned int kept = history->run->itrace.last_branches;
	struct thread_past *past = past_of(history, event);
	struct branch_event *branch = &event->branch;

	if (!past || !follow_calls(past, branch))
		return false;
	branch->depth = (u32)past->calls.count + !!(branch->flags & BRANCH_RETURN);
	if (kept)
		past->branches[past->branch_count++ % kept] =
			(struct last_branch){ branch->from, branch->to, branch->flags };
	return true;
}

bool history_add_run(struct flow_history *history, const struct ptd_event *event,
		     const struct aux_queue *queue, const struct aux_item *run)
{
	history->sampler = &history->samplers[queue->number];
	history->past = past_of(history, event);
	history->ip = run->run.ip;
	history->ip_lag = 0;
	history->left = run->run.count;
	if (!history->past || !blocks_prepare(&history->blocks, BLOCKS_MAX))
		return false;
	blocks_enter(&history->blocks, event->context, run->mode);
	return !history->blocks.out_of_memory;
}

/* How many more instructions it takes to the next sample, that one included. */
static u64 instructions_due(struct flow_history *history, u64 time)
{
	const struct event_run *run = history->run;
	const struct itrace *itrace = &run->itrace;
	struct sampler *sampler = history->sampler;

	if (!itrace->walks)
		return 1;
	if (itrace->period_unit == PERIOD_INSTRUCTIONS)
		return itrace->period - sampler->count;
	/* Without a clock, an instruction counts as a tick or a nanosecond. */
	if (!run->trace.config.timed)
		return itrace->period - sampler->count;
	if (itrace->period_unit == PERIOD_TICKS)
		time = tsc_from_time(&run->trace.config, time);
	if (time / itrace->period + 1 == sampler->interval)
		return UINT64_MAX;
	sampler->interval = time / itrace->period + 1;
	return 1;
}

static struct words call_chain(struct flow_history *history, u64 ip)
{
	const struct thread_past *past = history->past;
	size_t size = 0, calls = past->calls.count;
	u64 context = 0;

	for (unsigned int i = 0; i < history->run->itrace.frames; i++) {
		u64 own = ip >> 63 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (own != context)
			history->chain[size++] = context = own;
		history->chain[size++] = ip;
		if (!calls)
			break;
		ip = past->calls.items[--calls].return_to;
	}
	return (struct words){ (const u8 *)history->chain, size };
}

static struct words branch_stack(struct flow_history *history)
{
	const struct thread_past *past = history->past;
	u64 kept = history->run->itrace.last_branches, count = MIN(kept, past->branch_count);

	for (u64 i = 0; i < count; i++) {
		const struct last_branch *last =
			&past->branches[(past->branch_count - 1 - i) % kept];
		const struct branch branch = { last->from, last->to,
					       .in_transaction = last->flags & BRANCH_IN_TX,
					       .aborted = last->flags & BRANCH_TX_ABORT };

		branch_encode(history->stack[i], &branch, false);
	}
	return (struct words){ history->stack[0], count };
}

bool history_next_sample(struct flow_history *history, struct ptd_event *event)
{
	const struct itrace *itrace = &history->run->itrace;
	u64 due = history->left ? instructions_due(history, event->time) : UINT64_MAX;
	struct sample *values = &history->sample;

	if (due > history->left) {
		history->sampler->count += history->left;
		return false;
	}
	history->ip = blocks_skip(&history->blocks, history->ip, history->ip_lag + due - 1);
	history->ip_lag = 1;
	history->left -= due;

	values->pid = event->pid;
	values->tid = event->tid;
	values->cpu = event->cpu;
	values->time = event->time;
	values->ip = history->ip;
	values->period = history->sampler->count + due;
	values->callchain = call_chain(history, values->ip);
	values->branches = branch_stack(history);
	history->sampler->count = 0;
	event->kind = PTD_EVENT_INSTRUCTION;
	event->sample = (struct sample_event){
		.type = &history->run->instruction_type.type,
		.values = values,
		.parts = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			 PERF_SAMPLE_PERIOD | (itrace->frames ? PERF_SAMPLE_CALLCHAIN : 0) |
			 (itrace->last_branches ? PERF_SAMPLE_BRANCH_STACK : 0),
		.misc = values->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.hw_id = -1,
	};
	return true;
}
