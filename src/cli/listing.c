// SPDX-License-Identifier: GPL-2.0-only
#include "cli/listing.h"

#include "cli/header.h"
#include "cli/summary.h"
#include "cli/table_output.h"
#include "output/branch_rows.h"
#include "output/event_columns.h"
#include "output/pebs_rows.h"
#include "output/probe_text.h"
#include "pipeline/pipeline.h"

/* One absurd name must not pad every line. */
#define NAME_WIDTH_MAX 128

struct event_listing {
	struct io io;
	const struct options *options;
	struct print_options *print;
	struct shared_texts texts;
	struct event_columns columns;
	struct table *table; /* NULL for text and JSON Lines */
};

struct event_request request_from_options(const struct options *options)
{
	return (struct event_request){
		.filter = options_filter(options),
		.engine = options->engine,
		.itrace = options->itrace,
		.no_trace = options->no_itrace,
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

static size_t widest_name(const struct event_setup *setup, bool probes_only)
{
	const struct value_scope scope = event_setup_scope(setup);
	const struct catalog *catalog = &setup->catalog;
	size_t width = 0;

	vec_for_each(type, &catalog->types)
		if (!probes_only)
			width = MAX(width, strlen((*type)->name));
	vec_for_each(probe, &catalog->probes.probes)
		if (scope_has_hits_of(&scope, *probe))
			width = MAX(width, strlen((*probe)->full_name));
	if (setup->trace && setup->itrace.branches)
		width = MAX(width, strlen(catalog->branches.name));
	if (setup->trace && setup->itrace.instructions)
		width = MAX(width, strlen(catalog->instructions.name));
	if (setup->trace && setup->itrace.transactions)
		width = MAX(width, strlen(catalog->transactions.name));
	return MIN(width, NAME_WIDTH_MAX);
}

static int start_output(struct event_listing *listing, const struct event_setup *setup)
{
	const struct value_scope scope = event_setup_scope(setup);
	struct print_options *print = listing->print;
	struct event_columns *columns = &listing->columns;

	print->fetches = &setup->fetches;
	print->name_width = widest_name(setup, print->probes_only);
	if (print->format != FORMAT_CSV && print->format != FORMAT_PARQUET)
		return 0;
	print->table_columns = columns;
	if (!event_columns_plan(columns, &scope, print->format, print->probes_only))
		return error_nomem(setup->err);
	return io_open_table(&listing->io, listing->options, columns->list.items,
			     columns->list.count, setup->filter.slice > 1, &listing->table);
}

static int open_printer(void *ctx, void **worker)
{
	struct event_listing *listing = ctx;
	struct printer *printer = *worker = calloc(1, sizeof(*printer));

	if (printer && printer_init(printer, listing->print, &listing->texts))
		return 0;
	free(printer);
	return PTD_E_NOMEM;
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
	struct event_listing *listing = ctx;

	return listing->table ? table_write(listing->table, out) : io_write(&listing->io, out);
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
		result = start_output(listing, &setup);
	if (!result)
		result = pipeline_run(&setup, &sink);
	if (!result && listing->table)
		result = table_finish(listing->table);
	if (!result && listing->print->probes_only)
		summarize_probes(&setup);
	if (!result)
		summarize_shortfalls(&setup);
	table_free(listing->table);
	event_columns_free(&listing->columns);
	event_setup_close(&setup);
	return result;
}

int list_events(const struct options *options, const struct event_request *request,
		struct print_options *print_options)
{
	struct event_listing listing = { .options = options,
					 .print = print_options,
					 .texts = SHARED_TEXTS_EMPTY };
	int result = io_open(&listing.io, options);

	if (!result)
		result = write_recording_header(&listing.io, options);
	if (!result)
		result = run_listing(&listing, request);
	return io_finish(&listing.io, result);
}
