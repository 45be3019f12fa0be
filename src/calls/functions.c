// SPDX-License-Identifier: GPL-2.0-only
#include "calls/functions.h"

#include <limits.h>
#include <stdio.h>

const struct function *function_named(struct functions *table, const char *name, size_t length)
{
	u64 key = hash_bytes(name, length);
	struct function *function;

	for (; (function = idmap_get(&table->by_name, key)); key++)
		if (!strncmp(function->name, name, length) && !function->name[length])
			return function;
	function = arena_alloc(&table->arena, sizeof(*function) + length + 1);
	if (!function)
		return NULL;
	function->number = (u32)table->by_name.count;
	memcpy(function->name, name, length);
	return idmap_put(&table->by_name, key, function) ? function : NULL;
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
	idmap_free(&table->by_name);
	idmap_free(&table->by_origin);
	arena_free(&table->arena);
}
