// SPDX-License-Identifier: GPL-2.0-only
#include "probe/points.h"

#include <inttypes.h>

#include "probe/functions.h"
#include "probe/prologue.h"
#include "probe/unit_index.h"

/* Each pass is linear in the size of a unit. Bounding their number keeps the search linear. */
#define PASSES_MAX (4 * POINTS_MAX)

struct sought_line {
	const char *file;
	u64 number;
};

struct point_search {
	const struct program *program;
	const struct request *request;
	struct probe_parser *parser;
	const struct notifier *notifier;
	struct points *points;
	int result; /* sticky */
	unsigned int passes;

	struct function_search named; /* the functions that the request names */
	Dwarf_Die unit;
	struct unit_index index;
	struct prologue_cache prologues;

	struct sought_line line;     /* that is sought in this unit; no file until it is known */
	struct sought_line sought;   /* the last line sought in any unit */
	bool saw_line_inside;	     /* a point lies in the function that was asked for */
	unsigned int inlined_copies; /* skipped by a return probe, as they have no return */
};

static void fail_too_many(struct point_search *s)
{
	s->result = parser_fail(s->parser, s->request->point, "%.*s stands for more than %d places",
				SPAN_ARG(s->request->point), POINTS_MAX);
}

/* Counts a pass over s->unit, and indexes that. False if the search has failed. */
static bool start_pass(struct point_search *s)
{
	if (!s->result && ++s->passes > PASSES_MAX)
		fail_too_many(s);
	if (!s->result &&
	    !(unit_index_load(&s->index, &s->unit) && unit_index_load_ranges(&s->index)))
		s->result = error_nomem(s->parser->err);
	return !s->result;
}

static bool is_found(const struct point_search *s, u64 address)
{
	vec_for_each(point, &s->points->list)
		if (point->address == address)
			return true;
	return false;
}

static void add_point(struct point_search *s, struct point point)
{
	if (s->result || !program_has_code_at(s->program, point.address) ||
	    is_found(s, point.address))
		return;
	if (s->points->list.count == POINTS_MAX)
		fail_too_many(s);
	else if (!vec_push(&s->points->list, point))
		s->result = error_nomem(s->parser->err);
}

static struct point point_in(Dwarf_Die *scope, Dwarf_Die *function, u64 address)
{
	return (struct point){
		.address = address,
		.name = dwarf_diename(scope),
		.entry = die_entry(function),
		.has_dwarf = true,
		.function = *function,
		.scope = *scope,
	};
}

/* An inlined copy is the better scope if it was asked for, or its source holds the line. */
static bool is_better_scope(struct point_search *s, Dwarf_Die *copy, struct point *point)
{
	u64 start, best;

	if (s->request->function)
		return s->line.file && function_search_has(&s->named, copy);
	if (!s->line.file)
		return true;
	if (!is_same_source(die_file(copy, DW_AT_decl_file), s->line.file) ||
	    !die_number(copy, DW_AT_decl_line, &start) || start > s->line.number)
		return false;
	return !is_same_source(die_file(&point->scope, DW_AT_decl_file), s->line.file) ||
	       !die_number(&point->scope, DW_AT_decl_line, &best) || best > s->line.number ||
	       best <= start;
}

/* The point at `address`, with its function's entry if s->unit has one. */
static struct point point_in_unit(struct point_search *s, u64 address)
{
	struct point point = { .address = address };

	if (!start_pass(s))
		return point;
	vec_for_each(range, &s->index.ranges) {
		Dwarf_Die *die = &s->index.functions.items[range->function].die;

		if (address < range->start || address >= range->end)
			continue;
		if (dwarf_tag(die) == DW_TAG_subprogram)
			point = point_in(die, die, address);
		else if (point.has_dwarf && is_better_scope(s, die, &point))
			point = point_in(die, &point.function, address);
	}
	return point;
}

static void skip_prologue(struct point_search *s, struct point *point)
{
	const struct request *request = s->request;

	if (!point->has_dwarf || point->address != point->entry || request->is_return ||
	    !request_has_variables(request) || !start_pass(s))
		return;
	point->address = prologue_skip(&s->prologues, &s->unit, &point->function, point->entry);
	if (point->address != point->entry)
		notify(s->notifier, PTD_NOTICE_INFO,
		       "%s is not optimized, so the probe goes after its prologue, at +%" PRIu64,
		       point->name ? point->name : request->function,
		       point->address - point->entry);
}

