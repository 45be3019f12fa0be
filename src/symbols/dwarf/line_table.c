// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/line_table.h"

#include <limits.h>
#include <stdio.h>

struct line_row {
	u64 address;
	u32 file;
	u32 line;
};

struct line_program {
	struct line_table *table;
	struct dwarf_format format;
	u8 instruction_size;
	s32 line_base;
	u8 line_range;
	u8 opcode_base;
	const u8 *operand_counts;
	bool out_of_memory;

	struct line_row row;
	struct line_row last; /* the row before, which ends where `row` starts */
	bool has_last;
	bool is_discarded; /* this sequence describes code that the linker left out */
};

static void add_file(struct line_program *program, struct line_files *files, struct line_file file)
{
	program->out_of_memory |= !vec_push(&files->list, file);
}

/* False at the empty name that ends a list. */
static bool read_old_name(struct line_program *program, struct cursor *c, struct line_files *files)
{
	struct line_file file = { .name = { .form = DW_FORM_string, .text = cursor_string(c) } };

	if (!*file.name.text)
		return false;
	if (files == &program->table->files) {
		file.directory = cursor_uleb(c);
		cursor_uleb(c); /* the time */
		cursor_uleb(c); /* the size */
	}
	add_file(program, files, file);
	return true;
}

/* Before DWARF 5, index 0 is implied: the compilation directory, and no file. */
static void read_old_names(struct line_program *program, struct cursor *c, struct line_files *files)
{
	add_file(program, files, (struct line_file){ 0 });
	while (read_old_name(program, c, files))
		continue;
}

static void read_names(struct line_program *program, struct cursor *c, struct line_files *files)
{
	u8 columns = cursor_u8(c);
	struct cursor layout = *c;

	for (size_t i = 0; i < 2 * (size_t)columns; i++)
		cursor_uleb(c);

	u64 count = cursor_uleb(c);

	if (count > cursor_left(c))
		cursor_fail(c);
	for (; count && !c->overran; count--) {
		struct cursor column = layout;
		struct line_file file = { 0 };

		for (size_t i = 0; i < columns; i++) {
			u64 content = cursor_uleb(&column);
			struct dwarf_value value =
				form_read(c, cursor_uleb(&column), &program->format);

			if (content == DW_LNCT_path)
				file.name = value;
			else if (content == DW_LNCT_directory_index)
				file.directory = value.number;
		}
		add_file(program, files, file);
	}
}

/* Leaves the cursor at the first instruction. */
static bool read_header(struct line_program *program, struct cursor *c)
{
	struct line_table *table = program->table;
	struct dwarf_format *format = &program->format;

	format->address_size = table->unit->format.address_size;
	format->version = cursor_u16(c);
	if (format->version >= 5)
		cursor_u16(c); /* the sizes of an address and a segment selector */

	struct cursor header = cursor_part(c, cursor_uint(c, format->offset_size));

	program->instruction_size = cursor_u8(&header);
	if (format->version >= 4)
		cursor_u8(&header); /* operations in an instruction, for VLIW machines */
	cursor_u8(&header);	    /* whether rows start as statements */
	program->line_base = (s32)cursor_signed(&header, 1);
	program->line_range = cursor_u8(&header);
	program->opcode_base = cursor_u8(&header);
	program->operand_counts = cursor_take(&header, (u64)program->opcode_base - 1);
	if (format->version < 2 || format->version > 5 || !program->line_range)
		return false;
	(format->version < 5 ? read_old_names : read_names)(program, &header, &table->directories);
	(format->version < 5 ? read_old_names : read_names)(program, &header, &table->files);
	return !header.overran;
}

static void start_sequence(struct line_program *program)
{
	program->row = (struct line_row){ .file = 1, .line = 1 };
	program->has_last = false;
}

/* Of several rows at one address, the last counts. */
static void end_row(struct line_program *program)
{
	struct line_table *table = program->table;
	const struct line_row *last = &program->last;

	if (!program->has_last)
		program->is_discarded =
			program->row.address < table->unit->file->sections.code_start ||
			program->row.address >= largest_address(program->format.address_size) - 1;
	else if (!program->is_discarded)
		program->out_of_memory |=
			!range_map_add(&table->lines, last->address, program->row.address,
				       (u64)last->file << 32 | last->line);
	program->last = program->row;
	program->has_last = true;
}

static void advance(struct line_program *program, u64 instructions)
{
	program->row.address += instructions * program->instruction_size;
}

