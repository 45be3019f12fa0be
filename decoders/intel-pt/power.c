// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/power.h"

#include "intel-pt/packet.h"

/* A ratio counts bus cycles, and the TSC runs at the highest ratio without turbo. */
static void describe_ratio(u64 values[POWER_VALUES_MAX], u8 ratio,
			   const struct intel_pt_config *config)
{
	values[0] = ratio;
	if (!config->nonturbo_ratio)
		return;
	if (config->aux.converts_tsc) {
		u64 tsc_hz =
			tsc_from_time(&config->aux, time_from_tsc(&config->aux, 0) + NSEC_PER_SEC);

		values[1] = (ratio * (tsc_hz / config->nonturbo_ratio / 1000) + 500) / 1000;
	}
	values[2] = (1000U * ratio / config->nonturbo_ratio + 5) / 10;
}

/* The data that a CFE comes with is in the items just before it. */
static struct power_event interrupt_event(const struct aux_chunk *chunk, const struct aux_item *cfe)
{
	enum {
		FIRST_DATA = 3
	};
	struct power_event event = { POWER_EVT,
				     (u8) ~(BIT(FIRST_DATA) - 1),
				     cfe->power.ip,
				     { cfe->detail, cfe->has_ip, cfe->power.payload } };

	for (const struct aux_item *evd = cfe; evd > chunk->items.items;) {
		if ((--evd)->kind != ITEM_POWER || evd->packet != PACKET_EVD)
			break;
		if (FIRST_DATA + evd->detail >= POWER_VALUES_MAX)
			continue;
		event.values[FIRST_DATA + evd->detail] = evd->power.payload;
		event.absent &= (u8)~BIT(FIRST_DATA + evd->detail);
	}
	return event;
}

struct power_event power_event_of(const struct aux_chunk *chunk, const struct aux_item *item,
				  const struct intel_pt_config *config)
{
	const u64 bits = item->power.payload, ip = item->power.ip;
	struct power_event event = { POWER_CBR, .ip = ip };

	switch (item->packet) {
	case PACKET_CFE:
		return interrupt_event(chunk, item);
	case PACKET_MODE_EXEC:
		return (struct power_event){ POWER_IFLAG, .ip = ip, { bits, item->detail } };
	case PACKET_EXSTOP:
		return (struct power_event){ POWER_EXSTOP, .ip = ip, { item->has_ip } };
	case PACKET_CBR:
		describe_ratio(event.values, (u8)bits, config);
		return event;
	case PACKET_MWAIT:
		return (struct power_event){ POWER_MWAIT,
					     .ip = ip,
					     { bits & 0xff, bits >> 32 & 3 } };
	case PACKET_PWRE:
		return (struct power_event){ POWER_PWRE,
					     .ip = ip,
					     { bits >> 7 & 1, bits >> 12 & 0xf, bits >> 8 & 0xf } };
	case PACKET_PWRX:
		return (struct power_event){ POWER_PWRX,
					     .ip = ip,
					     { bits & 0xf, bits >> 4 & 0xf, bits >> 8 & 0xf } };
	default:
		return (struct power_event){ POWER_PSB, .ip = ip, { bits } };
	}
}
