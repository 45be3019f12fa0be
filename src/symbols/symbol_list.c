// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_list.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/file.h"

#define PAGE 4096
#define BLOCK_SIZE (64 * KIB) /* also the longest line */

struct line_reader {
	int fd;
	u64 offset;
	size_t next, size;
	bool failed;
	bool has_bare_returns; /* lines end with CR alone */
	u8 block[BLOCK_SIZE];
};

struct kallsyms_line {
	u64 address;
	u8 type;
	struct span name;
	struct span module; /* empty for the kernel itself */
};

/* Leaves out the carriage returns of a terminal or an editor, and a byte order mark. */
static struct cursor bare_line(const u8 *start, const u8 *end)
{
	static const u8 mark[] = { 0xef, 0xbb, 0xbf };

	while (end > start && end[-1] == '\r')
		end--;
	if ((size_t)(end - start) >= sizeof(mark) && !memcmp(start, mark, sizeof(mark)))
		start += sizeof(mark);
	return cursor_over(start, (size_t)(end - start), false);
}

static u8 line_end(const struct line_reader *lines)
{
	return lines->has_bare_returns ? '\r' : '\n';
}

/* Not getline(), which would hold a line of any length. Longer ones are skipped. */
static bool next_line(struct line_reader *lines, struct cursor *line)
{
	for (bool too_long = false;;) {
		const u8 *start = lines->block + lines->next;
		size_t left = lines->size - lines->next;
		const u8 *end = memchr(start, line_end(lines), left);

		if (end) {
			*line = bare_line(start, too_long ? start : end);
			lines->next += (size_t)(end - start) + 1;
			return true;
		}
		if (left == BLOCK_SIZE) {
			too_long = true;
			left = 0;
		}
		memmove(lines->block, start, left);

		ssize_t got =
			read_at(lines->fd, lines->block + left, BLOCK_SIZE - left, lines->offset);

		lines->failed = got < 0;
		if (got < 0 || (!got && !left))
			return false;
		if (!lines->offset)
			lines->has_bare_returns = !memchr(lines->block, '\n', (size_t)got) &&
						  memchr(lines->block, '\r', (size_t)got);
		if (!got)
			lines->block[left++] = line_end(lines);
		lines->offset += (u64)got;
		lines->next = 0;
		lines->size = left + (size_t)got;
	}
}

/* A hexadecimal number, and the space after it unless the line ends. */
static bool take_hex(struct cursor *line, u64 *value)
{
	static const u8 digit_plus_one[256] = {
		['0'] = 1,  2,	3,  4,	5,  6,	7, 8, 9, 10, //
		['A'] = 11, 12, 13, 14, 15, 16,		     //
		['a'] = 11, 12, 13, 14, 15, 16,
	};
	u64 number = 0;

	if (cursor_left(line) > 2 && line->next[0] == '0' && tolower(line->next[1]) == 'x')
		cursor_take(line, 2);

	const u8 *digit = line->next;

	for (; digit < line->end && digit_plus_one[*digit]; digit++)
		number = number << 4 | (digit_plus_one[*digit] - 1U);
	*value = number;
	return cursor_span(line, (u64)(digit - line->next)).size &&
	       (!cursor_left(line) || cursor_u8(line) == ' ');
}

/* "ADDRESS TYPE NAME", then a tab and "[MODULE]" if it is in one. */
static bool parse_kallsyms_line(struct cursor *line, struct kallsyms_line *out)
{
	if (!take_hex(line, &out->address))
		return false;
	out->type = cursor_u8(line);
	if (cursor_u8(line) != ' ')
		return false;
	while (cursor_left(line) && isblank(line->end[-1]))
		line->end--;

	const u8 *blank = memchr(line->next, '\t', cursor_left(line));

	/* Text that is copied from a terminal has spaces for the tab. */
	if (!blank && cursor_left(line) && line->end[-1] == ']')
		blank = memchr(line->next, ' ', cursor_left(line));
	out->name = cursor_span(line, (u64)((blank ?: line->end) - line->next));
	while (cursor_left(line) && isblank(*line->next))
		cursor_u8(line);
	out->module = cursor_span(line, MIN(cursor_left(line), MODULE_NAME_SIZE - 1));
	return out->name.size;
}

static bool next_kallsyms_line(struct line_reader *lines, struct kallsyms_line *out)
{
	for (struct cursor line; next_line(lines, &line);)
		if (parse_kallsyms_line(&line, out))
			return true;
	return false;
}

static bool is_reference(const struct kallsyms_line *line, const struct kernel_reference *reference)
{
	return !line->module.size && span_equals(line->name, reference->name);
}

bool kallsyms_agrees(int fd, const struct kernel_reference *reference)
{
	struct line_reader lines = { .fd = fd };

	for (struct kallsyms_line line; next_kallsyms_line(&lines, &line);)
		if (is_reference(&line, reference))
			return line.address == reference->address;
	return false;
}

