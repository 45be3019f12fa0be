/* SPDX-License-Identifier: GPL-2.0-only */
/* Fields as named values: how their names are written, and their half of value_read(). */
#ifndef PTD_VALUES_FIELD_VALUE_H
#define PTD_VALUES_FIELD_VALUE_H

#include "values/value.h"

#define FIELD_PREFIX "fields."
#define COMMON_FIELD_PREFIX "common_"

/* Cuts [N] off `name`. Sets `*element` to N plus one, or zero without it. False if malformed. */
bool field_take_subscript(struct span *name, u32 *element);

/* False, with `*value` undefined, if the subject lacks the field or it is null. */
bool field_value_read(const struct value_ref *ref, const struct value_subject *subject,
		      struct ptd_field *value);

/*
 * The event's field called [fields.]NAME, [fields.]NAME[N] or common_NAME, for a caller that has
 * resolved nothing. False if it has none. `value->name` may be `name`.
 */
bool field_value_find(const struct ptd_event *event, const char *name, struct ptd_field *value);

#endif
