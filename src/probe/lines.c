// SPDX-License-Identifier: GPL-2.0-only
#include "probe/lines.h"

#include "probe/functions.h"
#include "probe/unit_index.h"

#define BLOCKS_MAX 1024
#define LINE_LIMIT (INT_MAX / 2)
#define NO_BLOCK SIZE_MAX

struct line_search {
	const struct program *program;
	const struct line_request *request;
	struct probe_parser *parser;
	struct line_listing *listing;
	struct function_search named;
	int result; /* sticky */

	/* Of the current unit. */
	struct unit_index index;
	VEC(struct statement_row) rows;
	VEC(size_t) innermost; /* for each row, one more than the index of its function; or zero */
	VEC(size_t) blocks;    /* for each function, its block if it was asked for */
};

static void fail_without_memory(struct line_search *s)
{
	s->result = error_nomem(s->parser->err);
}

static size_t find_block(struct line_search *s, struct line_block block)
{
	struct line_listing *listing = s->listing;
	Dwarf_Attribute directory;

	for (size_t i = listing->blocks.count; i--;)
		if (listing->blocks.items[i].origin == block.origin &&
		    is_same_source(listing->blocks.items[i].file, block.file))
			return i;
	block.directory =
		dwarf_formstring(dwarf_attr_integrate(&s->index.unit, DW_AT_comp_dir, &directory));
	if (listing->blocks.count == BLOCKS_MAX)
		s->result = parser_fail(s->parser, s->request->text,
					"%.*s stands for more than %d functions or files",
					SPAN_ARG(s->request->text), BLOCKS_MAX);
	else if (!vec_push(&listing->blocks, block))
		fail_without_memory(s);
	return s->result ? NO_BLOCK : listing->blocks.count - 1;
}

/* Line zero if the entry does not say. */
static struct statement_row row_of_entry(Dwarf_Die *die, unsigned int file, unsigned int line)
{
	u64 number;

	if (!die_number(die, line, &number) || number > LINE_LIMIT)
		number = 0;
	return (struct statement_row){ die_entry(die), die_file(die, file), (int)number };
}

