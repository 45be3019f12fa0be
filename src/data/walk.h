/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A walk visits the fields of a structure in order. One description of a layout, written as
 * calls to these functions, then serves to list its fields and to convert its byte order.
 */
#ifndef PTD_DATA_WALK_H
#define PTD_DATA_WALK_H

#include "base/cursor.h"
#include "base/field.h"
#include "data/wire.h"

struct walk {
	struct cursor in;
	struct field_list *fields; /* if set, receives the fields */
	u8 *swapped;   /* if set, a copy of the input in which each integer is swapped */
	bool opaque;   /* some bytes had no known layout */
	u32 cpu_count; /* CPU_TOPOLOGY depends on what NRCPUS said */
};

typedef void walk_fn(struct walk *w);

/* An integer, which is returned, or text or bytes. PTD_FIELD_NULL is padding. */
u64 walk_field(struct walk *w, const char *name, u64 size, enum ptd_field_type type);

static inline u32 walk_u32(struct walk *w, const char *name)
{
	return (u32)walk_field(w, name, sizeof(u32), PTD_FIELD_UNSIGNED);
}

static inline u64 walk_u64(struct walk *w, const char *name)
{
	return walk_field(w, name, sizeof(u64), PTD_FIELD_UNSIGNED);
}

/* A count that need not be shown, as the length of its array tells it. */
static inline u64 walk_count(struct walk *w, size_t size)
{
	return walk_field(w, NULL, size, PTD_FIELD_NULL);
}

/* The rest of the input. */
static inline void walk_rest(struct walk *w, const char *name, enum ptd_field_type type)
{
	walk_field(w, name, cursor_left(&w->in), type);
}

/* Gives up on the rest of the input. */
void walk_opaque(struct walk *w);

/* An array of `count` integers of `size` bytes. */
void walk_numbers(struct walk *w, const char *name, u64 count, size_t size,
		  enum ptd_field_type type);

/* An array of `count` structs. It ends early with the input. */
void walk_structs(struct walk *w, const char *name, u64 count, walk_fn *element);

/* For grouping by hand: fields from walk_mark() on become one array or struct. */
size_t walk_mark(const struct walk *w);
void walk_group(struct walk *w, size_t mark, const char *name, enum ptd_field_type type);

/* Walks the next `size` bytes with `inner`, which sees them as the whole input. */
void walk_within(struct walk *w, u64 size, walk_fn *inner);

/* walk_wire_NAME() visits a struct wire_NAME. */
#define WALK_DECLARATION(name) void walk_wire_##name(struct walk *w);
EACH_WIRE_STRUCT(WALK_DECLARATION)
#undef WALK_DECLARATION

/* A member of the struct wire_NAME that was walked last. Zero after an overrun. */
#define walk_last(w, name, member)                                                            \
	((w)->in.overran ? 0                                                                  \
			 : wire_load((w)->in.next - sizeof(struct wire_##name), (w)->in.swap, \
				     name, member))

#endif
