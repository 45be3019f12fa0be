// SPDX-License-Identifier: GPL-2.0-only
#include "data/layout.h"

#include "data/feature.h"
#include "data/sample_fields.h"

static void filename(struct walk *w)
{
	walk_rest(w, "filename", PTD_FIELD_STRING);
}

static void comm(struct walk *w)
{
	walk_rest(w, "comm", PTD_FIELD_STRING);
}

static void name(struct walk *w)
{
	walk_rest(w, "name", PTD_FIELD_STRING);
}

static void path(struct walk *w)
{
	walk_rest(w, "path", PTD_FIELD_STRING);
}

static void rest_as_words(struct walk *w, const char *array)
{
	walk_numbers(w, array, cursor_left(&w->in) / sizeof(u64), sizeof(u64), PTD_FIELD_UNSIGNED);
}

static void read_values(struct walk *w)
{
	rest_as_words(w, "values");
}

static void namespace_links(struct walk *w)
{
	walk_structs(w, "link_info", walk_last(w, namespaces, nr_namespaces),
		     walk_wire_namespace_link);
}

static void poked_bytes(struct walk *w)
{
	u16 old_length = walk_last(w, text_poke, old_len);
	u16 new_length = walk_last(w, text_poke, new_len);

	walk_field(w, "old_bytes", old_length, PTD_FIELD_BYTES);
	walk_field(w, "new_bytes", new_length, PTD_FIELD_BYTES);
}

static void deferred_ips(struct walk *w)
{
	walk_numbers(w, "ips", walk_last(w, deferred, nr), sizeof(u64), PTD_FIELD_HEX);
}

static void attr_and_ids(struct walk *w)
{
	walk_within(w, MAX(attr_claimed_size(w->in.next, w->in.swap), ATTR_SIZE_OLDEST), walk_attr);
	rest_as_words(w, "ids");
}

static void id_entries(struct walk *w)
{
	u64 count = walk_last(w, counted, nr);

	walk_structs(w, "entries", count, walk_wire_id_entry);
	if (count && cursor_left(&w->in) / sizeof(struct wire_id_guest) >= count)
		walk_structs(w, "guests", count, walk_wire_id_guest);
}

static void auxtrace_words(struct walk *w)
{
	enum {
		INTEL_PT = 1,
		FILTER_LENGTH_WORD = 16
	};

	if (walk_last(w, auxtrace_info, type) != INTEL_PT ||
	    cursor_left(&w->in) / sizeof(u64) <= FILTER_LENGTH_WORD) {
		rest_as_words(w, "priv");
		return;
	}
	walk_numbers(w, "priv", FILTER_LENGTH_WORD, sizeof(u64), PTD_FIELD_UNSIGNED);

	u64 length = walk_u64(w, "filter_len");

	if (length)
		walk_field(w, "filter", align_up(MIN(length, RECORD_SIZE_MAX) + 1, sizeof(u64)),
			   PTD_FIELD_STRING);
	rest_as_words(w, "caps");
}

/* Each `fmt` added to the one before. */
static void error_message(struct walk *w)
{
	u32 format = walk_last(w, auxtrace_error, fmt);

	if (format >= 1)
		walk_u64(w, "time");
	walk_field(w, "msg", MIN(cursor_left(&w->in), sizeof(wire_text64)), PTD_FIELD_STRING);
	if (format >= 2 && cursor_left(&w->in)) {
		walk_u32(w, "machine_pid");
		walk_u32(w, "vcpu");
	}
}

static void thread_entries(struct walk *w)
{
	walk_structs(w, "entries", walk_last(w, counted, nr), walk_wire_thread_entry);
}

static void cpu_mask(struct walk *w)
{
	u64 count = walk_count(w, sizeof(u16));
	u64 word_size = walk_field(w, "long_size", sizeof(u16), PTD_FIELD_UNSIGNED);

	if (word_size == sizeof(u64))
		walk_count(w, sizeof(u32));
	walk_numbers(w, "mask", count, word_size == sizeof(u64) ? sizeof(u64) : sizeof(u32),
		     PTD_FIELD_HEX);
}

static void cpu_map(struct walk *w)
{
	switch (walk_field(w, "map_type", sizeof(u16), PTD_FIELD_UNSIGNED)) {
	case CPU_MAP_LIST:
		walk_numbers(w, "cpus", walk_count(w, sizeof(u16)), sizeof(u16), PTD_FIELD_SIGNED);
		break;
	case CPU_MAP_MASK:
		cpu_mask(w);
		break;
	case CPU_MAP_RANGE:
		walk_field(w, "any_cpu", sizeof(u8), PTD_FIELD_UNSIGNED);
		walk_count(w, sizeof(u8));
		walk_field(w, "start_cpu", sizeof(u16), PTD_FIELD_UNSIGNED);
		walk_field(w, "end_cpu", sizeof(u16), PTD_FIELD_UNSIGNED);
		break;
	default:
		walk_opaque(w);
	}
}

