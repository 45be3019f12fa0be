// SPDX-License-Identifier: GPL-2.0-only
#include "probe/request.h"

#include "probe/source_name.h"

#define LINE_MAX_NUMBER 100000000

bool is_definition_line(struct span text)
{
	struct span head, name;

	if (!span_take_word(&text, &head) || span_has(head, '=') ||
	    !span_split(&head, ':', &name) || span_starts_with_digit(name) || span_has(name, ':'))
		return false;
	head = span_take_until(&head, "0123456789");
	return span_equals(head, "ptw") || (head.size == 1 && strchr("prfte", head.data[0]));
}

const char *identifier_from(struct arena *arena, struct span text)
{
	while (text.size && !is_word_char((char)text.data[text.size - 1]))
		text.size--;

	char *name = arena_copy(arena, text.data, text.size);

	for (size_t i = 0; name && i < text.size; i++)
		if (!is_word_char(name[i]))
			name[i] = '_';
	return name;
}

bool request_has_variables(const struct request *request)
{
	for (unsigned int i = 0; i < request->arg_count; i++)
		if (request->args[i].kind != REQUEST_FETCH)
			return true;
	return false;
}

/* Takes a name up to the next modifier, without the backslashes that quote its characters. */
static const char *take_name(struct arena *arena, struct span *text)
{
	struct span quoted = span_take_name(text, ":+@%;");
	char *name = arena_alloc(arena, quoted.size + 1), *out = name;

	for (size_t i = 0; name && i < quoted.size; i++) {
		if (quoted.data[i] == '\\' && i + 1 < quoted.size)
			i++;
		*out++ = (char)quoted.data[i];
	}
	return name;
}

static int parse_names(struct probe_parser *p, struct span names, struct request *request)
{
	struct span group = names, event = names;
	int result = 0;

	if (span_split(&group, ':', &event) || span_split(&group, '/', &event))
		result = probe_parse_group(p, group, &request->group);
	return result ? result : probe_parse_event(p, event, &request->event);
}

static int parse_modifier(struct probe_parser *p, struct span *text, struct request *request)
{
	struct span rest = *text;
	u64 line;

	*text = span_after(*text, 1);
	if (rest.data[0] == '@')
		return (request->file = take_name(p->arena, text)) ? 0 : error_nomem(p->err);

	struct span value = span_take_until(text, ":+@%;"), whole = { rest.data, 1 + value.size };

	if (rest.data[0] == ';')
		return parser_fail(p, rest,
				   "source patterns are not supported: give a line number");
	if (request->line || request->offset || request->is_return)
		return parser_fail(p, whole, "give only one of +OFFSET, :LINE and %%return");
	if (rest.data[0] == '+' && span_to_u64(value, &request->offset))
		return 0;
	if (rest.data[0] == ':' && span_to_u64(value, &line) && line <= LINE_MAX_NUMBER) {
		request->line = (int)line;
		return 0;
	}
	request->is_return = span_equals(whole, "%return");
	if (!request->is_return)
		return parser_fail(p, whole, "%.*s is not +OFFSET, :LINE or %%return",
				   SPAN_ARG(whole));
	return 0;
}

/* perf takes sdt_PROVIDER:NAME too, which differs from FUNCTION:LINE by its NAME. */
static bool is_marker(struct span text)
{
	if (span_take_prefix(&text, "%"))
		return true;
	return span_take_prefix(&text, "sdt_") &&
	       (span_take_name(&text, ":"), span_take_prefix(&text, ":")) && text.size &&
	       !span_starts_with_digit(text);
}

static int parse_marker(struct probe_parser *p, struct span text, struct request *request)
{
	request->point = text;
	if (!span_has(text, ':') || span_has(span_after(text, 1), '%') || span_has(text, '+'))
		return parser_fail(p, text,
				   "a marker is %%sdt_PROVIDER:NAME, with no offset or %%return");
	request->marker = span_copy(p->arena, text);
	return request->marker ? 0 : error_nomem(p->err);
}

