/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns records into the other byte order, payloads included, and tells of what it cannot turn. */
#ifndef PTD_INJECT_SWAPPER_H
#define PTD_INJECT_SWAPPER_H

#include "inject/description.h"

/* A zeroed one is ready. */
struct swapper {
	struct idmap told;	/* the record types and events that have had their notice */
	bool ran_out_of_memory; /* so a payload was left as it was */
	u8 record[RECORD_SIZE_MAX];
};

/* The bytes of the swapped record, valid until the next call. */
const u8 *swapper_turn(struct swapper *swapper, const struct description *description,
		       const struct ptd_record *record);

void swapper_free(struct swapper *swapper);

#endif
