// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_table.h"

#include "base/digits.h"
#include "symbols/demangle.h"

#define NO_ENTRY UINT32_MAX
#define PAGE 4096

void symbol_table_add(struct symbol_table *table, struct symbol_entry entry, struct span name)
{
	entry.name = (u32)table->names.count;
	if (entry.end < entry.start)
		entry.end = UINT64_MAX;
	if (name.size >= UINT32_MAX - table->names.count ||
	    !vec_reserve(&table->names, name.size + 1) || !vec_push(&table->entries, entry)) {
		table->failed = true;
		return;
	}
	*put_bytes(table->names.items + entry.name, name.data, name.size) = '\0';
	table->names.count += name.size + 1;
}

/* Merges two sorted runs. `spare` has room for the second. */
static void merge(struct symbol_entry *run, size_t left, size_t right, struct symbol_entry *spare)
{
	if (run[left - 1].start <= run[left].start)
		return;
	memcpy(spare, run + left, right * sizeof(*run));
	for (size_t out = left + right; right;)
		run[--out] = left && run[left - 1].start > spare[right - 1].start ? run[--left]
										  : spare[--right];
}

/* Unlike qsort(), this is stable, and takes one pass over kallsyms, which is nearly sorted. */
void symbol_table_sort(struct symbol_table *table)
{
	size_t count = table->entries.count;
	struct symbol_entry *spare = malloc((count / 2 + 1) * sizeof(*spare));

	if (!spare)
		table->failed = true;
	for (size_t width = 1; spare && width < count; width *= 2)
		for (size_t at = 0; at + width < count; at += 2 * width)
			merge(table->entries.items + at, width, MIN(width, count - at - width),
			      spare);
	free(spare);
}

static const char *shown_name(const struct symbol_table *table, const struct symbol_entry *entry,
			      struct buf *out)
{
	if (table->demangle)
		buf_demangle(out, symbol_table_name(table, entry));
	else
		buf_puts(out, symbol_table_name(table, entry));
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

static bool is_better_alias(const struct symbol_table *table, const struct symbol_entry *entry,
			    const struct symbol_entry *rival)
{
	if ((entry->end > entry->start) != (rival->end > rival->start))
		return entry->end > entry->start;
	if (entry->binding != rival->binding)
		return entry->binding > rival->binding;
	if (!strcmp(symbol_table_name(table, entry), symbol_table_name(table, rival)))
		return false;

	struct buf name = { 0 }, rival_name = { 0 };
	bool better = is_better_name(shown_name(table, entry, &name),
				     shown_name(table, rival, &rival_name));

	buf_free(&name);
	buf_free(&rival_name);
	return better;
}

void symbol_table_fixup(struct symbol_table *table)
{
	struct symbol_entry *entries = table->entries.items;
	size_t count = table->entries.count, kept = 0;

	symbol_table_sort(table);
	for (size_t i = 0; i < count; i++) {
		struct symbol_entry entry = entries[i];

		/* Of several aliases without a size, only the last gains one, and so it wins. */
		if (entry.end == entry.start)
			entry.end = i + 1 < count ? entries[i + 1].start
						  : align_up(entry.start, PAGE) + PAGE;
		if (!kept || entries[kept - 1].start != entry.start) {
			entries[kept++] = entry;
			continue;
		}

		struct symbol_entry *rival = &entries[kept - 1];
		bool is_ifunc = entry.is_ifunc || rival->is_ifunc;

		if (is_better_alias(table, &entry, rival))
			*rival = entry;
		rival->is_ifunc = is_ifunc;
	}
	table->entries.count = kept;
}

struct symbol_entry *symbol_table_floor(const struct symbol_table *table, size_t sorted,
					u64 position)
{
	size_t low = 0;

	for (size_t high = sorted; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table->entries.items[middle].start <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->entries.items[low - 1] : NULL;
}

static void add_piece(struct symbol_table *table, u64 start, u32 entry)
{
	if (table->piece_starts.count && *vec_last(&table->piece_starts) == start)
		*vec_last(&table->piece_entries) = entry;
	else if (!vec_push(&table->piece_entries, entry) || !vec_push(&table->piece_starts, start))
		table->failed = true;
}

/* `open` is a stack of the entries that have started. Ends those that do not pass `limit`. */
static size_t close_entries(struct symbol_table *table, const u32 *open, size_t depth, u64 limit)
{
	const struct symbol_entry *entries = table->entries.items;

	while (depth && entries[open[depth - 1]].end <= limit) {
		u64 end = entries[open[depth - 1]].end;

		while (depth && entries[open[depth - 1]].end <= end)
			depth--;
		add_piece(table, end, depth ? open[depth - 1] : NO_ENTRY);
	}
	return depth;
}

bool symbol_table_finish(struct symbol_table *table)
{
	u32 *open = calloc(table->entries.count + 1, sizeof(*open));
	size_t depth = 0;

	if (!open)
		return false;
	symbol_table_sort(table);
	add_piece(table, 0, NO_ENTRY);
	for (u32 i = 0; i < table->entries.count && !table->failed; i++) {
		const struct symbol_entry *entry = &table->entries.items[i];

		if (entry->end <= entry->start)
			continue;
		depth = close_entries(table, open, depth, entry->start);
		open[depth++] = i;
		add_piece(table, entry->start, i);
	}
	close_entries(table, open, depth, UINT64_MAX);
	free(open);
	return !table->failed;
}

/* Threads may race to make the symbol; all use the one that got there first. */
static NOINLINE struct symbol *publish(const struct symbol_table *table, struct symbol_entry *entry)
{
	struct buf text = { 0 };
	const char *name = shown_name(table, entry, &text);
	struct symbol *symbol = text.failed ? NULL : malloc(sizeof(*symbol) + text.size + 1);
	struct symbol *earlier = NULL;

	if (symbol) {
		*symbol = (struct symbol){ .start = entry->start, .length = text.size };
		memcpy(symbol->name, name, text.size + 1);
	}
	buf_free(&text);
	if (atomic_compare_exchange_strong(&entry->found, &earlier, symbol))
		return symbol;
	free(symbol);
	return earlier;
}

struct symbol_range symbol_table_find(const struct symbol_table *table, u64 position)
{
	const u64 *starts = table->piece_starts.items;
	size_t count = table->piece_starts.count, at = 0;
	struct symbol_range range = { .last = UINT64_MAX };

	if (!count)
		return range;
	for (size_t left = count; left > 1; left -= left / 2)
		at += starts[at + left / 2] <= position ? left / 2 : 0;
	range.first = starts[at];
	if (at + 1 < count)
		range.last = starts[at + 1] - 1;
	if (table->piece_entries.items[at] == NO_ENTRY)
		return range;

	struct symbol_entry *entry = &table->entries.items[table->piece_entries.items[at]];

	range.symbol = atomic_load_explicit(&entry->found, memory_order_acquire);
	if (unlikely(!range.symbol))
		range.symbol = publish(table, entry);
	return range;
}

void symbol_table_free(struct symbol_table *table)
{
	vec_for_each(entry, &table->entries)
		free(entry->found);
	vec_free(&table->entries);
	vec_free(&table->names);
	vec_free(&table->piece_starts);
	vec_free(&table->piece_entries);
	*table = (struct symbol_table){ 0 };
}
