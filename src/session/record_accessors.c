// SPDX-License-Identifier: GPL-2.0-only
#include "session/loop.h"

uint32_t ptd_record_type(const struct ptd_record *record)
{
	return record->type;
}

uint16_t ptd_record_misc(const struct ptd_record *record)
{
	return record->misc;
}

uint64_t ptd_record_offset(const struct ptd_record *record)
{
	return record->offset;
}

const void *ptd_record_bytes(const struct ptd_record *record, size_t *size)
{
	*size = record->size;
	return record->bytes;
}

const char *ptd_record_event_name(const struct ptd_record *record)
{
	return record_event_name(record);
}

static const struct field_list *fields_of(const struct ptd_record *record)
{
	struct record_loop *loop = loop_of(record);

	if (!loop->has_fields) {
		field_list_clear(&loop->fields);
		record_fields(record, &loop->fields);
		loop->has_fields = true;
	}
	return &loop->fields;
}

const struct ptd_field *ptd_record_field(const struct ptd_record *record, const char *name)
{
	return field_list_find(fields_of(record), name);
}

const struct ptd_field *ptd_record_field_at(const struct ptd_record *record, size_t index)
{
	const struct field_list *list = fields_of(record);

	return index < list->fields.count ? &list->fields.items[index] : NULL;
}

int ptd_record_u64(const struct ptd_record *record, const char *name, uint64_t *value)
{
	const struct ptd_field *field = ptd_record_field(record, name);

	if (!field || !field_is_number(field))
		return PTD_E_ABSENT;
	*value = field->value;
	return 0;
}

const void *ptd_record_trailing_data(const struct ptd_record *record, size_t *size)
{
	*size = loop_of(record)->piece.size;
	return loop_of(record)->piece.data;
}
