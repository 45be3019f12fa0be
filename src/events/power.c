// SPDX-License-Identifier: GPL-2.0-only
#include "events/power.h"

/* A ratio counts bus cycles, and the TSC runs at the highest ratio without turbo. */
static void describe_ratio(u64 values[POWER_VALUES_MAX], u8 ratio,
			   const struct trace_config *config)
{
	values[0] = ratio;
	if (!config->nonturbo_ratio)
		return;
	if (config->converts_tsc) {
		u64 tsc_hz = tsc_from_time(config, time_from_tsc(config, 0) + NSEC_PER_SEC);

		values[1] = (ratio * (tsc_hz / config->nonturbo_ratio / 1000) + 500) / 1000;
	}
	values[2] = (1000U * ratio / config->nonturbo_ratio + 5) / 10;
}

struct power_event power_event_of(const struct aux_item *item, const struct trace_config *config)
{
	u64 bits = item->power.payload;
	struct power_event event = { item->packet, item->power.ip, bits, { bits } };
	u64 *values = event.values;

	if (event.packet == PACKET_CBR) {
		describe_ratio(values, (u8)bits, config);
	} else if (event.packet == PACKET_MWAIT) {
		values[0] = bits & 0xff;
		values[1] = bits >> 32 & 3;
	} else if (event.packet == PACKET_PWRE) {
		values[0] = bits >> 7 & 1;
		values[1] = bits >> 12 & 0xf;
		values[2] = bits >> 8 & 0xf;
	} else if (event.packet == PACKET_PWRX) {
		values[0] = bits & 0xf;
		values[1] = bits >> 4 & 0xf;
		values[2] = bits >> 8 & 0xf;
	}
	return event;
}

const struct power_kind *power_kind_of(const struct power_event *event)
{
	static const struct power_kind kinds[] = {
		[PACKET_PSB] = { "psb", { "offset" } },
		[PACKET_CBR] = { "cbr", { "cbr", "mhz", "percent" } },
		[PACKET_MWAIT] = { "mwait", { "hints", "extensions" } },
		[PACKET_PWRE] = { "pwre", { "hw", "cstate", "sub_cstate" } },
		[PACKET_EXSTOP] = { "exstop", { "has_ip" } },
		[PACKET_PWRX] = { "pwrx", { "deepest_cstate", "last_cstate", "wake_reason" } },
	};

	return &kinds[event->packet];
}
