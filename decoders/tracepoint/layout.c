// SPDX-License-Identifier: GPL-2.0-only
/* Reads the fields of a format. docs/architecture.md says why libtraceevent does not. */
#include "tracepoint/format.h"

#define FIELDS_MAX 1024
#define DECLARATION_MAX 512
#define PAYLOAD_MAX 65535 /* the size of a record has 16 bits */

/* One `field:` line. */
struct field_line {
	char type[2 * DECLARATION_MAX]; /* words and stars, with a space after each */
	struct span name;
	bool is_pointer, is_array;
	u32 count; /* of an array's elements; zero if it is not given as a number */
	u32 offset, size, is_signed;
};

/* Moves past a bracket or a parenthesis and its match. False if that is not before `end`. */
static bool skip_group(const char **text, const char *end)
{
	for (int depth = 0; *text < end;) {
		char c = *(*text)++;

		depth += (c == '(' || c == '[') - (c == ')' || c == ']');
		if (!depth)
			return true;
	}
	return false;
}

/* An array's dimension, or the arguments of an attribute. */
static bool parse_group(const char **text, const char *end, struct field_line *line)
{
	if (**text == '[') {
		const char *inside = *text + 1;

		/* Of several dimensions, only a probe's `char[][N]` gives a count. */
		bool may_count = !line->is_array || !memcmp(*text - 2, "[]", 2);

		if (!may_count || !take_decimal(&inside, &line->count) || *inside != ']' ||
		    line->count > PAYLOAD_MAX)
			line->count = 0;
		line->is_array = true;
	}
	return skip_group(text, end);
}

/* Words and stars, of which the last word is the name, with dimensions anywhere among them. */
static bool parse_declaration(const char *text, const char *end, struct field_line *line)
{
	char *type_end = line->type, *name_start = line->type;

	while ((text = skip_space(text)) < end) {
		struct span word = take_word(&text);

		if (span_equals(word, "__attribute__"))
			continue;
		if (word.size) {
			name_start = type_end;
			type_end = put_literal(put_bytes(type_end, word.data, word.size), " ");
			line->name = word;
		} else if (*text == '*' && type_end > line->type) {
			type_end = put_literal(type_end, "* ");
			line->name.size = 0;
			line->is_pointer = true;
			text++;
		} else if ((*text != '[' && *text != '(') || !parse_group(&text, end, line)) {
			return false;
		}
	}
	*name_start = '\0';
	return line->name.size && name_start > line->type;
}

static bool take_property(const char **text, const char *key, u32 *value)
{
	return take_text(text, key) && take_decimal(text, value) && take_text(text, ";") &&
	       *value <= PAYLOAD_MAX;
}

static bool parse_field(const char **text, struct field_line *line)
{
	const char *end = *text + strcspn(*text, ";\n");

	*line = (struct field_line){ 0 };
	if (*end != ';' || end - *text >= DECLARATION_MAX || !parse_declaration(*text, end, line))
		return false;
	*text = end + 1;
	if (!take_property(text, "offset:", &line->offset) ||
	    !take_property(text, "size:", &line->size))
		return false;
	/* Kernels before 2.6.33 do not say. */
	return *skip_space(*text) != 's' || take_property(text, "signed:", &line->is_signed);
}

static bool type_starts_with(const struct field_line *line, const char *word)
{
	return !strncmp(line->type, word, strlen(word));
}

static enum field_shape shape_of(const struct field_line *from)
{
	if (type_starts_with(from, "__data_loc") || type_starts_with(from, "__rel_loc")) {
		if (from->size == LOCATOR_SIZE && from->count != 1)
			return SHAPE_LOCATED;
		if (from->size && from->size % LOCATOR_SIZE == 0)
			return SHAPE_STRINGS;
	}
	if (!from->size)
		return SHAPE_TRAILING;
	return from->is_array || !is_integer_size(from->size) ? SHAPE_ARRAY : SHAPE_SCALAR;
}

static u8 element_size(const struct field_line *from, enum field_shape shape, u8 declared)
{
	u32 size = from->size;

	if (shape == SHAPE_SCALAR)
		return (u8)size;
	if (shape != SHAPE_ARRAY || (declared && size % declared == 0))
		return declared;
	if (from->count && size % from->count == 0 && is_integer_size(size / from->count))
		return (u8)(size / from->count);
	return 0;
}

static bool is_plain_char(const char *type)
{
	bool is_char = false;

	for (struct span word; (word = take_word(&type)).size;) {
		if (span_equals(word, "unsigned") || span_equals(word, "signed"))
			return false;
		is_char |= span_equals(word, "char");
	}
	return is_char;
}

static enum ptd_field_type declared_type(const struct field_line *from,
					 const struct tracepoint_field *field)
{
	if (!field->element.size)
		return PTD_FIELD_BYTES;
	if (from->is_pointer)
		return PTD_FIELD_HEX;
	if (field->element.size == 1 && is_plain_char(from->type))
		return field->shape == SHAPE_SCALAR ? PTD_FIELD_CHAR : PTD_FIELD_STRING;
	return field->element.is_signed ? PTD_FIELD_SIGNED : PTD_FIELD_UNSIGNED;
}

static struct tracepoint_field describe(const struct field_line *from, const struct origin *origin)
{
	struct c_type declared = c_type_named(from->type, origin->long_size);
	struct tracepoint_field field = {
		.offset = from->offset,
		.size = from->size,
		.shape = shape_of(from),
		.swap = origin->swap,
		.is_relative = type_starts_with(from, "__rel_loc"),
	};

	field.element.size = element_size(from, field.shape, declared.size);
	field.element.is_signed = from->is_signed;
	field.is_cpumask = field.shape == SHAPE_LOCATED && strstr(from->type, "cpumask_t");
	field.shown_as = declared_type(from, &field);
	return field;
}

static int add_field(struct tracepoint *tp, const struct field_line *from, struct arena *arena)
{
	struct tracepoint_field *field = &tp->fields[tp->field_count];

	*field = describe(from, &tp->origin);
	field->name = arena_copy(arena, from->name.data, from->name.size);
	if (!field->name)
		return PTD_E_NOMEM;
	field->is_common =
		tp->common_count == tp->field_count && !strncmp(field->name, "common_", 7);
	for (const struct tracepoint_field *other = tp->fields; other < field; other++)
		tp->has_overlap |= MAX(field->offset, other->offset) <
				   MIN(field->offset + field->size, other->offset + other->size);
	if (field->size)
		tp->fixed_size = MAX(tp->fixed_size, field->offset + field->size);
	tp->is_probe |= !strncmp(field->name, "__probe_", 8);
	tp->common_count += field->is_common;
	tp->field_count++;
	return 0;
}

int layout_parse(struct tracepoint *tp, const char **text, struct arena *arena, struct error *err)
{
	struct field_line line;
	const char *rest = *text;
	size_t count = 0;
	bool is_sound = true;

	while (is_sound && take_text(&rest, "field:")) {
		is_sound = count < FIELDS_MAX && parse_field(&rest, &line);
		count += is_sound;
	}
	if (!is_sound || !count || (*rest && *rest != 'p'))
		return error_fail(err, PTD_E_FORMAT, "field %zu of tracepoint %s:%s is malformed",
				  count + 1, tp->system, tp->name);
	tp->fields = arena_alloc(arena, count * sizeof(*tp->fields));
	if (!tp->fields)
		return error_nomem(err);
	while (take_text(text, "field:") && parse_field(text, &line))
		if (add_field(tp, &line, arena))
			return error_nomem(err);
	return 0;
}
