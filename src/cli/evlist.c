// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "base/escape.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/message.h"
#include "event/catalog.h"
#include "output/attr_text.h"
#include "output/header_text.h"
#include "session/loop.h"

static void trace_fields_text(const struct event_type *type, struct buf *out)
{
	const struct tracepoint *tracepoint = type->tracepoint;

	if (type->attr->wire.type != PERF_TYPE_TRACEPOINT)
		buf_puts(out, " (not a tracepoint)");
	else if (!tracepoint || !tracepoint_field_name(tracepoint, 0))
		buf_puts(out, " (no trace field)");
	for (size_t i = 0; tracepoint && tracepoint_field_name(tracepoint, i); i++) {
		buf_puts(out, i ? "," : " trace_fields: ");
		buf_text_string(out, tracepoint_field_name(tracepoint, i));
	}
}

static void event_line(const struct recording *recording, const struct event_type *type,
		       const struct options *options, struct buf *out)
{
	const struct wire_attr *wire = &type->attr->wire;

	buf_text_string(out, type->name);
	if (options->show_attrs) {
		buf_puts(out, ": ");
		attr_text(recording, type->attr, ": ", out);
	} else if (options->show_frequency) {
		buf_printf(out, ": sample_%s=%" PRIu64, wire->flags & ATTR_FREQ ? "freq" : "period",
			   wire->sample_period);
	}
	if (options->show_trace_fields) {
		buf_putc(out, options->show_attrs || options->show_frequency ? ',' : ':');
		trace_fields_text(type, out);
	}
	buf_putc(out, '\n');
}

static void list_events(const struct catalog *catalog, const struct options *options,
			struct buf *out)
{
	const struct recording *recording = catalog->recording;
	struct field_list fields = { 0 };
	const struct ptd_field *groups =
		options->show_groups &&
				recording_feature_fields(recording, FEATURE_GROUP_DESC, &fields)
			? fields.fields.items
			: NULL;

	/* Groups are listed in the order of their leaders. */
	for (size_t i = 0, next_group = 0; i < catalog->types.count;) {
		const struct ptd_field *group =
			groups && next_group < groups->count ? &groups->elements[next_group] : NULL;

		if (group && field_member(group, "leader_idx")->value == i) {
			event_group_text(recording, group, out);
			buf_putc(out, '\n');
			i += MAX(field_member(group, "nr_members")->value, 1);
			next_group++;
		} else {
			event_line(recording, catalog->types.items[i++], options, out);
		}
	}
	out->failed |= fields.failed;
	field_list_free(&fields);
}

static int run_evlist(const struct options *options)
{
	if (options->show_groups &&
	    (options->show_attrs || options->show_frequency || options->show_trace_fields)) {
		message("--group does not go with --verbose, --freq or --trace-fields");
		return EXIT_USAGE;
	}

	struct io io;
	int result = io_open(&io, options);
	const struct filter all = { 0 };
	struct catalog catalog = { .recording = io.recording, .filter = &all };
	struct buf text = { 0 };

	if (!result)
		result = recording_read_prelude(io.recording, io.err);
	if (!result)
		result = catalog_update(&catalog, io.err);
	if (!result) {
		list_events(&catalog, options, &text);
		result = io_write(&io, &text);
	}
	buf_free(&text);
	catalog_free(&catalog);
	return io_finish(&io, result);
}

const struct command evlist_command = {
	.name = "evlist",
	.bit = FOR_EVLIST,
	.summary = "List the recording's events, as perf evlist does",
	.examples = "  ptdump evlist perf.data\n"
		    "  ptdump evlist --trace-fields\n",
	.run = run_evlist,
};
