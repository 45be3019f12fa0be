// SPDX-License-Identifier: GPL-2.0-only
#include "event/filter.h"

#include <perf/cpumap.h>
#include <stdio.h>
#include <string.h>

#include "base/span.h"
#include "event/event_name.h"

#define WHOLE NSEC_PER_SEC /* 100%, in a relative range */
#define CPU_NUMBER_MAX 32767

static bool accept(const char **text, char wanted)
{
	return **text == wanted && ++*text;
}

static bool read_number(const char **text, u64 limit, u64 *value)
{
	const char *start = *text;

	for (*value = 0; is_digit(**text); ++*text) {
		const u64 digit = (u64)(**text - '0');

		if (*value > (limit - digit) / 10)
			return false;
		*value = *value * 10 + digit;
	}
	return *text > start;
}

/* A decimal number with up to nine places, times `scale`, which is at most a billion. */
static bool read_scaled(const char **text, u64 scale, u64 *value)
{
	u64 whole = 0, billionths = 0;

	if (**text != '.' && !read_number(text, UINT64_MAX / scale - 1, &whole))
		return false;
	if (accept(text, '.'))
		for (u64 place = NSEC_PER_SEC / 10; place && is_digit(**text); place /= 10)
			billionths += place * (u64)(*(*text)++ - '0');
	*value = whole * scale + billionths * scale / NSEC_PER_SEC;
	return true;
}

static bool read_billionths(const char **text, u64 *value)
{
	return read_scaled(text, NSEC_PER_SEC, value);
}

bool parse_duration(const char *text, u64 *nanoseconds)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	const char *unit = text + strspn(text, "0123456789.");
	u64 scale = NSEC_PER_SEC;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, scale /= 1000)
		if (!strcmp(unit, units[i]))
			return read_scaled(&text, scale, nanoseconds) && text == unit;
	*nanoseconds = 0;
	return !strcmp(text, "0");
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const s32 *)a, *(const s32 *)b);
}

static int parse_ids(struct id_list *list, const char *option, const char *given, struct error *err)
{
	const char *text = given;

	if (!text)
		return 0;
	do {
		u64 id;

		text += strspn(text, " ");
		if (!read_number(&text, INT32_MAX, &id) || (*text && *text != ','))
			return error_fail(err, PTD_E_ARGUMENT,
					  "%s needs numbers with commas between them, not '%s'",
					  option, given);
		if (!vec_push(&list->ids, (s32)id))
			return error_nomem(err);
	} while (accept(&text, ','));
	vec_sort(&list->ids, compare_ids);
	return 0;
}

/* libperf allocates by the numbers that it finds, and refuses ranges that overlap. */
static int add_cpu_range(struct id_list *list, const char **text)
{
	const char *start = *text;
	char range[32];
	u64 first, last;

	if (!read_number(text, CPU_NUMBER_MAX, &first) ||
	    (accept(text, '-') && (!read_number(text, CPU_NUMBER_MAX, &last) || last < first)))
		return PTD_E_ARGUMENT;
	snprintf(range, sizeof(range), "%.*s", (int)(*text - start), start);

	struct perf_cpu_map *cpus = perf_cpu_map__new(range);
	int result = cpus ? 0 : PTD_E_ARGUMENT;

	for (int i = 0; !result && i < perf_cpu_map__nr(cpus); i++)
		if (!vec_push(&list->ids, perf_cpu_map__cpu(cpus, i).cpu))
			result = PTD_E_NOMEM;
	perf_cpu_map__put(cpus);
	return result;
}

static int parse_cpus(struct id_list *list, const char *given, struct error *err)
{
	const char *text = given;
	int result;

	if (!text)
		return 0;
	do
		result = add_cpu_range(list, &text);
	while (!result && accept(&text, ','));
	if (result == PTD_E_NOMEM)
		return error_nomem(err);
	if (result || *text)
		return error_fail(err, PTD_E_ARGUMENT, "--cpu needs a list such as 0,2-3, not '%s'",
				  given);
	vec_sort(&list->ids, compare_ids);
	return 0;
}

static bool read_percent(const char **text, u64 *share)
{
	if (!read_billionths(text, share) || !accept(text, '%'))
		return false;
	*share /= 100;
	return *share <= WHOLE;
}

/* 10%-20%, 10%/2, or 10% for 10%/1. */
static bool read_relative_range(const char **text, struct time_range *range)
{
	u64 share, number = 1;

	range->relative = true;
	if (!read_percent(text, &share))
		return false;
	if (accept(text, '-')) {
		range->first = share;
		return read_percent(text, &range->last);
	}
	if (accept(text, '/') && (!read_number(text, WHOLE, &number) || !number))
		return false;
	range->first = share * (number - 1);
	range->last = share * number;
	return range->last <= WHOLE;
}

static bool read_absolute_range(const char **text, struct time_range *range)
{
	range->last = UINT64_MAX;
	if (**text != ',' && !read_billionths(text, &range->first))
		return false;
	return !accept(text, ',') || !**text || **text == ' ' ||
	       read_billionths(text, &range->last);
}

static int parse_time(struct filter *filter, const char *given, struct error *err)
{
	const char *text = given;

	if (!text)
		return 0;
	do {
		struct time_range range = { 0 };
		bool valid = strchr(given, '%') ? read_relative_range(&text, &range)
						: read_absolute_range(&text, &range);

		if (!valid || (*text && *text != ' ' && !(range.relative && *text == ',')))
			return error_fail(
				err, PTD_E_ARGUMENT,
				"--time needs START,END in seconds, or percentages such as 25%%/2 or 0%%-10%%, not '%s'",
				given);
		if (range.first > range.last)
			return error_fail(err, PTD_E_ARGUMENT, "--time %s ends before it starts",
					  given);
		if (!vec_push(&filter->ranges, range))
			return error_nomem(err);
		text += strspn(text, ", ");
	} while (*text);
	return 0;
}

