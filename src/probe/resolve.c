// SPDX-License-Identifier: GPL-2.0-only
#include "probe/resolve.h"

#include <inttypes.h>
#include <stdio.h>

#include "probe/site_arguments.h"
#include "probe/site_check.h"
#include "probe/source_name.h"
#include "probe/variable.h"

static bool has_wildcard(const struct request *request)
{
	return request->function && name_has_wildcard(request->function);
}

static void print_group(const struct resolver *r, const struct request *request, struct buf *out)
{
	if (request->group) {
		buf_puts(out, request->group);
		return;
	}
	buf_puts(out, "probe");
	if (!r->program || r->program->is_kernel)
		return;
	buf_putc(out, '_');
	for (const char *c = strrchr(r->program->path, '/') + 1; is_word_char(*c); c++)
		buf_putc(out, *c);
}

static int print_marker_names(struct resolver *r, const struct request *request,
			      const struct sdt_marker *marker, struct buf *out)
{
	const char *provider = identifier_from(r->parser.arena, span_of(marker->provider));
	const char *name = identifier_from(r->parser.arena, span_of(marker->name));

	if (!provider || !name)
		return error_nomem(r->parser.err);
	buf_printf(out, "%s%.*s/%.*s ", request->group ? "" : "sdt_",
		   PROBE_NAME_MAX - (request->group ? 0 : (int)strlen("sdt_")),
		   request->group ? request->group : provider, PROBE_NAME_MAX,
		   request->event ? request->event : name);
	return 0;
}

/* `point` is NULL for a probe that the kernel finds by name. */
static int print_head(struct resolver *r, const struct request *request, const struct point *point,
		      struct buf *out)
{
	const char *function = request->function;

	if (!function || has_wildcard(request))
		function = point ? point->name : NULL;
	buf_puts(out, r->ptwrite ? "ptw:" : request->is_return ? "r:" : "p:");
	if (point && request->marker)
		return print_marker_names(r, request, &point->marker, out);
	print_group(r, request, out);
	buf_putc(out, '/');
	if (request->event) {
		buf_puts(out, request->event);
	} else if (!request->function && !request->file) {
		buf_printf(out, "abs_%" PRIx64, request->offset);
	} else {
		struct span name = span_of(function ? function : "anonymous");
		const char *event = identifier_from(r->parser.arena, span_take_until(&name, ".@"));

		if (!event)
			return error_nomem(r->parser.err);
		buf_printf(out, "%.*s", (int)(PROBE_NAME_MAX - strlen("__return")), event);
		if (request->function && request->line)
			buf_printf(out, "_L%d", request->line);
	}
	buf_puts(out, request->is_return ? "__return " : " ");
	return 0;
}

/* Counting from _text survives KASLR, and tells static functions of one name apart. */
static int print_kernel_site(struct resolver *r, const struct point *point, struct buf *out)
{
	struct program_symbol symbol;
	u64 text;

	if (program_symbol_address(r->program, "_text", &text) && text <= point->address)
		buf_printf(out, "_text+%" PRIu64, point->address - text);
	else if (program_symbol_at(r->program, point->address, &symbol))
		buf_printf(out, "%.*s+%" PRIu64, SPAN_ARG(symbol.name),
			   point->address - symbol.address);
	else
		return error_fail(r->parser.err, PTD_E_FORMAT, "%s has no symbol table",
				  r->program->path);
	return 0;
}

static int check_boundary(struct resolver *r, const struct request *request,
			  const struct point *point)
{
	u64 start;

	if (!request->offset ||
	    is_instruction_start(r->program, point->entry, point->address, &start))
		return 0;

	int result = parser_fail(
		&r->parser, request->point,
		"%.*s is inside an instruction, where a probe would corrupt the program: subtract %" PRIu64,
		SPAN_ARG(request->point), point->address - start);

	if (r->installing || r->ptwrite)
		return result;
	notify(&r->notifier, PTD_NOTICE_INFO, "%s", r->parser.err->message);
	return 0;
}

static int print_site(struct resolver *r, const struct request *request, const struct point *point,
		      struct buf *out)
{
	int result = check_boundary(r, request, point);
	u64 offset;