static void stat_terms(struct walk *w)
{
	walk_structs(w, "terms", walk_last(w, counted, nr), walk_wire_stat_term);
}

static void update_value(struct walk *w)
{
	switch (walk_last(w, event_update, type)) {
	case UPDATE_UNIT:
		walk_rest(w, "unit", PTD_FIELD_STRING);
		break;
	case UPDATE_SCALE:
		walk_field(w, "scale_bits", sizeof(double), PTD_FIELD_HEX);
		break;
	case UPDATE_NAME:
		name(w);
		break;
	case UPDATE_CPUS:
		cpu_map(w);
		break;
	default:
		walk_opaque(w);
	}
}

static void more_time_conv(struct walk *w)
{
	if (cursor_left(&w->in))
		walk_wire_time_conv_more(w);
}

/* An empty one is a flag, or the mark that ends the features of a pipe. */
static void feature_content(struct walk *w)
{
	size_t members = walk_mark(w);

	if (!cursor_left(&w->in))
		return;
	walk_feature(w, walk_last(w, feature, feat_id));
	walk_group(w, members, "content", PTD_FIELD_STRUCT);
}

static void skip_rest(struct walk *w)
{
	cursor_take(&w->in, cursor_left(&w->in));
}

static void compressed_bytes(struct walk *w)
{
	cursor_take(&w->in, walk_last(w, compressed2, data_size));
}

static void bpf_entries(struct walk *w)
{
	walk_structs(w, "entries", walk_last(w, bpf_metadata, nr), walk_wire_bpf_entry);
}

static void domain_counters(struct walk *w)
{
	walk_numbers(w, "counters", cursor_left(&w->in) / sizeof(u32), sizeof(u32),
		     PTD_FIELD_UNSIGNED);
}

