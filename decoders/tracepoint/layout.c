// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the fields of a format with libtraceevent. It crashes or leaks on malformed text and
 * gives up at some real declarations, so it only ever sees a restatement in a small grammar.
 */
#include <pthread.h>
#include <traceevent/event-parse.h>

#include "tracepoint/format.h"

#define FIELDS_MAX 1024
#define DECLARATION_MAX 512
#define PAYLOAD_MAX 65535 /* the size of a record has 16 bits */

/* Its parser keeps its state in global variables. */
static pthread_mutex_t traceevent_lock = PTHREAD_MUTEX_INITIALIZER;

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

/* Writes `WORD {WORD | *} WORD`, then `[]` or `[COUNT]` for an array. */
static bool restate_declaration(const char *text, const char *end, struct buf *out)
{
	bool is_array = false, ends_in_word = false;
	size_t words = 0;
	u32 count = 0;

	while ((text = skip_space(text)) < end) {
		struct span word = take_word(&text);

		if (span_equals(word, "__attribute__"))
			continue;
		/* libtraceevent expands a few such names as macros, and leaks them. */
		if (memmem(word.data, word.size, "_PR_FMT", 7))
			return false;
		if (word.size) {
			buf_putc(out, ' ');
			buf_append(out, word.data, word.size);
			ends_in_word = true;
			words++;
		} else if (*text == '*' && words) {
			buf_puts(out, " *");
			ends_in_word = false;
			text++;
		} else if (*text == '[' || *text == '(') {
			const char *inside = text + 1;

			/* Of several dimensions, only a probe's `char[][N]` gives a count. */
			bool may_count = !is_array || !memcmp(text - 2, "[]", 2);

			if (*text == '[' &&
			    (!may_count || !take_decimal(&inside, &count) || *inside != ']'))
				count = 0;
			is_array |= *text == '[';
			if (!skip_group(&text, end))
				return false;
		} else {
			return false;
		}
	}
	if (is_array)
		buf_printf(out, "[%.0u]", count <= PAYLOAD_MAX ? count : 0);
	return words >= 2 && ends_in_word;
}

static bool take_property(const char **text, const char *key, u32 *value)
{
	return take_text(text, key) && take_decimal(text, value) && take_text(text, ";") &&
	       *value <= PAYLOAD_MAX;
}

static bool restate_field(const char **text, struct buf *out)
{
	const char *end = *text + strcspn(*text, ";\n");
	u32 offset, size, is_signed = 0;

	buf_puts(out, "\tfield:");
	if (*end != ';' || end - *text > DECLARATION_MAX || !restate_declaration(*text, end, out))
		return false;
	*text = end + 1;
	if (!take_property(text, "offset:", &offset) || !take_property(text, "size:", &size))
		return false;
	/* Kernels before 2.6.33 do not say. */
	if (*skip_space(*text) == 's' && !take_property(text, "signed:", &is_signed))
		return false;
	buf_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset, size, is_signed != 0);
	return true;
}

/* Lists every field as a common one: kernels differ on where the blank lines go. */
static bool restate_format(const char **text, struct buf *out, size_t *count)
{
	buf_puts(out, "name: restated\nID: 1\nformat:\n");
	for (*count = 0; take_text(text, "field:"); ++*count)
		if (*count == FIELDS_MAX || !restate_field(text, out))
			return false;
	buf_puts(out, "\n\nprint fmt: \"\"\n");
	return *count && (!**text || **text == 'p');
}

static enum field_shape shape_of(const struct tep_format_field *from)
{
	if (from->flags & TEP_FIELD_IS_DYNAMIC) {
		if (from->size == LOCATOR_SIZE && from->arraylen != 1)
			return SHAPE_LOCATED;
		if (from->size && from->size % LOCATOR_SIZE == 0)
			return SHAPE_STRINGS;
	}
	if (!from->size)
		return SHAPE_TRAILING;
	if (from->flags & TEP_FIELD_IS_ARRAY || !is_integer_size(from->size))
		return SHAPE_ARRAY;
	return SHAPE_SCALAR;
}

