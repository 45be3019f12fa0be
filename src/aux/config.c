// SPDX-License-Identifier: GPL-2.0-only
#include "aux/config.h"

u32 trace_type(const struct recording *recording)
{
	if (recording->container == CONTAINER_RAW)
		return AUXTRACE_TYPE_INTEL_PT;
	if (!recording->auxtrace_info.data)
		return 0;
	return wire_load(recording->auxtrace_info.data, recording->swap, auxtrace_info, type);
}

u64 tsc_from_time(const struct aux_config *config, u64 time)
{
	u64 since_zero = time - config->conversion.zero;

	return (since_zero / config->conversion.mult << config->conversion.shift) +
	       (since_zero % config->conversion.mult << config->conversion.shift) /
		       config->conversion.mult;
}
