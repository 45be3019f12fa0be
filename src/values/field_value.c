// SPDX-License-Identifier: GPL-2.0-only
#include "values/field_value.h"

bool field_take_subscript(struct span *name, u32 *element)
{
	struct span subscript;
	u64 index;

	*element = 0;
	if (!span_split(name, '[', &subscript))
		return true;
	if (!span_strip_suffix(&subscript, "]") || !span_to_u64(subscript, &index) ||
	    index >= UINT32_MAX)
		return false;
	*element = (u32)index + 1;
	return true;
}

static bool read_field(const struct ptd_field *fields, size_t count, const struct value_ref *ref,
		       struct ptd_field *value)
{
	for (const struct ptd_field *field = fields; count--; field++) {
		if (field->name[0] != ref->field[0] || strcmp(field->name, ref->field) != 0)
			continue;
		if (ref->element && !(field = ptd_field_element(field, ref->element - 1)))
			return false;
		*value = *field;
		value->name = ref->field;
		return value->type != PTD_FIELD_NULL;
	}
	return false;
}

static const struct named_field *find_named(const struct ptd_event *event, const char *name)
{
	const struct tracepoint *tracepoint = event_tracepoint(event);
	struct event_scratch *scratch = event->scratch;
	u64 hash = hash_u64((uintptr_t)tracepoint * 31 + (uintptr_t)name);
	struct named_field *known =
		&scratch->named_fields[(hash >> 32) % ARRAY_SIZE(scratch->named_fields)];

	if (unlikely(known->tracepoint != tracepoint || known->name != name)) {
		*known = (struct named_field){ tracepoint, name,
					       .field = tracepoint_find_field(tracepoint, name) };
		if (known->field)
			known->type = tracepoint_field_type(known->field);
	}
	return known;
}

static ALWAYS_INLINE bool read_integer(const struct named_field *named,
				       const struct ptd_event *event, struct ptd_field *value)
{
	value->name = named->name;
	value->type = named->type.type;
	value->count = 0;
	if (!tracepoint_read(named->field, event->sample.values->raw, &value->value))
		return false;
	value->value = value->type == PTD_FIELD_SIGNED
			       ? (u64)sign_extend(value->value, named->type.bits)
			       : zero_extend(value->value, named->type.bits);
	return true;
}

/* One integer is read from the payload alone, which is much quicker than listing all fields. */
static bool read_own_field(const struct value_ref *ref, const struct ptd_event *event,
			   struct ptd_field *value)
{
	const struct event_scratch *scratch = event->scratch;

	if (event_tracepoint(event) && (!scratch->casts || ref->id == VALUE_COMMON_FIELD)) {
		const struct named_field *named = find_named(event, ref->field);

		if (!named->field && !scratch->fetches->args.count)
			return false;
		if (named->type.bits && !named->type.is_array)
			return !ref->element && read_integer(named, event, value);
	}

	const struct field_list *list = event_fields(event);

	return read_field(list->fields.items, list->fields.count, ref, value);
}

static bool read_member_of(const struct ptd_field *group, const struct value_ref *ref,
			   struct ptd_field *value)
{
	return group && read_field(group->elements, group->count, ref, value);
}

static bool read_any_field(const struct value_ref *ref, const struct value_subject *subject,
			   struct ptd_field *value)
{
	if (ref->id == VALUE_RETURN_FIELD)
		return read_member_of(subject->return_fields, ref, value);
	if (!subject->fields)
		return read_own_field(ref, subject->event, value);
	if (ref->flags & VALUE_OR_RETURNED && !field_member(subject->fields, ref->field))
		return read_member_of(subject->return_fields, ref, value);
	return read_member_of(subject->fields, ref, value);
}

/* Undoes a cast to an enum. A call does not say which of its two events a field is from. */
static void restore_number(const struct value_ref *ref, const struct value_subject *subject,
			   struct ptd_field *value)
{
	for (size_t i = ref->numbered->list.count; i--;) {
		const struct field_cast *cast = &ref->numbered->list.items[i];

		if (subject->fields
			    ? strcmp(cast->field, ref->field) != 0
			    : !field_cast_names(cast, ptd_event_name(subject->event), ref->field))
			continue;
		vec_for_each(known, &cast->names.enumerators) {
			if (!span_same(known->name, field_span(value)))
				continue;

			unsigned int bits = MIN(count_bits(cast->names.mask), ref->bits);

			*value = ref->types & BIT(PTD_FIELD_SIGNED)
					 ? field_number(ref->field, PTD_FIELD_SIGNED,
							(u64)sign_extend(known->value, bits))
					 : field_number(ref->field, PTD_FIELD_UNSIGNED,
							zero_extend(known->value, bits));
			return;
		}
	}
}

bool field_value_read(const struct value_ref *ref, const struct value_subject *subject,
		      struct ptd_field *value)
{
	if (!read_any_field(ref, subject, value))
		return false;
	if (unlikely(ref->numbered) && value->type == PTD_FIELD_STRING)
		restore_number(ref, subject, value);
	return true;
}

static bool find_common_field(const struct ptd_event *event, const char *name,
			      struct ptd_field *value)
{
	struct named_field named = { event_tracepoint(event), .name = name };

	if (!named.tracepoint || !span_starts_with(span_of(name), COMMON_FIELD_PREFIX) ||
	    !(named.field = tracepoint_find_field(named.tracepoint, name)))
		return false;
	named.type = tracepoint_field_type(named.field);
	return read_integer(&named, event, value);
}

bool field_value_find(const struct ptd_event *event, const char *name, struct ptd_field *value)
{
	const struct field_list *list = event_fields(event);
	struct span own = span_of(name);
	u32 element;

	span_take_prefix(&own, FIELD_PREFIX);
	if (!field_take_subscript(&own, &element))
		return false;
	vec_for_each(field, &list->fields) {
		if (!span_equals(own, field->name))
			continue;

		const struct ptd_field *found =
			element ? ptd_field_element(field, element - 1) : field;

		if (found) {
			*value = *found;
			value->name = field->name;
		}
		return found;
	}
	return find_common_field(event, name, value);
}