/* "NAME SIZE USES USERS STATE 0xADDRESS", and perhaps its taints. */
static bool is_line_of(struct cursor line, const struct module_extent *module)
{
	size_t length = strcspn(module->name + 1, "]");
	const u8 *name = cursor_take(&line, length);
	u64 address;

	if (!name || memcmp(name, module->name + 1, length) != 0 || cursor_u8(&line) != ' ')
		return false;

	const u8 *number = memmem(line.next, cursor_left(&line), " 0x", strlen(" 0x"));

	return number && cursor_take(&line, (u64)(number + 1 - line.next)) &&
	       take_hex(&line, &address) && address == module->first;
}

bool module_list_agrees(int fd, const struct module_extents *recorded)
{
	struct line_reader lines = { .fd = fd };
	size_t agreeing = 0;

	for (struct cursor line; next_line(&lines, &line);)
		vec_for_each(module, &recorded->list)
			agreeing += is_line_of(line, module);
	return agreeing >= recorded->list.count;
}

static bool is_wanted(const struct kallsyms_line *line)
{
	int type = toupper(line->type);

	return (type == 'T' || type == 'W' || type == 'D' || type == 'B') && line->address &&
	       line->name.data[0] != '$';
}

static enum symbol_binding binding_of(u8 type)
{
	if (type == 'W')
		return BINDING_WEAK;
	return isupper(type) ? BINDING_GLOBAL : BINDING_LOCAL;
}

/* Symbols of one module are listed together. False if memory ran out. */
static bool note_module(struct module_extents *modules, const struct kallsyms_line *line)
{
	if (!modules->list.count || !span_equals(line->module, vec_last(&modules->list)->name)) {
		struct module_extent module = { .first = UINT64_MAX };

		memcpy(module.name, line->module.data, line->module.size);
		if (!vec_push(&modules->list, module))
			return false;
	}

	struct module_extent *module = vec_last(&modules->list);

	module->first = MIN(module->first, line->address);
	module->last = MAX(module->last, line->address);
	return true;
}

/*
 * A symbol reaches to the next, unless that has another owner: then only to the end of the page
 * after its own. Until here, `end` holds the number of the owner.
 */
static void set_ends(struct symbol_table *table)
{
	symbol_table_sort(table);
	vec_for_each(entry, &table->entries) {
		const struct symbol_entry *next = entry + 1;
		u64 page_end = align_up(entry->start + PAGE, PAGE);

		if (entry == vec_last(&table->entries))
			entry->end = page_end;
		else if (entry->end == next->end)
			entry->end = next->start;
		else
			entry->end = MIN(page_end, next->start);
	}
}

/* Moves the kernel's symbols to another boot's addresses. Nothing tells where modules were then. */
static void move_kernel(struct symbol_table *table, struct module_extents *modules, u64 shift)
{
	size_t kept = 0;

	vec_for_each(entry, &table->entries) {
		entry->start += shift;
		if (!entry->end)
			table->entries.items[kept++] = *entry;
	}
	table->entries.count = kept;
	modules->list.count = 0;
}

const char *kallsyms_read(int fd, const struct kernel_reference *reference,
			  struct symbol_table *table, struct module_extents *modules)
{
	struct line_reader lines = { .fd = fd };
	u64 listed = 0;

	for (struct kallsyms_line line; next_kallsyms_line(&lines, &line);) {
		if (!listed && reference->address && is_reference(&line, reference))
			listed = line.address;
		if (!is_wanted(&line))
			continue;
		if (line.module.size && !note_module(modules, &line))
			table->out_of_memory = true;
		symbol_table_add_named(table,
				       (struct symbol_entry){ .start = line.address,
							      .binding = binding_of(line.type) },
				       line.name);
		if (table->out_of_memory)
			return NULL;
		vec_last(&table->entries)->end = line.module.size ? modules->list.count : 0;
	}
	if (lines.failed)
		return "kallsyms cannot be read";
	if (!table->entries.count)
		return "kallsyms shows no addresses (see kernel.kptr_restrict)";
	if (reference->address && !listed)
		return "kallsyms lacks the symbol that tells where the kernel was loaded";
	if (listed != reference->address)
		move_kernel(table, modules, reference->address - listed);
	set_ends(table);
	symbol_table_fixup(table);
	return NULL;
}

/* "START SIZE NAME". A later line is for code that replaced what it overlaps. */
const char *perf_map_read(int fd, struct symbol_table *table)
{
	struct line_reader lines = { .fd = fd };
	u64 start, size;

	table->last_added_wins = true;
	for (struct cursor line; next_line(&lines, &line);)
		if (take_hex(&line, &start) && take_hex(&line, &size) && cursor_left(&line))
			symbol_table_add_named(table,
					       (struct symbol_entry){ .start = start,
								      .end = start + MAX(size, 1) },
					       span_of_string(line.next, cursor_left(&line)));
	return lines.failed ? "cannot be read" : NULL;
}
