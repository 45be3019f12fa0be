// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/build_id.h"

#include <elf.h>

#include "base/digits.h"

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = (u8)MIN(size, BUILD_ID_MAX) };
	static const u8 zeros[BUILD_ID_MAX];

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	/* perf writes zeros for a file whose id it could not read. */
	if (!memcmp(id.bytes, zeros, sizeof(zeros)))
		id.size = 0;
	return id;
}

static struct span take_padded(struct cursor *c, u32 size, size_t alignment)
{
	struct span bytes = cursor_span(c, size);
	size_t padding = align_up(cursor_offset(c), alignment) - cursor_offset(c);

	cursor_take(c, MIN(padding, cursor_left(c)));
	return bytes;
}

struct build_id build_id_from_notes(struct cursor notes, size_t alignment)
{
	while (cursor_left(&notes)) {
		u32 name_size = cursor_u32(&notes);
		u32 value_size = cursor_u32(&notes);
		u32 type = cursor_u32(&notes);
		struct span name = take_padded(&notes, name_size, alignment);
		struct span value = take_padded(&notes, value_size, alignment);

		if (type == NT_GNU_BUILD_ID &&
		    span_equals(span_of_string(name.data, name.size), ELF_NOTE_GNU))
			return build_id_from_bytes(value.data, value.size);
	}
	return (struct build_id){ 0 };
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	char digits[BUILD_ID_TEXT_SIZE + DIGITS_MAX];
	char *end = digits;

	for (size_t i = 0; i < id->size; i++)
		end = put_hex_digits(end, id->bytes[i], 2);
	*put_bytes(text, digits, (size_t)(end - digits)) = '\0';
	return text;
}
