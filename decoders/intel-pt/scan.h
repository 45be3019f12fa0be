/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes the packets of a chunk into items: PTW words, PEBS records, gaps and errors, each with
 * its time and thread. None of this needs the traced code.
 */
#ifndef PTD_INTEL_PT_SCAN_H
#define PTD_INTEL_PT_SCAN_H

#include "aux/chunk.h"
#include "intel-pt/chunk_bytes.h"
#include "intel-pt/clock.h"
#include "intel-pt/pebs_route.h"

/* What to get from a trace. */
struct trace_options {
	struct intel_pt_config config;
	bool words;
	bool assemble; /* words into probe hits */
	bool pebs;
	const struct probe_set *probes;
	const struct flow_options *flow; /* NULL for none */
};

/* The packet that the next FUP belongs to. */
enum fup_owner {
	FUP_FREE,
	FUP_WORD,
	FUP_PEBS,
	FUP_OTHER
};

/* How long a thread keeps the trace after the record that gives its CPU to the next. */
enum thread_hold {
	HOLD_NONE,
	HOLD_UNTIL_ARRIVAL, /* up to the next thread's own record */
	HOLD_UNTIL_SWITCH,  /* until the flow says otherwise, or the switch after that */
};

#define NO_ITEM SIZE_MAX

/* One worker's state. Zero it and set the first two members; it then serves chunk after chunk. */
struct packet_scan {
	const struct aux_index *trace;
	const struct trace_options *options;

	struct aux_chunk *chunk;
	const u8 *at; /* the packet being handled */
	struct clock clock;
	const u8 *cyc_end;
	u64 time; /* of the last item; later ones are no earlier */
	u64 last_ip;
	bool last_ip_is_known;
	u8 fup_owner;
	u8 item_size; /* of the open PEBS block */
	u8 block;
	size_t open_gap; /* the gap whose end is not known yet */
	bool out_of_memory;

	/* The span holds for these times, and up to this byte. */
	u64 span_since;
	u64 span_length;
	const u8 *span_end;
	u64 stamp; /* of the span, where the trace's times cannot serve */
	u64 thread_until;
	size_t sched_rows_passed, marks_passed;

	/* What the flow has seen, and the records' times cannot show. */
	size_t sched_rows_min;
	enum thread_hold hold;
	bool is_holding; /* the span is that of such a thread */
	bool in_guest;

	u64 next_stamp; /* see scan_next_stamp() */
	const u8 *next_stamp_at;

	struct pebs_router pebs;
	struct spill_cursor sched_rows, marks;
	struct chunk_bytes input;

	struct flow_worker *flow_worker; /* set it if the options ask for flow */
	struct flow *flow;
	bool is_paused;
	u64 paused_at; /* the time, which nothing after the pause may precede */
};

/* Fills in a chunk that has been reset. If it has a `rest`, that is used up or replaced. */
int scan_chunk(struct packet_scan *scan, struct aux_chunk *chunk, struct error *err);
void scan_free(struct packet_scan *scan);
void scan_drop_rest(struct aux_chunk *chunk);

/* Handles the packet at `scan->at`, which is whole, and is neither bad nor padding. */
void scan_take(struct packet_scan *scan, const struct packet *packet, const u8 *limit);

/* Makes the last span of the chunk the one for `time` and the current packet. */
void scan_start_span(struct packet_scan *scan, u64 time);

/* The next item is to have a span of its own. */
static inline void scan_end_span(struct packet_scan *scan)
{
	scan->span_end = scan->at;
}

/* The time of the next TSC or MTC packet. The current packet was written no later. */
u64 scan_next_stamp(struct packet_scan *scan);

static inline struct sched_row scan_sched_row(struct packet_scan *scan, size_t index)
{
	return *(const struct sched_row *)spill_row(&scan->sched_rows, index);
}

static inline const struct thread *scan_sched_thread(struct packet_scan *scan, size_t index)
{
	const struct thread *thread = scan_sched_row(scan, index).thread;

	return thread ? thread : scan->chunk->queue->thread;
}

/* Of the current packet: see errata_stray_bytes(). */
static ALWAYS_INLINE unsigned int scan_stray_bytes(const struct packet_scan *scan,
						   const struct packet *packet)
{
	const u32 errata = scan->options->config.errata;

	return errata ? errata_stray_bytes(errata, packet, scan->at) : 0;
}

static inline u64 scan_now(const struct packet_scan *scan)
{
	const struct aux_config *config = &scan->trace->config;
	u64 time = config->timed && scan->clock.tsc ? time_from_tsc(config, clock_now(&scan->clock))
						    : 0;

	return MAX(time, scan->time);
}

static ALWAYS_INLINE void scan_take_ip(struct packet_scan *scan, const struct packet *packet)
{
	if (packet->detail == IP_SUPPRESSED)
		return;
	scan->last_ip = packet_ip(packet, scan->last_ip);
	scan->last_ip_is_known |=
		packet->detail == IP_SIGN_EXTENDED_48 || packet->detail == IP_WHOLE;
}

static inline const u8 *scan_skip_padding(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	const u8 *next = at[1] ? at + 1 : scan->trace->simd->skip_zeros(at, limit);

	if (scan->cyc_end == at)
		scan->cyc_end = next;
	return next;
}

static ALWAYS_INLINE bool scan_span_holds(const struct packet_scan *scan, u64 time)
{
	return time - scan->span_since < scan->span_length && scan->at < scan->span_end;
}

static ALWAYS_INLINE void scan_keep_span(struct packet_scan *scan, u64 time)
{
	if (unlikely(!scan_span_holds(scan, time)))
		scan_start_span(scan, time);
}

/* Appends an item of the thread that ran at `time`. NULL if memory ran out. */
static ALWAYS_INLINE struct aux_item *scan_add(struct packet_scan *scan, struct aux_items *items,
					       enum item_kind kind, u64 time)
{
	scan_keep_span(scan, time);
	if (unlikely(!vec_reserve(items, 1) || scan->out_of_memory)) {
		scan->out_of_memory = true;
		return NULL;
	}

	struct aux_item *item = &items->items[items->count++];

	*item = (struct aux_item){
		.time = scan->trace->config.timed ? time : scan->stamp,
		.span = (u32)scan->chunk->spans.count - 1,
		.kind = (u8)kind,
	};
	return item;
}

#endif
