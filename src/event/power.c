// SPDX-License-Identifier: GPL-2.0-only
#include "event/power.h"

const struct power_kind *power_kind_of(const struct power_event *event)
{
	static const struct power_kind kinds[] = {
		[POWER_PSB] = { "psb", { "offset" } },
		[POWER_CBR] = { "cbr", { "cbr", "mhz", "percent" } },
		[POWER_MWAIT] = { "mwait", { "hints", "extensions" } },
		[POWER_PWRE] = { "pwre", { "hw", "cstate", "sub_cstate" } },
		[POWER_EXSTOP] = { "exstop", { "has_ip" } },
		[POWER_PWRX] = { "pwrx", { "deepest_cstate", "last_cstate", "wake_reason" } },
		[POWER_EVT] = { "evt", { "cfe", "has_ip", "vector", "pfa", "vmxq", "vmxr" } },
		[POWER_IFLAG] = { "iflag", { "iflag", "via_branch" } },
	};

	return &kinds[event->type];
}
