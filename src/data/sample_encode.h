/* SPDX-License-Identifier: GPL-2.0-only */
/* The opposite of sample_parse(), for samples that are made from a trace. */
#ifndef PTD_DATA_SAMPLE_ENCODE_H
#define PTD_DATA_SAMPLE_ENCODE_H

#include "data/encode.h"
#include "data/sample.h"

/*
 * Appends a SAMPLE record with the parts that `attr` asks for. RAW data is copied as it is; counter
 * values, stacks and AUX data, which no trace holds, are left empty. False if it is too large.
 */
bool sample_encode(const struct encoder *e, const struct event_attr *attr,
		   const struct sample *sample, u16 misc);

#endif