static void run_extended(struct line_program *program, struct cursor c)
{
	u8 opcode = cursor_u8(&c);

	if (opcode == DW_LNE_end_sequence) {
		end_row(program);
		start_sequence(program);
	} else if (opcode == DW_LNE_set_address) {
		program->row.address = cursor_uint(&c, program->format.address_size);
	} else if (opcode == DW_LNE_define_file) {
		read_old_name(program, &c, &program->table->files);
	}
}

static void run_standard(struct line_program *program, struct cursor *c, u8 opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		end_row(program);
		break;
	case DW_LNS_advance_pc:
		advance(program, cursor_uleb(c));
		break;
	case DW_LNS_advance_line:
		program->row.line += (u32)cursor_sleb(c);
		break;
	case DW_LNS_set_file:
		program->row.file = (u32)cursor_uleb(c);
		break;
	case DW_LNS_const_add_pc:
		advance(program, (UINT8_MAX - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->row.address += cursor_u16(c);
		break;
	default:
		for (size_t i = 0; i < program->operand_counts[opcode - 1]; i++)
			cursor_uleb(c);
	}
}

static void run(struct line_program *program, struct cursor *c)
{
	start_sequence(program);
	while (cursor_left(c) && !program->out_of_memory) {
		u8 opcode = cursor_u8(c);

		if (opcode >= program->opcode_base) {
			int special = opcode - program->opcode_base;

			advance(program, special / program->line_range);
			program->row.line +=
				(u32)(program->line_base + special % program->line_range);
			end_row(program);
		} else if (opcode) {
			run_standard(program, c, opcode);
		} else {
			run_extended(program, cursor_part(c, cursor_uleb(c)));
		}
	}
}

void line_table_read(struct line_table *table, u64 limit)
{
	struct dwarf_sections *sections = &table->unit->file->sections;
	struct cursor all =
		section_cursor(sections, SECTION_LINE, table->offset, limit - table->offset);
	struct line_program program = { .table = table };
	struct cursor c = cursor_part(&all, cursor_length(&all, &program.format.offset_size));
	bool has_header = read_header(&program, &c);

	table->is_read = true;
	if (has_header)
		run(&program, &c);
	if (!has_header || c.overran)
		section_note_damage(sections, SECTION_LINE, table->offset);
	if (!got_memory(sections->outcome,
			!program.out_of_memory && range_map_finish(&table->lines)) ||
	    !has_header)
		line_table_free(table);
}

void line_table_free(struct line_table *table)
{
	vec_free(&table->directories.list);
	vec_free(&table->files.list);
	range_map_free(&table->lines);
}

bool line_table_find(const struct line_table *table, u64 address, u32 *file, u32 *line)
{
	const struct numbered_range *range = range_map_find(&table->lines, address);

	if (range) {
		*file = (u32)(range->number >> 32);
		*line = (u32)range->number;
	}
	return range;
}

/* Joins those that are not NULL, from the last absolute one on. Too long a path is cut. */
static const char *join_path(struct dwarf_file *file, const char *const *parts, size_t count)
{
	char path[PATH_MAX];
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		const char *part = parts[i] ?: "";

		if (size && part[0] == '.' && (part[1] == '/' || !part[1]))
			part += part[1] ? 2 : 1;
		if (!part[0])
			continue;
		size = part[0] == '/' ? 0 : size;
		size += (size_t)snprintf(path + size, sizeof(path) - size, "%s%.*s",
					 size && path[size - 1] != '/' ? "/" : "", PATH_MAX, part);
		size = MIN(size, sizeof(path) - 1);
	}

	const char *copy = arena_copy(&file->arena, path, size);

	got_memory(file->sections.outcome, copy);
	return copy;
}

const char *line_table_path(struct line_table *table, u32 file)
{
	if (file >= table->files.list.count)
		return NULL;

	struct line_file *entry = &table->files.list.items[file];
	const struct line_files *directories = &table->directories;

	if (entry->path)
		return entry->path;

	const char *name = unit_string(table->unit, entry->name);
	const char *directory =
		entry->directory < directories->list.count
			? unit_string(table->unit, directories->list.items[entry->directory].name)
			: NULL;
	/* Directory 0 is the compilation directory itself. */
	const char *parts[] = { entry->directory || !directory
					? unit_string(table->unit, table->compilation_dir)
					: NULL,
				directory, name };

	entry->path = name ? join_path(table->unit->file, parts, ARRAY_SIZE(parts)) : NULL;
	return entry->path;
}
