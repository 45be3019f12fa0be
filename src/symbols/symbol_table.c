// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_table.h"

#include "base/heap.h"

#define NO_ENTRY UINT32_MAX
#define RADIX_BITS 11
#define AREA_GAP (16 * MIB)
#define BUCKET_SHIFT_MIN 7
#define BUCKETS_PER_SLOT 4
#define SYMBOL_NAME_MAX (16 * KIB) /* longer ones are cut */

char *symbol_table_add_names(struct symbol_table *table, size_t size, u32 *offset)
{
	if (size >= UINT32_MAX - table->names.count || !vec_reserve(&table->names, size + 1)) {
		table->out_of_memory = true;
		return NULL;
	}
	*offset = (u32)table->names.count;
	table->names.count += size + 1;
	*vec_last(&table->names) = '\0';
	return table->names.items + *offset;
}

void symbol_table_add_named(struct symbol_table *table, struct symbol_entry entry, struct span name)
{
	char *copy = symbol_table_add_names(table, name.size, &entry.name);

	if (copy) {
		put_bytes(copy, name.data, name.size);
		symbol_table_add(table, entry);
	}
}

static void sort_by_digit(struct symbol_entry *to, const struct symbol_entry *from, size_t count,
			  unsigned int shift)
{
	u32 next[BIT(RADIX_BITS)] = { 0 }, total = 0;

	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % ARRAY_SIZE(next)]++;
	for (size_t digit = 0; digit < ARRAY_SIZE(next); digit++) {
		total += next[digit];
		next[digit] = total - next[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % ARRAY_SIZE(next)]++] = from[i];
}

/* A radix sort, which is stable, over only those bits in which the starts differ. */
void symbol_table_sort(struct symbol_table *table)
{
	struct symbol_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	bool is_sorted = true;
	u64 differing = 0;

	for (size_t i = 1; i < count; i++) {
		differing |= entries[i].start ^ entries[0].start;
		is_sorted &= entries[i - 1].start <= entries[i].start;
	}
	if (is_sorted)
		return;

	struct symbol_entry *spare = malloc(count * sizeof(*spare));

	if (!spare) {
		table->out_of_memory = true;
		return;
	}
	while (differing) {
		unsigned int shift = lowest_bit(differing);
		struct symbol_entry *sorted = spare;

		sort_by_digit(sorted, entries, count, shift);
		differing &= ~((BIT(RADIX_BITS) - 1) << shift);
		spare = entries;
		entries = sorted;
	}
	table->entries.items = entries;
	table->entries.capacity = count;
	free(spare);
}

static const char *raw_name(const struct symbol_table *table, const struct symbol_entry *entry)
{
	return table->names.items + entry->name;
}

static const char *shown_name(const struct symbol_table *table, const struct symbol_entry *entry,
			      struct buf *out)
{
	const char *name = raw_name(table, entry);
	size_t length = strnlen(name, SYMBOL_NAME_MAX);

	if (table->demangle && !name[length])
		table->demangle(out, name);
	else
		buf_append(out, name, length);
	if (entry->is_plt)
		buf_puts(out, "@plt");
	return buf_string(out);
}

static bool is_syscall_alias(const char *name)
{
	return !strncmp(name, "SyS", strlen("SyS")) ||
	       !strncmp(name, "compat_SyS", strlen("compat_SyS"));
}

static bool is_better_name(const char *name, const char *rival)
{
	if (strspn(name, "_") != strspn(rival, "_"))
		return strspn(name, "_") < strspn(rival, "_");
	if (strlen(name) != strlen(rival))
		return strlen(name) > strlen(rival);
	return is_syscall_alias(rival);
}

/* Of `first` and the aliases after it, the one with the best name. NULL if memory ran out. */
static const struct symbol_entry *best_alias(const struct symbol_table *table,
					     const struct symbol_entry *first,
					     const struct symbol_entry *limit)
{
	const struct symbol_entry *best = first;
	struct buf name = { 0 }, best_name = { 0 };

	for (const struct symbol_entry *alias = first + 1; alias < limit && alias->is_alias;
	     alias++) {
		name.size = best_name.size = 0;
		if (is_better_name(shown_name(table, alias, &name),
				   shown_name(table, best, &best_name)))
			best = alias;
	}
	if (name.failed || best_name.failed)
		best = NULL;
	buf_free(&name);
	buf_free(&best_name);
	return best;
}

