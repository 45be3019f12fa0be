/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Branch flow: follows the traced code along the packets of a chunk, and adds its branches to the
 * chunk's items.
 *
 * flow.c reads the packets in the scan's place, and turns those that bear on the flow into steps
 * for an engine (engine.h). A chunk's flow runs from the address in its first PSB to that in the
 * next chunk's, so no branch is lost or repeated between them.
 */
#ifndef PTD_INTEL_PT_FLOW_FLOW_H
#define PTD_INTEL_PT_FLOW_FLOW_H

#include "aux/chunk.h"
#include "event/itrace.h"
#include "intel-pt/flow/blocks.h"

struct packet_scan;
struct stub_index;

struct flow_options {
	bool walks;	   /* through the code; without that, only packets tell of branches */
	u32 branches;	   /* those with any of these flags become items */
	bool instructions; /* runs of them do too */
	bool only_psbs;	   /* without the code, of all packets */
	bool hides_errors; /* the code is walked only for `emulated_ptwrite` */
	bool emulated_ptwrite;
	bool power;
	bool interrupts;
	bool transactions;
	bool ipc;
	enum flow_engine_name engine;
	struct block_stores *blocks;
	struct patch_times patch_times;
	u64 switch_ip; /* of the kernel's __switch_to; zero if threads are to go by the records */
	u64 clock_lag; /* how far the trace's clock can be behind, in nanoseconds */
	size_t items_max; /* in a chunk, roughly; the rest of its bytes then make another */
	struct stub_index *stubs;

	/* If set, a chunk in which it accepts no thread is not walked. For any thread. */
	bool (*wants)(const void *ctx, s32 cpu, const struct task *task);
	const void *ctx;
};

/* What a worker keeps from chunk to chunk. Zero it to start. */
struct flow_worker {
	struct blocks blocks;
	struct libipt_worker *libipt;
};

void flow_worker_free(struct flow_worker *worker);

/* Once the chunk's first PSB has set the time, or after a pause. False if memory ran out. */
bool flow_start(struct packet_scan *scan, bool resumes);

/* Stops at `limit`, at a packet that is bad or cut short, or to pause the scan. */
const u8 *flow_packets(struct packet_scan *scan, const u8 *at, const u8 *limit);

/* Packets are missing from here on. */
void flow_interrupt(struct packet_scan *scan);

/* The scan is at the next chunk's first PSB, or the end of the queue; or it has paused. */
void flow_finish(struct packet_scan *scan);

#endif