static int parse_point(struct probe_parser *p, struct span text, struct request *request)
{
	struct span rest = text;
	const char *name = take_name(p->arena, &rest);
	bool has_line = span_starts_with(rest, ":");
	int result = name ? 0 : error_nomem(p->err);

	request->point = text;
	while (!result && rest.size && *name)
		result = parse_modifier(p, &rest, request);
	if (result)
		return result;
	if (!*name)
		return parser_fail(p, text,
				   "a probe starts with a function, FILE:LINE or 0xADDRESS");
	if (!strncmp(name, "0x", 2)) {
		if (request->line || request->offset || request->file ||
		    !span_to_u64(span_of(name), &request->offset))
			return parser_fail(p, text, "%.*s is not an address", SPAN_ARG(text));
	} else if (has_line && !request->file && strchr(name, '.')) {
		request->file = name;
	} else {
		request->function = name;
	}
	return 0;
}

/* The last member, or else the variable with its cast: it->id is id, and n:u8 is n_u8. */
static struct span default_field_name(struct span text, const struct request_arg *arg)
{
	struct span path = arg->path, name = span_of(arg->variable);

	if (!path.size)
		return text;
	while (span_take_until(&path, ">."), path.size) {
		path = span_after(path, 1);
		name = span_take_until(&path, "-.[");
	}
	return name;
}

static int parse_arg(struct probe_parser *p, struct span word, struct request_arg *arg)
{
	struct span name = word, text = word;
	bool named = span_split(&name, '=', &text);

	*arg = (struct request_arg){ .word = word };
	if (span_equals(word, "$params") || span_equals(word, "$vars"))
		arg->kind = span_equals(word, "$vars") ? REQUEST_LOCALS : REQUEST_PARAMETERS;
	if (!text.size ||
	    !(is_letter((char)text.data[0]) || text.data[0] == '_' || span_starts_with(text, "::")))
		return 0;
	arg->kind = REQUEST_VARIABLE;
	arg->user_memory = span_strip_suffix(&text, "@user");
	arg->cast = text;
	arg->path = span_take_name(&arg->cast, ":");
	if (span_take_prefix(&arg->cast, ":") && !arg->cast.size)
		return parser_fail(p, word, "a type is missing after the ':'");
	arg->variable = span_copy(p->arena, span_take_name(&arg->path, "-.["));
	if (arg->variable)
		arg->name = named ? span_copy(p->arena, name)
				  : identifier_from(p->arena, default_field_name(text, arg));
	return arg->name ? 0 : error_nomem(p->err);
}

int request_parse(struct probe_parser *p, struct span text, struct request *request)
{
	struct span word;
	int result = 0;

	memset(request, 0, sizeof(*request));
	text = span_trim(text);

	struct span point = span_take_name(&text, " \t\r\n"), rest = point;
	struct span names = span_take_name(&rest, "=");

	if (span_take_prefix(&rest, "=")) {
		point = rest;
		result = parse_names(p, names, request);
	}
	if (!result)
		result = is_marker(point) ? parse_marker(p, point, request)
					  : parse_point(p, point, request);
	while (!result && span_take_word(&text, &word)) {
		if (request->arg_count == PROBE_ARGS_MAX)
			return parser_fail(p, word, "a probe takes at most %d arguments",
					   PROBE_ARGS_MAX);
		result = parse_arg(p, word, &request->args[request->arg_count++]);
	}
	return result;
}

static bool take_line_number(struct span *text, int *line)
{
	u64 number;

	if (!span_to_u64(span_take_until(text, "+-"), &number) || number > LINE_MAX_NUMBER)
		return false;
	*line = (int)number;
	return true;
}

static bool parse_line_range(struct span text, struct line_request *request)
{
	if (!span_take_prefix(&text, ":") || !take_line_number(&text, &request->first))
		return false;
	if (!text.size)
		return true;

	bool is_count = text.data[0] == '+';

	text = span_after(text, 1);
	if (!take_line_number(&text, &request->last))
		return false;
	if (is_count)
		request->last += request->first - 1;
	return !text.size && request->first <= request->last;
}

int line_request_parse(struct probe_parser *p, struct span text, struct line_request *request)
{
	struct span rest = text;
	const char *name = take_name(p->arena, &rest);
	bool has_file = span_take_prefix(&rest, "@");

	*request = (struct line_request){ .text = text, .last = -1 };
	if (!name || (has_file && !(request->file = take_name(p->arena, &rest))))
		return error_nomem(p->err);
	if (!has_file && strpbrk(name, "./"))
		request->file = name;
	else
		request->function = name;
	if (!*name || (rest.size && !parse_line_range(rest, request)))
		return parser_fail(
			p, *name ? rest : text,
			"write FUNCTION[@FILE] or FILE, then :FIRST, :FIRST-LAST or :FIRST+COUNT");
	return 0;
}
