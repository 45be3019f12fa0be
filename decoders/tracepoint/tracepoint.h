/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A compiled tracepoint format, which turns payloads (the RAW data of samples) into fields and
 * text. It never changes, so any number of threads may use it. A payload may hold any bytes.
 */
#ifndef PTD_TRACEPOINT_TRACEPOINT_H
#define PTD_TRACEPOINT_TRACEPOINT_H

#include "base/buf.h"
#include "base/error.h"
#include "base/field.h"

struct tracepoint;
struct tracepoint_field;

/* Names kernel addresses for %ps and %pS. `find` returns NULL for one that it does not know. */
struct symbol_resolver {
	const char *(*find)(void *ctx, u64 address, u64 *offset);
	void *ctx;
};

/* Both are printable ASCII. */
const char *tracepoint_system(const struct tracepoint *tp);
const char *tracepoint_name(const struct tracepoint *tp);

/* The names of the fields that tracepoint_fields() appends, in order; NULL past the last. */
const char *tracepoint_field_name(const struct tracepoint *tp, size_t index);

struct tracepoint_field_type {
	enum ptd_field_type type; /* of an array, that of its elements */
	bool is_array;
	u8 bits; /* of a number */
};

/* What tracepoint_fields() makes of a field that is not null. */
struct tracepoint_field_type tracepoint_field_type(const struct tracepoint_field *field);

/* Any field, common ones included, for tracepoint_read(). NULL if there is none. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tp, const char *name);

/* Extended by its sign. False if `field` is NULL, not an integer, or past the payload's end. */
bool tracepoint_read(const struct tracepoint_field *field, struct span payload, u64 *value);

/*
 * Appends all but the common fields, which borrow from `tp` and `payload`. A field is null if the
 * payload is too short for it, or if a probe could not read its string.
 */
void tracepoint_fields(const struct tracepoint *tp, struct span payload, struct field_list *out);

/*
 * Appends the text that `print fmt` describes, or else `name=value` for each field. It is safe
 * for a terminal and does not end in a newline. `symbols` may be NULL.
 */
void tracepoint_print(const struct tracepoint *tp, struct span payload,
		      const struct symbol_resolver *symbols, struct buf *out);

/* False if `print fmt` needs the kernel's own code or data, or is malformed. */
bool tracepoint_follows_print_fmt(const struct tracepoint *tp);

/*
 * Turns a payload from the byte order of its tracing data into the other. Returns NULL, or the
 * name of a field that was left as it was because its layout is unknown or it is cut short.
 */
const char *tracepoint_swap(const struct tracepoint *tp, u8 *payload, size_t size);

#endif
