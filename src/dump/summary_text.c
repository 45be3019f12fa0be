// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "base/escape.h"
#include "dump/summary.h"
#include "output/field_lines.h"

#define LABEL_WIDTH 12
#define LINE_WIDTH 100

static void start_line(struct buf *out, const char *label)
{
	buf_printf(out, "%-*s", LABEL_WIDTH, label);
}

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static void show_container(struct buf *out, const struct summary *summary)
{
	const struct recording *recording = summary->recording;

	start_line(out, "Recording:");
	buf_text_string(out, recording->name);
	buf_printf(out, " (%s, %s-endian", summary_container(summary),
		   recording_is_big_endian(recording) ? "big" : "little");
	if (summary->by_type[PTD_RECORD_COMPRESSED] || summary->by_type[PTD_RECORD_COMPRESSED2])
		buf_puts(out, ", compressed");
	if (recording->damage.count)
		buf_puts(out, recording->unfinished ? ", unfinished" : ", damaged");
	buf_puts(out, ")\n");
}

static void show_header(struct buf *out, const struct summary *summary, struct field_list *scratch)
{
	static const struct {
		const char *label, *unit;
		enum feature feature;
	} lines[] = {
		{ "Host:", "", FEATURE_HOSTNAME },	 { "Kernel:", "", FEATURE_OSRELEASE },
		{ "Arch:", "", FEATURE_ARCH },		 { "CPU:", "", FEATURE_CPUDESC },
		{ "CPU id:", "", FEATURE_CPUID },	 { "CPUs:", "", FEATURE_NRCPUS },
		{ "Memory:", " kB", FEATURE_TOTAL_MEM }, { "perf:", "", FEATURE_VERSION },
		{ "Command:", "", FEATURE_CMDLINE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		struct ptd_field value = summary_feature(summary, lines[i].feature, scratch);

		if (!value.count && !field_is_number(&value))
			continue;
		start_line(out, lines[i].label);
		if (value.type != PTD_FIELD_ARRAY)
			field_inline(out, &value);
		for (size_t word = 0; value.type == PTD_FIELD_ARRAY && word < value.count; word++) {
			buf_puts(out, word ? " " : "");
			field_inline(out, &value.elements[word]);
		}
		buf_printf(out, "%s\n", lines[i].unit);
	}
}

static void show_seconds(struct buf *out, u64 time, const char *after)
{
	buf_printf(out, "%" PRIu64 ".%06" PRIu64 "%s", time / NSEC_PER_SEC,
		   time % NSEC_PER_SEC / 1000, after);
}

static void show_duration(struct buf *out, const struct summary *summary)
{
	start_line(out, "Duration:");
	if (!summary->first_time) {
		buf_puts(out, "unknown: no record has a time\n");
		return;
	}
	show_seconds(out, summary->last_time - summary->first_time, " s, from ");
	show_seconds(out, summary->first_time, " to ");
	show_seconds(out, summary->last_time, "\n");
}

static void show_features(struct buf *out, const struct recording *recording)
{
	size_t line = out->size;
	bool any = false;

	start_line(out, "Features:");
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		const char *name = feature_name(feature);

		if (!recording->features[feature].data)
			continue;
		if (out->size - line + strlen(name ? name : "unknown(255)") >= LINE_WIDTH) {
			buf_putc(out, '\n');
			line = out->size;
			start_line(out, "");
		} else if (any) {
			buf_putc(out, ' ');
		}
		if (name)
			buf_puts(out, name);
		else
			buf_printf(out, "unknown(%u)", feature);
		any = true;
	}
	buf_puts(out, any ? "\n" : "none\n");
}