	if (!result)
		result = print_head(r, request, point, out);
	if (result)
		return result;
	if (r->program->is_kernel)
		return print_kernel_site(r, point, out);
	if (!elf_file_offset(&r->program->image, point->address, &offset))
		return error_fail(r->parser.err, PTD_E_FORMAT, "%s holds no code",
				  r->program->path);
	buf_printf(out, "%s:0x%" PRIx64, r->program->path, offset);
	if (!point->marker.semaphore)
		return 0;
	if (r->ptwrite)
		return parser_fail(&r->parser, request->point,
				   SDT_SEMAPHORE_PROBLEM ": use a classic probe");
	if (!elf_file_offset(&r->program->image, point->marker.semaphore, &offset))
		return error_fail(r->parser.err, PTD_E_FORMAT,
				  "the semaphore of %s:%s, at 0x%" PRIx64 ", is not in the file",
				  point->marker.provider, point->marker.name,
				  point->marker.semaphore);
	buf_printf(out, "(0x%" PRIx64 ")", offset);
	return 0;
}

/* Overloads, and static functions of one name, can differ in type and so need an event each. */
static int make_name_unique(struct resolver *r, struct probe_def *def)
{
	const char *base = def->event;
	unsigned int suffix = 0;

	for (size_t i = 0; i < r->defs.count;) {
		const struct probe_def *other = &r->defs.items[i++];
		char name[PROBE_NAME_MAX + 1];

		if (other->is_removal || strcmp(other->event, def->event) != 0 ||
		    strcmp(other->group, def->group) != 0 || probe_def_same_event(other, def))
			continue;
		snprintf(name, sizeof(name), "%.52s_%u", base, ++suffix);
		def->event = span_copy(r->parser.arena, span_of(name));
		if (!def->event)
			return error_nomem(r->parser.err);
		i = 0;
	}
	return 0;
}

static bool was_defined_with(const struct resolver *r, const struct probe_arg *arg)
{
	vec_for_each(def, &r->defs)
		for (unsigned int i = 0; def->kind == PROBE_PTWRITE && i < def->arg_count; i++)
			if (!strcmp(def->args[i].name, arg->name) &&
			    !strcmp(def->args[i].body, arg->body))
				return true;
	return false;
}

static void warn_of_memory_reads(struct resolver *r, const struct probe_def *def)
{
	for (unsigned int i = 0; def->kind == PROBE_PTWRITE && i < def->arg_count; i++) {
		const struct probe_arg *arg = &def->args[i];
		struct error warning;

		if (ptwrite_arg_is_risky(arg, &warning) && !was_defined_with(r, arg))
			notify(&r->notifier, PTD_NOTICE_INFO, "warning: %s=%s: %s", arg->name,
			       arg->body, warning.message);
	}
}

/* Generated lines go through the one parser, so that they meet the same rules as any other. */
static int accept_line(struct resolver *r, const struct request *request, struct buf *line)
{
	struct probe_def def;
	int result = line->failed ? error_nomem(r->parser.err)
				  : probe_def_parse(&r->parser, span_of_buf(line), &def);

	r->parser.fault = (struct span){ 0 };
	if (!result && r->ptwrite) {
		r->parser.fault = request->point;
		result = check_ptwrite_site(r->program, &def, &r->notifier, r->parser.err);
	}
	if (!result)
		warn_of_memory_reads(r, &def);
	if (!result)
		result = make_name_unique(r, &def);
	if (!result && !vec_push(&r->defs, def))
		result = error_nomem(r->parser.err);
	return result;
}

/* The points are the sites of one event. */
static int resolve_event(struct resolver *r, const struct request *request, struct point *points,
			 size_t count)
{
	struct buf *lines = calloc(count, sizeof(*lines));
	int result = 0;

	if (!lines)
		return error_nomem(r->parser.err);
	for (size_t i = 0; !result && i < count; i++)
		result = print_site(r, request, &points[i], &lines[i]);
	if (!result)
		result = site_arguments_print(r, request, points, count, lines);
	for (size_t i = 0; !result && i < count; i++)
		result = accept_line(r, request, &lines[i]);
	for (size_t i = 0; i < count; i++)
		buf_free(&lines[i]);
	free(lines);
	return result;
}

static bool same_name(const struct point *a, const struct point *b)
{
	return a->name && b->name && !strcmp(a->name, b->name) &&
	       (!a->marker.name || !strcmp(a->marker.provider, b->marker.provider));
}

/* Moves the points that share the first one's name to the front, in order, and counts them. */
static size_t group_by_name(struct point *points, size_t count)
{
	size_t gathered = 1;

	for (size_t i = 1; i < count; i++) {
		struct point point = points[i];

		if (!same_name(&point, &points[0]))
			continue;
		memmove(&points[gathered + 1], &points[gathered], (i - gathered) * sizeof(point));
		points[gathered++] = point;
	}
	return gathered;
}

