// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/frame_table.h"

#include "symbols/dwarf/frame_program.h"
#include "symbols/dwarf/range_map.h"

/* A CIE or an FDE, past its length and its id. */
struct frame_entry {
	u64 offset;
	bool is_common;
	u64 common_offset;
	struct cursor body;
};

struct rule_row {
	u64 address;
	const struct frame_rule *rule; /* NULL from where the instructions are damaged */
};

struct function_rules {
	size_t count;
	struct rule_row rows[];
};

struct frame_table {
	struct dwarf_sections sections;
	enum section_id id;
	u8 address_size;
	struct cursor whole;
	struct range_map functions; /* to the offset of an FDE */
	struct idmap commons;	    /* by offset */
	struct idmap compiled;	    /* by the offset of an FDE */
	struct idmap rules;	    /* by hash */
	struct arena arena;
};

static void note_damage(struct frame_table *table, u64 offset)
{
	section_note_damage(&table->sections, table->id, offset);
}

/* False at the end of the section, or at the empty entry that ends an .eh_frame. */
static bool next_entry(struct frame_table *table, struct cursor *c, struct frame_entry *entry)
{
	u8 offset_size;

	entry->offset = cursor_offset(c);

	u64 length = cursor_length(c, &offset_size), id_offset = cursor_offset(c);

	if (!length)
		return false;
	entry->body = *c;
	if (!cursor_take(c, length)) {
		note_damage(table, entry->offset);
		return false;
	}
	entry->body.end = c->next;
	if (table->id == SECTION_EH_FRAME) {
		entry->common_offset = id_offset - cursor_u32(&entry->body);
		entry->is_common = entry->common_offset == id_offset;
	} else {
		entry->common_offset = cursor_signed(&entry->body, offset_size);
		entry->is_common = entry->common_offset == UINT64_MAX;
	}
	return true;
}

static bool read_augmentation(struct common_entry *common, const char *letters, struct cursor *c)
{
	common->has_augmentation_data = letters[0] == 'z';

	struct cursor data = cursor_part(c, common->has_augmentation_data ? cursor_uleb(c) : 0);

	for (letters += common->has_augmentation_data; *letters; letters++) {
		if (*letters == 'R')
			common->address_encoding = cursor_u8(&data);
		else if (*letters == 'P')
			frame_read_pointer(&data, common, cursor_u8(&data) & 0x0f);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			common->is_signal = true;
		else if (*letters != 'B' && *letters != 'G') /* arm64's B key and tagged stack */
			return false;
	}
	return !data.overran;
}

static bool read_common(const struct frame_table *table, struct cursor c,
			struct common_entry *common)
{
	u8 version = cursor_u8(&c);
	const char *augmentation = cursor_string(&c);
	struct frame_program program;

	common->section_address = table->sections.list[table->id].address;
	common->address_size = version >= 4 ? cursor_u8(&c) : table->address_size;
	if (version >= 4)
		cursor_u8(&c); /* the size of a segment selector */
	common->code_unit = cursor_uleb(&c);
	common->data_unit = cursor_sleb(&c);

	u64 return_register = version == 1 ? cursor_u8(&c) : cursor_uleb(&c);

	common->return_register = (u8)return_register;
	if (!version || version > 4 || (common->address_size != 4 && common->address_size != 8) ||
	    return_register >= RULE_REGISTERS || !read_augmentation(common, augmentation, &c))
		return false;
	frame_program_start(&program, common, c, 0);
	if (!frame_program_next_row(&program))
		return false;
	common->first_row = program.row;
	return true;
}

static bool add_common(struct frame_table *table, const struct frame_entry *entry)
{
	struct common_entry common = { 0 }, *kept;

	if (!read_common(table, entry->body, &common)) {
		note_damage(table, entry->offset);
		return true;
	}
	kept = arena_alloc(&table->arena, sizeof(common));
	if (kept)
		*kept = common;
	return kept && idmap_put(&table->commons, entry->offset, kept);
}

/* Leaves the entry's body at its instructions. NULL if it is damaged. */
static const struct common_entry *read_function(struct frame_table *table,
						struct frame_entry *entry, u64 *start, u64 *end)
{
	const struct common_entry *common = idmap_get(&table->commons, entry->common_offset);
	struct cursor *c = &entry->body;

	if (common) {
		*start = frame_read_pointer(c, common, common->address_encoding);
		*end = *start + frame_read_pointer(c, common, common->address_encoding & 0x0f);
		if (common->has_augmentation_data)
			cursor_take(c, cursor_uleb(c));
		if (!c->overran)
			return common;
	}
	note_damage(table, entry->offset);
	return NULL;
}

