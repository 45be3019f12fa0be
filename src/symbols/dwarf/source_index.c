// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/source_index.h"

#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/code_ranges.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/linked_files.h"
#include "symbols/dwarf/scopes.h"

/* What is known about the code of one unit. */
struct source_unit {
	struct line_table *lines;     /* NULL if it has none */
	struct dwarf_unit *described; /* the unit or its split unit, which `scopes` came from */
	bool has_read_scopes;
	struct code_scopes scopes;
};

struct source_index {
	struct dwarf_file file;
	struct dwarf_outcome *outcome;
	struct linked_files linked;
	struct source_unit *units; /* one for each of the file's */
	struct range_map by_address;
	struct idmap line_tables;      /* by offset */
	struct range_map line_extents; /* each table ends where the next begins */
	struct idmap functions;	       /* symbols, by the hash of their names */
	struct idmap by_mangled_name;  /* the same, by where that lies in its section */
	struct buf name;
};

/* Where the linker kept one of several copies of a function, it is the first unit's. */
#define UNIT_NUMBER(index) (~(u64)(index))

static bool add_line_table(struct source_index *index, size_t at, const struct dwarf_entry *root)
{
	const struct dwarf_unit *unit = &index->file.units.items[at];
	u64 offset = entry_number(root, AT_STMT_LIST, UINT64_MAX);
	struct line_table *table = idmap_get(&index->line_tables, offset);

	if (offset == UINT64_MAX)
		return true;
	if (!table) {
		table = arena_alloc(&index->file.arena, sizeof(*table));
		if (!table || !idmap_put(&index->line_tables, offset, table) ||
		    !range_map_add(&index->line_extents, offset, UINT64_MAX, offset))
			return false;
		table->unit = unit;
		table->offset = offset;
		if (entry_has(root, AT_COMP_DIR))
			table->compilation_dir = root->values[AT_COMP_DIR];
	}
	index->units[at].lines = table;
	return true;
}

/* .debug_aranges is not used: clang writes none, so a mixed binary has one with gaps. */
static bool index_units(struct source_index *index)
{
	const struct dwarf_section *sections = index->file.sections.list;
	u64 budget = sections[SECTION_RANGES].size + sections[SECTION_RNGLISTS].size;
	struct dwarf_entry root;

	dwarf_file_index(&index->file);
	index->units = calloc(index->file.units.count + 1, sizeof(*index->units));
	if (!index->units)
		return false;
	for (size_t i = 0; i < index->file.units.count; i++) {
		struct dwarf_unit *unit = &index->file.units.items[i];

		if (!unit_root(unit, &root))
			continue;
		code_ranges_add(unit, &root, UNIT_NUMBER(i), &index->by_address, &budget);
		if (!add_line_table(index, i, &root))
			return false;
	}
	/* `perf inject --jit` writes a single unit, which has lines but states no addresses. */
	if (index->file.units.count == 1 && !index->by_address.ranges.count &&
	    index->units[0].lines &&
	    !range_map_add(&index->by_address, 0, UINT64_MAX, UNIT_NUMBER(0)))
		return false;
	return range_map_finish(&index->by_address) && range_map_finish(&index->line_extents);
}

struct source_index *source_index_new(struct binary *binary, const struct elf_file *file,
				      const char *path, struct dwarf_outcome *outcome)
{
	struct source_index *index = calloc(1, sizeof(*index));

	if (!got_memory(outcome, index))
		return NULL;
	index->outcome = outcome;
	index->linked = (struct linked_files){ .binary = binary, .outcome = outcome };
	sections_open(&index->file.sections, file, SOURCE_SECTIONS, outcome);
	if (index->file.sections.list[SECTION_INFO].size) {
		linked_files_find_supplement(&index->linked, &index->file, path);
		if (got_memory(outcome, index_units(index)))
			return index;
	}
	source_index_free(index);
	return NULL;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; index->units && i < index->file.units.count; i++)
		scopes_free(&index->units[i].scopes);
	idmap_for_each(slot, &index->line_tables)
		line_table_free(slot->value);
	free(index->units);
	range_map_free(&index->by_address);
	idmap_free(&index->line_tables);
	range_map_free(&index->line_extents);
	idmap_free(&index->functions);
	idmap_free(&index->by_mangled_name);
	buf_free(&index->name);
	linked_files_free(&index->linked);
	dwarf_file_close(&index->file);
	free(index);
}

