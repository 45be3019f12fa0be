// SPDX-License-Identifier: GPL-2.0-only
#include "report/code_cache.h"

#include <limits.h>
#include <stdio.h>

#include "symbols/binary_elf.h"
#include "symbols/dwarf/debug_info.h"

#define SET_BITS 13
#define SET_WAYS 2 /* one cache line */

/* The place for what `key` stands for in the table. It holds NULL at first. */
static const struct interned **look_up(struct code_cache *cache, struct code_lookups *lookups,
				       const void *key, size_t size)
{
	const struct interned *known = vec_reserve(&lookups->found, 1)
					       ? string_table_add(&lookups->keys, key, size)
					       : NULL;

	if (!known)
		return NULL;
	if (known->number == lookups->found.count) {
		lookups->found.items[lookups->found.count++] = NULL;
		cache->size += size + STRING_OVERHEAD;
	}
	return &lookups->found.items[known->number];
}

const struct interned *code_cache_name(struct code_cache *cache, const void *text, size_t size)
{
	const struct interned **name = look_up(cache, &cache->names, text, size);

	if (name && !*name)
		*name = code_table_name(cache->table, text, size);
	return name ? *name : NULL;
}

const struct interned *code_cache_binary(struct code_cache *cache, const char *path)
{
	const struct interned **name = look_up(cache, &cache->binaries, path, strlen(path));

	if (name && !*name)
		*name = code_table_binary(cache->table, path);
	return name ? *name : NULL;
}

/* A location in the pointers of one recording, which are quicker to hash than names. */
struct location_key {
	const struct binary *binary;
	const struct mapping *mapping; /* with DETAIL_ADDRESSES, as is the address */
	u64 address;
	u32 kind;
	u32 count;
	struct function_key {
		const struct symbol *symbol;
		const char *file;
		u64 line;
	} functions[];
};

static size_t key_size(size_t functions)
{
	return sizeof(struct location_key) + functions * sizeof(struct function_key);
}

static enum code_kind kind_of(struct stack_frame frame, const struct mapping *mapping)
{
	if (frame_is_in_kernel((struct frame){ frame.address, frame.space }))
		return CODE_KERNEL;
	return mapping && binary_is_jit(mapping->binary) ? CODE_JIT : CODE_USER;
}

static struct location_key *grow_key(struct code_cache *cache, size_t functions)
{
	return vec_reserve(&cache->key, key_size(functions) / sizeof(u64))
		       ? (struct location_key *)cache->key.items
		       : NULL;
}

static struct function_walk start_walk(const struct code_table *table,
				       const struct ptd_event *event, struct stack_frame frame,
				       bool with_inlines)
{
	struct function_walk walk = { 0 };

	if (!(table->details & (DETAIL_FUNCTIONS | DETAIL_LINES))) {
		walk.location.mapping =
			frame_range(event, (struct frame){ frame.address, frame.space })->mapping;
		return walk;
	}
	if (with_inlines)
		return function_walk_start(event, frame, table->details & DETAIL_LINES);
	walk.location = location_of(stack_frame_locate(event, frame));
	if (table->details & DETAIL_LINES)
		walk.place.line = stack_frame_line(event, frame);
	return walk;
}

static const struct location_key *key_of(struct code_cache *cache, const struct ptd_event *event,
					 struct stack_frame frame, bool with_inlines)
{
	const bool with_lines = cache->table->details & DETAIL_LINES;
	struct function_walk walk = start_walk(cache->table, event, frame, with_inlines);
	const struct mapping *mapping = walk.location.mapping;
	struct location_key *key = NULL;
	struct frame_function function;
	u32 count = 0;

	for (; function_walk_next(&walk, &function); count++) {
		struct source_line line = with_lines ? function.line : (struct source_line){ 0 };

		key = grow_key(cache, count + 1);
		if (!key)
			return NULL;
		key->functions[count] =
			(struct function_key){ function.symbol, line.file, line.line };
	}
	if (!key)
		return NULL;
	*key = (struct location_key){ .binary = mapping ? mapping->binary : NULL,
				      .kind = kind_of(frame, mapping),
				      .count = count };
	if (cache->table->details & DETAIL_ADDRESSES) {
		key->mapping = mapping;
		key->address = frame.address;
	}
	return key;
}

/* NULL `text` gives a NULL name. False if memory ran out. */
static bool set_name(struct code_table *table, const struct interned **name, const char *text)
{
	*name = text ? code_table_name(table, text, strlen(text)) : NULL;
	return *name || !text;
}

/* NULL for no symbol. Who asks for the tree of clock_gettime means clock_gettime@@GLIBC_2.17. */
static const char *function_name(const struct code_table *table, const struct symbol *symbol)
{
	if (!symbol)
		return NULL;

	const size_t size = table->root ? strlen(table->root) : 0;
	const bool is_version = size && !strncmp(symbol->name, table->root, size) &&
				symbol->name[size] == '@' &&
				strcmp(symbol->name + size, "@plt") != 0;

	return is_version ? table->root : symbol->name;
}

static bool describe_binary(struct code_table *table, const struct location_key *key,
			    struct code_location *draft)
{
	char label[NAME_MAX + sizeof("[]")], id_text[BUILD_ID_TEXT_SIZE];

	if (key->binary && !(draft->binary = code_table_binary(table, binary_name(key->binary))))
		return false;

	const char *path = draft->binary ? draft->binary->text : "[unknown]";

	snprintf(label, sizeof(label), *path == '[' ? "%.*s" : "[%.*s]", NAME_MAX, basename(path));
	if (!set_name(table, &draft->label, label))
		return false;
	if (!key->mapping)
		return true;

	struct build_id id = binary_build_id(key->binary);

