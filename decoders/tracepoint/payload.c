// SPDX-License-Identifier: GPL-2.0-only
/* Finds, reads and swaps the fields of a payload. */
#include "tracepoint/format.h"

static bool slice(struct span whole, size_t offset, size_t size, struct span *part)
{
	bool fits = whole.data && offset + size <= whole.size;

	*part = fits ? (struct span){ whole.data + offset, size } : (struct span){ 0 };
	return fits;
}

static bool has_locators(const struct tracepoint_field *field)
{
	return field->shape == SHAPE_LOCATED || field->shape == SHAPE_STRINGS;
}

bool field_locate(const struct tracepoint_field *field, struct span payload, size_t index,
		  struct span *bytes)
{
	if (!slice(payload, field->offset, field->size, bytes))
		return false;
	if (field->shape == SHAPE_TRAILING)
		bytes->size = payload.size - field->offset;
	if (!has_locators(field))
		return true;

	size_t at = field->offset + index * LOCATOR_SIZE;
	u32 locator = load_u32(payload.data + at, field->swap);
	size_t base = field->is_relative ? at + LOCATOR_SIZE : 0;

	/* The offset of an empty array means nothing. */
	return slice(payload, locator >> 16 ? base + (locator & 0xffff) : 0, locator >> 16, bytes);
}

bool bitmap_test(struct span bitmap, size_t index, const struct origin *origin)
{
	bool big_endian = origin->swap != HOST_IS_BIG_ENDIAN;
	size_t byte = (index / 8) ^ (big_endian ? origin->long_size - 1 : 0);

	return byte < bitmap.size && bitmap.data[byte] >> index % 8 & 1;
}

bool tracepoint_read(const struct tracepoint_field *field, struct span payload, u64 *value)
{
	if (!field || field->shape != SHAPE_SCALAR || field->offset + field->size > payload.size)
		return false;
	*value = field_load(field, payload.data + field->offset);
	return true;
}

/* Built in place: copying a field just after setting its members one by one stalls the CPU. */
static ALWAYS_INLINE void add_number(const struct tracepoint_field *field, const char *name,
				     const u8 *element, struct field_list *out)
{
	u64 value = load_uint(element, field->element.size, field->swap);

	if (field->shown_as == PTD_FIELD_SIGNED)
		value = sign_extend(value, 8U * field->element.size);
	if (!vec_reserve(&out->fields, 1)) {
		out->failed = true;
		return;
	}

	struct ptd_field *added = &out->fields.items[out->fields.count++];

	added->name = name;
	added->type = field->shown_as;
	added->count = 0;
	added->value = value;
}

static struct ptd_field string_at(const struct tracepoint *tp, const struct tracepoint_field *field,
				  const char *name, struct span payload, size_t index)
{
	struct span bytes;

	if (!field_locate(field, payload, index, &bytes) || (tp->is_probe && !bytes.size))
		return field_null(name);
	return field_bytes(name, PTD_FIELD_STRING, bytes.data,
			   span_of_string(bytes.data, bytes.size).size);
}

static void add_elements(const struct tracepoint *tp, const struct tracepoint_field *field,
			 struct span bytes, struct field_list *out)
{
	if (field->is_cpumask) {
		for (size_t cpu = 0; cpu < 8 * bytes.size; cpu++)
			if (bitmap_test(bytes, cpu, &tp->origin))
				field_list_add(out, field_number(NULL, PTD_FIELD_UNSIGNED, cpu));
		return;
	}
	for (size_t at = 0; at + field->element.size <= bytes.size; at += field->element.size)
		add_number(field, NULL, bytes.data + at, out);
}

static void add_field(const struct tracepoint *tp, const struct tracepoint_field *field,
		      struct span payload, struct field_list *out)
{
	size_t first = out->fields.count;
	bool is_present = field->offset + field->size <= payload.size;
	struct span bytes;

	if (is_present && field->shape == SHAPE_SCALAR) {
		add_number(field, field->name, payload.data + field->offset, out);
	} else if (is_present && field->shape == SHAPE_STRINGS) {
		for (size_t i = 0; i < field->size / LOCATOR_SIZE; i++)
			field_list_add(out, string_at(tp, field, NULL, payload, i));
		field_list_group(out, first, field->name, PTD_FIELD_ARRAY);
	} else if (field->shown_as == PTD_FIELD_STRING) {
		field_list_add(out, string_at(tp, field, field->name, payload, 0));
	} else if (!field_locate(field, payload, 0, &bytes)) {
		field_list_add(out, field_null(field->name));
	} else if (field->shown_as == PTD_FIELD_BYTES) {
		field_list_add(out,
			       field_bytes(field->name, PTD_FIELD_BYTES, bytes.data, bytes.size));
	} else {
		add_elements(tp, field, bytes, out);
		field_list_group(out, first, field->name, PTD_FIELD_ARRAY);
	}
}

void tracepoint_fields(const struct tracepoint *tp, struct span payload, struct field_list *out)
{
	for (size_t i = tp->common_count; i < tp->field_count; i++)
		add_field(tp, &tp->fields[i], payload, out);
}

static void swap_elements(u8 *bytes, size_t size, size_t element_size)
{
	for (; size >= element_size; bytes += element_size, size -= element_size)
		store_uint(bytes, element_size, load_uint(bytes, element_size, true), false);
}

static bool swap_field(const struct tracepoint *tp, const struct tracepoint_field *field,
		       u8 *payload, size_t size)
{
	struct span bytes;

	if (field->offset + field->size > size)
		return !field->size;

	bool found = field_locate(field, (struct span){ payload, size }, 0, &bytes);

	if (has_locators(field))
		swap_elements(payload + field->offset, field->size, LOCATOR_SIZE);
	if (!found || !bytes.size || field->element.size == 1)
		return found;

	size_t offset = (size_t)(bytes.data - payload);

	if (!field->element.size || (has_locators(field) && offset < tp->fixed_size))
		return false;
	swap_elements(payload + offset, bytes.size, field->element.size);
	return true;
}

const char *tracepoint_swap(const struct tracepoint *tp, u8 *payload, size_t size)
{
	const char *left = NULL;

	for (size_t i = 0; i < tp->field_count; i++) {
		const struct tracepoint_field *field = &tp->fields[i];
		bool swapped = (field->is_common || !tp->has_overlap) &&
			       swap_field(tp, field, payload, size);

		if (!swapped && !left)
			left = field->name;
	}
	return left;
}
