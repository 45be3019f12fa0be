// SPDX-License-Identifier: GPL-2.0-only
/* What debug information says can be probed: variables and lines, laid out as perf probe does. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/message.h"
#include "cli/probe_command.h"
#include "probe/die.h"
#include "probe/lines.h"
#include "probe/location.h"
#include "probe/scope.h"
#include "probe/types.h"
#include "probe/verdict.h"

#define SOURCE_LIMIT (256 * MIB)
#define LINES_AFTER_CODE 3
#define MARGIN "         "

struct variable_rows {
	VEC(const char *) list;
};

/* A source file, read from the top. */
struct source_text {
	char path[PATH_MAX];
	struct buf contents;
	struct span rest;
	int line; /* the number of the first line in `rest` */
	bool numbered_any;
};

static int require_dwarf(struct probe_run *c, const char *option)
{
	if (c->resolver.program->dwarf)
		return 0;
	return error_fail(
		&c->err, PTD_E_ARGUMENT,
		"%s has no debug information, which %s needs: build it with -g, or install its debug file",
		c->resolver.program->path, option);
}

/* Code that a compiler moved before its function's entry goes by its file offset. */
static void print_site(struct probe_run *c, const char *function, u64 entry, u64 address)
{
	u64 offset = address;

	buf_puts(&c->out, "@<");
	if (function && entry && entry <= address) {
		buf_text_string(&c->out, function);
		buf_printf(&c->out, "+%" PRIu64 ">", address - entry);
		return;
	}
	if (!c->is_kernel)
		elf_file_offset(&c->resolver.program->image, address, &offset);
	buf_printf(&c->out, "0x%" PRIx64 ">", offset);
}

/* Such a variable has a place, so perf lists it, but a probe here cannot read the whole. */
static bool is_nearly_readable(const struct variable_query *query)
{
	return query->location_problem == location_in_pieces ||
	       query->location_problem == location_not_set_yet;
}

/* `variable` is NULL for a marker's argument. Only --ptwrite lists what is optimized out. */
static int add_row(struct probe_run *c, struct point *point, const char *name, Dwarf_Die *variable,
		   struct variable_rows *rows)
{
	struct request_arg arg = { .name = name, .variable = name };
	struct variable_query query = { .program = c->resolver.program,
					.arg = &arg,
					.parser = &c->resolver.parser,
					.variable = variable };
	struct buf row = { 0 }, type = { 0 };
	struct variable_fetch value;
	int result = variable_fetch(&query, point, &value);

	if (result == PTD_E_NOMEM)
		return result;
	if (result && !is_nearly_readable(&query) && !c->resolver.ptwrite)
		return 0;
	if (variable)
		die_print_type(variable, &type);
	else
		buf_puts(&type, result ? "?" : value.type);
	buf_escape_text(&row, type.data, type.size);
	buf_putc(&row, '\t');
	buf_text_string(&row, name);
	if (result) {
		buf_printf(&row, "\t%s%s", c->resolver.ptwrite ? "no: " : "", c->err.message);
	} else if (c->resolver.ptwrite) {
		buf_putc(&row, '\t');
		verdict_on_value(&value, &row);
	}

	const char *copy = span_copy(c->resolver.parser.arena, span_of_buf(&row));
	bool ok = copy && !row.failed && !type.failed && vec_push(&rows->list, copy);

	buf_free(&row);
	buf_free(&type);
	return ok ? 0 : error_nomem(&c->err);
}

static int gather_rows(struct probe_run *c, struct point *point, struct variable_rows *rows)
{
	unsigned int count = point->marker.name
				     ? sdt_argument_count(&point->marker, c->resolver.program->arch)
				     : 0;
	struct variables locals = { 0 };
	int result = point->has_dwarf ? scope_list_locals(point, &locals, &c->err) : 0;

	vec_for_each(local, &locals.list)
		if (!result)
			result = add_row(c, point, local->name, &local->die, rows);
	for (unsigned int number = 1; !result && number <= count; number++) {
		char name[sizeof("arg") + DIGITS_MAX];

		snprintf(name, sizeof(name), "arg%u", number);
		result = add_row(c, point, name, NULL, rows);
	}
	vec_free(&locals.list);
	return result;
}

