/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The TSC as a trace tells it. A TSC packet sets it; with the TMA after that, each MTC sets it
 * again from the crystal clock; and CYC packets count core cycles in between.
 */
#ifndef PTD_INTEL_PT_CLOCK_H
#define PTD_INTEL_PT_CLOCK_H

#include "intel-pt/config.h"
#include "intel-pt/packet.h"

/* Ratios are fixed-point, as clock_scale() takes them. */
struct clock {
	u64 tsc;	/* the last value that was told outright; zero before the first */
	u64 cycle_base; /* the value at which `cycles` was zero */
	u64 cycles;
	u64 tsc_per_cycle;

	u64 crystal_base; /* the value at which `crystal_ticks` was zero; zero without a TMA */
	u64 crystal_ticks;
	u64 tsc_per_crystal_tick;
	u8 last_mtc;
	u8 mtc_mask; /* the bits of `last_mtc` that are known */
	u8 mtc_shift;
	u8 nonturbo_ratio;
};

static inline struct clock clock_new(const struct intel_pt_config *config)
{
	u64 numerator = config->tsc_ctc_numerator, denominator = config->tsc_ctc_denominator;

	return (struct clock){
		.tsc_per_crystal_tick =
			denominator ? ((numerator << RATIO_BITS) + denominator - 1) / denominator
				    : 0,
		.mtc_shift = (u8)config->mtc_shift,
		.nonturbo_ratio = (u8)config->nonturbo_ratio,
	};
}

static inline u64 clock_now(const struct clock *clock)
{
	u64 by_cycles = clock->cycle_base + clock_scale(clock->cycles, clock->tsc_per_cycle);

	return MAX(by_cycles, clock->tsc);
}

/* A TSC packet has 56 bits. The top byte is the one that lands nearest to `reference`. */
static inline u64 tsc_extend(u64 payload, u64 reference)
{
	return reference ? reference + (u64)sign_extend(payload - reference, 56) : payload;
}

static inline void clock_set(struct clock *clock, u64 tsc)
{
	clock->tsc = clock->cycle_base = tsc;
	clock->cycles = clock->crystal_base = 0;
}

static inline void clock_tma(struct clock *clock, const struct packet *tma)
{
	u64 past_mtc = tma->payload & (BIT(clock->mtc_shift) - 1);

	if (!clock->tsc || !clock->tsc_per_crystal_tick)
		return;
	clock->crystal_base =
		clock->tsc - tma->detail - clock_scale(past_mtc, clock->tsc_per_crystal_tick);
	clock->crystal_ticks = 0;
	clock->last_mtc = (u8)(tma->payload >> clock->mtc_shift);
	clock->mtc_mask =
		(u8)(UINT16_MAX >> clock->mtc_shift); /* TMA has only 16 bits of the count */
}

/* `after_cyc` says that a CYC came just before, so that the next one counts from this moment. */
static inline void clock_mtc(struct clock *clock, u8 mtc, bool after_cyc)
{
	if (unlikely(!clock->crystal_base))
		return;
	clock->crystal_ticks += (u64)(((mtc - clock->last_mtc - 1) & clock->mtc_mask) + 1)
				<< clock->mtc_shift;
	clock->last_mtc = mtc;
	clock->mtc_mask = UINT8_MAX;
	clock->tsc = clock->crystal_base +
		     clock_scale(clock->crystal_ticks, clock->tsc_per_crystal_tick);
	if (!after_cyc)
		return;
	/* Old recordings lack the ratio that makes sense of CBR, so measure the rate. */
	if (unlikely(!clock->nonturbo_ratio) && clock->cycles &&
	    clock->tsc - clock->cycle_base < BIT(32))
		clock->tsc_per_cycle =
			((clock->tsc - clock->cycle_base) << RATIO_BITS) / clock->cycles;
	clock->cycle_base = clock->tsc;
	clock->cycles = 0;
}

static inline void clock_cbr(struct clock *clock, u8 core_ratio)
{
	if (!core_ratio || !clock->nonturbo_ratio || !clock->tsc)
		return;
	clock->cycle_base = clock_now(clock);
	clock->cycles = 0;
	clock->tsc_per_cycle = ((u64)clock->nonturbo_ratio << RATIO_BITS) / core_ratio;
}

#endif
