/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Converts records, attrs and features to the other byte order. Each function fills `out` with as
 * many bytes as it is given, and returns false if it had to copy some whose layout it does not
 * know.
 */
#ifndef PTD_DATA_SWAP_H
#define PTD_DATA_SWAP_H

#include "data/recording.h"

/* The record is not malformed. A sample's RAW data is left to the caller, who is given `*raw`. */
bool swap_record(const struct ptd_record *record, u8 *out, struct span *raw);

bool swap_attr(const struct recording *recording, const struct event_attr *attr, u8 *out);
bool swap_feature(const struct recording *recording, unsigned int feature, u8 *out);

#endif
