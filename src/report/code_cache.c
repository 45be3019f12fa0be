// SPDX-License-Identifier: GPL-2.0-only
#include "report/code_cache.h"

#include <limits.h>
#include <stdio.h>

#include "symbols/binary_elf.h"
#include "symbols/dwarf/debug_info.h"

/* A range is cached under each block of the binary that it is found in. */
#define BLOCK_BITS 9
#define RANGE_SET_BITS 12
#define RANGE_WAYS 4

/* Of a range's tag: its address space, and whether it has inlines. Above them is a frame's role. */
#define TAG_BITS 3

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
		walk.location.mapping = event_mapping(event, frame.address, frame.space);
		return walk;
	}
	if (with_inlines)
		return function_walk_start(event, frame, table->details & DETAIL_LINES);
	walk.location = stack_frame_locate(event, frame);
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

static bool describe_binary(struct code_table *table, const struct location_key *key,
			    struct code_location *draft)
{
	const char *path = key->binary ? binary_name(key->binary) : NULL;
	char label[NAME_MAX + sizeof("[]")], id_text[BUILD_ID_TEXT_SIZE];

	snprintf(label, sizeof(label), path && *path == '[' ? "%.*s" : "[%.*s]", NAME_MAX,
		 path ? basename(path) : "unknown");
	if (!set_name(table, &draft->binary, path) || !set_name(table, &draft->label, label))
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
		has_memory = set_name(table, &to->name, from->symbol ? from->symbol->name : NULL) &&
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

/* A caller is named by the byte before its address, so a range that holds for it has both. */
static bool range_covers(const struct cached_frame *range, u64 position, bool is_caller)
{
	return position - range->first < range->size && (!is_caller || position > range->first);
}

/* What a range is looked up by: a block of a binary, or a single position in it. */
struct range_query {
	struct binary *binary;
	u64 position;
	u64 block;
	u16 tag;
	bool is_caller;
};

static ALWAYS_INLINE struct cached_frame *set_of(const struct code_cache *cache,
						 const struct range_query *query)
{
	u64 hash = hash_u64(query->block + (uintptr_t)query->binary);

	return &cache->ranges[RANGE_WAYS * (hash >> (64 - RANGE_SET_BITS))];
}

static ALWAYS_INLINE const struct cached_frame *find_range(const struct code_cache *cache,
							   const struct range_query *query)
{
	const struct cached_frame *set = set_of(cache, query);

	for (const struct cached_frame *range = set; range < set + RANGE_WAYS; range++)
		if (range->owner == query->binary && range->tag == query->tag &&
		    range_covers(range, query->position, query->is_caller))
			return range;
	return NULL;
}

/* False, with nothing added, if the range would not answer the query. */
static bool add_range(struct code_cache *cache, const struct range_query *query, u64 first,
		      u64 last)
{
	struct cached_frame range = cache->uncached, *set = set_of(cache, query);

	range.owner = query->binary;
	range.first = first;
	range.size = (u16)(last - first + 1);
	range.tag = query->tag;
	if (!range_covers(&range, query->position, query->is_caller))
		return false;
	memmove(set + 1, set, (RANGE_WAYS - 1) * sizeof(*set));
	*set = range;
	return true;
}

/* The location holds for all of its symbol in the block, unless calls may be inlined there. */
static bool add_symbol_range(struct code_cache *cache, const struct range_query *query,
			     bool with_inlines)
{
	const u64 start = query->block << BLOCK_BITS;
	const struct symbol_range symbol =
		cache->table->details ? binary_find_symbol(query->binary, query->position)
				      : (struct symbol_range){ .last = UINT64_MAX };
	const u64 first = MAX(symbol.first, start - !!start);
	const u64 last = MIN(symbol.last, start + BIT(BLOCK_BITS) - 1);

	return !(with_inlines && binary_has_sources(query->binary, first, last)) &&
	       add_range(cache, query, first, last);
}

static NOINLINE const struct cached_frame *
find_by_position(struct code_cache *cache, const struct ptd_event *event, struct stack_frame frame,
		 bool with_inlines, const struct range_query *by_block)
{
	const unsigned int details = cache->table->details;
	const struct range_query query = { by_block->binary, by_block->position, by_block->position,
					   (u16)(by_block->tag | (1 + frame.role) << TAG_BITS),
					   false };
	const struct cached_frame *found = find_range(cache, &query);

	if (found)
		return found;
	found = look_up_frame(cache, event, frame, with_inlines);
	with_inlines &= details && !event_stack_options(event)->no_inline;
	if (found && (details & DETAIL_LINES || !add_symbol_range(cache, by_block, with_inlines)))
		add_range(cache, &query, query.position, query.position);
	return found;
}

/* Without frame pointers, most of a call chain is such addresses, and few of them come twice. */
static const struct cached_frame *find_unmapped(struct code_cache *cache,
						const struct ptd_event *event,
						struct stack_frame frame,
						struct cached_frame *known)
{
	const struct cached_frame *found =
		known->location ? known : look_up_frame(cache, event, frame, false);

	if (found && found != known)
		*known = *found;
	return found;
}

static NOINLINE bool make_slots(struct code_cache *cache)
{
	cache->callers = calloc(BIT(CALLER_CACHE_BITS) + RANGE_WAYS * BIT(RANGE_SET_BITS),
				sizeof(*cache->callers));
	cache->ranges = cache->callers ? cache->callers + BIT(CALLER_CACHE_BITS) : NULL;
	return cache->callers;
}

const struct cached_frame *code_cache_find(struct code_cache *cache, const struct ptd_event *event,
					   struct stack_frame frame, bool with_inlines)
{
	const bool in_kernel = frame_is_in_kernel((struct frame){ frame.address, frame.space });
	const struct mapping_range range = context_find(event->context, frame.address, in_kernel);
	const struct mapping *mapping = range.mapping;

	if (unlikely(!cache->callers) && !make_slots(cache))
		return NULL;
	if (frame.space == SPACE_FOREIGN || (frame.space == SPACE_EITHER && in_kernel) ||
	    (frame.address == range.first && frame.address) ||
	    cache->table->details & DETAIL_ADDRESSES)
		return look_up_frame(cache, event, frame, with_inlines);
	if (!mapping)
		return find_unmapped(cache, event, frame, &cache->unmapped[in_kernel]);

	const u64 position = frame.address - mapping->bias;
	const struct range_query query = { mapping->binary, position, position >> BLOCK_BITS,
					   (u16)(frame.space << 1 | with_inlines),
					   frame.role != FRAME_EXACT };

	return find_range(cache, &query)
		       ?: find_by_position(cache, event, frame, with_inlines, &query);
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
		walk->cache->callers[caller_slot(frame.address)] = (struct cached_frame){
			walk->maps[frame.space], frame.address, found->location, found->number, 0,
			caller_tag(frame)
		};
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
	lookups_free(&cache->locations);
	vec_free(&cache->key);
	free(cache->callers);
	*cache = (struct code_cache){ .table = cache->table };
}
