/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of --itrace=p (PSBs, changes of frequency and sleep state) and of --itrace=I. */
#ifndef PTD_EVENT_POWER_H
#define PTD_EVENT_POWER_H

#include "base/util.h"

#define POWER_VALUES_MAX 6

enum power_type {
	POWER_PSB,
	POWER_CBR,
	POWER_MWAIT,
	POWER_PWRE,
	POWER_EXSTOP,
	POWER_PWRX,
	POWER_EVT, /* of Event Trace: an interrupt, a return from one, or the like */
	POWER_IFLAG,
};

struct power_event {
	enum power_type type;
	u8 absent; /* a bit for each value that this event does not have */
	u64 ip;
	u64 values[POWER_VALUES_MAX];
};

struct power_kind {
	const char *name;
	const char *values[POWER_VALUES_MAX]; /* NULL past the last */
};

const struct power_kind *power_kind_of(const struct power_event *event);

#endif
