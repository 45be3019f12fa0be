// SPDX-License-Identifier: GPL-2.0-only
#include "dump/summary.h"
#include "output/json.h"

static void put_header(struct buf *out, const struct summary *summary, struct field_list *scratch)
{
	static const struct {
		const char *key;
		enum feature feature;
	} members[] = {
		{ "arch", FEATURE_ARCH },
		{ "hostname", FEATURE_HOSTNAME },
		{ "os_release", FEATURE_OSRELEASE },
		{ "perf_version", FEATURE_VERSION },
		{ "cpu_model", FEATURE_CPUDESC },
		{ "cpuid", FEATURE_CPUID },
		{ "cpus", FEATURE_NRCPUS },
		{ "memory_kb", FEATURE_TOTAL_MEM },
		{ "command", FEATURE_CMDLINE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		struct ptd_field value = summary_feature(summary, members[i].feature, scratch);

		buf_printf(out, ",\"%s\":", members[i].key);
		json_field(out, &value);
	}
}

/* Ends an array or object whose elements were each followed by a comma. */
static void close_list(struct buf *out, char bracket)
{
	if (out->size && out->data[out->size - 1] == ',')
		out->size--;
	buf_putc(out, bracket);
}

static void put_records(struct buf *out, const struct summary *summary)
{
	json_unsigned(out, "total_records", summary->records);
	buf_puts(out, ",\"records\":{");
	for (u32 type = 0; type < RECORD_TYPES; type++) {
		if (!summary->by_type[type])
			continue;
		buf_printf(out, "\"%s\":", ptd_record_type_name(type));
		buf_unsigned(out, summary->by_type[type]);
		buf_putc(out, ',');
	}
	close_list(out, '}');
}

static void put_tally(struct buf *out, const struct event_tally *tally, bool has_samples)
{
	json_key(out, "samples");
	json_known(out, has_samples, tally->samples);
	json_unsigned(out, "lost_samples", tally_lost_samples(tally));
	json_unsigned(out, "filtered_samples", tally->dropped_by_user);
	json_unsigned(out, "throttles", tally->throttles);
}

static void put_events(struct buf *out, const struct summary *summary, struct field_list *scratch)
{
	const struct recording *recording = summary->recording;

	buf_puts(out, ",\"events\":[");
	for (size_t i = 0; i < summary->by_event.count; i++) {
		const struct event_attr *attr = recording->attrs.items[i];
		struct walk w = { .in = cursor_over(attr->raw.data, attr->raw.size,
						    recording->swap),
				  .fields = scratch };

		buf_puts(out, "{\"name\":");
		buf_json_string(out, attr->name);
		put_tally(out, &summary->by_event.items[i], summary_counts_samples(summary, i));
		field_list_clear(scratch);
		walk_attr(&w);
		json_key(out, "attr");
		json_fields(out, scratch);
		buf_puts(out, "},");
	}
	close_list(out, ']');
}

static void put_trace(struct buf *out, const struct summary *summary, struct field_list *scratch)
{
	json_unsigned(out, "truncated_aux", summary->trace.truncations);
	json_unsigned(out, "partial_aux", summary->trace.gaps);
	json_unsigned(out, "missing_aux_bytes", summary_missing_trace(summary));
	json_unsigned(out, "overflows", summary->trace.overflows);
	if (!summary_has_trace(summary))
		return;

	const struct aux_kind *kind = summary_trace_kind(summary);

	buf_printf(out, ",\"trace\":{\"format\":\"%s\"",
		   kind->dumper ? kind->dumper->format : "unknown");
	json_string(out, "name", kind->name);
	json_unsigned(out, "type", trace_type(summary->recording));
	json_unsigned(out, "bytes", summary->trace.bytes);
	json_unsigned(out, "buffers", summary->trace.buffers);
	if (kind->dumper) {
		field_list_clear(scratch);
		kind->dumper->list_settings(summary->recording, scratch);
		json_key(out, "settings");
		json_fields(out, scratch);
	}
	buf_putc(out, '}');
}

static void put_features(struct buf *out, const struct recording *recording,
			 struct field_list *scratch)
{
	buf_puts(out, ",\"features\":[");
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		if (!recording->features[feature].data)
			continue;
		buf_printf(out, "{\"id\":%u", feature);
		json_string(out, "name", feature_name(feature) ? feature_name(feature) : "UNKNOWN");
		json_unsigned(out, "size", recording->features[feature].size);
		/* These two only repeat `events` and the AUXTRACE records, at length. */
		if (feature != FEATURE_EVENT_DESC && feature != FEATURE_AUXTRACE &&
		    recording_feature_fields(recording, feature, scratch)) {
			json_key(out, "fields");
			json_fields(out, scratch);
		}
		buf_puts(out, "},");
	}
	close_list(out, ']');
}

void summary_as_json(const struct summary *summary, struct buf *out)
{
	const struct recording *recording = summary->recording;
	struct field_list scratch = { 0 };

	buf_puts(out, "{\"kind\":\"info\"");
	json_string(out, "container", summary_container(summary));
	json_string(out, "byte_order", recording_is_big_endian(recording) ? "big" : "little");
	json_bool(out, "unfinished", recording->unfinished);
	json_bool(out, "damaged", recording->damage.count);
	put_header(out, summary, &scratch);
	if (summary->first_time) {
		json_unsigned(out, "first_time", summary->first_time);
		json_unsigned(out, "last_time", summary->last_time);
		json_unsigned(out, "duration", summary->last_time - summary->first_time);
	}
	put_records(out, summary);
	put_tally(out, &summary->total, true);
	put_trace(out, summary, &scratch);
	put_events(out, summary, &scratch);
	put_features(out, recording, &scratch);
	buf_puts(out, "}\n");
	out->failed |= scratch.failed;
	field_list_free(&scratch);
}
