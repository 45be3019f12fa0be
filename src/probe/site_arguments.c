// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site_arguments.h"

#include <stdio.h>

#include "probe/variable.h"

/* perf's mark for a variable that some of an event's sites lack. */
#define ABSENT_NUMBER "\\0xdeade12d"
#define ABSENT_STRING "\\\"(optimized-out)\""

/* The sites that share a name, and so must have the same arguments. */
struct event_sites {
	struct resolver *resolver;
	const struct request *request;
	struct point *points;
	size_t count;
	struct buf *lines;		/* one for each point */
	struct variables *locals;	/* one list for each point */
	struct variable_fetch *fetches; /* of the current variable, one for each point */
};

/* Fills e->fetches, and points `*found` at one that has a value. PTD_E_ABSENT if none has. */
static int fetch_everywhere(struct event_sites *e, const struct request_arg *arg,
			    const struct variable_fetch **found)
{
	struct resolver *r = e->resolver;
	struct variable_query query = { .program = r->program,
					.arg = arg,
					.parser = &r->parser,
					.is_return = e->request->is_return };

	*found = NULL;
	for (size_t i = e->count; i--;) {
		e->fetches[i] = (struct variable_fetch){ 0 };
		query.locals = &e->locals[i];

		int result = variable_fetch(&query, &e->points[i], &e->fetches[i]);

		if (!result)
			*found = &e->fetches[i];
		else if (result != PTD_E_ABSENT)
			return result;
	}
	return *found ? 0 : PTD_E_ABSENT;
}

static int add_variable(struct event_sites *e, const struct request_arg *arg)
{
	const struct notifier *notifier = &e->resolver->notifier;
	const struct variable_fetch *found;
	int result = fetch_everywhere(e, arg, &found);
	size_t missing = 0;

	if (result)
		return result;

	bool is_string = strstr(found->type, "string");
	struct variable_fetch absent = { .fetch = is_string ? ABSENT_STRING : ABSENT_NUMBER,
					 .type = is_string ? "string" : found->type };

	for (size_t i = 0; i < e->count; i++) {
		const struct variable_fetch *own = e->fetches[i].fetch ? &e->fetches[i] : &absent;

		missing += own == &absent;
		buf_printf(&e->lines[i], " %s=%s%s%s", arg->name, own->fetch, *own->type ? ":" : "",
			   own->type);
	}
	/* No constant can stand in for an array. */
	if (missing && strchr(found->type, '['))
		return PTD_E_ABSENT;
	if (missing)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s is optimized out at %zu of the %zu sites, which send %s in its place",
		       arg->variable, missing, e->count, absent.fetch + 1);
	if (found->loses_sign)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s is signed, but the kernel reads bits as unsigned", arg->name);
	if (found->cast)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s is recorded as an integer: decode it with --as %s=%s", arg->name,
		       arg->name, found->cast);
	return 0;
}

/* For $params, $vars and a marker's arguments, which take what can be had and name the rest. */
static int add_if_available(struct event_sites *e, struct span word, const char *name)
{
	struct request_arg arg = { .word = word, .name = name, .variable = name };
	int result = add_variable(e, &arg);

	if (result != PTD_E_ABSENT)
		return result;
	notify(&e->resolver->notifier, PTD_NOTICE_INFO, "%.*s leaves one out: %s", SPAN_ARG(word),
	       e->resolver->parser.err->message);
	return 0;
}

static int add_all_variables(struct event_sites *e, const struct request_arg *all)
{
	struct variables variables = { 0 };
	int result = 0;

	for (size_t i = 0; !result && i < e->count; i++)
		if (e->points[i].has_dwarf)
			result = scope_list_locals(&e->points[i], &variables,
						   e->resolver->parser.err);
	vec_for_each(local, &variables.list)
		if (!result && (all->kind == REQUEST_LOCALS || local->is_parameter))
			result = add_if_available(e, all->word, local->name);
	vec_free(&variables.list);
	return result;
}

static int add_marker_arguments(struct event_sites *e)
{
	size_t size_before = e->lines[0].size;
	unsigned int most = 0;
	int result = 0;

	for (size_t i = 0; i < e->count; i++) {
		unsigned int count =
			sdt_argument_count(&e->points[i].marker, e->resolver->program->arch);

		most = MAX(most, count);
	}
	for (unsigned int number = 1; !result && number <= most; number++) {
		char name[sizeof("arg") + DIGITS_MAX];

		snprintf(name, sizeof(name), "arg%u", number);
		result = add_if_available(e, e->request->point, name);
	}

	/* The kernel wants an argument of every ptwrite probe. */
	bool needs_constant = e->resolver->ptwrite && e->lines[0].size == size_before;

	for (size_t i = 0; needs_constant && i < e->count; i++)
		buf_puts(&e->lines[i], " \\0");
	return result;
}

static bool names_no_values(const struct request *request)
{
	for (unsigned int i = 0; i < request->arg_count; i++)
		if (!span_equals(request->args[i].word, "%nopace") &&
		    !span_equals(request->args[i].word, "%multinop"))
			return false;
	return true;
}

static int add_argument(struct event_sites *e, const struct request_arg *arg)
{
	if (arg->kind == REQUEST_VARIABLE) {
		int result = add_variable(e, arg);

		return result == PTD_E_ABSENT ? PTD_E_ARGUMENT : result;
	}
	if (arg->kind != REQUEST_FETCH)
		return add_all_variables(e, arg);
	for (size_t i = 0; i < e->count; i++) {
		buf_putc(&e->lines[i], ' ');
		buf_append(&e->lines[i], arg->word.data, arg->word.size);
	}
	return 0;
}

int site_arguments_print(struct resolver *r, const struct request *request, struct point *points,
			 size_t count, struct buf *lines)
{
	struct event_sites e = { r,
				 request,
				 points,
				 count,
				 lines,
				 .locals = calloc(count, sizeof(*e.locals)),
				 .fetches = calloc(count, sizeof(*e.fetches)) };
	int result = e.locals && e.fetches ? 0 : error_nomem(r->parser.err);

	for (size_t i = 0; !result && i < count && request_has_variables(request); i++)
		if (points[i].has_dwarf)
			result = scope_list_locals(&points[i], &e.locals[i], r->parser.err);
	for (unsigned int i = 0; !result && i < request->arg_count; i++)
		result = add_argument(&e, &request->args[i]);
	if (!result && request->marker && names_no_values(request))
		result = add_marker_arguments(&e);
	for (size_t i = 0; e.locals && i < count; i++)
		vec_free(&e.locals[i].list);
	free(e.locals);
	free(e.fetches);
	return result;
}
