/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that an event has, its stack and registers too, as fields named as the keys of its JSON.
 * output/event_json.c writes the same shape straight to text, which is much faster than going
 * through this tree. tests/test_library.py holds the two together.
 */
#ifndef PTD_VALUES_VALUE_TREE_H
#define PTD_VALUES_VALUE_TREE_H

#include "values/value.h"

/* Adds one field to `list`, or none if the event lacks the value. Text is copied if need be. */
void event_add_value(const struct ptd_event *event, const char *name, struct field_list *list);

/* Adds one struct, which holds every value that the event has but for derived ones. */
void event_add_all_values(const struct ptd_event *event, struct field_list *list);

#endif
