/* SPDX-License-Identifier: GPL-2.0-only */
/* How a trace was recorded, as far as that means the same for every kind of trace. */
#ifndef PTD_AUX_CONFIG_H
#define PTD_AUX_CONFIG_H

#include "data/recording.h"

#define RATIO_BITS 32 /* no kernel's time_shift is larger */

struct tsc_conversion {
	u64 shift;
	u64 mult;
	u64 zero;
	u64 ratio; /* `mult` over 2^`shift`, for clock_scale() */
};

#define AUXTRACE_TYPE_INTEL_PT 1 /* which bare trace data is, too */

struct aux_config {
	const struct event_attr *event; /* NULL for bare trace data, or if it is missing */
	struct span filter;		/* the address filter, as given to perf */

	bool per_cpu;
	bool snapshot;
	bool in_samples; /* the trace is in PERF_SAMPLE_AUX */
	bool branches;
	bool ptwrite;
	bool fup_on_ptw; /* each PTWRITE word comes with its address */
	bool tsc;

	bool converts_tsc; /* TSC values can be turned into perf's time */
	bool timed;	   /* and the trace has them */
	struct tsc_conversion conversion;
};

/* AUXTRACE_INFO's type, once the recording's prelude has been read. Zero if there is none. */
u32 trace_type(const struct recording *recording);

/* `ratio` is fixed-point, with RATIO_BITS after the point. */
static inline u64 clock_scale(u64 count, u64 ratio)
{
	unsigned __int128 product = (unsigned __int128)count * ratio;

	/* Shifting it whole would take SHRD, which is slow on AMD's CPUs. */
	return ((u64)(product >> 64) << (64 - RATIO_BITS)) + ((u64)product >> RATIO_BITS);
}

/* These wrap and round down as the kernel's do. The config `converts_tsc`. */
static inline u64 time_from_tsc(const struct aux_config *config, u64 tsc)
{
	return config->conversion.zero + clock_scale(tsc, config->conversion.ratio);
}

u64 tsc_from_time(const struct aux_config *config, u64 time);

#endif
