/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a sample as named fields. */
#ifndef PTD_DATA_SAMPLE_FIELDS_H
#define PTD_DATA_SAMPLE_FIELDS_H

#include "data/sample.h"

/* Every part that `attr` samples. Registers are an array, in the order of their mask. */
void sample_fields(const struct sample *sample, const struct event_attr *attr,
		   struct field_list *fields);

/* The fields of one of those parts: none, one or several. */
void sample_part_fields(const struct sample *sample, const struct event_attr *attr,
			const struct sample_part *part, struct field_list *fields);

void branch_stack_field(const struct sample *sample, struct field_list *fields);

#endif
