// SPDX-License-Identifier: GPL-2.0-only
#include "event/event_name.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/span.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"
#define BASE_SIZE_MAX 256

/* Cuts ":u" and the like from the end of `name`. */
static struct span take_modifiers(struct span *name)
{
	struct span before = *name, after;

	if (!span_split_last(&before, ':', &after) ||
	    strspn((const char *)after.data, MODIFIER_LETTERS) < after.size)
		return (struct span){ 0 };
	*name = before;
	return after;
}

/* perf takes these for any event, as in `cycles/aux-output/`, so none of them names one. */
static bool is_setting(struct span term)
{
	static const char *const flags[] = { "aux-output",   "inherit", "no-inherit", "overwrite",
					     "no-overwrite", "percore", "time" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (span_equals(term, flags[i]))
			return true;
	return span_has(term, '=');
}

struct event_name_parts event_name_split(const char *name)
{
	struct event_name_parts parts = { .base = span_of(name) };
	struct span first = parts.base, terms, last;

	if (!span_split(&first, '/', &terms) || !span_split_last(&terms, '/', &last)) {
		parts.modifiers = take_modifiers(&parts.base);
		return parts;
	}

	/* The event is the first term that is no setting. Otherwise it stood before the slashes. */
	parts.base = first;
	for (bool more = true; more && !parts.pmu.size;) {
		struct span term = terms;

		more = span_split(&term, ',', &terms);
		if (term.size && !is_setting(term))
			parts = (struct event_name_parts){ .pmu = first, .base = term };
	}
	parts.modifiers = take_modifiers(&parts.base);
	span_take_prefix(&last, ":");
	if (last.size)
		parts.modifiers = last;
	return parts;
}

static bool is_left_out_or_equal(struct span asked, struct span found)
{
	return !asked.size || span_same(asked, found);
}

static bool parts_match(const char *pattern, const char *name)
{
	const struct event_name_parts asked = event_name_split(pattern),
				      found = event_name_split(name);
	char glob[BASE_SIZE_MAX], base[BASE_SIZE_MAX];

	/* Terms are not compared, so a pattern that has some must be the whole name. */
	if (strchr(pattern, '=') || MAX(asked.base.size, found.base.size) >= BASE_SIZE_MAX)
		return false;
	snprintf(glob, sizeof(glob), "%.*s", (int)asked.base.size, (const char *)asked.base.data);
	snprintf(base, sizeof(base), "%.*s", (int)found.base.size, (const char *)found.base.data);
	return !fnmatch(glob, base, FNM_NOESCAPE) && is_left_out_or_equal(asked.pmu, found.pmu) &&
	       is_left_out_or_equal(asked.modifiers, found.modifiers);
}

bool event_name_matches(const char *pattern, const char *name)
{
	const char *colon = strchr(name, ':');
	size_t length = strlen(pattern);
	bool is_prefix = !strncmp(pattern, name, length);

	if (!fnmatch(pattern, name, FNM_NOESCAPE) || (is_prefix && strchr(":/", name[length])))
		return true;
	if (colon && !fnmatch(pattern, colon + 1, FNM_NOESCAPE))
		return true;
	/* tracefs spells group:name with a slash. */
	if (colon && !strncmp(pattern, name, (size_t)(colon - name)) &&
	    pattern[colon - name] == '/' &&
	    !fnmatch(pattern + (colon - name) + 1, colon + 1, FNM_NOESCAPE))
		return true;
	return strpbrk(name, ":/") && parts_match(pattern, name);
}
