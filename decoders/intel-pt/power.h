/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the events of --itrace=p and I from packets. */
#ifndef PTD_INTEL_PT_POWER_H
#define PTD_INTEL_PT_POWER_H

#include "aux/chunk.h"
#include "event/power.h"
#include "intel-pt/config.h"

struct power_event power_event_of(const struct aux_chunk *chunk, const struct aux_item *item,
				  const struct intel_pt_config *config);

#endif
