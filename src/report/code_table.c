// SPDX-License-Identifier: GPL-2.0-only
#include "report/code_table.h"

#include <fnmatch.h>
#include <string.h>

void code_table_init(struct code_table *table)
{
	pthread_mutex_init(&table->lock, NULL);
}

void code_table_free(struct code_table *table)
{
	pthread_mutex_destroy(&table->lock);
	idmap_free(&table->paths);
	string_table_free(&table->names);
	string_table_free(&table->locations);
}

static const struct interned *add_shared(struct code_table *table, struct string_table *strings,
					 const void *bytes, size_t size)
{
	pthread_mutex_lock(&table->lock);

	size_t count = strings->strings.count;
	const struct interned *string = string_table_add(strings, bytes, size);

	if (strings->strings.count > count)
		table->size += size + STRING_OVERHEAD;
	pthread_mutex_unlock(&table->lock);
	return string;
}

size_t code_table_size(struct code_table *table)
{
	pthread_mutex_lock(&table->lock);

	size_t size = table->size;

	pthread_mutex_unlock(&table->lock);
	return size;
}

const struct interned *code_table_name(struct code_table *table, const void *text, size_t size)
{
	return add_shared(table, &table->names, text, size);
}

/* These have the process's id in their names. `perf inject --jit` writes the last kind. */
static bool is_jit_file(const char *name)
{
	return !fnmatch("perf-[0-9]*.map", name, 0) || !fnmatch("jit-[0-9]*.dump", name, 0) ||
	       !fnmatch("jitted-[0-9]*.so", name, 0);
}

const struct interned *code_table_binary(struct code_table *table, const char *path)
{
	static const struct interned several;

	if (table->compares && is_jit_file(basename(path)))
		path = "[JIT]";

	const struct interned *own = code_table_name(table, path, strlen(path));

	if (!own || !table->compares)
		return own;

	const struct interned *file =
		code_table_name(table, basename(path), strlen(basename(path)));

	if (!file)
		return NULL;
	pthread_mutex_lock(&table->lock);

	const struct interned *known = idmap_get(&table->paths, (uintptr_t)file);

	if (table->is_in_baseline)
		own = known && known != &several ? known : own;
	else if (!idmap_put(&table->paths, (uintptr_t)file,
			    (void *)(known && known != own ? &several : own)))
		own = NULL;
	pthread_mutex_unlock(&table->lock);
	return own;
}

int compare_names(const struct interned *a, const struct interned *b)
{
	if (a == b || !a || !b)
		return !a - !b;

	int order = memcmp(a->text, b->text, MIN(a->length, b->length));

	return order ? order : COMPARE(a->length, b->length);
}

const struct interned *code_table_location(struct code_table *table,
					   const struct code_location *draft)
{
	return add_shared(table, &table->locations, draft, code_location_size(draft->count));
}

const struct interned *code_table_function(struct code_table *table, const char *name,
					   enum code_kind kind)
{
	struct code_location *draft = calloc(1, code_location_size(1));
	const struct interned *location = NULL;

	if (!draft)
		return NULL;
	draft->count = 1;
	draft->functions[0].kind = kind;
	draft->functions[0].name = code_table_name(table, name, strlen(name));
	if (draft->functions[0].name)
		location = code_table_location(table, draft);
	free(draft);
	return location;
}
