/* SPDX-License-Identifier: GPL-2.0-only */
/* Header features: their numbers, names and layouts. */
#ifndef PTD_DATA_FEATURE_H
#define PTD_DATA_FEATURE_H

#include "data/walk.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURE_MEMORY_RANGES,
	FEATURE_BOOT_ID,
};

/* perf's name without "HEADER_", or NULL for a feature that we do not know. */
const char *feature_name(u64 feature);

/* Visits a feature that fills the rest of the walk's input. */
void walk_feature(struct walk *w, u64 feature);

/* The body of a BUILD_ID record, which is also what feature BUILD_ID is made of. */
void walk_build_id(struct walk *w);

#endif