#define LAYOUT(type, fixed, rest) \
	[PTD_RECORD_##type] = { #type, walk_wire_##fixed, rest, sizeof(struct wire_##fixed) }
#define BARE(type, rest, size_min) [PTD_RECORD_##type] = { #type, NULL, rest, size_min }

const struct record_layout record_layouts[RECORD_TYPES] = {
	LAYOUT(MMAP, mmap, filename),
	LAYOUT(LOST, lost, NULL),
	LAYOUT(COMM, thread, comm),
	LAYOUT(EXIT, fork, NULL),
	LAYOUT(THROTTLE, throttle, NULL),
	LAYOUT(UNTHROTTLE, throttle, NULL),
	LAYOUT(FORK, fork, NULL),
	LAYOUT(READ, thread, read_values),
	BARE(SAMPLE, skip_rest, 0),
	LAYOUT(MMAP2, mmap2, filename),
	LAYOUT(AUX, aux, NULL),
	LAYOUT(ITRACE_START, thread, NULL),
	LAYOUT(LOST_SAMPLES, lost_samples, NULL),
	BARE(SWITCH, NULL, 0),
	LAYOUT(SWITCH_CPU_WIDE, cpu_switch, NULL),
	LAYOUT(NAMESPACES, namespaces, namespace_links),
	LAYOUT(KSYMBOL, ksymbol, name),
	LAYOUT(BPF_EVENT, bpf_event, NULL),
	LAYOUT(CGROUP, cgroup, path),
	LAYOUT(TEXT_POKE, text_poke, poked_bytes),
	LAYOUT(AUX_OUTPUT_HW_ID, hw_id, NULL),
	LAYOUT(CALLCHAIN_DEFERRED, deferred, deferred_ips),

	BARE(ATTR, attr_and_ids, ATTR_SIZE_OLDEST),
	LAYOUT(EVENT_TYPE, event_type, name),
	LAYOUT(TRACING_DATA, tracing_data, skip_rest),
	LAYOUT(BUILD_ID, build_id, filename),
	BARE(FINISHED_ROUND, NULL, 0),
	LAYOUT(ID_INDEX, counted, id_entries),
	LAYOUT(AUXTRACE_INFO, auxtrace_info, auxtrace_words),
	LAYOUT(AUXTRACE, auxtrace, NULL),
	LAYOUT(AUXTRACE_ERROR, auxtrace_error, error_message),
	LAYOUT(THREAD_MAP, counted, thread_entries),
	BARE(CPU_MAP, cpu_map, sizeof(u16)),
	LAYOUT(STAT_CONFIG, counted, stat_terms),
	LAYOUT(STAT, stat, NULL),
	LAYOUT(STAT_ROUND, stat_round, NULL),
	LAYOUT(EVENT_UPDATE, event_update, update_value),
	LAYOUT(TIME_CONV, time_conv, more_time_conv),
	LAYOUT(FEATURE, feature, feature_content),
	BARE(COMPRESSED, skip_rest, 0),
	BARE(FINISHED_INIT, NULL, 0),
	LAYOUT(COMPRESSED2, compressed2, compressed_bytes),
	LAYOUT(BPF_METADATA, bpf_metadata, bpf_entries),
	LAYOUT(SCHEDSTAT_CPU, schedstat_cpu, NULL),
	LAYOUT(SCHEDSTAT_DOMAIN, schedstat_domain, domain_counters),
};

const char *ptd_record_type_name(uint32_t type)
{
	return record_layout(type) ? record_layouts[type].name : "UNKNOWN";
}

static void walk_body(struct walk *w, const struct ptd_record *record)
{
	const struct record_layout *layout = record_layout(record->type);

	w->in = record_after(record, 0);
	if (!layout) {
		walk_opaque(w);
		return;
	}
	if (record->type == PTD_RECORD_MMAP2 && record->misc & MISC_MMAP_BUILD_ID)
		walk_wire_mmap2_build_id(w);
	else if (layout->fixed)
		layout->fixed(w);
	if (layout->rest)
		layout->rest(w);
}

/* Where the body has a field of the same name, that of the sample id gets a prefix. */
static void walk_tail_field(struct walk *w, const char *prefixed, size_t size,
			    enum ptd_field_type type)
{
	const char *plain = prefixed + strlen("sample_");

	walk_field(w, w->fields && field_list_find(w->fields, plain) ? prefixed : plain, size,
		   type);
}

static void walk_sample_id(struct walk *w, const struct event_attr *attr)
{
	if (attr->tail.thread) {
		walk_tail_field(w, "sample_pid", sizeof(u32), PTD_FIELD_SIGNED);
		walk_tail_field(w, "sample_tid", sizeof(u32), PTD_FIELD_SIGNED);
	}
	if (attr->tail.time)
		walk_tail_field(w, "sample_time", sizeof(u64), PTD_FIELD_UNSIGNED);
	if (attr_samples(attr, PERF_SAMPLE_ID))
		walk_tail_field(w, "sample_id", sizeof(u64),
				attr_samples(attr, PERF_SAMPLE_IDENTIFIER) ? PTD_FIELD_NULL
									   : PTD_FIELD_UNSIGNED);
	if (attr->tail.stream_id)
		walk_tail_field(w, "sample_stream_id", sizeof(u64), PTD_FIELD_UNSIGNED);
	if (attr->tail.cpu) {
		walk_tail_field(w, "sample_cpu", sizeof(u32), PTD_FIELD_SIGNED);
		walk_count(w, sizeof(u32));
	}
	if (attr_samples(attr, PERF_SAMPLE_IDENTIFIER))
		walk_tail_field(w, "sample_id", sizeof(u64), PTD_FIELD_UNSIGNED);
}

void walk_record(struct walk *w, const struct ptd_record *record)
{
	walk_body(w, record);
	if (record->body_end == record->size)
		return;
	w->in = cursor_over(record->bytes, record->size, record->swap);
	cursor_take(&w->in, record->body_end);
	walk_sample_id(w, record->attr);
}

void record_fields(const struct ptd_record *record, struct field_list *fields)
{
	struct walk w = { .fields = fields };
	struct sample sample;

	if (record->malformed)
		return;
	if (record->type == PTD_RECORD_SAMPLE) {
		if (record->attr && sample_parse(record, &sample))
			sample_fields(&sample, record->attr, fields);
		return;
	}
	walk_record(&w, record);
	vec_for_each(field, &fields->fields)
		if (field->type == PTD_FIELD_BYTES && !strcmp(field->name, "build_id"))
			field->count = (u32)record_build_id(record).size;
}

bool record_body_fits(const struct ptd_record *record)
{
	struct walk w = { 0 };

	/* Other tools write features of their own design under perf's numbers. */
	if (record->type == PTD_RECORD_FEATURE)
		return true;
	walk_body(&w, record);
	return !w.in.overran;
}