static void fail_past_end(struct point_search *s)
{
	s->result =
		parser_fail(s->parser, s->request->point, "%.*s is past the end of the function",
			    SPAN_ARG(s->request->point));
}

static void add_entry(struct point_search *s, Dwarf_Die *scope, Dwarf_Die *function)
{
	struct point point = point_in(scope, function, die_entry(scope) + s->request->offset);
	bool is_inlined = scope->addr != function->addr;

	if (s->request->is_return && is_inlined) {
		s->inlined_copies++;
	} else if (s->request->offset && dwarf_haspc(function, point.address) <= 0) {
		fail_past_end(s);
	} else {
		if (!is_inlined)
			skip_prologue(s, &point);
		add_point(s, point);
	}
}

static void add_line_point(struct point_search *s, u64 address)
{
	if (!program_has_code_at(s->program, address) || is_found(s, address))
		return;

	struct point point = point_in_unit(s, address);

	if (!point.has_dwarf)
		return;
	s->saw_line_inside |= function_search_has(&s->named, &point.scope);
	add_point(s, point);
}

static bool is_sought_line(const struct point_search *s, Dwarf_Die *die,
			   unsigned int file_attribute, unsigned int line_attribute)
{
	u64 number;

	return die_number(die, line_attribute, &number) && number == s->line.number &&
	       is_same_source(die_file(die, file_attribute), s->line.file);
}

static void find_line(struct point_search *s)
{
	struct statement_row row;
	bool has_row = false;

	for (size_t i = 0; !s->result && die_next_statement(&s->unit, &i, &row);) {
		if ((u64)row.line == s->line.number && is_same_source(row.file, s->line.file)) {
			has_row = true;
			add_line_point(s, row.address);
		}
	}

	/* A function's first line need not have a row in the line table, nor an inlined call. */
	if (!s->result && !unit_index_load(&s->index, &s->unit))
		s->result = error_nomem(s->parser->err);
	for (size_t i = 0; !s->result && i < s->index.functions.count; i++) {
		Dwarf_Die *die = &s->index.functions.items[i].die;

		if (is_sought_line(s, die, DW_AT_decl_file, DW_AT_decl_line) ||
		    (!has_row && is_sought_line(s, die, DW_AT_call_file, DW_AT_call_line)))
			add_line_point(s, die_entry(die));
	}
}

static void find_line_of_function(struct point_search *s, Dwarf_Die *function)
{
	u64 start;

	if (!die_number(function, DW_AT_decl_line, &start))
		return;

	struct sought_line line = { die_file(function, DW_AT_decl_file), start + s->request->line };

	if (s->line.file == line.file && s->line.number == line.number)
		return;
	s->line = s->sought = line;
	if (start_pass(s))
		find_line(s);
}

static void find_in_dwarf(struct point_search *s)
{
	if (!function_search_dwarf(&s->named, s->request->file))
		s->result = error_nomem(s->parser->err);
	for (size_t i = 0; !s->result && i < s->named.functions.count; i++) {
		struct found_function *found = &s->named.functions.items[i];

		if (s->unit.addr != found->unit.addr)
			s->line.file = NULL;
		s->unit = found->unit;
		if (s->request->line)
			find_line_of_function(s, &found->die);
		else if (!found->is_split_part)
			add_entry(s, &found->die, &found->outermost);
	}
	if (s->request->line && !s->saw_line_inside)
		s->points->list.count = 0;
}

static void find_in_file(struct point_search *s)
{
	s->line = (struct sought_line){ s->request->file, (u64)s->request->line };
	for (Dwarf_CU *unit = NULL;
	     !s->result && die_next_unit(s->program->dwarf, &unit, &s->unit);)
		if (die_unit_has_file(&s->unit, s->line.file))
			find_line(s);
}

/* The point at `address`, with its function's DWARF entry if it has one. */
static struct point point_at(struct point_search *s, u64 address)
{
	struct point point = { .address = address };

	for (Dwarf_CU *unit = NULL;
	     !s->result && !point.has_dwarf && die_next_unit(s->program->dwarf, &unit, &s->unit);)
		if (dwarf_haspc(&s->unit, address) > 0)
			point = point_in_unit(s, address);
	return point;
}

