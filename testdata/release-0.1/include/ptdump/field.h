/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A named, typed value: an argument of a probe, or a field of a tracepoint or a record.
 * A field, and everything that it points to, belongs to the event or record it came from, and
 * lasts as long. No accessor can fail.
 */
#ifndef PTDUMP_FIELD_H
#define PTDUMP_FIELD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_field;

enum ptd_field_type {
	PTD_FIELD_NULL, /* not recorded */
	PTD_FIELD_UNSIGNED,
	PTD_FIELD_SIGNED,
	PTD_FIELD_HEX, /* unsigned, and best shown in hexadecimal */
	PTD_FIELD_CHAR,
	PTD_FIELD_STRING,
	PTD_FIELD_BYTES,
	PTD_FIELD_ARRAY,  /* its elements have no names */
	PTD_FIELD_STRUCT, /* its elements have names */
	PTD_FIELD_BOOL,
};

/* NULL for an element of an array. */
const char *ptd_field_name(const struct ptd_field *field);
enum ptd_field_type ptd_field_type(const struct ptd_field *field);

/* An integer, char or bool, extended to 64 bits by its sign. Zero for other types. */
uint64_t ptd_field_u64(const struct ptd_field *field);
int64_t ptd_field_s64(const struct ptd_field *field);

/* The bytes of a string or a byte field, with no NUL after them. NULL for other types. */
const char *ptd_field_bytes(const struct ptd_field *field, size_t *size);

/* An element of an array or a struct. NULL past the last one, and for other types. */
const struct ptd_field *ptd_field_element(const struct ptd_field *field, size_t index);

#ifdef __cplusplus
}
#endif

#endif
