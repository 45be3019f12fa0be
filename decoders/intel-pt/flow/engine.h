/* SPDX-License-Identifier: GPL-2.0-only */
/* What the engines are given, and how they report what they find. */
#ifndef PTD_INTEL_PT_FLOW_ENGINE_H
#define PTD_INTEL_PT_FLOW_ENGINE_H

#include "intel-pt/flow/blocks.h"
#include "intel-pt/flow/flow.h"
#include "intel-pt/scan.h"

#define RETURN_STACK_SIZE 64

/* An address is zero where the trace withholds it. */
enum step_kind {
	STEP_SYNC,	  /* a PSB: execution is at `to`, or is not being traced */
	STEP_BEGIN,	  /* tracing starts at `to` */
	STEP_END,	  /* the branch that ends it leads to `to` */
	STEP_ASYNC,	  /* something other than the instruction at `from` leads to `to` */
	STEP_TRANSACTION, /* one begins or commits at `to` */
	STEP_PASS,	  /* execution is at `to`, which only helps if the way was lost */
	STEP_WORD,	  /* a PTWRITE of `to` */
	STEP_GAP,
};

struct step {
	enum step_kind kind;
	u64 from;
	u64 to;
	u32 flags; /* of the branch of STEP_ASYNC */
};

struct flow;

struct flow_engine {
	void (*tnt)(struct flow *flow, u64 bits, unsigned int count);
	void (*tip)(struct flow *flow, u64 ip);
	void (*step)(struct flow *flow, const struct step *step);

	/* Optional. The maps have changed, or with `blocks_are_new`, the worker has. */
	void (*relocate)(struct flow *flow, bool blocks_are_new);

	/* Optional. The last step of the chunk has come. */
	void (*finish)(struct flow *flow);
};

extern const struct flow_engine fast_engine, libipt_engine, packet_engine;

/* Whether an engine knows where execution is. */
enum track {
	TRACK_NEW, /* the chunk's first PSB is still to come */
	TRACK_OFF, /* tracing is */
	TRACK_ON,
	TRACK_LOST,
};

/* The fast engine's place in the code. */
struct walker {
	u64 ip;
	struct code_block *block; /* at `ip` */
	u64 deferred_bits;	  /* that wait for a TIP */
	unsigned int deferred_count;
	unsigned int words_due; /* from the stub of the site at `ip` */
	bool in_stub;
	u32 depth, height; /* of the stack, which is a ring: in all, and what is left of it */
	struct caller {
		u64 return_to;
		struct code_block *block;
	} callers[RETURN_STACK_SIZE];
};

enum fup_role {
	FUP_STARTS_BRANCH,
	FUP_ABORTS,
	FUP_MARKS_TRANSACTION,
	FUP_RESUMES,
	FUP_STANDS_ALONE,
};

struct flow {
	struct packet_scan *scan;
	const struct flow_options *options;
	const struct flow_engine *engine; /* NULL if the chunk's flow is not wanted */
	struct blocks *blocks;

	/* What the packets so far have said. */
	struct aux_item model; /* has the time and span for the next item */
	unsigned int mode, next_mode;
	u32 in_tx, next_in_tx; /* BRANCH_IN_TX or zero */
	enum fup_role fup_role;
	struct step async; /* `from` is set between its FUP and its TIP */
	bool is_enabled;   /* tracing is, or may be */
	bool in_psb;
	u64 power_ip; /* that PSB's */
	u8 core_ratio;

	enum track track;
	bool stack_is_partial; /* calls were missed, so a compressed return may have no target */
	const u8 *lost_at;
	struct binary *lost_in; /* for want of whose code the way was last lost */
	struct walker walk;
	struct stub_memo {
		const struct maps *maps;
		u64 ip;
		u64 site;
	} stub_memos[16];
	struct libipt_input *input; /* of the libipt engine, and kept from chunk to chunk */
};

/* Finds a cycle of direct branches, by Brent's method. Zero it to start. */
struct loop_guard {
	u64 mark;
	u64 steps;
};

static ALWAYS_INLINE bool is_looping(struct loop_guard *guard, u64 ip)
{
	if (unlikely(guard->steps && ip == guard->mark))
		return true;
	guard->mark = guard->steps & (guard->steps + 1) ? guard->mark : ip;
	guard->steps++;
	return false;
}

static ALWAYS_INLINE struct aux_item *flow_add(struct flow *flow, enum item_kind kind)
{
	struct aux_items *items = &flow->scan->chunk->items;

	if (unlikely(!vec_reserve(items, 1))) {
		flow->scan->out_of_memory = true;
		return NULL;
	}

	struct aux_item *item = &items->items[items->count++];

	*item = flow->model;
	item->kind = (u8)kind;
	return item;
}

/* The mode that the trace announced now applies. */
static inline void flow_enter(struct flow *flow)
{
	flow->mode = flow->next_mode;
	blocks_enter(flow->blocks, &flow->blocks->context, flow->mode);
}

/* `size` is that of the instruction. */
void flow_report_branch(struct flow *flow, u64 from, u64 to, u32 flags, unsigned int size);

/* `count` instructions ran, one after the other in memory. */
void flow_report_run(struct flow *flow, u64 ip, unsigned int count);

/* The way is lost at `ip`. */
void flow_report_error(struct flow *flow, enum trace_error code, u64 ip);

/* Leaves TRACK_LOST, if that is the state, and charges a missing binary with what it cost. */
void flow_set_track(struct flow *flow, enum track track);

/* Tracing starts at `ip`, or the way has been found again. */
void flow_report_begin(struct flow *flow, u64 ip);

/* If there is no code at `ip`, the way is lost, and one error stands for all until it is found.
 */
bool flow_can_read(struct flow *flow, u64 ip);

void libipt_engine_free(struct flow *flow);

/* Adds an item for a packet that --itrace=p shows. */
void flow_report_power(struct flow *flow, const struct packet *packet, u64 ip);

#endif
