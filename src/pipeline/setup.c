// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/setup.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "data/identify.h"
#include "pipeline/aux_decoders.h"
#include "pipeline/time_span.h"
#include "session/loop.h"

#define tell(setup, ...) notify(&(setup)->recording->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

/* The feature is a series of BUILD_ID records. */
static int declare_build_ids(struct event_setup *setup)
{
	struct span feature = setup->recording->features[FEATURE_BUILD_ID];
	struct cursor in = cursor_over(feature.data, feature.size, setup->recording->swap);
	int result = 0;

	while (!result && cursor_left(&in) >= RECORD_HEADER_SIZE) {
		struct ptd_record record;

		record_view(&record, in.next, in.swap);
		if (record.size < RECORD_HEADER_SIZE + sizeof(struct wire_build_id) ||
		    !cursor_take(&in, record.size))
			break;
		record.type = PTD_RECORD_BUILD_ID;
		result = machine_apply(&setup->machine, &record, 0, setup->err);
	}
	return result;
}

static int open_binaries(struct event_setup *setup)
{
	const struct recording *recording = setup->recording;
	char kcore_dir[PATH_MAX];
	const struct binaries_options options = {
		.symfs = setup->request->symfs,
		.kallsyms = setup->request->kallsyms,
		.kcore_dir = recording->directory ? kcore_dir : NULL,
		.vmlinux = setup->request->vmlinux,
		.no_demangle = setup->request->no_demangle,
		.signatures = setup->request->signatures,
		.hostname = recording->hostname,
		.recording_fd = &recording->files.items[0].input.fd,
	};

	if (recording->directory)
		snprintf(kcore_dir, sizeof(kcore_dir), "%s/kcore_dir", recording->directory);
	setup->machine.binaries = binaries_new(&options);
	if (!setup->machine.binaries ||
	    !binaries_set_system(setup->machine.binaries,
				 *recording->os_release ? recording->os_release : NULL,
				 *recording->arch_name ? recording->arch_name : NULL))
		return error_nomem(setup->err);
	return declare_build_ids(setup);
}

static int compile_fetches(struct event_setup *setup)
{
	int result = 0;

	for (size_t i = 0; i < setup->request->fetch_count && !result; i++)
		result = fetch_set_add(&setup->fetches, setup->arch, setup->request->fetches[i],
				       setup->err);
	return result;
}

static int find_trace(struct event_setup *setup)
{
	struct recording *recording = setup->recording;
	const struct aux_decoder *decoder = aux_decoder_of(recording);
	const char *name = aux_kind_of(trace_type(recording))->name;

	setup->arch = decoder ? decoder->arch : recording->arch;
	if (setup->request->no_trace)
		return 0;
	if (!decoder && trace_type(recording))
		tell(setup,
		     "%s has a trace of type %u (%s), which is not Intel PT and is not decoded",
		     recording->name, trace_type(recording), name ? name : "unknown");
	if (!decoder)
		return 0;
	setup->trace = malloc(sizeof(*setup->trace));
	if (!setup->trace)
		return error_nomem(setup->err);
	aux_index_init(setup->trace, decoder, recording, &setup->machine);
	catalog_add_flow_types(&setup->catalog, setup->trace->config.event);
	return 0;
}

static int index_trace(struct event_setup *setup)
{
	int result = recording_spool(setup->recording, setup->err);

	if (!result)
		result = aux_index_build(setup->trace, &setup->catalog,
					 worker_count(setup->request->jobs), setup->err);
	if (!result && setup->trace->bad_hw_ids)
		tell(setup,
		     "%" PRIu64
		     " AUX_OUTPUT_HW_ID records name no known event, or a counter above 63",
		     setup->trace->bad_hw_ids);
	return result ? result : catalog_update(&setup->catalog, setup->err);
}

int event_setup_require_times(const struct event_setup *setup)
{
	const bool timed = setup->trace
				   ? setup->trace->config.converts_tsc &&
					     (setup->trace->config.timed || !setup->trace->size)
				   : recording_samples(setup->recording, PERF_SAMPLE_TIME);

	if (timed)
		return 0;
	return error_fail(setup->err, PTD_E_ARGUMENT,
			  "%s has no times, so it cannot be divided by time",
			  setup->recording->name);
}

struct value_scope event_setup_scope(const struct event_setup *setup)
{
	return (struct value_scope){
		.catalog = &setup->catalog,
		.fetches = &setup->fetches,
		.casts = &setup->casts,
		.trace = setup->trace ? &setup->trace->config : NULL,
		.itrace = &setup->itrace,
		.trace_only = setup->request->trace_only,
		.records = setup->request->records,
	};
}

int event_setup_open(struct event_setup *setup, struct recording *recording,
		     const struct event_request *request, struct error *err)
{
	*setup = (struct event_setup){
		.recording = recording,
		.request = request,
		.err = err,
		.catalog = { .recording = recording, .filter = &setup->filter },
	};

	int result = filter_parse(&setup->filter, &request->filter, err);

	if (!result)
		result = itrace_parse(&setup->itrace, request->itrace, request->engine, err);
	setup->itrace.ipc = request->ipc;
	setup->itrace.graph_functions = request->graph_functions;
	if (request->call_flow)
		setup->itrace = (struct itrace){ .errors = true,
						 .branches = true,
						 .walks = true,
						 .ptwrite = setup->itrace.ptwrite,
						 .pebs = setup->itrace.pebs,
						 .engine = setup->itrace.engine };
	setup->itrace.hits = setup->itrace.ptwrite && !request->words;
	if (!result)
		result = time_span_resolve(&setup->filter, recording, err);
	if (!result)
		result = recording_read_prelude(recording, err);
	if (!result)
		result = find_trace(setup);
	if (!result)
		result = compile_fetches(setup);
	if (!result)
		result = open_binaries(setup);
	if (!result)
		result = catalog_load_probes(
			&setup->catalog, request->probes,
			setup->trace && setup->trace->config.ptwrite && setup->itrace.hits, err);
	if (!result)
		result = catalog_update(&setup->catalog, err);
	if (!result)
		result = casts_compile(&setup->casts, request->casts, request->cast_count,
				       &setup->catalog, &setup->fetches, err);
	if (!result && setup->trace)
		result = index_trace(setup);

	const struct value_scope scope = event_setup_scope(setup);

	if (!result)
		result = where_compile(&setup->where, request->where, &scope, err);
	return result || !setup->filter.by_time ? result : event_setup_require_times(setup);
}

void event_setup_close(struct event_setup *setup)
{
	stack_ends_free(&setup->stack_ends);
	if (setup->trace)
		aux_index_free(setup->trace);
	free(setup->trace);
	machine_free(&setup->machine);
	binaries_free(setup->machine.binaries);
	fetch_set_free(&setup->fetches);
	field_casts_free(&setup->casts);
	catalog_free(&setup->catalog);
	where_free(setup->where);
	filter_free(&setup->filter);
}