static u8 element_size(const struct tep_format_field *from, enum field_shape shape, u8 declared)
{
	u32 size = from->size;

	if (shape == SHAPE_SCALAR)
		return (u8)size;
	if (shape != SHAPE_ARRAY || (declared && size % declared == 0))
		return declared;
	if (from->arraylen && size % from->arraylen == 0 && is_integer_size(size / from->arraylen))
		return (u8)(size / from->arraylen);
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

static enum ptd_field_type declared_type(const struct tep_format_field *from,
					 const struct tracepoint_field *field)
{
	if (!field->element.size)
		return PTD_FIELD_BYTES;
	if (from->flags & TEP_FIELD_IS_POINTER)
		return PTD_FIELD_HEX;
	if (field->element.size == 1 && is_plain_char(from->type))
		return field->shape == SHAPE_SCALAR ? PTD_FIELD_CHAR : PTD_FIELD_STRING;
	return field->element.is_signed ? PTD_FIELD_SIGNED : PTD_FIELD_UNSIGNED;
}

static struct tracepoint_field describe(const struct tep_format_field *from,
					const struct origin *origin)
{
	struct c_type declared = c_type_named(from->type, origin->long_size);
	struct tracepoint_field field = {
		.offset = from->offset,
		.size = from->size,
		.shape = shape_of(from),
		.swap = origin->swap,
		.is_relative = from->flags & TEP_FIELD_IS_RELATIVE,
	};

	field.element.size = element_size(from, field.shape, declared.size);
	field.element.is_signed = from->flags & TEP_FIELD_IS_SIGNED;
	field.is_cpumask = field.shape == SHAPE_LOCATED && strstr(from->type, "cpumask_t");
	field.shown_as = declared_type(from, &field);
	return field;
}

static int add_field(struct tracepoint *tp, const struct tep_format_field *from,
		     struct arena *arena)
{
	struct tracepoint_field *field = &tp->fields[tp->field_count];

	*field = describe(from, &tp->origin);
	field->name = arena_copy(arena, from->name, strlen(from->name));
	if (!field->name)
		return PTD_E_NOMEM;
	field->is_common =
		tp->common_count == tp->field_count && !strncmp(from->name, "common_", 7);
	for (const struct tracepoint_field *other = tp->fields; other < field; other++)
		tp->has_overlap |= MAX(field->offset, other->offset) <
				   MIN(field->offset + field->size, other->offset + other->size);
	if (field->size)
		tp->fixed_size = MAX(tp->fixed_size, field->offset + field->size);
	tp->is_probe |= !strncmp(from->name, "__probe_", 8);
	tp->common_count += field->is_common;
	tp->field_count++;
	return 0;
}

static int parse_restated(struct tracepoint *tp, const struct buf *text, size_t count,
			  struct arena *arena)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	int rc = PTD_E_FORMAT;

	if (!tep)
		return PTD_E_NOMEM;
	tep_set_long_size(tep, (int)tp->origin.long_size);
	if (!tep_parse_format(tep, &event, text->data, text->size, "restated") &&
	    (size_t)event->format.nr_common == count) {
		rc = 0;
		for (const struct tep_format_field *from = event->format.common_fields; from && !rc;
		     from = from->next)
			rc = add_field(tp, from, arena);
	}
	tep_free(tep);
	return rc;
}

int layout_parse(struct tracepoint *tp, const char **text, struct arena *arena, struct error *err)
{
	struct buf restated = { 0 };
	size_t count;
	int rc = PTD_E_NOMEM;

	if (!restate_format(text, &restated, &count)) {
		buf_free(&restated);
		return error_fail(err, PTD_E_FORMAT, "field %zu of tracepoint %s:%s is malformed",
				  count + 1, tp->system, tp->name);
	}
	tp->fields = arena_alloc(arena, count * sizeof(*tp->fields));
	if (tp->fields && !restated.failed) {
		pthread_mutex_lock(&traceevent_lock);
		rc = parse_restated(tp, &restated, count, arena);
		pthread_mutex_unlock(&traceevent_lock);
	}
	buf_free(&restated);
	if (rc == PTD_E_FORMAT)
		return error_fail(err, rc, "libtraceevent refuses the fields of tracepoint %s:%s",
				  tp->system, tp->name);
	return rc ? error_nomem(err) : 0;
}