	draft->mapping_start = key->mapping->start;
	draft->mapping_end = key->mapping->end;
	draft->mapping_offset = key->mapping->start - key->mapping->bias;
	return set_name(table, &draft->build_id, id.size ? build_id_text(&id, id_text) : NULL);
}

static const struct interned *location_of_key(struct code_table *table,
					      const struct location_key *key)
{
	struct code_location *draft = calloc(1, code_location_size(key->count));

	if (!draft)
		return NULL;

	bool has_memory = describe_binary(table, key, draft);

	draft->address = key->address;
	draft->count = key->count;
	for (size_t i = 0; i < key->count && has_memory; i++) {
		const struct function_key *from = &key->functions[i];
		struct code_function *to = &draft->functions[i];

		to->line = (u32)from->line;
		to->kind = i + 1 < key->count ? CODE_INLINED : key->kind;
		has_memory = set_name(table, &to->name, function_name(table, from->symbol)) &&
			     set_name(table, &to->file, from->file);
	}

	const struct interned *location = has_memory ? code_table_location(table, draft) : NULL;

	free(draft);
	return location;
}

static NOINLINE const struct cached_frame *look_up_frame(struct code_cache *cache,
							 const struct ptd_event *event,
							 struct stack_frame frame,
							 bool with_inlines)
{
	const struct location_key *key = key_of(cache, event, frame, with_inlines);
	const struct interned **location =
		key ? look_up(cache, &cache->locations, key, key_size(key->count)) : NULL;

	if (location && !*location)
		*location = location_of_key(cache->table, key);
	if (!location || !*location)
		return NULL;
	cache->uncached =
		(struct cached_frame){ .location = *location, .number = (*location)->number };
	return &cache->uncached;
}

static NOINLINE bool make_slots(struct code_cache *cache)
{
	const size_t size =
		(BIT(CALLER_CACHE_BITS) + SET_WAYS * BIT(SET_BITS)) * sizeof(*cache->callers);

	cache->callers = aligned_alloc(CACHE_LINE, size);
	if (!cache->callers)
		return false;
	memset(cache->callers, 0, size);
	cache->by_binary = cache->callers + BIT(CALLER_CACHE_BITS);
	return true;
}

/* The members that say what a frame's location depends on. */
static ALWAYS_INLINE struct cached_frame describe_frame(unsigned int details,
							const struct ptd_event *event,
							struct stack_frame frame, bool with_inlines)
{
	const struct frame own = { frame.address, frame.space };
	const struct located place = details ? stack_frame_locate(event, frame)
					     : (struct located){ frame_range(event, own), NULL, 0 };
	const struct mapping *mapping = place.range->mapping;
	struct cached_frame wanted = { mapping ? mapping->binary : NULL, (uintptr_t)place.symbol,
				       .tag = 1U + frame_is_in_kernel(own) };

	if (mapping && (details & DETAIL_LINES ||
			(details && with_inlines && !event_stack_options(event)->no_inline &&
			 may_have_inlines(place)))) {
		wanted.key = frame.address - mapping->bias;
		wanted.tag |= (u32)with_inlines << 2 | (frame.role + 1U) << 3;
	}
	return wanted;
}

const struct cached_frame *code_cache_find(struct code_cache *cache, const struct ptd_event *event,
					   struct stack_frame frame, bool with_inlines)
{
	if (unlikely(!cache->callers) && !make_slots(cache))
		return NULL;
	if (cache->table->details & DETAIL_ADDRESSES)
		return look_up_frame(cache, event, frame, with_inlines);

	struct cached_frame wanted =
		describe_frame(cache->table->details, event, frame, with_inlines);
	const u64 hash =
		hash_u64(wanted.key + 3 * (uintptr_t)wanted.owner + ((u64)wanted.tag << 32));
	struct cached_frame *set = &cache->by_binary[SET_WAYS * (hash >> (64 - SET_BITS))];
	const struct cached_frame *found =
		set + (set->key != wanted.key || set->owner != wanted.owner);

	if (likely(found->key == wanted.key && found->owner == wanted.owner &&
		   found->tag == wanted.tag))
		return found;
	found = look_up_frame(cache, event, frame, with_inlines);
	if (found) {
		wanted.location = found->location;
		wanted.number = found->number;
		set[1] = set[0];
		set[0] = wanted;
	}
	return found;
}

void location_walk_start(struct location_walk *walk, struct code_cache *cache,
			 const struct ptd_event *event)
{
	const struct context *context = event->context;

	walk->frames = stack_walk_start(event);
	walk->cache = cache;
	walk->callers = context->eventual ? NULL : cache->callers;
	walk->maps[SPACE_USER] = context->user;
	walk->maps[SPACE_KERNEL] = context->kernel;
	walk->maps[SPACE_EITHER] = walk->maps[SPACE_FOREIGN] = NULL;
}

const struct cached_frame *location_walk_find(struct location_walk *walk, struct stack_frame frame)
{
	const struct cached_frame *found =
		code_cache_find(walk->cache, walk->frames.event, frame, true);

	if (found && walk->callers && frame.role != FRAME_EXACT && frame.space != SPACE_EITHER)
		walk->cache->callers[caller_slot(frame.address)] =
			(struct cached_frame){ walk->maps[frame.space], frame.address,
					       found->location, found->number, caller_tag(frame) };
	return found;
}

static void lookups_free(struct code_lookups *lookups)
{
	string_table_free(&lookups->keys);
	vec_free(&lookups->found);
}

void code_cache_free(struct code_cache *cache)
{
	lookups_free(&cache->names);
	lookups_free(&cache->binaries);
	lookups_free(&cache->locations);
	vec_free(&cache->key);
	free(cache->callers);
	*cache = (struct code_cache){ .table = cache->table };
}