static void read_scopes(struct source_index *index, size_t at)
{
	struct source_unit *source = &index->units[at];
	struct dwarf_unit *unit = &index->file.units.items[at];
	struct dwarf_entry root;

	source->has_read_scopes = true;
	if (!unit_root(unit, &root))
		return;
	/* Without the split unit, the skeleton may do: clang can copy inlined calls there. */
	source->described = unit;
	if (entry_has(&root, AT_DWO_NAME))
		source->described =
			linked_files_find_split_unit(&index->linked, unit, &root) ?: unit;
	scopes_read(&source->scopes, source->described);
}

static struct symbol *demangled_function(struct source_index *index, const char *mangled)
{
	struct buf *name = &index->name;

	name->size = 0;
	if (index->linked.binary->set->demangle)
		buf_demangle(name, mangled);
	else
		buf_puts(name, mangled);
	if (!got_memory(index->outcome, !name->failed) || !name->size)
		return NULL;

	u64 hash = hash_bytes(name->data, name->size);
	struct symbol *symbol = idmap_get(&index->functions, hash);

	if (symbol && symbol->length == name->size && !memcmp(symbol->name, name->data, name->size))
		return symbol;
	symbol = arena_alloc(&index->file.arena, symbol_size(name->size));
	if (!got_memory(index->outcome, symbol && idmap_put(&index->functions, hash, symbol)))
		return NULL;
	symbol_set_name(symbol, name->data, name->size);
	return symbol;
}

/* A function is inlined many times, and demangling is slow. */
static const struct symbol *function_named(struct source_index *index, const char *mangled)
{
	struct symbol *symbol = idmap_get(&index->by_mangled_name, (uintptr_t)mangled);

	if (!symbol && (symbol = demangled_function(index, mangled)))
		got_memory(index->outcome,
			   idmap_put(&index->by_mangled_name, (uintptr_t)mangled, symbol));
	return symbol;
}

/* NULL for a real function. The recursion is no deeper than INLINE_DEPTH_MAX. */
static struct inlined_call *call_of(struct source_index *index, const struct source_unit *source,
				    struct code_scope *scope)
{
	if (!scope->depth || scope->call)
		return scope->call;

	const char *name = scope_name(source->described, scope);
	struct inlined_call *call = arena_alloc(&index->file.arena, sizeof(*call));

	if (!got_memory(index->outcome, call))
		return NULL;
	call->function = name ? function_named(index, name) : NULL;
	call->outer = call_of(index, source, &source->scopes.list.items[scope->outer]);
	scope->call = call;
	return call;
}

/* Also gives the calls around the address their sites. */
static struct source_line find_line(struct source_index *index, const struct source_unit *source,
				    struct code_scope *scope, u64 address)
{
	struct line_table *table = source->lines;
	u32 file, line;

	if (!table->is_read)
		line_table_read(table, range_map_find(&index->line_extents, table->offset)->end);
	for (; scope && scope->call && !scope->has_site;
	     scope = &source->scopes.list.items[scope->outer]) {
		scope->call->site = (struct source_line){ line_table_path(table, scope->call_file),
							  scope->call_line };
		scope->has_site = true;
	}
	if (!line_table_find(table, address, &file, &line))
		return (struct source_line){ 0 };
	return (struct source_line){ line_table_path(table, file), line };
}

bool source_index_covers(const struct source_index *index, u64 first, u64 last)
{
	return range_map_find_any(&index->by_address, first, last);
}

struct source_place source_index_find(struct source_index *index, u64 address, bool with_lines)
{
	const struct numbered_range *range = range_map_find(&index->by_address, address);
	struct source_place place = { 0 };

	if (!range)
		return place;

	size_t at = UNIT_NUMBER(range->number);
	const struct source_unit *source = &index->units[at];

	if (!source->has_read_scopes)
		read_scopes(index, at);

	struct code_scope *scope = scopes_find(&source->scopes, address);

	if (scope)
		place.inlined = call_of(index, source, scope);
	if (with_lines && source->lines)
		place.line = find_line(index, source, scope, address);
	return place;
}
