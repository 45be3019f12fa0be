/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Collects the items of a PEBS record, and routes it: each bit of its applicable counters names
 * a counter, and the queue's AUX_OUTPUT_HW_ID records say whose that was at the time.
 */
#ifndef PTD_INTEL_PT_PEBS_ROUTE_H
#define PTD_INTEL_PT_PEBS_ROUTE_H

#include "aux/index.h"
#include "intel-pt/packet.h"

enum pebs_block {
	PEBS_REGISTERS = 1,
	PEBS_BASIC = 4,
	PEBS_MEMORY = 5,
	PEBS_LBR_FIRST = 8,
	PEBS_LBR_LAST = 10,
	PEBS_XMM = 16,
};

enum {
	PEBS_BASIC_IP,
	PEBS_BASIC_COUNTERS,
	PEBS_BASIC_TSC
};

struct pebs_router {
	size_t record; /* where the open record starts in the chunk's values */
	u64 counters;
	u64 tsc;

	/* The queue's table, with its first `rows_applied` rows applied. */
	struct counter_row slots[COUNTER_SLOTS];
	size_t rows_applied;
	u64 holds_since; /* the stamps that it is right for */
	u64 holds_for;
	struct spill_cursor rows;
	const struct event_attr *only_event; /* if just one writes PEBS records to the trace */
	const struct aux_queue *only_id_queue;
	u64 only_id; /* its id on that queue */
	bool is_ready;
};

struct packet_scan;

void pebs_start_chunk(struct packet_scan *scan);
void pebs_add(struct packet_scan *scan, const struct packet *bip);

/* At BEP. `ip` stands in if no item gives the address. False if no record was kept. */
bool pebs_finish(struct packet_scan *scan, u64 ip);

/* From the FUP after the BEP of a record that was kept. */
void pebs_set_ip(struct packet_scan *scan, u64 ip);

/* Drops the open record, if there is one. */
void pebs_abandon(struct packet_scan *scan);
void pebs_end_chunk(struct packet_scan *scan);

#endif
