// SPDX-License-Identifier: GPL-2.0-only
#include "dump/selection.h"

#include <strings.h>

#include "data/layout.h"
#include "data/limits.h"

static bool names_type(const char *word, size_t length, const char *name)
{
	return length == strlen(name) && !strncasecmp(word, name, length);
}

static int add_type(struct selection *selection, const char *word, size_t length, struct error *err)
{
	static const char prefix[] = "PERF_RECORD_";
	char *end;
	u64 type = strtoull(word, &end, 0);

	if (!strncasecmp(word, prefix, strlen(prefix)))
		return add_type(selection, word + strlen(prefix), length - strlen(prefix), err);
	if (names_type(word, length, ptd_record_type_name(0))) {
		selection->unknown_types = true;
		return 0;
	}
	if (!length || end != word + length)
		type = UINT64_MAX;
	for (u32 known = 0; known < RECORD_TYPES; known++)
		if (names_type(word, length, ptd_record_type_name(known)))
			type = known;
	if (type > UINT32_MAX)
		return error_fail(err, PTD_E_ARGUMENT,
				  "--type: '%.*s' is not a record type such as SAMPLE, MMAP2 or 9",
				  (int)length, word);
	return vec_push(&selection->types, (u32)type) ? 0 : error_nomem(err);
}

int selection_parse(struct selection *selection, const struct filter_spec *spec, const char *types,
		    struct error *err)
{
	const struct filter *filter = &selection->filter;

	*selection = (struct selection){ 0 };

	int result = filter_parse(&selection->filter, spec, err);

	for (const char *word = types; word && !result;) {
		size_t length = strcspn(word, ",");

		result = add_type(selection, word, length, err);
		word = word[length] ? word + length + 1 : NULL;
	}
	if (!result && filter->events.names.count) {
		selection->verdicts = calloc(LIMIT_EVENTS, sizeof(*selection->verdicts));
		result = selection->verdicts ? 0 : error_nomem(err);
	}
	selection->is_restricted = types || spec->time || filter->by_place || selection->verdicts;
	return result;
}

void selection_free(struct selection *selection)
{
	filter_free(&selection->filter);
	vec_free(&selection->types);
	free(selection->verdicts);
}

static bool accepts_type(const struct selection *selection, u32 type)
{
	vec_for_each(wanted, &selection->types)
		if (*wanted == type)
			return true;
	return selection->unknown_types ? !record_layout(type) : !selection->types.count;
}

static bool accepts_event(struct selection *selection, const struct ptd_record *record)
{
	const char *name = record_event_name(record);

	if (!name)
		return false;

	struct event_verdict *verdict = &selection->verdicts[record->attr->index];

	if (verdict->name != name)
		*verdict = (struct event_verdict){ name,
						   filter_accepts_event(&selection->filter, name) };
	return verdict->accepted;
}

/* A trace buffer counts at the time when perf read it. */
static u64 time_of(const struct selection *selection, const struct ptd_record *record)
{
	if (record->type == PTD_RECORD_AUXTRACE && !record->malformed && selection->trace.timed)
		return time_from_tsc(&selection->trace, record_get(record, auxtrace, reference));
	return record_time(record);
}

bool selection_accepts(struct selection *selection, const struct ptd_record *record)
{
	const struct filter *filter = &selection->filter;

	if (!accepts_type(selection, record->type) ||
	    (selection->verdicts && !accepts_event(selection, record)))
		return false;
	if (filter->by_time) {
		u64 time = time_of(selection, record);

		if (!time || !filter_accepts_time(filter, time))
			return false;
	}
	if (!filter->by_place)
		return true;

	struct sample_id subject = record_subject(record);

	return filter_accepts_thread(filter, subject.pid, subject.tid) &&
	       filter_accepts_cpu(filter, subject.cpu);
}