static void add_symbol_point(struct point_search *s, const struct found_symbol *found)
{
	const struct program_symbol *symbol = &found->symbol;
	struct point point = point_at(s, symbol->address + s->request->offset);

	point.entry = symbol->address;
	point.name = found->name;
	if (symbol->size && s->request->offset >= symbol->size)
		fail_past_end(s);
	if (symbol->is_indirect && !is_found(s, point.address))
		notify(s->notifier, PTD_NOTICE_INFO,
		       "%s is an indirect function: this code only picks an implementation, once",
		       found->name);
	skip_prologue(s, &point);
	add_point(s, point);
}

static void find_in_symbols(struct point_search *s)
{
	if (!function_search_symbols(&s->named))
		s->result = error_nomem(s->parser->err);
	for (size_t i = 0; !s->result && i < s->named.symbols.count; i++)
		add_symbol_point(s, &s->named.symbols.items[i]);
}

static void find_markers(struct point_search *s)
{
	struct sdt_markers markers = { 0 };

	s->result = sdt_markers_find(s->program, s->request->marker, s->notifier, &markers,
				     s->parser->err);
	for (size_t i = 0; !s->result && i < markers.list.count; i++) {
		struct point point = point_at(s, markers.list.items[i].address);

		point.marker = markers.list.items[i];
		point.name = point.marker.name;
		add_point(s, point);
	}
	vec_free(&markers.list);
}

/* 0xNUMBER is a file offset, as in perf; or an address, if there is no code at that offset. */
static void find_address(struct point_search *s)
{
	struct program_symbol symbol;
	u64 address;

	if (s->program->is_kernel ||
	    !program_address_of(s->program, s->request->offset, &address) ||
	    !program_has_code_at(s->program, address))
		address = s->request->offset;

	struct point point = point_at(s, address);

	if (!point.has_dwarf && program_symbol_at(s->program, address, &symbol))
		point.entry = symbol.address;
	if (s->request->is_return && point.entry && point.entry != address)
		s->result = parser_fail(s->parser, s->request->point,
					"a return probe goes on a function's first instruction");
	add_point(s, point);
}

static int explain_absence(struct point_search *s)
{
	const struct request *request = s->request;
	struct probe_parser *p = s->parser;
	const char *path = s->program->path;

	if (request->marker)
		return parser_fail(p, request->point,
				   "there is no marker %s in %s: --markers lists them",
				   request->marker, path);
	if ((request->line || request->file) && !s->program->dwarf)
		return parser_fail(p, request->point,
				   "%s has no debug information, which files and "
				   "lines need: build it with -g, or use FUNCTION+OFFSET",
				   path);
	if (s->inlined_copies)
		return parser_fail(p, request->point,
				   "%s is inlined everywhere, so it never returns",
				   request->function);
	if (s->sought.file)
		return parser_fail(
			p, request->point, "%s has no code at its line %d, which is %s:%" PRIu64,
			request->function, request->line, s->sought.file, s->sought.number);
	if (!request->file && !s->named.functions.count)
		p->unknown_function = request->function;
	if (request->function)
		return parser_fail(p, request->point, "there is no function %s%s%s in %s",
				   request->function, request->file ? " from " : "",
				   request->file ? request->file : "", path);
	return parser_fail(p, request->point, "there is no code at %.*s in %s",
			   SPAN_ARG(request->point), path);
}

static void find_function(struct point_search *s)
{
	const struct request *request = s->request;

	s->named.pattern = name_pattern_for(request->function);
	find_in_dwarf(s);
	if (!s->result && !s->points->list.count && !request->file && !request->line)
		find_in_symbols(s);
	if (!s->named.pattern.has_wildcard)
		function_search_tell_of_several(&s->named, s->notifier);
}

int points_find(const struct program *program, const struct request *request,
		struct probe_parser *parser, const struct notifier *notifier, struct points *points)
{
	struct point_search s = { .program = program,
				  .request = request,
				  .parser = parser,
				  .notifier = notifier,
				  .points = points,
				  .named = { .program = program, .arena = parser->arena } };

	if (request->marker)
		find_markers(&s);
	else if (request->function)
		find_function(&s);
	else if (request->file)
		find_in_file(&s);
	else
		find_address(&s);
	if (!s.result && !points->list.count)
		s.result = explain_absence(&s);
	if (!s.result && s.inlined_copies)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s is also inlined in %u places, which have no return", request->function,
		       s.inlined_copies);
	function_search_free(&s.named);
	unit_index_free(&s.index);
	return s.result;
}
