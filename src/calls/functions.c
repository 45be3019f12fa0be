// SPDX-License-Identifier: GPL-2.0-only
#include "calls/functions.h"

#include <limits.h>
#include <stdio.h>

/* `text` is a key, or a key, a NUL and a name. */
static struct function *find_or_add(struct functions *table, const char *text, size_t length)
{
	const struct interned *string = string_table_add(&table->names, text, length);

	if (!string || string->number > table->by_number.count)
		return NULL;
	if (string->number < table->by_number.count)
		return table->by_number.items[string->number];

	struct function *function = arena_alloc(&table->arena, sizeof(*function));
	size_t key_length = strlen(string->text);

	if (!function || !vec_push(&table->by_number, function))
		return NULL;
	function->number = string->number;
	function->key = string->text;
	function->name = string->text + (key_length < length ? key_length + 1 : 0);
	return function;
}

const struct function *function_named(struct functions *table, const char *name, size_t length)
{
	return find_or_add(table, name, length);
}

const struct function *function_of_syscall(struct functions *table, struct span key,
					   const char *name)
{
	char text[2 * (NAME_MAX + 1)], *end = put_bytes(text, key.data, MIN(key.size, NAME_MAX));

	if (name) {
		*end++ = '\0';
		end = put_bytes(end, name, strnlen(name, NAME_MAX));
	}

	struct function *function = find_or_add(table, text, (size_t)(end - text));

	if (function)
		function->is_syscall = name;
	return function;
}

static const struct function *remember(struct functions *table, const void *origin,
				       const char *name)
{
	const struct function *function = function_named(table, name, strlen(name));

	return function && idmap_put(&table->by_origin, (uintptr_t)origin, (void *)function)
		       ? function
		       : NULL;
}

const struct function *function_of_symbol(struct functions *table, const struct symbol *symbol)
{
	const struct function *function = idmap_get(&table->by_origin, (uintptr_t)symbol);

	return likely(function) ? function : remember(table, symbol, symbol->name);
}

const struct function *function_of_binary(struct functions *table, const struct binary *binary)
{
	const struct function *function = idmap_get(&table->by_origin, (uintptr_t)binary);

	if (likely(function))
		return function;

	const char *file = binary ? binary_name(binary) : "unknown";
	char name[NAME_MAX + sizeof("[]")];

	snprintf(name, sizeof(name), *file == '[' ? "%.*s" : "[%.*s]", NAME_MAX, basename(file));
	return remember(table, binary, name);
}

const struct function *function_at(struct functions *table, struct location location, u64 address)
{
	char name[NAME_MAX + 2 * DIGITS_MAX], *end = name;

	if (location.symbol)
		return function_of_symbol(table, location.symbol);
	if (location.mapping) {
		const char *file = basename(binary_name(location.mapping->binary));

		end = put_literal(put_bytes(end, file, strnlen(file, NAME_MAX)), "+");
		address -= location.mapping->bias;
	}
	return function_named(table, name, (size_t)(put_0x(end, address) - name));
}

void functions_free(struct functions *table)
{
	string_table_free(&table->names);
	vec_free(&table->by_number);
	idmap_free(&table->by_origin);
	arena_free(&table->arena);
}
