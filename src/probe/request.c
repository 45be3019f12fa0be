// SPDX-License-Identifier: GPL-2.0-only
#include "probe/request.h"

#include <ctype.h>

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
	while (text.size && !isalnum(text.data[text.size - 1]) && text.data[text.size - 1] != '_')
		text.size--;

	char *name = arena_copy(arena, text.data, text.size);

	for (size_t i = 0; name && i < text.size; i++)
		if (!isalnum(text.data[i]))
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

/* Up to the next modifier. A backslash quotes a character, and C++'s "::" needs none. */
static const char *take_name(struct arena *arena, struct span *text)
{
	char *name = arena_alloc(arena, text->size + 1), *out = name;

	while (name && text->size) {
		if (span_take_prefix(text, "::")) {
			out = put_literal(out, "::");
			continue;
		}
		if (strchr(":+@%;", text->data[0]))
			break;
		if (text->size > 1)
			span_take_prefix(text, "\\");
		*out++ = (char)text->data[0];
		*text = span_after(*text, 1);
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

static int parse_point(struct probe_parser *p, struct span text, struct request *request)
{
	struct span rest = text;
	const char *name = take_name(p->arena, &rest);
	bool has_line = rest.size && rest.data[0] == ':';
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
	if (!text.size || !(isalpha(text.data[0]) || text.data[0] == '_'))
		return 0;
	arg->kind = REQUEST_VARIABLE;
	arg->user_memory = span_strip_suffix(&text, "@user");
	arg->path = text;
	if (span_split(&arg->path, ':', &arg->cast) && !arg->cast.size)
		return parser_fail(p, word, "a type is missing after the ':'");
	arg->variable = span_copy(p->arena, span_take_until(&arg->path, "-.["));
	if (arg->variable)
		arg->name = named ? span_copy(p->arena, name)
				  : identifier_from(p->arena, default_field_name(text, arg));
	return arg->name ? 0 : error_nomem(p->err);
}

int request_parse(struct probe_parser *p, struct span text, struct request *request)
{
	struct span names, point, word;
	int result = 0;

	memset(request, 0, sizeof(*request));
	span_take_word(&text, &names);
	point = names;
	if (span_split(&names, '=', &point))
		result = parse_names(p, names, request);
	if (!result)
		result = parse_point(p, point, request);
	while (!result && span_take_word(&text, &word)) {
		if (request->arg_count == PROBE_ARGS_MAX)
			return parser_fail(p, word, "a probe takes at most %d arguments",
					   PROBE_ARGS_MAX);
		result = parse_arg(p, word, &request->args[request->arg_count++]);
	}
	return result;
}
