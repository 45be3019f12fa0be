/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes the packets of a chunk into items: PTW words, PEBS records, gaps and errors, each with
 * its time and thread. None of this needs the traced code.
 */
#ifndef PTD_INTEL_PT_SCAN_H
#define PTD_INTEL_PT_SCAN_H

#include "intel-pt/chunk.h"
#include "intel-pt/clock.h"
#include "intel-pt/pebs_route.h"
#include "intel-pt/stretch.h"

/* The packet that the next FUP belongs to. */
enum fup_owner {
	FUP_FREE,
	FUP_WORD,
	FUP_PEBS,
	FUP_OTHER
};

#define NO_ITEM SIZE_MAX

/* One worker's state. Zero it and set the first two members; it then serves chunk after chunk. */
struct scan {
	const struct trace *trace;
	const struct trace_options *options;

	struct chunk *chunk;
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

	/* The stint holds for these times, and up to this byte. */
	u64 stint_since;
	u64 stint_length;
	const u8 *stint_end;
	u64 stamp; /* of the stint, where the trace's times cannot serve */
	size_t stays_passed, marks_passed;

	struct pebs_router pebs;
	struct ledger_cursor stays, marks;
	struct stretch stretch;
};

/* Fills in a chunk that has been reset. */
int scan_chunk(struct scan *scan, struct chunk *chunk, struct error *err);
void scan_free(struct scan *scan);

/* Makes the last stint of the chunk the one for `time` and the current packet. */
void scan_start_stint(struct scan *scan, u64 time);

static inline u64 scan_now(const struct scan *scan)
{
	const struct trace_config *config = &scan->trace->config;
	u64 time = config->timed && scan->clock.tsc ? time_from_tsc(config, clock_now(&scan->clock))
						    : 0;

	return MAX(time, scan->time);
}

/* Appends an item of the thread that ran at `time`. NULL if memory ran out. */
static ALWAYS_INLINE struct item *scan_add(struct scan *scan, struct items *items,
					   enum item_kind kind, u64 time)
{
	if (unlikely(time - scan->stint_since >= scan->stint_length || scan->at >= scan->stint_end))
		scan_start_stint(scan, time);
	if (unlikely(!vec_reserve(items, 1) || scan->out_of_memory)) {
		scan->out_of_memory = true;
		return NULL;
	}

	struct item *item = &items->items[items->count++];

	*item = (struct item){
		.time = scan->trace->config.timed ? time : scan->stamp,
		.stint = (u32)scan->chunk->stints.count - 1,
		.kind = (u8)kind,
	};
	return item;
}

#endif
