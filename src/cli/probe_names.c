// SPDX-License-Identifier: GPL-2.0-only
/* The names in a program that a probe can start from: its functions and SDT markers. */
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "cli/message.h"
#include "cli/probe_command.h"
#include "cli/suggest.h"
#include "probe/functions.h"
#include "probe/verdict.h"

#define DEFAULT_FILTER "!_*" /* as in perf probe */
#define SUGGESTIONS_MAX 5
#define SUGGESTED_NAME_MAX 256

/* One pattern of a filter such as "a* & !ab* | c*", in which & binds tighter than |. */
struct filter_term {
	struct name_pattern pattern;
	bool is_negated;
	bool ends_alternative;
};

struct name_filter {
	VEC(struct filter_term) terms;
};

static bool name_filter_parse(struct probe_run *c, struct span text, struct name_filter *filter)
{
	do {
		struct span word = span_trim(span_take_name(&text, "&|"));
		struct filter_term term = { .is_negated = span_take_prefix(&word, "!"),
					    .ends_alternative = !text.size || text.data[0] == '|' };
		const char *glob = span_copy(c->resolver.parser.arena, span_trim(word));

		if (!glob)
			return false;
		term.pattern = name_pattern_for(glob);
		if (!vec_push(&filter->terms, term) ||
		    !function_pattern_prepare(&vec_last(&filter->terms)->pattern,
					      c->resolver.program))
			return false;
	} while (span_take_prefix(&text, "&") || span_take_prefix(&text, "|"));
	return true;
}

/* Only a whole name excludes, so that the default does not hide ns::_helper. */
static bool name_filter_accepts(const struct name_filter *filter, const char *name)
{
	bool all = true;

	vec_for_each(term, &filter->terms) {
		enum name_match match = name_pattern_match(&term->pattern, name);

		all &= term->is_negated ? match != NAME_MATCHES : match != NAME_DIFFERS;
		if (term->ends_alternative && all)
			return true;
		all |= term->ends_alternative;
	}
	return false;
}

static void print_functions(struct probe_run *c, const struct function_search *all,
			    const struct name_filter *filter)
{
	const struct found_symbol *previous = NULL;

	vec_for_each(found, &all->symbols) {
		if ((previous && !strcmp(previous->name, found->name) &&
		     (!c->resolver.ptwrite || previous->symbol.address == found->symbol.address)) ||
		    !name_filter_accepts(filter, found->name))
			continue;
		previous = found;
		buf_text_string(&c->out, found->name);
		if (c->resolver.ptwrite) {
			buf_putc(&c->out, '\t');
			verdict_on_site(c->resolver.program, found->symbol.address, &c->out);
		}
		buf_putc(&c->out, '\n');
	}
}

int probe_show_functions(struct probe_run *c, const char *pattern)
{
	struct function_search all = { .program = c->resolver.program,
				       .arena = c->resolver.parser.arena,
				       .keeps_mangled = c->no_demangle };
	struct name_filter filter = { 0 };
	size_t size_before = c->out.size;
	bool ok = name_filter_parse(c, span_of(pattern ? pattern : DEFAULT_FILTER), &filter) &&
		  function_search_all(&all, false);

	if (ok)
		print_functions(c, &all, &filter);
	if (ok && !c->out.failed && c->out.size == size_before) {
		error_set(&c->err, "no symbol of %s matches %s", c->elf,
			  pattern ? pattern : DEFAULT_FILTER);
		ok = !pattern || probe_suggest_functions(c, pattern);
		message("%s", c->err.message);
	}
	vec_for_each(term, &filter.terms)
		idmap_free(&term->pattern.inline_namespaces);
	vec_free(&filter.terms);
	function_search_free(&all);
	return ok ? 0 : error_nomem(&c->err);
}

/* In typing mistakes; SIZE_MAX if the two are not alike. */
static size_t distance_between(struct span typed, struct span known)
{
	char a[SUGGESTED_NAME_MAX], b[SUGGESTED_NAME_MAX];

	if (typed.size >= sizeof(a) || known.size >= sizeof(b))
		return SIZE_MAX;
	*put_bytes(a, typed.data, typed.size) = '\0';
	*put_bytes(b, known.data, known.size) = '\0';

	struct suggestion suggestion = suggestion_for(a);

	suggestion_consider(&suggestion, b);
	return suggestion.best ? suggestion.distance : SIZE_MAX;
}

/* The last parts of the names count most. Among equals, a whole name that is alike wins. */
static size_t name_distance(const char *typed, struct span typed_end, const char *known)
{
	size_t last = distance_between(typed_end, name_last_part(known));

	if (last == SIZE_MAX)
		return SIZE_MAX;
	return 2 * last + (distance_between(span_of(typed), span_of(known)) == SIZE_MAX);
}

