// SPDX-License-Identifier: GPL-2.0-only
#include "event/name_list.h"

#include "base/file.h"
#include "base/span.h"

#define NAME_FILE_SIZE_MAX (64 * MIB)

static int add_name(struct name_list *list, struct span name, struct error *err)
{
	const struct interned *kept = string_table_add(&list->table, name.data, name.size);

	if (!kept || (kept->number == list->names.count && !vec_push(&list->names, kept->text)))
		return error_nomem(err);
	return 0;
}

static int add_lines(struct name_list *list, const char *path, struct error *err)
{
	struct buf content = { 0 };
	int result = read_whole_file(path, NAME_FILE_SIZE_MAX, &content, err);
	struct span rest = span_of_buf(&content);
	bool has_names = false;

	for (bool more = true; more && !result;) {
		struct span line = rest;

		more = span_split(&line, '\n', &rest);
		line = span_trim_input(line);
		has_names |= line.size;
		result = line.size ? add_name(list, line, err) : 0;
	}
	buf_free(&content);
	return result || has_names ? result
				   : error_fail(err, PTD_E_ARGUMENT, "%s lists no names", path);
}

static size_t event_length(const char *text)
{
	size_t length = strcspn(text, ",/");
	const char *closing = text[length] == '/' ? strchr(text + length + 1, '/') : NULL;

	if (closing && memchr(text + length, '=', (size_t)(closing - text) - length))
		length = (size_t)(closing - text);
	return length + strcspn(text + length, ",");
}

/* Brackets that never close, as in operator<, hold no commas. */
static size_t symbol_length(const char *text)
{
	size_t length = 0, depth = 0;

	for (; text[length] && (depth || text[length] != ','); length++) {
		if (strchr("<([", text[length]))
			depth++;
		else if (depth && strchr(">)]", text[length]))
			depth--;
	}
	return depth ? strcspn(text, ",") : length;
}

static int add_item(struct name_list *list, struct span item, struct error *err)
{
	if (!span_take_prefix(&item, "file://"))
		return add_name(list, item, err);

	const char *path = span_copy(&list->table.arena, item);

	return path ? add_lines(list, path, err) : error_nomem(err);
}

int name_list_parse(struct name_list *list, const char *text, enum name_syntax syntax,
		    struct error *err)
{
	if (!text)
		return 0;
	for (size_t length; text; text = text[length] ? text + length + 1 : NULL) {
		length = syntax == NAMES_OF_EVENTS    ? event_length(text)
			 : syntax == NAMES_OF_SYMBOLS ? symbol_length(text)
						      : strcspn(text, ",");

		int result = add_item(list, (struct span){ (const u8 *)text, length }, err);

		if (result)
			return result;
	}
	list->has_matched =
		arena_alloc(&list->table.arena, list->names.count * sizeof(atomic_bool));
	return list->has_matched ? 0 : error_nomem(err);
}

void name_list_free(struct name_list *list)
{
	vec_free(&list->names);
	string_table_free(&list->table);
}

bool name_list_has(const struct name_list *list, const char *name, size_t length)
{
	const struct interned *found;

	/* One name is the usual case, and quicker to compare than to hash. */
	if (list->names.count == 1) {
		found = list->table.strings.items[0];
		if (found->length != length || memcmp(found->text, name, length) != 0)
			return false;
	} else if (!(found = string_table_find(&list->table, name, length))) {
		return false;
	}
	name_list_note_match(list, found->number);
	return true;
}
