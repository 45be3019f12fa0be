/* SPDX-License-Identifier: GPL-2.0-only */
/* How a trace was recorded: AUXTRACE_INFO, and the config bits of the Intel PT event. */
#ifndef PTD_INTEL_PT_CONFIG_H
#define PTD_INTEL_PT_CONFIG_H

#include "data/recording.h"

#define AUXTRACE_TYPE_INTEL_PT 1
#define RATIO_BITS 32 /* no kernel's time_shift is larger */

/* The words of AUXTRACE_INFO. Old files have only the first ten. */
enum pt_info_word {
	PT_INFO_PMU_TYPE,
	PT_INFO_TIME_SHIFT,
	PT_INFO_TIME_MULT,
	PT_INFO_TIME_ZERO,
	PT_INFO_CAP_TIME_ZERO,
	PT_INFO_TSC_BIT,
	PT_INFO_NORETCOMP_BIT,
	PT_INFO_HAVE_SCHED_SWITCH,
	PT_INFO_SNAPSHOT,
	PT_INFO_PER_CPU,
	PT_INFO_MTC_BIT,
	PT_INFO_MTC_PERIOD_BITS,
	PT_INFO_TSC_CTC_NUMERATOR,
	PT_INFO_TSC_CTC_DENOMINATOR,
	PT_INFO_CYC_BIT,
	PT_INFO_NONTURBO_RATIO,
	PT_INFO_FILTER_LENGTH,
	PT_INFO_WORDS,
};

struct tsc_conversion {
	u64 shift;
	u64 mult;
	u64 zero;
	u64 ratio; /* `mult` over 2^`shift`, for clock_scale() */
};

struct trace_config {
	const struct event_attr *event; /* NULL for bare trace data, or if it is missing */
	struct span filter;		/* the address filter, as given to perf */

	bool per_cpu;
	bool snapshot;
	bool in_samples; /* the trace is in PERF_SAMPLE_AUX */
	bool branches;
	bool return_compression;
	bool ptwrite;
	bool fup_on_ptw;
	bool tsc;
	bool mtc;
	bool cyc;

	bool converts_tsc; /* TSC values can be turned into perf's time */
	bool timed;	   /* and the trace has them */
	struct tsc_conversion conversion;
	unsigned int mtc_shift;
	u32 tsc_ctc_numerator;
	u32 tsc_ctc_denominator;
	u32 nonturbo_ratio;
};

/* AUXTRACE_INFO's type, once the recording's prelude has been read. Zero if there is none. */
u32 trace_type(const struct recording *recording);

/* False if the recording has no Intel PT. */
bool trace_config_read(struct trace_config *config, const struct recording *recording);

/* `ratio` is fixed-point, with RATIO_BITS after the point. */
static inline u64 clock_scale(u64 count, u64 ratio)
{
	unsigned __int128 product = (unsigned __int128)count * ratio;

	/* Shifting it whole would take SHRD, which is slow on AMD's CPUs. */
	return ((u64)(product >> 64) << (64 - RATIO_BITS)) + ((u64)product >> RATIO_BITS);
}

/* These wrap and round down as the kernel's do. The config `converts_tsc`. */
static inline u64 time_from_tsc(const struct trace_config *config, u64 tsc)
{
	return config->conversion.zero + clock_scale(tsc, config->conversion.ratio);
}

u64 tsc_from_time(const struct trace_config *config, u64 time);

#endif
