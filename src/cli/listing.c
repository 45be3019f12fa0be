// SPDX-License-Identifier: GPL-2.0-only
#include "cli/listing.h"

#include "cli/summary.h"
#include "events/run.h"
#include "output/branch_rows.h"
#include "output/event_csv.h"
#include "output/pebs_rows.h"
#include "output/probe_text.h"

/* One absurd name must not pad every line. */
#define NAME_WIDTH_MAX 128

struct event_listing {
	struct io io;
	struct print_options *print;
	print_event_fn *print_event;
	struct printer *printers[WORKERS_MAX];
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
		.fetches = options->fetches.values.items,
		.fetch_count = options->fetches.values.count,
		.jobs = options->jobs,
		.words = options->words,
	};
}

static bool makes_samples(const struct event_run *run, const struct event_type *type)
{
	const struct wire_attr *attr = &type->attr->wire;

	return type->wanted && !run->request->trace_only && type->attr != run->trace.config.event &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

/* Sizes the name column, and finds out whether there is just one event with fields. */
static void survey_events(const struct event_run *run, struct print_options *print)
{
	const struct tracepoint *tracepoint = NULL;
	const struct probe *probe = NULL;
	size_t count = 0;

	vec_for_each(type, &run->catalog.types) {
		if (!print->probes_only)
			print->name_width = MAX(print->name_width, strlen((*type)->name));
		if (makes_samples(run, *type)) {
			tracepoint = (*type)->tracepoint;
			count++;
		}
	}
	vec_for_each(each, &run->catalog.probes.probes) {
		if (!run->trace_options.assemble || !(*each)->arg_count ||
		    (*each)->id > UINT16_MAX || !catalog_wants_probe(&run->catalog, *each))
			continue;
		print->name_width = MAX(print->name_width, strlen((*each)->full_name));
		probe = *each;
		count++;
	}
	if (run->has_trace && run->itrace.branches)
		print->name_width = MAX(print->name_width, strlen(run->branch_type.name));
	if (run->has_trace && run->itrace.instructions)
		print->name_width = MAX(print->name_width, strlen(run->instruction_type.name));
	print->name_width = MIN(print->name_width, NAME_WIDTH_MAX);
	print->csv_probe = count == 1 ? probe : NULL;
	print->csv_tracepoint = count == 1 ? tracepoint : NULL;
	print->csv_details = !(print->csv_probe || print->csv_tracepoint) ||
			     !run->filter.events.names.count || run->trace_options.flow ||
			     (run->trace_options.words && run->catalog.ptwrite_wanted);
}

static int start(void *ctx, const struct event_run *run)
{
	struct event_listing *listing = ctx;
	struct buf header = { 0 };

	listing->print_event = event_printer(listing->print->format);
	listing->print->fetches = &run->fetches;
	survey_events(run, listing->print);
	if (listing->print->format == FORMAT_CSV && run->filter.slice <= 1)
		event_csv_header(listing->print, &header);

	int result = io_write(&listing->io, &header);

	buf_free(&header);
	return result;
}

/* NULL, with `out` failed, if memory ran out. */
static NOINLINE struct printer *printer_for(struct event_listing *listing, unsigned int worker,
					    struct buf *out)
{
	struct printer **printer = &listing->printers[worker];

	if (*printer)
		return *printer;
	*printer = calloc(1, sizeof(**printer));
	if (*printer)
		(*printer)->options = listing->print;
	else
		buf_fail(out);
	return *printer;
}

static int print(void *ctx, const struct ptd_event *event, unsigned int worker, struct buf *out)
{
	struct event_listing *listing = ctx;

	if (likely(listing->printers[worker]) || printer_for(listing, worker, out))
		listing->print_event(listing->printers[worker], event, out);
	return 0;
}

static int print_branches(void *ctx, const struct branch_row *row, unsigned int worker,
			  struct buf *out)
{
	struct printer *printer = printer_for(ctx, worker, out);

	if (printer)
		print_branch_row(printer, row, out);
	return 0;
}

static const struct aux_item *print_row(void *ctx, const struct item_row *row, unsigned int worker,
					struct buf *out)
{
	struct printer *printer = ((struct event_listing *)ctx)->printers[worker];

	if (unlikely(!printer))
		return row->first;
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
	const bool is_tuned = simd_select() != &simd_scalar;
	const struct event_sink sink = {
		.ctx = listing,
		.parallel = true,
		.start = start,
		.event = print,
		.write = write_out,
		.branches = is_tuned && has_branch_rows(format) ? print_branches : NULL,
		.row = is_tuned && format == FORMAT_TEXT && !request->fetch_count ? print_row
										  : NULL,
	};
	struct event_run run;
	int result = event_run_open(&run, listing->io.recording, request, listing->io.err);

	if (!result)
		result = event_run_deliver(&run, &sink);
	if (!result && listing->print->probes_only)
		summarize_probes(&run);
	if (!result)
		summarize_shortfalls(&run);
	event_run_close(&run);
	return result;
}

int list_events(const struct options *options, const struct event_request *request,
		struct print_options *print_options)
{
	struct event_listing listing = { .print = print_options };
	int result = io_open(&listing.io, options);

	if (!result)
		result = run_listing(&listing, request);
	for (size_t i = 0; i < WORKERS_MAX; i++) {
		if (listing.printers[i])
			printer_free(listing.printers[i]);
		free(listing.printers[i]);
	}
	return io_finish(&listing.io, result);
}
