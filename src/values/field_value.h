/* SPDX-License-Identifier: GPL-2.0-only */
/* The half of value_read() for references to fields. */
#ifndef PTD_VALUES_FIELD_VALUE_H
#define PTD_VALUES_FIELD_VALUE_H

#include "values/value.h"

/* False, with `*value` undefined, if the subject lacks the field or it is null. */
bool field_value_read(const struct value_ref *ref, const struct value_subject *subject,
		      struct ptd_field *value);

#endif