/* Among aliases, only those of the highest rank are compared by name. */
static unsigned int alias_rank(const struct symbol_entry *entry)
{
	return (entry->end > entry->start) * (BINDING_GLOBAL + 1U) + entry->binding;
}

/* Copies the best of `count` entries with one start to `out`, and returns how many those are. */
static size_t keep_best(struct symbol_table *table, struct symbol_entry *out,
			const struct symbol_entry *aliases, size_t count)
{
	bool is_ifunc = false, ends_differ = false;
	unsigned int rank = 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		rank = MAX(rank, alias_rank(&aliases[i]));
		is_ifunc |= aliases[i].is_ifunc;
	}
	for (size_t i = 0; i < count; i++) {
		if (alias_rank(&aliases[i]) != rank)
			continue;
		out[kept] = aliases[i];
		out[kept].is_ifunc = is_ifunc;
		out[kept].is_alias = kept;
		ends_differ |= out[kept++].end != out->end;
	}
	/* Comparing names means demangling them, which waits unless the size depends on it. */
	if (!ends_differ)
		return kept;

	const struct symbol_entry *best = best_alias(table, out, out + kept);

	table->out_of_memory |= !best;
	*out = *(best ?: out);
	out->is_alias = false;
	return 1;
}

void symbol_table_fixup(struct symbol_table *table)
{
	symbol_table_sort(table);

	struct symbol_entry *entries = table->entries.items;
	size_t count = table->entries.count, kept = 0;

	for (size_t first = 0, i = 0; i < count; i++) {
		bool is_last = i + 1 == count;

		/* Of several aliases without a size, only the last gains one, and so it wins. */
		if (entries[i].is_unsized && !is_last)
			entries[i].end = MIN(entries[i].end, entries[i + 1].start);
		if (!is_last && entries[i + 1].start == entries[i].start)
			continue;
		if (first == i)
			entries[kept++] = entries[i];
		else
			kept += keep_best(table, entries + kept, entries + first, i + 1 - first);
		first = i + 1;
	}
	table->entries.count = kept;
}

const char *symbol_table_ifunc_name(struct symbol_table *table, u64 start)
{
	const struct symbol_entry *entries = table->entries.items;
	size_t low = 0, count = table->entries.count;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].start < start)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count || entries[low].start != start || !entries[low].is_ifunc)
		return NULL;

	const struct symbol_entry *best = best_alias(table, entries + low, entries + count);

	table->out_of_memory |= !best;
	return best ? raw_name(table, best) : NULL;
}

void symbol_table_overlay(struct symbol_table *table, struct symbol_table *overlay)
{
	const size_t size = overlay->names.count;
	u32 base = 0;
	char *names = size ? symbol_table_add_names(table, size, &base) : NULL;

	symbol_table_sort(table);
	symbol_table_sort(overlay);
	if (names)
		put_bytes(names, overlay->names.items, size);
	vec_for_each(entry, &overlay->entries) {
		entry->name += base;
		symbol_table_add(table, *entry);
	}
	table->overlay_count = overlay->entries.count;
	table->out_of_memory |= overlay->out_of_memory;
	symbol_table_clear(overlay);
}

/* The entries that have started, with the one that wins on top. Others may have ended. */
struct started_entries {
	VEC(struct heap_entry) heap;
};

static const struct symbol_entry *winner(const struct started_entries *started)
{
	return started->heap.count ? started->heap.items->value : NULL;
}

static bool start_entry(struct started_entries *started, struct symbol_entry *entry, u64 priority)
{
	if (!vec_push(&started->heap, (struct heap_entry){ .time = ~priority, .value = entry }))
		return false;
	heap_rise(started->heap.items, started->heap.count - 1);
	return true;
}