static size_t first_row_from(const struct line_search *s, u64 address)
{
	size_t low = 0, high = s->rows.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (s->rows.items[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Ranges come outermost first, so the last one to cover a row is the innermost. */
static void assign_rows(struct line_search *s)
{
	/* In a whole unit, at most this many functions nest at one row. */
	size_t steps_left = DIE_DEPTH_MAX * s->rows.count;

	vec_for_each(range, &s->index.ranges)
		for (size_t i = first_row_from(s, range->start);
		     i < s->rows.count && s->rows.items[i].address < range->end && steps_left;
		     i++, steps_left--)
			s->innermost.items[i] = range->function + 1;
}

static bool load_unit(struct line_search *s, Dwarf_Die *unit)
{
	struct statement_row row;

	s->rows.count = s->innermost.count = s->blocks.count = 0;
	for (size_t i = 0; die_next_statement(unit, &i, &row);)
		if (!vec_push(&s->rows, row) || !vec_push(&s->innermost, 0))
			return false;
	if (!unit_index_load(&s->index, unit) || !unit_index_load_ranges(&s->index))
		return false;
	assign_rows(s);
	return vec_reserve(&s->blocks, s->index.functions.count);
}

static Dwarf_Die *outermost_of(struct line_search *s, size_t function)
{
	return &s->index.functions.items[s->index.functions.items[function].outermost].die;
}

/* An address counts as the start of a function's own line, or else of its first row's. */
static bool is_shared(struct line_search *s, struct statement_row row, Dwarf_Die *outermost)
{
	struct statement_row first = row;
	size_t index = first_row_from(s, row.address);

	if (die_entry(outermost) == row.address)
		first = row_of_entry(outermost, DW_AT_decl_file, DW_AT_decl_line);
	else if (index < s->rows.count && s->rows.items[index].address == row.address)
		first = s->rows.items[index];
	return first.line != row.line || !is_same_source(first.file, row.file);
}

static void add_site(struct line_search *s, size_t function, struct statement_row row)
{
	const struct line_request *request = s->request;
	size_t block = s->blocks.items[function];

	if (s->result || row.line <= 0 || row.line > LINE_LIMIT ||
	    !program_has_code_at(s->program, row.address))
		return;
	if (!request->function && is_same_source(row.file, request->file))
		block = find_block(s, (struct line_block){ .file = row.file });
	if (block == NO_BLOCK || !is_same_source(row.file, s->listing->blocks.items[block].file))
		return;

	int number = row.line - s->listing->blocks.items[block].origin;
	Dwarf_Die *outermost = outermost_of(s, function);

	if (number < request->first || (request->last >= 0 && number > request->last))
		return;
	if (!vec_push(&s->listing->sites,
		      (struct line_site){ block, row.line, row.address, dwarf_diename(outermost),
					  die_entry(outermost), is_shared(s, row, outermost) }))
		fail_without_memory(s);
}

/* A function's first line need not have a row in the line table, nor an inlined call. */
static void add_function(struct line_search *s, size_t index)
{
	struct unit_function *function = &s->index.functions.items[index];
	bool is_named = function_search_has(&s->named, &function->die);

	s->blocks.items[index] = NO_BLOCK;
	if (!is_named && s->request->function && s->blocks.items[function->parent] == NO_BLOCK)
		return;

	struct statement_row own = row_of_entry(&function->die, DW_AT_decl_file, DW_AT_decl_line);

	if (is_named && own.line)
		s->blocks.items[index] = find_block(
			s, (struct line_block){ .function = dwarf_diename(&function->die),
						.file = own.file,
						.origin = own.line });
	add_site(s, index, own);
	if (function->parent != index)
		add_site(s, function->parent,
			 row_of_entry(&function->die, DW_AT_call_file, DW_AT_call_line));
}

/* A row inside an inlined copy can still be of the line that calls it. */
static void add_row(struct line_search *s, size_t index, struct statement_row row)
{
	struct unit_function *function = &s->index.functions.items[index];
	u64 call;

	add_site(s, index, row);
	if (function->parent != index && die_number(&function->die, DW_AT_call_line, &call) &&
	    call == (u64)row.line)
		add_site(s, function->parent, row);
}

static void search_unit(struct line_search *s, Dwarf_Die *unit)
{
	if (!load_unit(s, unit))
		fail_without_memory(s);
	for (size_t i = 0; !s->result && i < s->index.functions.count; i++)
		add_function(s, i);
	for (size_t i = 0; !s->result && i < s->rows.count; i++)
		if (s->innermost.items[i])
			add_row(s, s->innermost.items[i] - 1, s->rows.items[i]);
}

static void search_functions(struct line_search *s)
{
	s->named.pattern = name_pattern_for(s->request->function);
	if (!function_search_dwarf(&s->named, s->request->file))
		fail_without_memory(s);
	vec_for_each(found, &s->named.functions)
		if (!s->result && found->unit.addr != s->index.unit.addr)
			search_unit(s, &found->unit);
	if (s->result || s->named.functions.count)
		return;
	s->parser->unknown_function = s->request->file ? NULL : s->request->function;
	s->result = parser_fail(s->parser, s->request->text,
				"there is no function %s in the debug information of %s",
				s->request->function, s->program->path);
}

static void search_file(struct line_search *s)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !s->result && die_next_unit(s->program->dwarf, &unit, &die);)
		if (die_unit_has_file(&die, s->request->file))
			search_unit(s, &die);
}

static int compare_sites(const void *left, const void *right)
{
	const struct line_site *a = left, *b = right;

	if (a->block != b->block)
		return COMPARE(a->block, b->block);
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->address, b->address);
}

static void sort_and_merge(struct line_listing *listing)
{
	size_t kept = 0;

	vec_sort(&listing->sites, compare_sites);
	vec_for_each(site, &listing->sites)
		if (!kept || compare_sites(&listing->sites.items[kept - 1], site))
			listing->sites.items[kept++] = *site;
	listing->sites.count = kept;
}

int lines_find(const struct program *program, const struct line_request *request,
	       struct probe_parser *parser, struct line_listing *listing)
{
	struct line_search s = { .program = program,
				 .request = request,
				 .parser = parser,
				 .listing = listing,
				 .named = { .program = program, .arena = parser->arena } };

	if (request->function)
		search_functions(&s);
	else
		search_file(&s);
	sort_and_merge(listing);
	if (!s.result && !listing->sites.count)
		s.result = parser_fail(parser, request->text, "there is no code at %.*s in %s",
				       SPAN_ARG(request->text), program->path);
	function_search_free(&s.named);
	unit_index_free(&s.index);
	vec_free(&s.rows);
	vec_free(&s.innermost);
	vec_free(&s.blocks);
	return s.result;
}