bool probe_suggest_functions(struct probe_run *c, const char *unknown)
{
	struct function_search all = { .program = c->resolver.program,
				       .arena = c->resolver.parser.arena };
	struct span end = name_last_part(unknown);
	const char *nearest[SUGGESTIONS_MAX], *previous = "";
	size_t count = 0, best = SIZE_MAX;
	bool ok = function_search_all(&all, true);

	vec_for_each(found, &all.symbols) {
		if (!found->symbol.is_function || !strcmp(found->name, previous) ||
		    !strcmp(found->name, unknown))
			continue;
		previous = found->name;

		size_t distance = name_distance(unknown, end, found->name);

		if (distance < best)
			count = 0;
		best = MIN(best, distance);
		if (distance == best && best != SIZE_MAX && count < SUGGESTIONS_MAX)
			nearest[count++] = found->name;
	}
	for (size_t i = 0; i < count; i++) {
		struct error so_far = c->err;

		error_set(&c->err, "%s%s%s%s", so_far.message,
			  !i		  ? "; did you mean "
			  : i + 1 < count ? ", "
					  : " or ",
			  nearest[i], i + 1 < count ? "" : "?");
	}
	function_search_free(&all);
	return ok;
}

/* Appends the argument to the marker's line, and what else there is to say of it to `notes`. */
static int print_marker_argument(struct probe_run *c, struct point *point, unsigned int number,
				 struct buf *notes)
{
	char name[sizeof("arg") + DIGITS_MAX];
	struct request_arg arg = { .name = name, .variable = name };
	struct variable_query query = { .program = c->resolver.program,
					.arg = &arg,
					.parser = &c->resolver.parser };
	struct variable_fetch value;

	snprintf(name, sizeof(name), "arg%u", number);

	int result = variable_fetch(&query, point, &value);

	if (result && result != PTD_E_ABSENT)
		return result;
	buf_printf(&c->out, "%c%s=", number == 1 ? '\t' : ' ', name);
	if (result) {
		buf_putc(&c->out, '?');
		buf_printf(notes, "\t%s\tno: %s\n", name, c->err.message);
		return 0;
	}
	buf_printf(&c->out, "%s:%s", value.fetch, value.type);
	if (c->resolver.ptwrite && !point->marker.semaphore) {
		buf_printf(notes, "\t%s\t", name);
		verdict_on_value(&value, notes);
		buf_putc(notes, '\n');
	}
	return 0;
}

static int print_marker(struct probe_run *c, const struct sdt_marker *marker)
{
	const struct program *program = c->resolver.program;
	struct point point = { .address = marker->address, .marker = *marker };
	unsigned int count = sdt_argument_count(marker, program->arch);
	struct buf notes = { 0 };
	u64 offset = 0;
	int result = 0;

	buf_puts(&c->out, "%sdt_");
	buf_text_string(&c->out, marker->provider);
	buf_putc(&c->out, ':');
	buf_text_string(&c->out, marker->name);
	elf_file_offset(&program->image, marker->address, &offset);
	buf_printf(&c->out, "\t0x%" PRIx64, offset);
	if (marker->semaphore && elf_file_offset(&program->image, marker->semaphore, &offset))
		buf_printf(&c->out, "(0x%" PRIx64 ")", offset);
	for (unsigned int number = 1; !result && number <= count; number++)
		result = print_marker_argument(c, &point, number, &notes);
	if (c->resolver.ptwrite) {
		buf_puts(&c->out, count ? "\t" : "\t\t");
		verdict_on_marker(program, marker, &c->out);
	}
	buf_putc(&c->out, '\n');
	buf_append(&c->out, notes.data, notes.size);
	if (c->resolver.ptwrite && count > PTW_ARGS_MAX)
		buf_printf(&c->out, "\ta ptwrite probe must name at most %d of these\n",
			   PTW_ARGS_MAX);
	if (notes.failed)
		buf_fail(&c->out);
	buf_free(&notes);
	return result;
}

int probe_show_markers(struct probe_run *c, const char *pattern)
{
	struct sdt_markers markers = { 0 };
	int result = sdt_markers_find(c->resolver.program, pattern ? pattern : "*",
				      &c->resolver.notifier, &markers, &c->err);

	if (!result && !markers.list.count)
		message("%s has no SDT markers%s%s", c->elf, pattern ? " that match " : "",
			pattern ? pattern : "");
	vec_for_each(marker, &markers.list)
		if (!result)
			result = print_marker(c, marker);
	vec_free(&markers.list);
	return result;
}