/* The room for it is reserved. */
static void add_slot(struct symbol_table *table, u64 start, const struct symbol_entry *entry)
{
	static const struct symbol before_all;

	if (!table->slots.count || vec_last(&table->slots)->start != start) {
		table->slots.count++;
		table->slot_entries.count++;
	}
	*vec_last(&table->slots) = (struct symbol_slot){ start, entry ? NULL : &before_all };
	*vec_last(&table->slot_entries) = entry ? (u32)(entry - table->entries.items) : NO_ENTRY;
}

static void end_entries(struct symbol_table *table, struct started_entries *started, u64 limit)
{
	while (winner(started) && winner(started)->end <= limit) {
		u64 end = winner(started)->end;

		while (winner(started) && winner(started)->end <= end)
			heap_pop(started->heap.items, &started->heap.count);
		if (winner(started))
			add_slot(table, end, winner(started));
	}
}

static bool make_slots(struct symbol_table *table)
{
	struct symbol_entry *entries = table->entries.items;
	const size_t count = table->entries.count, own_count = count - table->overlay_count;
	struct started_entries started = { 0 };
	bool has_memory = true;

	if (!vec_reserve(&table->slots, 2 * count + 1 + SLOTS_AT_ONCE) ||
	    !vec_reserve(&table->slot_entries, 2 * count + 1))
		return false;
	add_slot(table, 0, NULL);
	for (size_t own = 0, overlay = own_count;
	     own + overlay < own_count + count && has_memory;) {
		const bool is_own =
			overlay == count ||
			(own < own_count && entries[own].start < entries[overlay].start);
		const size_t i = is_own ? own++ : overlay++;
		struct symbol_entry *entry = &entries[i];

		if (entry->end <= entry->start || entry->is_alias)
			continue;
		end_entries(table, &started, entry->start);
		has_memory = start_entry(&started, entry, table->last_added_wins ? entry->name : i);
		if (winner(&started) == entry)
			add_slot(table, entry->start, entry);
	}
	end_entries(table, &started, UINT64_MAX);
	vec_free(&started.heap);
	for (size_t i = 0; i < SLOTS_AT_ONCE; i++)
		table->slots.items[table->slots.count + i] =
			(struct symbol_slot){ UINT64_MAX, NULL };
	return has_memory;
}

/* Of the slots from `first` to `last`. */
static bool add_area(struct symbol_table *table, size_t first, size_t last)
{
	const struct symbol_slot *slots = table->slots.items;
	const u64 low = slots[first].start, high = slots[last].start;
	unsigned int shift = BUCKET_SHIFT_MIN;

	while ((high - low) >> shift > BUCKETS_PER_SLOT * (last - first))
		shift++;

	/* A few more reach into the last symbol. */
	const size_t count = (high >> shift) - (low >> shift) + 8;
	u32 *buckets = vec_reserve(&table->areas, 1) ? calloc(count + 1, sizeof(*buckets)) : NULL;

	if (!buckets)
		return false;
	table->areas.items[table->areas.count++] =
		(struct symbol_area){ slots, buckets,	low >> shift,
				      count, (u8)shift, table->fallback };

	/* Counting and summing need no branch on where a slot starts. */
	buckets[0] = (u32)first - !!zero_extend(low, shift);
	for (size_t i = buckets[0] + 1; i <= last; i++)
		buckets[((slots[i].start - 1) >> shift) + 1 - (low >> shift)]++;
	for (size_t i = 0; i < count; i++)
		buckets[i + 1] += buckets[i];
	return true;
}

static bool make_areas(struct symbol_table *table)
{
	const struct symbol_slot *slots = table->slots.items;

	for (size_t first = 0, i = 0; i < table->slots.count; i++) {
		if (i + 1 < table->slots.count && slots[i + 1].start - slots[i].start < AREA_GAP)
			continue;
		if (!add_area(table, first, i))
			return false;
		first = i + 1;
	}
	return true;
}