static void show_trace(struct buf *out, const struct summary *summary, struct field_list *scratch)
{
	const struct trace_tally *trace = &summary->trace;
	const struct aux_kind *kind = summary_trace_kind(summary);

	buf_puts(out, "\nTrace:\n  format: ");
	if (kind->dumper)
		buf_puts(out, kind->dumper->format);
	else
		buf_printf(out, "%s (type %u)%s", kind->name ? kind->name : "unknown",
			   trace_type(summary->recording), kind->name ? ", not decoded" : "");
	buf_printf(out, "\n  size: %" PRIu64 " bytes in %" PRIu64 " buffer%s\n", trace->bytes,
		   trace->buffers, plural(trace->buffers));
	if (!kind->dumper)
		return;
	field_list_clear(scratch);
	kind->dumper->list_settings(summary->recording, scratch);
	field_lines(out, "  ", scratch);
}

static void show_events(struct buf *out, const struct summary *summary)
{
	u64 unclaimed = summary->of_no_event.samples;

	buf_printf(out, "\nEvents:\n%12s %10s  name\n", "samples", "lost");
	for (size_t i = 0; i < summary->by_event.count; i++) {
		const struct event_attr *attr = summary->recording->attrs.items[i];
		const struct event_tally *tally = &summary->by_event.items[i];

		if (summary_counts_samples(summary, i))
			buf_printf(out, "%12" PRIu64, tally->samples);
		else
			buf_printf(out, "%12s", "in trace");
		buf_printf(out, " %10" PRIu64 "  ", tally_lost_samples(tally));
		buf_text_string(out, attr->name);
		if (attr->wire.sample_period > 1)
			buf_printf(out, " (%s %" PRIu64 ")",
				   attr->wire.flags & ATTR_FREQ ? "frequency" : "period",
				   (u64)attr->wire.sample_period);
		buf_putc(out, '\n');
	}
	if (unclaimed)
		buf_printf(out, "%12" PRIu64 " %10s  (of no known event)\n", unclaimed, "");
}

static void show_records(struct buf *out, const struct summary *summary)
{
	buf_puts(out, "\nRecords:\n");
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (summary->by_type[type])
			buf_printf(out, "%12" PRIu64 "  %s\n", summary->by_type[type],
				   ptd_record_type_name(type));
	buf_printf(out, "%12" PRIu64 "  in all\n", summary->records);
}

static void show_count(struct buf *out, u64 count, const char *noun, const char *rest)
{
	if (count)
		buf_printf(out, "%12" PRIu64 "  %s%s %s\n", count, noun, plural(count), rest);
}

static void show_loss(struct buf *out, const struct summary *summary)
{
	const struct trace_tally *trace = &summary->trace;

	buf_puts(out, summary_has_loss(summary) ? "\nLoss:\n" : "\nLoss: none recorded\n");
	show_count(out, tally_lost_samples(&summary->total), "sample", "lost");
	show_count(out, summary->total.throttles, "time", "throttled by the kernel");
	show_count(out, trace->truncations, "time",
		   "the AUX buffer was full, and the trace truncated");
	show_count(out, trace->gaps, "AUX record", "with gaps or collisions");
	show_count(out, summary_missing_trace(summary), "byte",
		   "of trace announced, but not stored");
	show_count(out, trace->overflows, "overflow", "inside the CPU (OVF packets)");
	show_count(out, summary->total.dropped_by_user, "sample",
		   "dropped on purpose, by a BPF filter");
}

void summary_as_text(const struct summary *summary, struct buf *out)
{
	struct field_list scratch = { 0 };

	show_container(out, summary);
	show_header(out, summary, &scratch);
	show_duration(out, summary);
	show_features(out, summary->recording);
	show_events(out, summary);
	if (summary_has_trace(summary))
		show_trace(out, summary, &scratch);
	show_records(out, summary);
	show_loss(out, summary);
	out->failed |= scratch.failed;
	field_list_free(&scratch);
}

void summary_as_csv(const struct summary *summary, struct buf *out)
{
	buf_puts(out, "type,count\r\n");
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (summary->by_type[type])
			buf_printf(out, "%s,%" PRIu64 "\r\n", ptd_record_type_name(type),
				   summary->by_type[type]);
}
