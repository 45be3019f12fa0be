// SPDX-License-Identifier: GPL-2.0-only
#include "probe/points.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "probe/die.h"
#include "symbols/demangle.h"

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

	Dwarf_Die unit;
	struct sought_line line;   /* that is sought in this unit; no file until it is known */
	struct sought_line sought; /* the last line sought in any unit */
	bool line_has_row;
	bool saw_line_inside;	     /* a point lies in the function that was asked for */
	unsigned int inlined_copies; /* skipped by a return probe, as they have no return */
};

/* Called for each function and inlined copy; `function` is the real one around it. */
typedef void scope_fn(struct point_search *f, Dwarf_Die *scope, Dwarf_Die *function);

static void walk_scopes(struct point_search *f, Dwarf_Die *parent, Dwarf_Die *function, int depth,
			scope_fn *visit)
{
	die_for_each_child(child, parent) {
		Dwarf_Die *around = dwarf_tag(&child) == DW_TAG_subprogram ? &child : function;

		if (around && die_is_function(&child))
			visit(f, &child, around);
		if (depth < DIE_DEPTH_MAX)
			walk_scopes(f, &child, around, depth + 1, visit);
	}
}

/* True if one path is the last components of the other. */
static bool same_file(const char *a, const char *b)
{
	struct span x = span_of(a), y = span_of(b);

	span_take_prefix(&x, "./");
	span_take_prefix(&y, "./");
	if (x.size < y.size)
		return same_file(b, a);
	return y.size && span_strip_suffix(&x, (const char *)y.data) &&
	       (!x.size || x.data[x.size - 1] == '/');
}

static bool name_matches(const struct point_search *f, const char *name)
{
	return name && !fnmatch(f->request->function, name, 0);
}

static bool linkage_name_matches(const struct point_search *f, Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));

	if (!name || !strstr(f->request->function, "::"))
		return name_matches(f, name);

	struct buf qualified = { 0 };

	buf_demangle(&qualified, name);

	bool matches = name_matches(f, buf_string(&qualified));

	buf_free(&qualified);
	return matches;
}

static bool is_requested(const struct point_search *f, Dwarf_Die *scope)
{
	return f->request->function &&
	       (name_matches(f, dwarf_diename(scope)) || linkage_name_matches(f, scope)) &&
	       (!f->request->file || same_file(die_file(scope, DW_AT_decl_file), f->request->file));
}

static bool is_found(const struct point_search *f, u64 address)
{
	vec_for_each(point, &f->points->list)
		if (point->address == address)
			return true;
	return false;
}

static void add_point(struct point_search *f, struct point point)
{
	if (f->result || !program_has_code_at(f->program, point.address) ||
	    is_found(f, point.address))
		return;
	if (f->points->list.count == POINTS_MAX)
		f->result = parser_fail(f->parser, f->request->point,
					"%.*s stands for more than %d places",
					SPAN_ARG(f->request->point), POINTS_MAX);
	else if (!vec_push(&f->points->list, point))
		f->result = error_nomem(f->parser->err);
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
static bool is_better_scope(struct point_search *f, Dwarf_Die *copy, struct point *point)
{
	u64 start, best;

	if (f->request->function)
		return f->line.file && is_requested(f, copy);
	if (!f->line.file)
		return true;
	if (!same_file(die_file(copy, DW_AT_decl_file), f->line.file) ||
	    !die_number(copy, DW_AT_decl_line, &start) || start > f->line.number)
		return false;
	return !same_file(die_file(&point->scope, DW_AT_decl_file), f->line.file) ||
	       !die_number(&point->scope, DW_AT_decl_line, &best) || best > f->line.number ||
	       best <= start;
}

static void find_scope(struct point_search *f, Dwarf_Die *parent, int depth, struct point *point)
{
	die_for_each_child(child, parent) {
		bool is_function = die_is_function(&child);
		bool is_here = is_function && dwarf_haspc(&child, point->address) > 0;

		if (is_here && dwarf_tag(&child) == DW_TAG_subprogram)
			*point = point_in(&child, &child, point->address);
		else if (is_here && point->has_dwarf && is_better_scope(f, &child, point))
			*point = point_in(&child, &point->function, point->address);
		if (depth < DIE_DEPTH_MAX)
			find_scope(f, &child, depth + 1, point);
	}
}

static bool is_optimized(Dwarf_Die *die, int depth)
{
	die_for_each_child(child, die)
		if (die_has_location_list(&child) ||
		    (depth < DIE_DEPTH_MAX && is_optimized(&child, depth + 1)))
			return true;
	return false;
}

static bool keeps_parameters_in_frame(Dwarf_Die *function)
{
	die_for_each_child(child, function) {
		Dwarf_Attribute location;
		Dwarf_Op *ops;
		size_t count;

		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return !dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &location),
						  &ops, &count) &&
			       count == 1 && ops[0].atom == DW_OP_fbreg;
	}
	return false;
}

