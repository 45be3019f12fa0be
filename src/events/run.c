// SPDX-License-Identifier: GPL-2.0-only
#include "events/run.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "data/identify.h"
#include "events/batch.h"
#include "events/flow_setup.h"
#include "events/indexer.h"
#include "events/merge.h"
#include "events/record_source.h"
#include "events/time_span.h"
#include "session/loop.h"

#define tell(run, ...) notify(&(run)->recording->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

/* The feature is a series of BUILD_ID records. */
static int declare_build_ids(struct event_run *run)
{
	struct span feature = run->recording->features[FEATURE_BUILD_ID];
	struct cursor in = cursor_over(feature.data, feature.size, run->recording->swap);
	int result = 0;

	while (!result && cursor_left(&in) >= RECORD_HEADER_SIZE) {
		struct ptd_record record;

		record_view(&record, in.next, in.swap);
		if (record.size < RECORD_HEADER_SIZE + sizeof(struct wire_build_id) ||
		    !cursor_take(&in, record.size))
			break;
		record.type = PTD_RECORD_BUILD_ID;
		result = machine_apply(&run->machine, &record, 0, run->err);
	}
	return result;
}

static int open_binaries(struct event_run *run)
{
	const struct recording *recording = run->recording;
	char kcore_dir[PATH_MAX];
	const struct binaries_options options = {
		.symfs = run->request->symfs,
		.kallsyms = run->request->kallsyms,
		.kcore_dir = recording->directory ? kcore_dir : NULL,
	};

	if (recording->directory)
		snprintf(kcore_dir, sizeof(kcore_dir), "%s/kcore_dir", recording->directory);
	run->machine.binaries = run->binaries = binaries_new(&options);
	if (!run->binaries ||
	    !binaries_set_system(run->binaries,
				 *recording->os_release ? recording->os_release : NULL,
				 *recording->arch_name ? recording->arch_name : NULL))
		return error_nomem(run->err);
	return declare_build_ids(run);
}

static int compile_fetches(struct event_run *run)
{
	int result = 0;

	for (size_t i = 0; i < run->request->fetch_count && !result; i++)
		result =
			fetch_set_add(&run->fetches, run->arch, run->request->fetches[i], run->err);
	return result;
}

static int prepare_trace(struct event_run *run)
{
	int result = recording_spool(run->recording, run->err);

	if (!result)
		result = run_index_trace(run);
	if (!result)
		result = catalog_update(&run->catalog, run->err);
	if (result)
		return result;

	size_t count = run->catalog.types.count;

	run->pebs_types = arena_alloc(&run->catalog.arena, count * sizeof(*run->pebs_types));
	if (!run->pebs_types)
		return error_nomem(run->err);
	for (size_t i = 0; i < count; i++) {
		run->pebs_types[i] = run->catalog.types.items[i];
		run->has_pebs |=
			run->itrace.pebs && run->pebs_types[i]->attr->wire.flags & ATTR_AUX_OUTPUT;
	}
	run->trace_options = (struct trace_options){
		.words = run->itrace.ptwrite,
		.assemble = run->itrace.ptwrite && !run->request->words,
		.pebs = run->itrace.pebs,
		.probes = &run->catalog.probes,
	};
	if (run->trace.bad_hw_ids)
		tell(run,
		     "%" PRIu64
		     " AUX_OUTPUT_HW_ID records name no known event, or a counter above 63",
		     run->trace.bad_hw_ids);
	return run_prepare_flow(run);
}

int event_run_require_times(const struct event_run *run)
{
	bool timed = run->has_trace && run->trace.config.converts_tsc &&
		     (run->trace.config.timed || !run->trace.size);

	vec_for_each(attr, &run->recording->attrs)
		timed |= !run->has_trace && attr_samples(*attr, PERF_SAMPLE_TIME);
	if (timed)
		return 0;
	return error_fail(run->err, PTD_E_ARGUMENT,
			  "%s has no times, so it cannot be divided by time", run->recording->name);
}

