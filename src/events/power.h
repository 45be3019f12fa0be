/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of --itrace=p: changes of frequency and sleep state, and PSBs. */
#ifndef PTD_EVENTS_POWER_H
#define PTD_EVENTS_POWER_H

#include "intel-pt/chunk.h"
#include "intel-pt/packet.h"

#define POWER_VALUES_MAX 3

struct power_event {
	u8 packet; /* an enum packet_type */
	u64 ip;
	u64 payload;
	u64 values[POWER_VALUES_MAX];
};

struct power_kind {
	const char *name;
	const char *values[POWER_VALUES_MAX]; /* NULL past the last */
};

struct power_event power_event_of(const struct aux_item *item, const struct trace_config *config);
const struct power_kind *power_kind_of(const struct power_event *event);

#endif
