/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's Intel PT unit: its clock, timing packets, PSBs and IP compression. Times are TSC
 * ticks. libipt's encoder makes every packet that it knows.
 */
#ifndef PTD_BUILDER_TRACER_H
#define PTD_BUILDER_TRACER_H

#include <intel-pt.h>

#include "synth.h"

/* Bits of the event's attr.config. */
#define PT_ON BIT(0)
#define PT_CYC BIT(1)
#define PT_FUP_ON_PTW BIT(5)
#define PT_MTC BIT(9)
#define PT_TSC BIT(10)
#define PT_NORETCOMP BIT(11)
#define PT_PTW BIT(12)
#define PT_BRANCH BIT(13)
#define PT_MTC_PERIOD_SHIFT 14

#define MTC_PERIOD 3
#define TSC_PER_CTC 47
#define TSC_PER_MTC (TSC_PER_CTC << MTC_PERIOD)
#define TSC_RATIO 18 /* to the bus clock */

#define TIME_SHIFT 31
#define TIME_MULT 1189873475
#define TIME_ZERO ((u64)-12633534720)

struct tracer {
	u64 config;
	u64 now;
	struct buf bytes; /* not yet in the file */
	u64 offset;	  /* of those bytes, in the stream */
	u64 psb_due;	  /* a position in the stream */
	u64 last_ip;
	u64 last_cycle;
};

/* Nanoseconds on perf's clock. */
static inline u64 perf_time(u64 tsc)
{
	return TIME_ZERO + (tsc >> TIME_SHIFT) * TIME_MULT +
	       (zero_extend(tsc, TIME_SHIFT) * TIME_MULT >> TIME_SHIFT);
}

static inline u64 tracer_position(const struct tracer *t)
{
	return t->offset + t->bytes.size;
}

static inline bool tracer_psb_is_due(const struct tracer *t)
{
	return tracer_position(t) >= t->psb_due;
}

static inline bool tracer_mtc_within(const struct tracer *t, u64 ticks)
{
	return (t->config & PT_MTC) && t->now % TSC_PER_MTC + ticks >= TSC_PER_MTC;
}

/* The kernel turns the unit on and off around a thread's time on the CPU. */
void tracer_enable(struct tracer *t);
void tracer_disable(struct tracer *t);

/* Lets time pass while the unit is on. */
void tracer_advance(struct tracer *t, u64 ticks);

/* `ip` is 0 unless branches are being traced. */
void tracer_psb(struct tracer *t, u64 ip);

/* A FUP or a TIP of any kind. An `ip` of 0 is suppressed. */
void tracer_ip(struct tracer *t, enum pt_packet_type type, u64 ip);

void tracer_mode_64(struct tracer *t);
void tracer_tnt(struct tracer *t, u64 bits, u8 count);
void tracer_ptwrite(struct tracer *t, u64 payload, u8 size, u64 ip);
void tracer_overflow(struct tracer *t);
void tracer_pebs(struct tracer *t, u64 ip, u64 counters);

#endif
