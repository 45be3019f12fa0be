// SPDX-License-Identifier: GPL-2.0-only
#include "data/walk.h"

u64 walk_field(struct walk *w, const char *name, u64 size, enum ptd_field_type type)
{
	const u8 *bytes = cursor_take(&w->in, size);

	if (!bytes)
		return 0;
	if (type == PTD_FIELD_STRING || type == PTD_FIELD_BYTES) {
		size_t length = type == PTD_FIELD_STRING ? span_of_string(bytes, size).size : size;

		if (w->fields)
			field_list_add(w->fields, field_bytes(name, type, bytes, length));
		return 0;
	}
	if (size > sizeof(u64) || count_bits(size) != 1)
		return 0;

	u64 value = load_uint(bytes, size, w->in.swap);

	if (w->swapped)
		store_uint(w->swapped + (bytes - w->in.start), size, value, !w->in.swap);
	if (type == PTD_FIELD_SIGNED)
		value = (u64)sign_extend(value, 8 * (unsigned int)size);
	if (w->fields && type != PTD_FIELD_NULL)
		field_list_add(w->fields, field_number(name, type, value));
	return value;
}

void walk_opaque(struct walk *w)
{
	w->opaque |= cursor_left(&w->in) > 0;
	cursor_take(&w->in, cursor_left(&w->in));
}

size_t walk_mark(const struct walk *w)
{
	return w->fields ? w->fields->fields.count : 0;
}

void walk_group(struct walk *w, size_t mark, const char *name, enum ptd_field_type type)
{
	if (w->fields)
		field_list_group(w->fields, mark, name, type);
}

void walk_numbers(struct walk *w, const char *name, u64 count, size_t size,
		  enum ptd_field_type type)
{
	size_t array = walk_mark(w);

	for (u64 i = 0; i < count && !w->in.overran; i++)
		walk_field(w, NULL, size, type);
	walk_group(w, array, name, PTD_FIELD_ARRAY);
}

void walk_structs(struct walk *w, const char *name, u64 count, walk_fn *element)
{
	size_t array = walk_mark(w);

	for (u64 i = 0; i < count && !w->in.overran; i++) {
		size_t members = walk_mark(w);

		element(w);
		if (walk_mark(w) > members)
			walk_group(w, members, NULL, PTD_FIELD_STRUCT);
	}
	walk_group(w, array, name, PTD_FIELD_ARRAY);
}

void walk_within(struct walk *w, u64 size, walk_fn *inner)
{
	struct walk part = *w;

	if (!cursor_take(&w->in, size))
		return;
	part.in.end = w->in.next;
	inner(&part);
	w->opaque |= part.opaque;
	if (part.in.overran)
		cursor_take(&w->in, UINT64_MAX);
}

#define WALK_MEMBER(type, name, shown) walk_field(w, #name, sizeof(type), PTD_FIELD_##shown);
#define WALK_DEFINITION(name)                 \
	void walk_wire_##name(struct walk *w) \
	{                                     \
		WIRE_##name(WALK_MEMBER)      \
	}
EACH_WIRE_STRUCT(WALK_DEFINITION)