bool symbol_table_finish(struct symbol_table *table)
{
	if (!table->overlay_count)
		symbol_table_sort(table);
	if (table->entries.count && !table->out_of_memory) {
		table->found = calloc(table->entries.count, sizeof(*table->found));
		table->out_of_memory = !table->found || !make_slots(table) || !make_areas(table);
	}
	if (table->out_of_memory)
		symbol_table_clear(table);
	return !table->out_of_memory;
}

/* Threads may race to make the symbol; all use the one that got there first. */
static NOINLINE struct symbol *make_symbol(const struct symbol_table *table, u32 index)
{
	const struct symbol_entry *entry = best_alias(table, table->entries.items + index,
						      table->entries.items + table->entries.count);

	if (!entry)
		return NULL;

	struct buf text = { 0 };
	const char *name = shown_name(table, entry, &text);
	struct symbol *symbol = text.failed ? NULL : calloc(1, symbol_size(text.size));
	struct symbol *earlier = NULL;

	if (symbol) {
		symbol->start = entry->start;
		symbol->end = entry->end;
		symbol_set_name(symbol, name, text.size);
	}
	buf_free(&text);
	if (atomic_compare_exchange_strong(&table->found[index], &earlier, symbol))
		return symbol;
	free(symbol);
	return earlier;
}

const struct symbol_area *symbol_table_area(const struct symbol_table *table, u64 position)
{
	const struct symbol_area *area = table->areas.items;

	for (size_t left = table->areas.count; left > 1; left -= left / 2)
		if (position >> area[left / 2].shift >= area[left / 2].first_bucket)
			area += left / 2;
	return area;
}

static size_t find_slot(const struct symbol_area *area, u64 position)
{
	const u64 bucket =
		MIN((position >> area->shift) - area->first_bucket, area->bucket_count - 1);
	size_t at = area->buckets[bucket];

	for (size_t left = area->buckets[bucket + 1] - at + 1; left > 1; left -= left / 2)
		at += area->slots[at + left / 2].start <= position ? left / 2 : 0;
	return at;
}

/* NULL if memory ran out. */
static const struct symbol *symbol_of_slot(const struct symbol_table *table, size_t at)
{
	const struct symbol *symbol = table->slots.items[at].symbol;

	if (!symbol) {
		const u32 index = table->slot_entries.items[at];

		symbol = table->found[index];
		table->slots.items[at].symbol = symbol = symbol ?: make_symbol(table, index);
	}
	return symbol;
}

struct symbol_range symbol_table_find(const struct symbol_table *table, u64 position,
				      bool *out_of_memory)
{
	struct symbol_range range = { .last = UINT64_MAX };

	for (; table && !range.symbol; table = table->fallback) {
		if (!table->slots.count)
			continue;

		const size_t at = find_slot(symbol_table_area(table, position), position);
		const struct symbol_slot *slot = &table->slots.items[at];
		const struct symbol *symbol = symbol_of_slot(table, at);

		if (unlikely(!symbol)) {
			*out_of_memory = true;
			break;
		}
		if (at + 1 < table->slots.count)
			range.last = MIN(range.last, slot[1].start - 1);
		if (position < symbol->end)
			range = (struct symbol_range){ symbol, MAX(range.first, slot->start),
						       MIN(range.last, symbol->end - 1) };
		else
			range.first = MAX(range.first, symbol->end);
	}
	return range;
}

u64 symbol_table_start_of(const struct symbol_table *table, const char *name)
{
	for (size_t i = 0; table && i < table->entries.count; i++)
		if (!strcmp(raw_name(table, &table->entries.items[i]), name))
			return table->entries.items[i].start;
	return 0;
}

void symbol_table_clear(struct symbol_table *table)
{
	for (size_t i = 0; table->found && i < table->entries.count; i++)
		if (table->found[i])
			free(table->found[i]);
	free(table->found);
	table->found = NULL;
	table->overlay_count = 0;
	vec_for_each(area, &table->areas)
		free(area->buckets);
	vec_free(&table->areas);
	vec_free(&table->entries);
	vec_free(&table->names);
	vec_free(&table->slots);
	vec_free(&table->slot_entries);
}
