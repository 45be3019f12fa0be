// SPDX-License-Identifier: GPL-2.0-only
#include "report/sort_keys.h"

#include <math.h>

/* All NaNs print alike, so they share a row. */
#define QUIET_NAN 0x7ff8000000000000

static void add_key(struct sort_keys *keys, struct key_list *list, size_t index,
		    struct value_ref ref)
{
	/* A column holds the values of the baseline too. */
	ref.types |= list->refs[index].types;
	list->refs[index] = ref;
	list->count = index + 1;
	list->has_frame_keys |= is_frame_key(&ref);
	list->has_event_keys |=
		!is_frame_key(&ref) && ref.id != VALUE_COMM && ref.id != VALUE_EVENT;
	keys->has_branches |= !!(ref.flags & VALUE_OF_BRANCH);
	keys->needs_own_frame |= ref.flags & VALUE_OF_BRANCH || ref.id == VALUE_SYMOFF;
	if (ref.id == VALUE_SYM)
		keys->details |= DETAIL_FUNCTIONS;
	else if (ref.id == VALUE_SRCLINE || ref.id == VALUE_SRCFILE)
		keys->details |= DETAIL_LINES;
	else if (ref.id == VALUE_IP)
		keys->details |= DETAIL_ADDRESSES;
}

static void use_defaults(struct sort_keys *keys)
{
	static const enum value_id of_samples[] = { VALUE_COMM, VALUE_DSO, VALUE_SYM };

	for (size_t i = 0; i < ARRAY_SIZE(of_samples); i++)
		add_key(keys, &keys->of_samples, i, builtin_ref(of_samples[i]));
	add_key(keys, &keys->of_hits, 0, builtin_ref(VALUE_EVENT));
}

static bool is_repeated(const struct key_list *list, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(list->refs[i].name, name))
			return true;
	return false;
}

int sort_keys_resolve(struct sort_keys *keys, const char *sort, const struct value_scope *scope,
		      struct error *err)
{
	size_t count = 0;
	char *rest;

	if (!sort) {
		use_defaults(keys);
		return 0;
	}
	free(keys->names);
	keys->names = strdup(sort);
	if (!keys->names)
		return error_nomem(err);
	for (const char *name = strtok_r(keys->names, ", ", &rest); name;
	     name = strtok_r(NULL, ", ", &rest)) {
		struct value_ref ref;

		/* To perf, `overhead` is a key: it asks for the order that rows always have. */
		if (!strcmp(name, "overhead") || is_repeated(&keys->of_samples, count, name))
			continue;
		if (count == SORT_KEYS_MAX)
			return error_fail(err, PTD_E_ARGUMENT, "--sort takes at most %d keys",
					  SORT_KEYS_MAX);

		int result = value_resolve(&ref, scope, "--sort", name, err);

		if (result)
			return result;
		add_key(keys, &keys->of_samples, count++, ref);
	}
	keys->of_hits = keys->of_samples;
	return count ? 0 : error_fail(err, PTD_E_ARGUMENT, "--sort needs a key, such as sym");
}

void sort_keys_free(struct sort_keys *keys)
{
	free(keys->names);
}

static struct key_value key_of_number(u32 type, u64 number)
{
	return (struct key_value){ type, (u32)number, (u32)(number >> 32) };
}

static bool key_of_text(struct key_value *key, u32 type, struct span text, struct code_cache *cache)
{
	const struct interned *name = code_cache_name(cache, text.data, text.size);

	*key = key_of_number(type, name ? name->number : 0);
	return name;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void spell_out(const struct ptd_field *field, struct buf *text)
{
	bool is_struct = field->type == PTD_FIELD_STRUCT;

	if (!is_struct && field->type != PTD_FIELD_ARRAY) {
		buf_field_value(text, field);
		return;
	}
	buf_putc(text, is_struct ? '{' : '[');
	for (size_t i = 0; i < field->count; i++) {
		buf_puts(text, i ? "," : "");
		if (is_struct)
			buf_printf(text, "%s=", field->elements[i].name);
		spell_out(&field->elements[i], text);
	}
	buf_putc(text, is_struct ? '}' : ']');
}

bool key_value_of_field(struct key_value *key, const struct ptd_field *field,
			struct code_cache *cache, struct buf *text)
{
	switch (field->type) {
	case PTD_FIELD_STRING:
	case PTD_FIELD_BYTES:
		return key_of_text(key, field->type, field_span(field), cache);
	case PTD_FIELD_ARRAY:
	case PTD_FIELD_STRUCT:
		text->size = 0;
		spell_out(field, text);
		return !text->failed && key_of_text(key, PTD_FIELD_STRING, buf_span(text), cache);
	case PTD_FIELD_FLOAT:
		*key = key_of_number(field->type | field->count << 8,
				     isnan(field->real) ? QUIET_NAN : field->value);
		return true;
	default:
		*key = key_of_number(field->type, field->type == PTD_FIELD_NULL ? 0 : field->value);
		return true;
	}
}

bool key_value_of_function(struct key_value *key, enum value_id id,
			   const struct code_location *location, size_t function,
			   struct code_cache *cache, struct buf *text)
{
	const struct code_function *code = &location->functions[function];

	if ((id == VALUE_SRCLINE || id == VALUE_SRCFILE) && code->file) {
		text->size = 0;
		buf_puts(text, basename(code->file->text));
		if (id == VALUE_SRCLINE)
			buf_printf(text, ":%u", code->line);
		return !text->failed && key_of_text(key, PTD_FIELD_STRING, buf_span(text), cache);
	}
	if (id == VALUE_IP)
		*key = key_of_number(PTD_FIELD_HEX, location->address);
	else
		*key = key_value_of_name(id == VALUE_SYM   ? code->name
					 : id == VALUE_DSO ? location->binary
							   : NULL);
	return true;
}

static bool is_text(const struct key_value *key)
{
	return key->type == PTD_FIELD_STRING || key->type == PTD_FIELD_BYTES;
}

struct ptd_field key_value_field(const struct key_value *key, const char *name,
				 const struct code_table *code)
{
	struct ptd_field field = field_number(name, (u8)key->type, (u64)key->high << 32 | key->low);

	if (is_text(key)) {
		const struct interned *text = code_name_at(code, key->low);

		return field_bytes(name, field.type, text->text, text->length);
	}
	field.count = key->type >> 8;
	return field;
}

int compare_key_values(const struct key_value *a, const struct key_value *b,
		       const struct code_table *code)
{
	if (a->type != b->type)
		return COMPARE(a->type - 1, b->type - 1);
	if (is_text(a))
		return compare_names(code_name_at(code, a->low), code_name_at(code, b->low));

	u32 sign = a->type == PTD_FIELD_SIGNED ? (u32)BIT(31) : 0;

	return COMPARE(a->high ^ sign, b->high ^ sign) ?: COMPARE(a->low, b->low);
}
