// SPDX-License-Identifier: GPL-2.0-only
#include "base/string_table.h"

#include <string.h>

/* Strings with one hash take the keys that follow it. Leaves `key` at theirs, or at a free one. */
static const struct interned *look_up(const struct string_table *table, const void *bytes,
				      size_t length, u64 *key)
{
	const struct interned *string;

	for (*key = hash_bytes(bytes, length); (string = idmap_get(&table->by_hash, *key)); ++*key)
		if (string->length == length && (!length || !memcmp(string->text, bytes, length)))
			break;
	return string;
}

const struct interned *string_table_find(const struct string_table *table, const void *bytes,
					 size_t length)
{
	u64 key;

	return look_up(table, bytes, length, &key);
}

const struct interned *string_table_add(struct string_table *table, const void *bytes,
					size_t length)
{
	u64 key;
	const struct interned *known = look_up(table, bytes, length, &key);

	if (known || length > UINT32_MAX || !vec_reserve(&table->strings, 1))
		return known;

	struct interned *string = arena_alloc(&table->arena, sizeof(*string) + length + 1);

	if (!string || !idmap_put(&table->by_hash, key, string))
		return NULL;
	string->number = (u32)table->strings.count;
	string->length = (u32)length;
	if (length)
		memcpy(string->text, bytes, length);
	table->strings.items[table->strings.count++] = string;
	return string;
}

void string_table_free(struct string_table *table)
{
	vec_free(&table->strings);
	idmap_free(&table->by_hash);
	arena_free(&table->arena);
}