static int parse_slice(struct filter *filter, const char *given, struct error *err)
{
	const char *text = given;

	if (!text || (read_number(&text, INT32_MAX, &filter->slice) && accept(&text, '/') &&
		      read_number(&text, INT32_MAX, &filter->slices) && !*text && filter->slice &&
		      filter->slice <= filter->slices))
		return 0;
	return error_fail(err, PTD_E_ARGUMENT, "--slice needs I/N with I from 1 to N, not '%s'",
			  given);
}

static void enclose_ranges(struct filter *filter)
{
	filter->window = (struct time_range){ .first = filter->ranges.count ? UINT64_MAX : 0,
					      .last = filter->ranges.count ? 0 : UINT64_MAX };
	vec_for_each(range, &filter->ranges) {
		filter->window.first = MIN(filter->window.first, range->first);
		filter->window.last = MAX(filter->window.last, range->last);
	}
}

int filter_parse(struct filter *filter, const struct filter_spec *spec, struct error *err)
{
	*filter = (struct filter){
		.by_time = spec->time || spec->slice,
		.time_is_offset = spec->time_is_offset,
		.by_place = spec->pids || spec->tids || spec->cpus || spec->comms,
	};

	int result = parse_ids(&filter->pids, "--pid", spec->pids, err);

	if (!result)
		result = parse_ids(&filter->tids, "--tid", spec->tids, err);
	if (!result)
		result = parse_cpus(&filter->cpus, spec->cpus, err);
	if (!result)
		result = name_list_parse(&filter->comms, spec->comms, NAMES_PLAIN, err);
	if (!result)
		result = name_list_parse(&filter->events, spec->events, NAMES_OF_EVENTS, err);
	if (!result)
		result = name_list_parse(&filter->symbols, spec->symbols, NAMES_OF_SYMBOLS, err);
	if (!result)
		result = name_list_parse(&filter->dsos, spec->dsos, NAMES_PLAIN, err);
	if (!result)
		result = parse_time(filter, spec->time, err);
	if (!result)
		result = parse_slice(filter, spec->slice, err);
	enclose_ranges(filter);
	return result;
}

void filter_free(struct filter *filter)
{
	vec_free(&filter->pids.ids);
	vec_free(&filter->tids.ids);
	vec_free(&filter->cpus.ids);
	name_list_free(&filter->comms);
	name_list_free(&filter->events);
	name_list_free(&filter->symbols);
	name_list_free(&filter->dsos);
	vec_free(&filter->ranges);
}

bool filter_needs_span(const struct filter *filter)
{
	return filter->slices || (filter->ranges.count &&
				  (filter->time_is_offset || filter->ranges.items[0].relative));
}

/*
 * Part `from` to `to` of `parts`. It stops short of the next part, and the outer parts are open,
 * since a trace can reach a little beyond the records that the span was taken from.
 */
static struct time_range part_of(u64 first, u64 last, u64 from, u64 to, u64 parts)
{
	unsigned __int128 span = last - first;
	u64 start = first + (u64)((span * from + parts / 2) / parts);
	u64 end = first + (u64)((span * to + parts / 2) / parts);

	if (to < parts && !end)
		return (struct time_range){ .first = 1, .last = 0 };
	return (struct time_range){ .first = from ? start : 0,
				    .last = to < parts ? end - 1 : UINT64_MAX };
}

void filter_set_span(struct filter *filter, u64 first, u64 last)
{
	vec_for_each(range, &filter->ranges) {
		if (range->relative) {
			*range = part_of(first, last, range->first, range->last, WHOLE);
		} else if (filter->time_is_offset) {
			range->first += MIN(first, UINT64_MAX - range->first);
			range->last += MIN(first, UINT64_MAX - range->last);
		}
	}
	enclose_ranges(filter);
	if (!filter->slices)
		return;

	/* With --time too, the slices divide what it leaves. */
	struct time_range *window = &filter->window;

	first = MAX(first, window->first);
	last = MAX(first, MIN(last, window->last));

	struct time_range slice =
		part_of(first, last, filter->slice - 1, filter->slice, filter->slices);

	window->first = MAX(window->first, slice.first);
	window->last = MIN(window->last, slice.last);
}

bool id_list_accepts(const struct id_list *list, s32 id)
{
	return !list->ids.count ||
	       bsearch(&id, list->ids.items, list->ids.count, sizeof(id), compare_ids);
}

bool filter_accepts_comm(const struct filter *filter, const char *comm)
{
	return !filter->comms.names.count || name_list_has(&filter->comms, comm, strlen(comm));
}

bool filter_accepts_time(const struct filter *filter, u64 time)
{
	if (!filter->by_time)
		return true;
	if (time < filter->window.first || time > filter->window.last)
		return false;
	vec_for_each(range, &filter->ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !filter->ranges.count;
}

u64 filter_accepts_until(const struct filter *filter, u64 time)
{
	vec_for_each(range, &filter->ranges)
		if (time >= range->first && time <= range->last)
			return MIN(range->last, filter->window.last);
	return filter->by_time ? filter->window.last : UINT64_MAX;
}

bool filter_accepts_event(const struct filter *filter, const char *name)
{
	const struct name_list *patterns = &filter->events;
	bool accepts = !patterns->names.count;

	for (size_t i = 0; name && i < patterns->names.count; i++) {
		if (event_name_matches(patterns->names.items[i], name)) {
			name_list_note_match(patterns, i);
			accepts = true;
		}
	}
	return accepts;
}