int event_run_open(struct event_run *run, struct recording *recording,
		   const struct event_request *request, struct error *err)
{
	*run = (struct event_run){
		.recording = recording,
		.request = request,
		.err = err,
		.catalog = { .recording = recording, .filter = &run->filter },
		.worker_count = worker_count(request->jobs),
	};
	run->workers = calloc(run->worker_count, sizeof(*run->workers));

	int result =
		run->workers ? filter_parse(&run->filter, &request->filter, err) : error_nomem(err);

	if (!result)
		result = itrace_parse(&run->itrace, request->itrace, err);
	if (request->call_flow)
		run->itrace = (struct itrace){ .errors = true,
					       .branches = true,
					       .walks = true,
					       .ptwrite = run->itrace.ptwrite,
					       .pebs = run->itrace.pebs };
	if (!result)
		result = engine_parse(&run->flow_options.engine, request->engine, err);
	if (!result)
		result = time_span_resolve(&run->filter, recording, err);
	if (!result)
		result = recording_read_prelude(recording, err);
	if (result)
		return result;

	run->has_trace = trace_init(&run->trace, recording, &run->machine);
	run->arch = run->has_trace ? ARCH_X86 : recording->arch;
	if (!run->has_trace && trace_type(recording))
		tell(run, "%s has a trace of type %u, which is not Intel PT and is not decoded",
		     recording->name, trace_type(recording));
	result = compile_fetches(run);
	if (!result)
		result = open_binaries(run);
	if (!result)
		result = catalog_load_probes(&run->catalog, request->probes,
					     run->has_trace && run->trace.config.ptwrite &&
						     run->itrace.ptwrite && !request->words,
					     err);
	if (!result)
		result = catalog_update(&run->catalog, err);
	if (!result && run->has_trace)
		result = prepare_trace(run);
	return result || !run->filter.by_time ? result : event_run_require_times(run);
}

struct event_worker *event_run_worker(struct event_run *run, unsigned int number)
{
	struct event_worker *worker = run->workers[number];

	if (likely(worker))
		return worker;
	worker = run->workers[number] = calloc(1, sizeof(*worker));
	if (!worker)
		return NULL;
	worker->scratch.binaries = run->binaries;
	worker->scratch.fetches = &run->fetches;
	worker->scratch.arch = run->arch;
	worker->scan.blocks = &worker->blocks;
	worker->scan.trace = &run->trace;
	worker->scan.options = &run->trace_options;
	return worker;
}

static int send_records(void *ctx, struct source_buffer *buffer)
{
	struct event_run *run = ctx;
	int result = buffer->entries.count
			     ? batch_take(run, buffer, LANE_ENTRIES, buffer->entries.count)
			     : 0;

	source_buffer_drop(buffer);
	return result ? result : ordered_jobs_submit(&run->jobs);
}

static int show_what_has_come(void *ctx)
{
	struct record_source *records = ctx;
	int result = record_source_flush(records);

	return result ? result : ordered_jobs_drain(&records->run->jobs);
}

/* Without a trace there is one source, and it may be a live stream. */
static int deliver_records(struct event_run *run)
{
	struct record_source records = { .run = run, .deliver = send_records, .ctx = run };
	int result = batches_start(run);

	if (!result)
		result = record_source_open(&records);
	records.order.reader.idle = show_what_has_come;
	records.order.reader.idle_ctx = &records;
	while (!result && !records.is_done)
		result = record_source_advance(&records);
	if (!result)
		result = ordered_jobs_drain(&run->jobs);
	batches_stop(run);
	record_source_close(&records);
	return result;
}

static void add_counts(struct event_counts *total, const struct event_counts *part)
{
	for (size_t at = 0; at < sizeof(*total); at += sizeof(u64))
		store_u64((u8 *)total + at,
			  load_u64((u8 *)total + at, false) +
				  load_u64((const u8 *)part + at, false),
			  false);
}

int event_run_deliver(struct event_run *run, const struct event_sink *sink)
{
	int result = sink->start ? sink->start(sink->ctx, run) : 0;

	run->sink = sink;
	if (!result)
		result = run->has_trace ? merge_run(run) : deliver_records(run);
	for (unsigned int i = 0; i < run->worker_count; i++)
		if (run->workers[i])
			add_counts(&run->counts, &run->workers[i]->counts);
	return result;
}

void event_run_close(struct event_run *run)
{
	for (unsigned int i = 0; run->workers && i < run->worker_count; i++) {
		if (!run->workers[i])
			continue;
		field_list_free(&run->workers[i]->scratch.fields);
		scan_free(&run->workers[i]->scan);
		blocks_free(&run->workers[i]->blocks);
		free(run->workers[i]);
	}
	free(run->workers);
	source_buffers_free_spare(run);
	run_free_flow(run);
	trace_free(&run->trace);
	machine_free(&run->machine);
	binaries_free(run->binaries);
	fetch_set_free(&run->fetches);
	catalog_free(&run->catalog);
	filter_free(&run->filter);
}
