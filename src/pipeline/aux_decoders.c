// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/aux_decoders.h"

#include "intel-pt/decoder.h"
#include "intel-pt/dump/dumper.h"

/* perf's enum auxtrace_type. */
static const struct aux_kind kinds[] = {
	[AUXTRACE_TYPE_INTEL_PT] = { "Intel PT", &intel_pt_decoder, &intel_pt_dumper },
	[2] = { .name = "Intel BTS" },
	[3] = { .name = "Arm CoreSight ETM" },
	[4] = { .name = "Arm SPE" },
	[5] = { .name = "s390 CPU-MF sampling (CPUMSF)" },
	[6] = { .name = "HiSilicon PTT" },
	[7] = { .name = "PowerPC VPA DTL" },
};

const struct aux_kind *aux_kind_of(u32 type)
{
	return &kinds[type < ARRAY_SIZE(kinds) ? type : 0];
}
