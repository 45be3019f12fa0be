/* SPDX-License-Identifier: GPL-2.0-only */
/* Fields as "name: value" lines for people to read, escaped for a terminal. */
#ifndef PTD_OUTPUT_FIELD_LINES_H
#define PTD_OUTPUT_FIELD_LINES_H

#include "base/buf.h"
#include "base/field.h"

/* A value on one line: "7", "[1, 2]", "{dev: 4, ino: 9}". */
void field_inline(struct buf *out, const struct ptd_field *field);

/*
 * A line for each field, after `margin`. The members of a struct, and the structs of an array,
 * are indented under its name.
 */
void field_lines(struct buf *out, const char *margin, const struct field_list *list);

#endif