static int check_program(struct resolver *r, const struct request *request)
{
	const struct program *program = r->program;
	struct probe_parser *p = &r->parser;

	if (!program->is_kernel && strpbrk(program->path, " \t\n#"))
		return error_fail(p->err, PTD_E_ARGUMENT,
				  "tracefs cannot take a path with a space or "
				  "'#', as in %s: probe a hard link to it",
				  program->path);
	for (unsigned int i = 0; i < request->arg_count; i++) {
		struct span word = request->args[i].word;

		if (request->args[i].kind == REQUEST_FETCH)
			continue;
		if (!program->dwarf &&
		    !(request->marker && request->args[i].kind == REQUEST_VARIABLE &&
		      marker_argument_number(request->args[i].variable)))
			return parser_fail(p, word,
					   "%s has no debug information, which %.*s needs: build "
					   "it with -g, or name a register",
					   program->path, SPAN_ARG(word));
		if (!program_has_known_registers(program))
			return parser_fail(p, word,
					   "variables can be found only in x86-64, arm64 and "
					   "s390x code: name a register");
	}
	return 0;
}

static int resolve_in_program(struct resolver *r, const struct request *request)
{
	struct points points = { 0 };
	int result = check_program(r, request);

	if (!result)
		result = points_find(r->program, request, &r->parser, &r->notifier, &points);
	for (size_t done = 0, count; !result && done < points.list.count; done += count) {
		struct point *first = &points.list.items[done];

		count = points.list.count - done;
		if ((has_wildcard(request) || request->marker) && !request->event)
			count = group_by_name(first, count);
		result = resolve_event(r, request, first, count);
	}
	vec_free(&points.list);
	return program_check_memory(r->program, result, r->parser.err);
}

/* The kernel finds the symbol, and with BTF also the parameters. */
static int resolve_by_name(struct resolver *r, const struct request *request)
{
	struct buf line = { 0 };

	if (request->file || request->line || has_wildcard(request))
		return parser_fail(&r->parser, request->point,
				   "files, lines and wildcards need -x FILE or -k VMLINUX");

	int result = print_head(r, request, NULL, &line);

	if (request->function)
		buf_printf(&line, "%s+%" PRIu64, request->function, request->offset);
	else
		buf_0x(&line, request->offset);
	for (unsigned int i = 0; i < request->arg_count; i++) {
		const struct request_arg *arg = &request->args[i];
		struct span word = arg->kind == REQUEST_PARAMETERS ? span_of("$arg*") : arg->word;

		buf_putc(&line, ' ');
		buf_append(&line, word.data, word.size);
	}
	if (!result)
		result = accept_line(r, request, &line);
	buf_free(&line);
	return result;
}

int resolve_request(struct resolver *r, struct span text)
{
	struct request request;

	r->parser.fault = (struct span){ 0 };

	int result = request_parse(&r->parser, text, &request);

	if (result)
		return result;
	if (r->ptwrite && (!r->program || r->program->is_kernel))
		return error_fail(r->parser.err, PTD_E_ARGUMENT,
				  "--ptwrite requires -x: these probes are for user programs");
	if (request.marker && (!r->program || r->program->is_kernel))
		return parser_fail(&r->parser, request.point, "a marker needs -x FILE");
	if (r->ptwrite && request.is_return)
		return parser_fail(&r->parser, request.point,
				   "ptwrite probes are entry-only (no %%return)");
	return r->program ? resolve_in_program(r, &request) : resolve_by_name(r, &request);
}

/* The line may be meant for another machine, so a file that is not here is no error. */
static int check_file_of(struct resolver *r, struct span text, const struct probe_def *def)
{
	struct program program;
	struct error cause;
	int result = program_open(&program, def->target, false, &cause);

	if (result == PTD_E_NOMEM)
		return error_nomem(r->parser.err);
	if (result) {
		notify(&r->notifier, PTD_NOTICE_INFO, "the instruction is not checked: %s",
		       cause.message);
		if (def->multinop && def->offset % PTW_MULTINOP_ALIGNMENT)
			notify(&r->notifier, PTD_NOTICE_INFO,
			       "if five one-byte NOPs are there, %%multinop needs them aligned to %d bytes",
			       PTW_MULTINOP_ALIGNMENT);
		return 0;
	}

	result = check_ptwrite_site(&program, def, &r->notifier, r->parser.err);
	span_take_word(&text, &r->parser.fault);
	span_take_word(&text, &r->parser.fault);
	program_close(&program);
	return result;
}

int resolve_line(struct resolver *r, struct span text)
{
	struct probe_def def;
	int result = probe_def_parse(&r->parser, text, &def);

	if (!result && def.kind == PROBE_PTWRITE)
		result = check_file_of(r, text, &def);
	if (!result)
		warn_of_memory_reads(r, &def);
	if (!result && !vec_push(&r->defs, def))
		result = error_nomem(r->parser.err);
	return result;
}
