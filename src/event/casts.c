// SPDX-License-Identifier: GPL-2.0-only
#include "event/casts.h"

static bool names_sample_field(const struct field_cast *cast, const struct event_type *type,
			       const struct fetch_set *fetches)
{
	const char *name;

	for (size_t i = 0; type->tracepoint && (name = tracepoint_field_name(type->tracepoint, i));
	     i++)
		if (field_cast_names(cast, type->name, name))
			return true;
	vec_for_each(fetch, &fetches->args)
		if (field_cast_names(cast, type->name, fetch->name))
			return true;
	return false;
}

/* A trace can also hold a program's own PTWRITEs, and hits of probes that have no definition. */
static bool names_trace_field(const struct field_cast *cast, const struct probe_set *probes)
{
	vec_for_each(probe, &probes->probes)
		for (unsigned int i = 0; i < (*probe)->arg_count; i++)
			if (field_cast_names(cast, (*probe)->full_name, (*probe)->args[i].name))
				return true;
	for (unsigned int i = 0; i < PTW_ARGS_MAX; i++)
		if (field_cast_names(cast, NULL, probe_argument_name(NULL, i)))
			return true;
	return field_cast_names(cast, "ptwrite", "payload");
}

static bool names_a_field(const struct field_cast *cast, const struct catalog *catalog,
			  const struct fetch_set *fetches)
{
	vec_for_each(type, &catalog->types)
		if (names_sample_field(cast, *type, fetches))
			return true;
	return names_trace_field(cast, &catalog->probes);
}

int casts_compile(struct field_casts *casts, const char *const *texts, size_t count,
		  const struct catalog *catalog, const struct fetch_set *fetches, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		int result = field_casts_add(casts, texts[i], err);

		if (result)
			return result;

		const struct field_cast *cast = vec_last(&casts->list);

		if (!names_a_field(cast, catalog, fetches))
			notify(&catalog->recording->damage.notifier, PTD_NOTICE_INFO,
			       "--as changes nothing: no event%s%s has a field called %s",
			       cast->event ? " that matches " : "", cast->event ? cast->event : "",
			       cast->field);
	}
	return 0;
}
