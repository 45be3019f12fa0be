// SPDX-License-Identifier: GPL-2.0-only
#include "cli/listing.h"

#include "cli/header.h"
#include "cli/summary.h"
#include "output/branch_rows.h"
#include "output/event_csv.h"
#include "output/pebs_rows.h"
#include "output/probe_text.h"
#include "pipeline/pipeline.h"

/* One absurd name must not pad every line. */
#define NAME_WIDTH_MAX 128

struct event_listing {
	struct io io;
	struct print_options *print;
};

struct event_request request_from_options(const struct options *options)
{
	return (struct event_request){
		.filter = options_filter(options),
		.engine = options->engine,
		.itrace = options->itrace,
		.probes = options->probes,
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.where = options->where,
		.fetches = options->fetches.values.items,
		.fetch_count = options->fetches.values.count,
		.casts = options->casts.values.items,
		.cast_count = options->casts.values.count,
		.jobs = options->jobs,
		.max_stack = options->max_stack,
		.no_demangle = options->no_demangle,
		.no_inline = options->no_inline,
		.srcline = options->srcline,
		.words = options->words,
	};
}

static bool makes_samples(const struct event_setup *setup, const struct event_type *type)
{
	const struct wire_attr *attr = &type->attr->wire;

	return type->wanted && !setup->request->trace_only &&
	       !(setup->trace && type->attr == setup->trace->config.event) &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

/* Sizes the name column, and finds out whether there is just one event with fields. */
static void survey_events(const struct event_setup *setup, struct print_options *print)
{
	const struct tracepoint *tracepoint = NULL;
	const struct probe *probe = NULL;
	size_t count = 0;

	vec_for_each(type, &setup->catalog.types) {
		if (!print->probes_only)
			print->name_width = MAX(print->name_width, strlen((*type)->name));
		if (makes_samples(setup, *type)) {
			tracepoint = (*type)->tracepoint;
			count++;
		}
	}
	vec_for_each(each, &setup->catalog.probes.probes) {
		if (!setup->trace || !setup->itrace.hits || !(*each)->arg_count ||
		    (*each)->id > UINT16_MAX || !catalog_wants_probe(&setup->catalog, *each))
			continue;
		print->name_width = MAX(print->name_width, strlen((*each)->full_name));
		probe = *each;
		count++;
	}
	if (setup->trace && setup->itrace.branches)
		print->name_width = MAX(print->name_width, strlen(setup->catalog.branches.name));
	if (setup->trace && setup->itrace.instructions)
		print->name_width =
			MAX(print->name_width, strlen(setup->catalog.instructions.name));
	print->name_width = MIN(print->name_width, NAME_WIDTH_MAX);
	print->csv_probe = count == 1 ? probe : NULL;
	print->csv_tracepoint = count == 1 ? tracepoint : NULL;
	print->csv_details =
		!(print->csv_probe || print->csv_tracepoint) || !setup->filter.events.names.count ||
		(setup->trace &&
		 itrace_needs_flow(&setup->itrace, setup->trace->config.branches)) ||
		(setup->trace && setup->itrace.ptwrite && setup->catalog.ptwrite_wanted);
}

static int write_header(struct event_listing *listing, const struct event_setup *setup)
{
	struct buf header = { 0 };

	listing->print->fetches = &setup->fetches;
	survey_events(setup, listing->print);
	if (listing->print->format == FORMAT_CSV && setup->filter.slice <= 1)
		event_csv_header(listing->print, &header);

	int result = io_write(&listing->io, &header);

	buf_free(&header);
	return result;
}

static int open_printer(void *ctx, void **worker)
{
	struct printer *printer = *worker = calloc(1, sizeof(*printer));

	if (!printer)
		return PTD_E_NOMEM;
	printer->options = ((struct event_listing *)ctx)->print;
	printer->print_event = event_printer(printer->options->format);
	return 0;
}

static int close_printer(void *ctx UNUSED, void *printer)
{
	printer_free(printer);
	free(printer);
	return 0;
}

static int print(void *worker, const struct ptd_event *event, struct buf *out)
{
	struct printer *printer = worker;

	printer->print_event(printer, event, out);
	return 0;
}

static int print_branches(void *printer, const struct branch_row *row, struct buf *out)
{
	print_branch_row(printer, row, out);
	return 0;
}

static const struct aux_item *print_row(void *printer, const struct item_row *row, struct buf *out)
{
	return row->first->kind == ITEM_PEBS ? print_pebs_row(printer, row, out)
					     : print_hit_row(printer, row, out);
}

static int write_out(void *ctx, struct buf *out)
{
	return io_write(&((struct event_listing *)ctx)->io, out);
}

static int run_listing(struct event_listing *listing, const struct event_request *request)
{
	const enum output_format format = listing->print->format;
	struct column_choice *columns = &listing->print->columns;
	const bool is_tuned = simd_select() != &simd_scalar && columns_have_plain_heads(columns);
	const struct event_sink sink = {
		.ctx = listing,
		.parallel = columns->time_origin == ORIGIN_CLOCK,
		.worker_open = open_printer,
		.event = print,
		.write = write_out,
		.worker_close = close_printer,
		.branches = is_tuned && has_branch_rows(format) ? print_branches : NULL,
		.row = is_tuned && format == FORMAT_TEXT && !request->fetch_count ? print_row
										  : NULL,
	};
	struct event_setup setup;
	int result = event_setup_open(&setup, listing->io.recording, request, listing->io.err);

	if (!result && format == FORMAT_TEXT)
		result = columns_fit_recording(columns, setup.recording, setup.err);
	if (!result)
		result = write_header(listing, &setup);
	if (!result)
		result = pipeline_run(&setup, &sink);
	if (!result && listing->print->probes_only)
		summarize_probes(&setup);
	if (!result)
		summarize_shortfalls(&setup);
	event_setup_close(&setup);
	return result;
}

int list_events(const struct options *options, const struct event_request *request,
		struct print_options *print_options)
{
	struct event_listing listing = { .print = print_options };
	int result = io_open(&listing.io, options);

	if (!result)
		result = write_recording_header(&listing.io, options);
	if (!result)
		result = run_listing(&listing, request);
	return io_finish(&listing.io, result);
}
