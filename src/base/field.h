/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Named, typed values. Probes, tracepoints, fetch arguments and records all yield these, so
 * that each output format is written once. Names and text are borrowed, not copied.
 */
#ifndef PTD_BASE_FIELD_H
#define PTD_BASE_FIELD_H

#include <ptdump/field.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"

struct ptd_field {
	const char *name;
	enum ptd_field_type type;
	u32 count; /* of bytes or elements; for a float, the 4 or 8 bytes that it had */
	union {
		u64 value; /* sign-extended if the type is signed */
		double real;
		const char *bytes;
		const struct ptd_field *elements;
	};
};

/* A zeroed list is empty. Running out of memory is sticky, as for a buf. */
struct field_list {
	VEC(struct ptd_field) fields;
	struct arena storage; /* for elements, and text that has no other home */
	bool failed;
};

static inline struct ptd_field field_number(const char *name, enum ptd_field_type type, u64 value)
{
	return (struct ptd_field){ .name = name, .type = type, .value = value };
}

static inline struct ptd_field field_null(const char *name)
{
	return field_number(name, PTD_FIELD_NULL, 0);
}

static inline struct ptd_field field_flag(const char *name, bool value)
{
	return field_number(name, PTD_FIELD_BOOL, value);
}

/* The low `size` bytes of `bits`, 4 or 8, are an IEEE 754 number. */
struct ptd_field field_float(const char *name, u64 bits, size_t size);

/* True for an integer, a char or a bool. */
static inline bool field_is_number(const struct ptd_field *field)
{
	return (field->type >= PTD_FIELD_UNSIGNED && field->type <= PTD_FIELD_CHAR) ||
	       field->type == PTD_FIELD_BOOL;
}

/* `type` is PTD_FIELD_STRING or PTD_FIELD_BYTES. */
static inline struct ptd_field field_bytes(const char *name, enum ptd_field_type type,
					   const void *bytes, size_t size)
{
	return (struct ptd_field){ .name = name, .type = type, .count = (u32)size, .bytes = bytes };
}

/* `type` is PTD_FIELD_ARRAY or PTD_FIELD_STRUCT. */
static inline struct ptd_field field_group(const char *name, enum ptd_field_type type,
					   const struct ptd_field *elements, size_t count)
{
	return (struct ptd_field){
		.name = name, .type = type, .count = (u32)count, .elements = elements
	};
}

/* The bytes of a string or byte field. */
static inline struct span field_span(const struct ptd_field *field)
{
	return (struct span){ (const u8 *)field->bytes, field->count };
}

/* The first member of a struct that is called `name`, or NULL. */
const struct ptd_field *field_member(const struct ptd_field *group, const char *name);

/*
 * Adds copies of `fields`, with all that they hold but their names, to a group whose elements are
 * NULL or came from this function. They are one block, for free(). False if memory ran out.
 */
bool field_group_extend(struct ptd_field *group, const struct ptd_field *fields, size_t count);

static inline void field_list_add(struct field_list *list, struct ptd_field field)
{
	if (!vec_push(&list->fields, field))
		list->failed = true;
}

/* Replaces the fields from index `first` on with one array or struct that holds them. */
void field_list_group(struct field_list *list, size_t first, const char *name,
		      enum ptd_field_type type);

/* The first field called `name`, or NULL. */
const struct ptd_field *field_list_find(const struct field_list *list, const char *name);

/* A number, text that is safe for a terminal, or bytes in hex. Nothing for a null or a group. */
void buf_field_value(struct buf *out, const struct ptd_field *field);

static inline void field_list_clear(struct field_list *list)
{
	list->fields.count = 0;
	if (list->storage.used)
		arena_reset(&list->storage);
}

void field_list_free(struct field_list *list);

#endif
