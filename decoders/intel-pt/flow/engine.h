/* SPDX-License-Identifier: GPL-2.0-only */
/* What the engines are given, and how they report what they find. */
#ifndef PTD_INTEL_PT_FLOW_ENGINE_H
#define PTD_INTEL_PT_FLOW_ENGINE_H

#include "intel-pt/flow/flow.h"
#include "intel-pt/flow/returns.h"
#include "intel-pt/scan.h"

/* An address is zero where the trace withholds it. */
enum step_kind {
	STEP_SYNC,  /* a PSB: execution is at `to`, or is not being traced */
	STEP_BEGIN, /* tracing starts at `to` */
	STEP_END,   /* the branch that ends it, or that enters a guest, leads to `to` */
	STEP_ASYNC, /* something other than the instruction at `from` leads to `to` */
	STEP_REACH, /* something happens at `to`, so the branches before that are due */
	STEP_PASS,  /* execution is at `to`, which only helps if the way was lost */
	STEP_WORD,  /* a PTWRITE of `to` */
	STEP_GAP,
};

struct step {
	enum step_kind kind;
	u64 from;
	u64 to;
	u32 flags; /* of STEP_ASYNC's branch; of STEP_END, BRANCH_TRACE_END or BRANCH_VM_ENTRY */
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

const struct flow_engine *fast_engine(const struct flow_options *options);
extern const struct flow_engine libipt_engine, packet_engine, psb_engine;

/* Whether an engine knows where execution is. */
enum track {
	TRACK_NEW, /* the chunk's first PSB is still to come */
	TRACK_OFF, /* tracing is */
	TRACK_ON,
	TRACK_LOST,
};

/* The fast engine's place in the code. The libipt engine keeps `ip` over a pause. */
struct walker {
	u64 ip;
	struct code_block *block; /* at `ip` */
	u64 deferred_bits;	  /* that wait for a TIP */
	unsigned int deferred_count;
	unsigned int words_due; /* from the stub of the site at `ip` */
	bool in_stub;
};

enum fup_role {
	FUP_STARTS_BRANCH,
	FUP_ABORTS,
	FUP_MARKS_TRANSACTION,
	FUP_MARKS_IFLAG,
	FUP_RESUMES,
	FUP_STANDS_ALONE,
};

struct flow {
	struct packet_scan *scan;
	const struct flow_options *options;
	const struct flow_engine *engine; /* NULL if the chunk's flow is not wanted */
	struct blocks *blocks;
	size_t items_max; /* less those that an engine has yet to add */
	unsigned int tips_since_full;

	/* What the packets so far have said. What is `next` applies from the next TIP or FUP. */
	struct aux_item model; /* has the time and span for the next item */
	unsigned int mode, next_mode;
	u32 state, next_state; /* of BRANCH_STATES */
	bool in_guest, next_in_guest;
	enum fup_role fup_role;
	struct step async; /* `from` is set between its FUP and its TIP */
	bool is_enabled;   /* tracing is, or may be */
	bool in_psb;
	u64 psb_ip;

	/* For context.h. */
	u64 switch_ip; /* that of the options, at hand for each branch */
	bool in_kernel;
	bool maps_may_lag;	/* they change within the clock's lag */
	bool thread_is_unsure;	/* the chunk began inside a switch, and may still be there */
	size_t sched_rows_seen; /* those whose threads the trace has shown to have come */

	/* For events.h. */
	u8 core_ratio;
	unsigned int waiting_count;
	struct packet waiting[8];
	struct cycle_count {
		u64 count; /* since the last item */
		bool is_exact;
		u8 core_ratio;
		u64 tsc;
	} cycles;

	enum track track;
	const u8 *lost_at;
	struct binary *lost_in; /* for want of whose code the way was last lost */
	struct walker walk;
	struct return_stack returns;
	unsigned int paused_mode; /* of the libipt engine, at `walk.ip` */
	size_t last_bits;	  /* one past the last ITEM_BITS, if more can join it */
	struct stub_memo {
		const struct maps *maps;
		u64 ip;
		u64 site;
	} stub_memos[16];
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

/* `count` instructions ran, one after the other in memory. A packet tells of the last, or not. */
void flow_report_run(struct flow *flow, u64 ip, unsigned int count, bool has_packet);

/* Without the code: a packet has given this address, or zero. */
void flow_report_address(struct flow *flow, u64 ip);

/* Packets are missing. */
void flow_report_gap(struct flow *flow);

/* The way is lost at `ip`. */
void flow_report_error(struct flow *flow, enum trace_error code, u64 ip);

/* Leaves TRACK_LOST, if that is the state, and charges a missing binary with what it cost. */
void flow_set_track(struct flow *flow, enum track track);

/* Tracing starts at `ip`, or the way has been found again. */
void flow_report_begin(struct flow *flow, u64 ip);

/* If there is no code at `ip`, the way is lost, and one error stands for the whole stay. */
bool flow_can_read(struct flow *flow, u64 ip);

/*
 * Whether the relative branch that ends the block at `ip` is the one that left an address filter.
 * `*to` is the address in the TIP.PGD. If that is zero, it is filled in where the filter tells.
 */
bool flow_leaves_filter(struct flow *flow, const struct code_block *block, u64 ip, u64 *to);

void libipt_engine_free(struct libipt_worker *worker);

#endif