/* The second row of the function's line table, which is where debuggers stop too. */
static u64 end_of_prologue(Dwarf_Die *unit, struct point *point)
{
	Dwarf_Lines *lines;
	size_t count;
	bool inside = false;

	if (dwarf_getsrclines(unit, &lines, &count))
		return point->address;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		bool ends_sequence = true, ends_prologue = false;
		Dwarf_Addr address = 0;

		dwarf_lineaddr(row, &address);
		dwarf_lineendsequence(row, &ends_sequence);
		dwarf_lineprologueend(row, &ends_prologue);
		if (inside)
			return dwarf_haspc(&point->function, address) > 0 ? address
									  : point->address;
		inside = address == point->address && !ends_sequence;
		if (inside && ends_prologue)
			break;
	}
	return point->address;
}

/* Unoptimized code describes only where the prologue will put the parameters. */
static void skip_prologue(struct point_search *f, struct point *point)
{
	const struct request *request = f->request;

	if (!point->has_dwarf || point->address != point->entry || request->is_return ||
	    !request_has_variables(request) || is_optimized(&point->function, 0) ||
	    (!keeps_parameters_in_frame(&point->function) && is_optimized(&f->unit, 0)))
		return;
	point->address = end_of_prologue(&f->unit, point);
	if (point->address != point->entry)
		notify(f->notifier, PTD_NOTICE_INFO,
		       "%s is not optimized, so the probe goes after its prologue, at +%" PRIu64,
		       point->name ? point->name : request->function,
		       point->address - point->entry);
}

static void fail_past_end(struct point_search *f)
{
	f->result =
		parser_fail(f->parser, f->request->point, "%.*s is past the end of the function",
			    SPAN_ARG(f->request->point));
}

static void visit_entry(struct point_search *f, Dwarf_Die *scope, Dwarf_Die *function)
{
	if (!is_requested(f, scope) || !program_has_code_at(f->program, die_entry(scope)))
		return;

	struct point point = point_in(scope, function, die_entry(scope) + f->request->offset);

	if (f->request->is_return && scope != function) {
		f->inlined_copies++;
	} else if (f->request->offset && dwarf_haspc(function, point.address) <= 0) {
		fail_past_end(f);
	} else {
		if (scope == function)
			skip_prologue(f, &point);
		add_point(f, point);
	}
}

static void add_line_point(struct point_search *f, u64 address)
{
	struct point point = { .address = address };

	if (program_has_code_at(f->program, address))
		find_scope(f, &f->unit, 0, &point);
	if (!point.has_dwarf)
		return;
	f->saw_line_inside |= is_requested(f, &point.scope);
	add_point(f, point);
}

static bool is_sought_line(const struct point_search *f, Dwarf_Die *die,
			   unsigned int file_attribute, unsigned int line_attribute)
{
	u64 number;

	return die_number(die, line_attribute, &number) && number == f->line.number &&
	       same_file(die_file(die, file_attribute), f->line.file);
}

/* A function's first line need not have a row in the line table, nor an inlined call. */
static void visit_line(struct point_search *f, Dwarf_Die *scope, Dwarf_Die *function UNUSED)
{
	if (is_sought_line(f, scope, DW_AT_decl_file, DW_AT_decl_line) ||
	    (!f->line_has_row && is_sought_line(f, scope, DW_AT_call_file, DW_AT_call_line)))
		add_line_point(f, die_entry(scope));
}

static void find_line(struct point_search *f)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&f->unit, &lines, &count))
		return;
	f->line_has_row = false;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		bool is_statement, ends_sequence;
		Dwarf_Addr address;
		const char *file;
		int number;

		if (!dwarf_lineno(row, &number) && (u64)number == f->line.number &&
		    !dwarf_linebeginstatement(row, &is_statement) && is_statement &&
		    !dwarf_lineendsequence(row, &ends_sequence) && !ends_sequence &&
		    (file = dwarf_linesrc(row, NULL, NULL)) && same_file(file, f->line.file) &&
		    !dwarf_lineaddr(row, &address)) {
			f->line_has_row = true;
			add_line_point(f, address);
		}
	}
	walk_scopes(f, &f->unit, NULL, 0, visit_line);
}

static void visit_for_line(struct point_search *f, Dwarf_Die *scope, Dwarf_Die *function UNUSED)
{
	u64 start;

	if (!is_requested(f, scope) || !die_entry(scope) ||
	    !die_number(scope, DW_AT_decl_line, &start))
		return;

	struct sought_line line = { die_file(scope, DW_AT_decl_file), start + f->request->line };

	if (f->line.file == line.file && f->line.number == line.number)
		return;
	f->line = f->sought = line;
	find_line(f);
}

