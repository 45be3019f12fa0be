// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/config.h"

/* Bits of attr.config that AUXTRACE_INFO does not name. They are those of IA32_RTIT_CTL. */
#define CONFIG_PASS_THROUGH BIT(0) /* without it, the kernel always traces branches */
#define CONFIG_FUP_ON_PTW BIT(5)
#define CONFIG_PTW BIT(12)
#define CONFIG_BRANCH BIT(13)
#define CONFIG_EVENT_TRACE BIT(31)
#define CONFIG_NO_TNT BIT(55)

static void find_events(struct intel_pt_config *config, const struct recording *recording,
			u64 pmu_type)
{
	vec_for_each(attr, &recording->attrs) {
		if (!config->aux.event && (*attr)->wire.type == pmu_type)
			config->aux.event = *attr;
		config->aux.in_samples |= attr_samples(*attr, PERF_SAMPLE_AUX);
	}
}

static void read_event_bits(struct intel_pt_config *config, const u64 words[PT_INFO_WORDS])
{
	u64 bits = config->aux.event->wire.config, period_bits = words[PT_INFO_MTC_PERIOD_BITS];

	config->aux.branches = !(bits & CONFIG_PASS_THROUGH) || bits & CONFIG_BRANCH;
	config->return_compression = !(bits & words[PT_INFO_NORETCOMP_BIT]);
	config->aux.ptwrite = bits & CONFIG_PTW;
	config->aux.fup_on_ptw = bits & CONFIG_FUP_ON_PTW;
	config->aux.tsc = bits & words[PT_INFO_TSC_BIT];
	config->mtc = bits & words[PT_INFO_MTC_BIT];
	config->cyc = bits & words[PT_INFO_CYC_BIT];
	config->no_tnt = bits & CONFIG_NO_TNT;
	config->event_trace = bits & CONFIG_EVENT_TRACE;
	if (period_bits)
		config->mtc_shift = (bits & period_bits) >> lowest_bit(period_bits) & 0xf;
}

bool intel_pt_config_read(struct intel_pt_config *config, const struct recording *recording)
{
	struct span info = recording->auxtrace_info;
	struct cursor in = cursor_over(info.data, info.size, recording->swap);
	u64 words[PT_INFO_WORDS];

	*config = (struct intel_pt_config){ .aux = { .branches = true, .ptwrite = true },
					    .return_compression = true };
	if (trace_type(recording) != AUXTRACE_TYPE_INTEL_PT)
		return false;
	cursor_take(&in, sizeof(struct wire_auxtrace_info));
	for (size_t i = 0; i < PT_INFO_WORDS; i++)
		words[i] = cursor_u64(&in);
	config->aux.filter = cursor_span(&in, words[PT_INFO_FILTER_LENGTH]);
	config->aux.per_cpu = words[PT_INFO_PER_CPU];
	config->aux.snapshot = words[PT_INFO_SNAPSHOT];
	config->aux.conversion.shift = words[PT_INFO_TIME_SHIFT];
	config->aux.conversion.mult = (u32)words[PT_INFO_TIME_MULT];
	config->aux.conversion.zero = words[PT_INFO_TIME_ZERO];
	config->tsc_ctc_numerator = (u32)words[PT_INFO_TSC_CTC_NUMERATOR];
	config->tsc_ctc_denominator = (u32)words[PT_INFO_TSC_CTC_DENOMINATOR];
	config->nonturbo_ratio = (u8)words[PT_INFO_NONTURBO_RATIO];
	config->cpu = cpu_model_of(recording->cpuid);
	config->errata = cpu_errata(config->cpu);
	find_events(config, recording, words[PT_INFO_PMU_TYPE]);
	if (config->aux.event)
		read_event_bits(config, words);
	config->aux.converts_tsc = words[PT_INFO_CAP_TIME_ZERO] && config->aux.conversion.mult &&
				   config->aux.conversion.shift <= RATIO_BITS;
	if (config->aux.converts_tsc)
		config->aux.conversion.ratio = config->aux.conversion.mult
					       << (RATIO_BITS - config->aux.conversion.shift);
	config->aux.timed = config->aux.tsc && config->aux.converts_tsc;
	return true;
}