static int compare_rows(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int print_variables_at(struct probe_run *c, struct point *point)
{
	struct variable_rows rows = { 0 };
	int result = gather_rows(c, point, &rows);

	buf_putc(&c->out, '\t');
	print_site(c, point->has_dwarf ? dwarf_diename(&point->function) : point->name,
		   point->entry, point->address);
	if (c->resolver.ptwrite) {
		buf_putc(&c->out, '\t');
		if (point->marker.name)
			verdict_on_marker(c->resolver.program, &point->marker, &c->out);
		else
			verdict_on_site(c->resolver.program, point->address, &c->out);
	}
	buf_putc(&c->out, '\n');
	vec_sort(&rows.list, compare_rows);
	vec_for_each(row, &rows.list)
		buf_printf(&c->out, "\t\t%s\n", *row);
	if (!rows.list.count)
		buf_puts(&c->out, "\t\t(No matched variables)\n");
	vec_free(&rows.list);
	return result;
}

static int check_place(struct probe_run *c, struct request *request)
{
	struct probe_parser *parser = &c->resolver.parser;

	if (request->arg_count)
		return parser_fail(parser, request->args[0].word,
				   "-V takes a place, without values");
	if (request->is_return)
		return parser_fail(parser, request->point,
				   "a return probe can fetch only $retval and globals");
	if (!program_has_known_registers(c->resolver.program))
		return parser_fail(parser, request->point,
				   "variables can be found only in x86-64, arm64 and s390x code");
	return request->marker ? 0 : require_dwarf(c, "-V");
}

int probe_show_variables(struct probe_run *c, const char *place)
{
	struct resolver *r = &c->resolver;
	struct points points = { 0 };
	struct request request;
	int result = request_parse(&r->parser, span_of(place), &request);

	if (!result)
		result = check_place(c, &request);

	/* A probe that fetches variables may be moved past the prologue, so ask as for one. */
	request.args[0].kind = REQUEST_LOCALS;
	request.arg_count = 1;
	if (!result)
		result = points_find(r->program, &request, &r->parser, &r->notifier, &points);
	buf_puts(&c->out, "Available variables at ");
	buf_text_string(&c->out, place);
	buf_putc(&c->out, '\n');
	vec_for_each(point, &points.list)
		if (!result)
			result = print_variables_at(c, point);
	vec_free(&points.list);
	return result;
}

/* With --source, tries ever shorter ends of the recorded path in that directory. */
static void find_source(const struct probe_run *c, const struct line_block *block,
			struct source_text *source)
{
	for (const char *end = block->file; c->source_directory && *end;
	     end = strchrnul(end, '/')) {
		end += *end == '/';
		snprintf(source->path, sizeof(source->path), "%s/%s", c->source_directory, end);
		if (!access(source->path, R_OK))
			return;
	}

	bool is_relative = block->file[0] != '/' && block->directory;

	snprintf(source->path, sizeof(source->path), "%s%s%s", is_relative ? block->directory : "",
		 is_relative ? "/" : "", block->file);

	/* Distributions record a relative directory, and libdw puts it before the file already. */
	if (is_relative && block->directory[0] != '/' && access(source->path, R_OK))
		snprintf(source->path, sizeof(source->path), "%s", block->file);
}

static int open_source(struct probe_run *c, const struct line_block *block,
		       struct source_text *source)
{
	find_source(c, block, source);

	int result = read_whole_file(source->path, SOURCE_LIMIT, &source->contents, &c->err);

	if (result == PTD_E_NOMEM)
		return result;
	if (result)
		message("%s; showing only the line numbers (--source DIR says where the file is)",
			c->err.message);
	source->rest = result ? span_of("") : span_of_buf(&source->contents);
	source->line = 1;
	span_take_prefix(&source->rest, BYTE_ORDER_MARK);
	return 0;
}

/* Lines are asked for in rising order. False past the end of the file. */
static bool source_line(struct source_text *source, int number, struct span *text)
{
	while (source->rest.size && source->line <= number) {
		*text = span_take_until(&source->rest, "\r\n");
		span_take_prefix(&source->rest, "\r");
		span_take_prefix(&source->rest, "\n");
		if (source->line++ == number)
			return true;
	}
	*text = span_of("");
	return false;
}

/* Escapes all that is unsafe for a terminal, but keeps tabs. */
static void print_source_text(struct buf *out, struct span text)
{
	for (struct span after; span_split(&text, '\t', &after); text = after) {
		buf_escape_text(out, text.data, text.size);
		buf_putc(out, '\t');
	}
	buf_escape_text(out, text.data, text.size);
	buf_putc(out, '\n');
}

static void print_unnumbered(struct buf *out, struct source_text *source, int first, int last)
{
	struct span text;

	for (int line = MAX(first, source->line); line <= last && source_line(source, line, &text);
	     line++) {
		buf_puts(out, MARGIN);
		print_source_text(out, text);
	}
}

static void print_verdicts(struct probe_run *c, const struct line_site *site,
			   const struct line_site *end)
{
	for (; site < end; site++) {
		buf_puts(&c->out, MARGIN "  ");
		print_site(c, site->function, site->entry, site->address);
		buf_putc(&c->out, '\t');
		verdict_on_site(c->resolver.program, site->address, &c->out);
		buf_putc(&c->out, '\n');
	}
}

static void print_heading(struct buf *out, const struct line_request *request,
			  const struct line_block *block, const char *path)
{
	buf_putc(out, '<');
	if (request->function) {
		buf_text_string(out, block->function ? block->function : request->function);
		buf_putc(out, '@');
	}
	buf_text_string(out, path);
	buf_printf(out, ":%d>\n", request->first);
}

/* The sites from `site` to `end` are those of one block. */
static void print_block(struct probe_run *c, const struct line_request *request, int origin,
			struct source_text *source, const struct line_site *site,
			const struct line_site *end)
{
	int first = origin + request->first, last_numbered = site->line;

	for (const struct line_site *next = site; site < end; site = next) {
		bool has_own_code = false;
		struct span text;

		for (; next < end && next->line == site->line; next++)
			has_own_code |= !next->is_shared;

		/* If all lines share their code, as when inlined, the last gets a number. */
		if (!has_own_code && (next < end || source->numbered_any))
			continue;
		source->numbered_any = true;
		print_unnumbered(&c->out, source, first, site->line - 1);
		source_line(source, site->line, &text);
		buf_printf(&c->out, "%7d  ", site->line - origin);
		print_source_text(&c->out, text);
		if (c->resolver.ptwrite)
			print_verdicts(c, site, next);
		last_numbered = site->line;
	}
	print_unnumbered(&c->out, source, first,
			 request->last >= 0 ? origin + request->last
					    : last_numbered + LINES_AFTER_CODE);
}

int probe_show_lines(struct probe_run *c, const char *range)
{
	struct line_listing listing = { 0 };
	struct line_request request;
	int result = line_request_parse(&c->resolver.parser, span_of(range), &request);

	if (!result)
		result = require_dwarf(c, "-L");
	if (!result)
		result = lines_find(c->resolver.program, &request, &c->resolver.parser, &listing);
	for (size_t start = 0, end = 0; !result && start < listing.sites.count; start = end) {
		const struct line_site *sites = listing.sites.items;
		const struct line_block *block = &listing.blocks.items[sites[start].block];
		struct source_text source = { 0 };

		while (end < listing.sites.count && sites[end].block == sites[start].block)
			end++;
		result = open_source(c, block, &source);
		print_heading(&c->out, &request, block, source.path);
		print_block(c, &request, block->origin, &source, sites + start, sites + end);
		buf_free(&source.contents);
	}
	vec_free(&listing.blocks);
	vec_free(&listing.sites);
	return result;
}