static void find_in_dwarf(struct point_search *f)
{
	const struct request *request = f->request;

	for (Dwarf_CU *unit = NULL;
	     !f->result && die_next_unit(f->program->dwarf, &unit, &f->unit);) {
		f->line = (struct sought_line){ request->function ? NULL : request->file,
						(u64)request->line };
		if (request->function)
			walk_scopes(f, &f->unit, NULL, 0,
				    request->line ? visit_for_line : visit_entry);
		else
			find_line(f);
	}
	if (request->function && request->line && !f->saw_line_inside)
		f->points->list.count = 0;
}

/* The point at `address`, with its function's DWARF entry if it has one. */
static struct point point_at(struct point_search *f, u64 address)
{
	struct point point = { .address = address };

	for (Dwarf_CU *unit = NULL;
	     !point.has_dwarf && die_next_unit(f->program->dwarf, &unit, &f->unit);)
		if (dwarf_haspc(&f->unit, address) > 0)
			find_scope(f, &f->unit, 0, &point);
	return point;
}

static void add_symbol_point(struct point_search *f, const struct program_symbol *symbol,
			     const char *name)
{
	struct point point = point_at(f, symbol->address + f->request->offset);

	point.entry = symbol->address;
	point.name = span_copy(f->parser->arena, span_of(name));
	if (!point.name)
		f->result = error_nomem(f->parser->err);
	else if (symbol->size && f->request->offset >= symbol->size)
		fail_past_end(f);
	if (symbol->is_indirect && !is_found(f, point.address))
		notify(f->notifier, PTD_NOTICE_INFO,
		       "%s is an indirect function: this code only picks an implementation, once",
		       name);
	skip_prologue(f, &point);
	add_point(f, point);
}

static void find_in_symbols(struct point_search *f, bool old_versions)
{
	struct buf name = { 0 }, demangled = { 0 };
	struct program_symbol symbol;
	struct symbol_walk walk;

	for (symbol_walk_start(f->program, &walk);
	     !f->result && symbol_walk_next(&walk, &symbol);) {
		if (!symbol.is_function || symbol.is_old_version != old_versions)
			continue;
		name.size = demangled.size = 0;
		buf_append(&name, symbol.name.data, symbol.name.size);
		buf_demangle(&demangled, buf_string(&name));
		if (name_matches(f, buf_string(&name)) || name_matches(f, buf_string(&demangled)))
			add_symbol_point(f, &symbol, buf_string(&demangled));
	}
	buf_free(&name);
	buf_free(&demangled);
}

/* 0xNUMBER is a file offset, as in perf; or an address, if there is no code at that offset. */
static void find_address(struct point_search *f)
{
	struct program_symbol symbol;
	u64 address;

	if (f->program->is_kernel ||
	    !program_address_of(f->program, f->request->offset, &address) ||
	    !program_has_code_at(f->program, address))
		address = f->request->offset;

	struct point point = point_at(f, address);

	if (!point.has_dwarf && program_symbol_at(f->program, address, &symbol))
		point.entry = symbol.address;
	if (f->request->is_return && point.entry && point.entry != address)
		f->result = parser_fail(f->parser, f->request->point,
					"a return probe goes on a function's first instruction");
	add_point(f, point);
}

static int explain_absence(struct point_search *f)
{
	const struct request *request = f->request;
	struct probe_parser *p = f->parser;
	const char *path = f->program->path;

	if ((request->line || request->file) && !f->program->dwarf)
		return parser_fail(p, request->point,
				   "%s has no debug information, which files and "
				   "lines need: build it with -g, or use FUNCTION+OFFSET",
				   path);
	if (f->inlined_copies)
		return parser_fail(p, request->point,
				   "%s is inlined everywhere, so it never returns",
				   request->function);
	if (f->sought.file)
		return parser_fail(
			p, request->point, "%s has no code at its line %d, which is %s:%" PRIu64,
			request->function, request->line, f->sought.file, f->sought.number);
	if (request->function)
		return parser_fail(p, request->point, "there is no function %s%s%s in %s",
				   request->function, request->file ? " from " : "",
				   request->file ? request->file : "", path);
	return parser_fail(p, request->point, "there is no code at %.*s in %s",
			   SPAN_ARG(request->point), path);
}

int points_find(const struct program *program, const struct request *request,
		struct probe_parser *parser, const struct notifier *notifier, struct points *points)
{
	struct point_search f = { .program = program,
				  .request = request,
				  .parser = parser,
				  .notifier = notifier,
				  .points = points };
	bool symbols_can_tell = request->function && !request->file && !request->line;

	if (request->function || request->file)
		find_in_dwarf(&f);
	else
		find_address(&f);
	if (symbols_can_tell && !points->list.count)
		find_in_symbols(&f, false);
	if (symbols_can_tell && !points->list.count)
		find_in_symbols(&f, true);
	if (f.result)
		return f.result;
	if (!points->list.count)
		return explain_absence(&f);
	if (f.inlined_copies)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s is also inlined in %u places, which have no return", request->function,
		       f.inlined_copies);
	return 0;
}