/* The table in .eh_frame_hdr would save this pass, but static programs often lack it. */
static bool index_entries(struct frame_table *table)
{
	struct frame_entry entry;
	u64 start, end;

	for (struct cursor c = table->whole; next_entry(table, &c, &entry);)
		if (entry.is_common && !add_common(table, &entry))
			return false;
	for (struct cursor c = table->whole; next_entry(table, &c, &entry);) {
		if (entry.is_common || !read_function(table, &entry, &start, &end) ||
		    (table->id == SECTION_FRAME && start < table->sections.code_start))
			continue;
		if (!range_map_add(&table->functions, start, end, entry.offset))
			return false;
	}
	return range_map_finish(&table->functions);
}

/* Frees a table that has nothing to offer. */
static struct frame_table *finish_table(struct frame_table *table)
{
	if (cursor_left(&table->whole) && got_memory(table->sections.outcome, index_entries(table)))
		return table;
	frame_table_free(table);
	return NULL;
}

struct frame_table *frame_table_new(const struct elf_file *file, enum section_id id,
				    struct dwarf_outcome *outcome)
{
	struct frame_table *table = calloc(1, sizeof(*table));

	if (!got_memory(outcome, table))
		return NULL;
	table->id = id;
	table->address_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	sections_open(&table->sections, file, BIT(id), outcome);
	table->whole = section_cursor(&table->sections, id, 0, UINT64_MAX);
	sections_close_fd(&table->sections);
	return finish_table(table);
}

struct frame_table *frame_table_of_jit(const struct jit_unwinding *jit,
				       struct dwarf_outcome *outcome)
{
	struct frame_table *table = calloc(1, sizeof(*table));

	if (!got_memory(outcome, table))
		return NULL;
	table->id = SECTION_EH_FRAME;
	table->address_size = sizeof(u64); /* matters little: JITs write relative addresses */
	table->sections.outcome = outcome;
	table->sections.list[SECTION_EH_FRAME].address = jit->position;
	table->whole = cursor_over(jit->eh_frame.data, jit->eh_frame.size, jit->swap);
	return finish_table(table);
}

void frame_table_free(struct frame_table *table)
{
	if (!table)
		return;
	sections_close(&table->sections);
	range_map_free(&table->functions);
	idmap_free(&table->commons);
	idmap_free(&table->compiled);
	idmap_free(&table->rules);
	arena_free(&table->arena);
	free(table);
}

/* NULL if memory ran out. */
static struct function_rules *compile(struct frame_table *table, u64 offset)
{
	VEC(struct rule_row) rows = { 0 };
	struct cursor c = table->whole;
	struct frame_program program;
	struct frame_entry entry = { 0 };
	u64 start = 0, end = 0;
	bool complete = true;

	cursor_take(&c, offset);
	next_entry(table, &c, &entry);

	const struct common_entry *common = read_function(table, &entry, &start, &end);

	frame_program_start(&program, common, entry.body, start);
	while (complete && program.address < end) {
		struct rule_row row = { .address = program.address };
		union frame_rule_buffer buffer;

		if (!frame_program_next_row(&program)) {
			note_damage(table, offset);
			program.address = end;
		} else if (frame_program_rule(&program, &buffer)) {
			row.rule = frame_rule_share(&buffer.rule, &table->rules, &table->arena);
			complete = row.rule;
		}
		complete = complete && vec_push(&rows, row);
	}

	size_t size = rows.count * sizeof(*rows.items);
	struct function_rules *function =
		complete && size ? arena_alloc(&table->arena, sizeof(*function) + size) : NULL;

	if (function) {
		function->count = rows.count;
		memcpy(function->rows, rows.items, size);
	}
	vec_free(&rows);
	return function && idmap_put(&table->compiled, offset, function) ? function : NULL;
}

const struct frame_rule *frame_table_find(struct frame_table *table, u64 address)
{
	const struct numbered_range *range =
		table ? range_map_find(&table->functions, address) : NULL;

	if (!range)
		return NULL;

	const struct function_rules *function =
		idmap_get(&table->compiled, range->number) ?: compile(table, range->number);

	if (!got_memory(table->sections.outcome, function))
		return NULL;

	const struct rule_row *row = function->rows;

	for (size_t count = function->count; count > 1; count -= count / 2)
		row += row[count / 2].address <= address ? count / 2 : 0;
	return row->rule;
}
