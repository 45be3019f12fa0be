/* SPDX-License-Identifier: GPL-2.0-only */
/* How a trace was recorded: AUXTRACE_INFO, and the config bits of the Intel PT event. */
#ifndef PTD_INTEL_PT_CONFIG_H
#define PTD_INTEL_PT_CONFIG_H

#include "aux/config.h"
#include "intel-pt/errata.h"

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

struct intel_pt_config {
	struct aux_config aux;
	bool return_compression;
	bool mtc;
	bool cyc;
	bool no_tnt;
	bool event_trace;
	struct cpu_model cpu;
	u32 errata;
	unsigned int mtc_shift;
	u32 tsc_ctc_numerator;
	u32 tsc_ctc_denominator;
	u32 nonturbo_ratio;
};

/* False if the recording has no Intel PT. */
bool intel_pt_config_read(struct intel_pt_config *config, const struct recording *recording);

#endif
