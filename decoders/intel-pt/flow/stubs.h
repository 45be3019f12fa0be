/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which probe site an address in a [uprobes-ptwrite] stub belongs to. No file holds the stubs, and
 * only the address of a header word tells where one is. That word may be anywhere in the trace.
 */
#ifndef PTD_INTEL_PT_FLOW_STUBS_H
#define PTD_INTEL_PT_FLOW_STUBS_H

#include "intel-pt/flow/engine.h"

/* NULL if memory ran out. Any thread may use it; it reads the trace only as far as it must. */
struct stub_index *stub_index_new(const struct aux_index *trace, const struct probe_set *probes);
void stub_index_free(struct stub_index *index);

/* Whether `ip` has no code, and is where a stub can be. */
bool may_be_stub(struct flow *flow, u64 ip);

/* The address of the site whose stub holds `ip`, or zero. */
u64 stub_site(struct flow *flow, u64 ip);

/* The flow came to `site` and was then at `ip`, which settles what the words could not. */
void stub_remember(struct flow *flow, u64 ip, u64 site);

#endif
