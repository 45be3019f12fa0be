// SPDX-License-Identifier: GPL-2.0-only
#include "event/catalog.h"

#include <stdio.h>

#include "event/embedded_probes.h"
#include "probe/registers.h"
#include "symbols/running.h"

#define PROBE_IDS (1 << 16) /* what a header word has room for */

#define tell(catalog, ...) \
	notify(&(catalog)->recording->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

/* Without formats, samples are still shown, so bad ones are told of and do not end the run. */
static int parse_formats(struct catalog *catalog, struct error *err)
{
	struct span blob = catalog->recording->features[FEATURE_TRACING_DATA];
	struct error cause;

	if (!blob.size || catalog->formats || blob.data == catalog->formats_source)
		return 0;
	catalog->formats_source = blob.data;

	int result = tracing_data_parse(blob, 0, &catalog->formats, &cause);

	if (result == PTD_E_NOMEM)
		return error_nomem(err);
	if (result)
		damage_report(
			&catalog->recording->damage, catalog->recording->name, 0,
			"within the tracing data, %s; tracepoints without a format show raw bytes",
			cause.message);
	return 0;
}

static bool is_from_this_machine(const struct recording *recording)
{
	return running_host_is(recording->hostname) &&
	       running_kernel_is(&(struct build_id){ 0 }, recording->os_release, NULL);
}

static void try_live_probes(struct catalog *catalog)
{
	struct error cause;

	if (!is_from_this_machine(catalog->recording))
		return;
	if (probe_set_load_live(&catalog->probes, &cause))
		tell(catalog,
		     "the recording is from this host and kernel, but its live tracefs is of no use: %s",
		     cause.message);
	else
		tell(catalog,
		     "using the probe definitions in the live tracefs, as the recording is from this host and kernel; "
		     "ids are reused, so names are wrong if probes have changed since");
}

static int choose_probes(struct catalog *catalog, struct error *err)
{
	catalog->ptwrite_wanted = filter_accepts_event(catalog->filter, "ptwrite");
	if (!catalog->filter->events.names.count)
		return 0;
	catalog->probe_wanted = arena_alloc(&catalog->arena, PROBE_IDS * sizeof(bool));
	if (!catalog->probe_wanted)
		return error_nomem(err);
	vec_for_each(probe, &catalog->probes.probes)
		if ((*probe)->id < PROBE_IDS)
			catalog->probe_wanted[(*probe)->id] =
				filter_accepts_event(catalog->filter, (*probe)->full_name);
	return 0;
}

int catalog_load_probes(struct catalog *catalog, const char *path, bool try_live, struct error *err)
{
	int result = path ? probe_set_load(&catalog->probes, path, err) : 0;

	vec_for_each(note, &catalog->probes.skipped)
		tell(catalog, "%s", *note);
	if (!result && path && !catalog->probes.probes.count)
		tell(catalog, "%s holds no probe definitions", path);
	if (!result)
		result = parse_formats(catalog, err);
	if (!result && catalog->formats)
		result = embedded_probes_load(&catalog->probes, catalog->formats, err);
	if (result)
		return result;
	if (try_live && !path && !catalog->probes.probes.count)
		try_live_probes(catalog);
	return choose_probes(catalog, err);
}

static bool has_partial_fprobe_registers(const char *release)
{
	char *rest;
	unsigned long major = strtoul(release, &rest, 10),
		      minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;

	return major > 6 || (major == 6 && minor >= 14);
}

static bool is_fprobe(const struct catalog *catalog, const char *name)
{
	const char *colon = strchr(name, ':');
	char group[128];

	if (!colon)
		return false;
	snprintf(group, sizeof(group), "%.*s", (int)(colon - name), name);

	const struct probe *probe = probe_set_by_name(&catalog->probes, group, colon + 1);

	return probe && probe->sites ? probe->kind == PROBE_FPROBE : !strcmp(group, "fprobes");
}

static int find_format(struct catalog *catalog, struct event_attr *attr, struct event_type *type,
		       struct error *err)
{
	struct error cause;
	int result = catalog->formats ? tracing_data_find(catalog->formats, attr->wire.config,
							  &type->tracepoint, &cause)
				      : PTD_E_ABSENT;

	if (result == PTD_E_NOMEM)
		return error_nomem(err);
	if (result == PTD_E_FORMAT)
		tell(catalog, "%s: %s; its samples show raw bytes", attr->name, cause.message);
	if (result)
		type->tracepoint = NULL;
	if (result || attr->name_is_recorded)
		return 0;

	struct buf name = { 0 };

	buf_printf(&name, "%s:%s", tracepoint_system(type->tracepoint),
		   tracepoint_name(type->tracepoint));
	result = recording_name_event(catalog->recording, attr, buf_span(&name), err);
	buf_free(&name);
	return result;
}

static int add_type(struct catalog *catalog, struct event_attr *attr, struct error *err)
{
	const struct recording *recording = catalog->recording;
	struct event_type *type = arena_alloc(&catalog->arena, sizeof(*type));
	bool is_tracepoint = attr->wire.type == PERF_TYPE_TRACEPOINT;

	if (!type || !vec_push(&catalog->types, type))
		return error_nomem(err);

	int result = is_tracepoint ? find_format(catalog, attr, type, err) : 0;
	bool is_partial = is_tracepoint && attr_samples(attr, PERF_SAMPLE_REGS_INTR) &&
			  has_partial_fprobe_registers(recording->os_release) &&
			  is_fprobe(catalog, attr->name);

	attr->name_is_fixed = true;
	type->attr = attr;
	type->name = attr->name;
	type->valid_registers = is_partial ? fprobe_valid_registers(recording->arch) : UINT64_MAX;
	type->wanted = filter_accepts_event(catalog->filter, attr->name);
	return result;
}

/* Events that are under way keep the old type, so the new name needs a new one. */
static int follow_late_names(struct catalog *catalog, struct error *err)
{
	vec_for_each(type, &catalog->types) {
		const char *name = (*type)->attr->late_name;

		if (!name || !strcmp(name, (*type)->name))
			continue;

		struct event_type *renamed = arena_alloc(&catalog->arena, sizeof(*renamed));

		if (!renamed)
			return error_nomem(err);
		*renamed = **type;
		renamed->name = name;
		renamed->wanted = filter_accepts_event(catalog->filter, name);
		*type = renamed;
	}
	catalog->late_names = catalog->recording->late_names;
	return 0;
}

int catalog_update(struct catalog *catalog, struct error *err)
{
	int result = parse_formats(catalog, err);

	while (!result && catalog->types.count < catalog->recording->attrs.count)
		result = add_type(catalog, catalog->recording->attrs.items[catalog->types.count],
				  err);
	return result ?: follow_late_names(catalog, err);
}

/* perf's names end with the privilege levels that were traced. */
static const char *level_suffix(const struct event_attr *event)
{
	u64 excluded = event ? event->wire.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL) : 0;

	if (excluded == ATTR_EXCLUDE_KERNEL)
		return event->wire.flags & ATTR_EXCLUDE_HV ? ":u" : ":uh";
	if (excluded == ATTR_EXCLUDE_USER)
		return event->wire.flags & ATTR_EXCLUDE_HV ? ":k" : ":kh";
	return "";
}

static void name_flow_type(const struct catalog *catalog, struct flow_type *made, const char *name,
			   u64 config, const struct event_attr *trace_event)
{
	snprintf(made->name, sizeof(made->name), "%s%s", name, level_suffix(trace_event));
	made->attr.wire = (struct wire_attr){ .type = PERF_TYPE_HARDWARE, .config = config };
	made->type =
		(struct event_type){ .attr = &made->attr,
				     .name = made->name,
				     .wanted = filter_accepts_event(catalog->filter, made->name) };
}

void catalog_add_flow_types(struct catalog *catalog, const struct event_attr *trace_event)
{
	name_flow_type(catalog, &catalog->branches, "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		       trace_event);
	name_flow_type(catalog, &catalog->instructions, "instructions", PERF_COUNT_HW_INSTRUCTIONS,
		       trace_event);
	name_flow_type(catalog, &catalog->transactions, "transactions", PERF_COUNT_HW_INSTRUCTIONS,
		       NULL);
}

void catalog_free(struct catalog *catalog)
{
	tracing_data_free(catalog->formats);
	probe_set_free(&catalog->probes);
	vec_free(&catalog->types);
	arena_free(&catalog->arena);
}
