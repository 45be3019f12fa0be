// SPDX-License-Identifier: GPL-2.0-only
#include "output/user_record_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "data/layout.h"
#include "output/field_lines.h"
#include "pipeline/aux_decoders.h"

/* A field that is absent reads as zero, or as an empty array. */
static const struct ptd_field *or_empty(const struct ptd_field *field)
{
	static const struct ptd_field empty = { .type = PTD_FIELD_ARRAY };

	return field ? field : &empty;
}

static const struct ptd_field *find(const struct field_list *fields, const char *name)
{
	return or_empty(field_list_find(fields, name));
}

static u64 number(const struct field_list *fields, const char *name)
{
	return find(fields, name)->value;
}

static u64 member(const struct ptd_field *array, size_t index, const char *name)
{
	return or_empty(field_member(&array->elements[index], name))->value;
}

static void end_with_text(struct buf *out, const struct ptd_field *text)
{
	buf_escape_text(out, text->bytes, text->count);
	buf_putc(out, '\n');
}

static void describe_id_index(struct buf *out, const struct field_list *fields)
{
	const struct ptd_field *entries = find(fields, "entries"), *guests = find(fields, "guests");

	buf_printf(out, " nr: %u\n", entries->count);
	for (size_t i = 0; i < entries->count; i++) {
		buf_printf(out,
			   " ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64
			   "  tid: %" PRId64,
			   member(entries, i, "id"), member(entries, i, "idx"),
			   (s64)member(entries, i, "cpu"), (s64)member(entries, i, "tid"));
		if (i < guests->count)
			buf_printf(out, "  machine_pid: %" PRId64 "  vcpu: %" PRIu64,
				   (s64)member(guests, i, "machine_pid"),
				   member(guests, i, "vcpu"));
		buf_putc(out, '\n');
	}
}

static void describe_auxtrace_info(struct buf *out, const struct field_list *fields)
{
	const struct aux_dumper *dumper = aux_kind_of((u32)number(fields, "type"))->dumper;

	buf_printf(out, " type: %" PRIu64 "\n", number(fields, "type"));
	if (dumper) {
		dumper->describe_info(out, fields);
		return;
	}
	buf_puts(out, "... unknown AUX format\n... priv: ");
	field_inline(out, find(fields, "priv"));
	buf_putc(out, '\n');
}

static void describe_auxtrace_error(struct buf *out, const struct field_list *fields)
{
	u64 type = number(fields, "type"), time = number(fields, "time");

	buf_printf(out, " %s error type %" PRIu64 " time %" PRIu64,
		   type == 1 ? "instruction trace" : "unknown AUX", type, time / NSEC_PER_SEC);
	if (time)
		buf_printf(out, ".%09" PRIu64, time % NSEC_PER_SEC);
	if (number(fields, "machine_pid"))
		buf_printf(out, " machine_pid %d vcpu %d", (s32)number(fields, "machine_pid"),
			   (s32)number(fields, "vcpu"));
	buf_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %" PRIu64 ": ",
		   (s32)number(fields, "cpu"), (s32)number(fields, "pid"),
		   (s32)number(fields, "tid"), number(fields, "ip"), number(fields, "code"));
	end_with_text(out, find(fields, "msg"));
}

static void describe_thread_map(struct buf *out, const struct field_list *fields)
{
	const struct ptd_field *threads = find(fields, "entries");

	buf_printf(out, " nr: %u thread%s: ", threads->count, threads->count > 1 ? "s" : "");
	for (size_t i = 0; i < threads->count; i++)
		buf_printf(out, "%s%d", i ? ", " : "", (s32)member(threads, i, "pid"));
	buf_putc(out, '\n');
}

/* Writes CPUs as "0,2-5" while they are added. */
struct cpu_list {
	struct buf *out;
	s64 first, last;
	bool started;
};

static void close_range(struct cpu_list *list)
{
	if (list->last != list->first)
		buf_printf(list->out, "-%" PRId64, list->last);
}

static void add_cpus(struct cpu_list *list, s64 first, s64 last)
{
	if (!list->started || first != list->last + 1) {
		close_range(list);
		buf_printf(list->out, "%s%" PRId64, list->started ? "," : "", first);
		list->first = first;
	}
	list->last = last;
	list->started = true;
}

static void end_with_cpus(struct buf *out, const struct field_list *fields)
{
	const struct ptd_field *cpus = find(fields, "cpus"), *mask = find(fields, "mask");
	s64 word_bits = number(fields, "long_size") == sizeof(u64) ? 64 : 32;
	struct cpu_list list = { .out = out };

	for (size_t i = 0; i < cpus->count; i++)
		add_cpus(&list, (s64)cpus->elements[i].value, (s64)cpus->elements[i].value);
	for (s64 cpu = 0; cpu < mask->count * word_bits; cpu++)
		if (mask->elements[cpu / word_bits].value & BIT(cpu % word_bits))
			add_cpus(&list, cpu, cpu);
	if (number(fields, "any_cpu"))
		add_cpus(&list, -1, -1);
	if (number(fields, "map_type") == CPU_MAP_RANGE)
		add_cpus(&list, (s64)number(fields, "start_cpu"), (s64)number(fields, "end_cpu"));
	close_range(&list);
	buf_puts(out, number(fields, "map_type") > CPU_MAP_RANGE ? "unknown type\n" : "\n");
}

static void describe_cpu_map(struct buf *out, const struct field_list *fields)
{
	buf_puts(out, ": ");
	end_with_cpus(out, fields);
}

static void describe_stat_config(struct buf *out, const struct field_list *fields)
{
	enum {
		AGGR_MODE,
		INTERVAL,
		SCALE,
		TAGS
	};
	const struct ptd_field *terms = find(fields, "terms");
	u64 values[TAGS] = { 0 };

	for (size_t i = 0; i < terms->count; i++)
		if (member(terms, i, "tag") < TAGS)
			values[member(terms, i, "tag")] = member(terms, i, "val");
	buf_printf(out, "\n... aggr_mode %d\n... scale     %d\n... interval  %u\n",
		   (s32)values[AGGR_MODE], values[SCALE] != 0, (u32)values[INTERVAL]);
}

static void describe_stat(struct buf *out, const struct field_list *fields)
{
	buf_printf(out, "\n... id %" PRIu64 ", cpu %d, thread %d\n", number(fields, "id"),
		   (s32)number(fields, "cpu"), (s32)number(fields, "thread"));
	buf_printf(out, "... value %" PRIu64 ", enabled %" PRIu64 ", running %" PRIu64 "\n",
		   number(fields, "val"), number(fields, "ena"), number(fields, "run"));
}

static void describe_stat_round(struct buf *out, const struct field_list *fields)
{
	buf_printf(out, "\n... time %" PRIu64 ", type %s\n", number(fields, "time"),
		   number(fields, "type") == 1 ? "FINAL" : "INTERVAL");
}

static void describe_event_update(struct buf *out, const struct field_list *fields)
{
	union {
		u64 bits;
		double value;
	} scale = { number(fields, "scale_bits") };

	buf_printf(out, "\n... id:    %" PRIu64 "\n... ", number(fields, "id"));
	switch (number(fields, "type")) {
	case UPDATE_UNIT:
		buf_puts(out, "unit:  ");
		end_with_text(out, find(fields, "unit"));
		break;
	case UPDATE_SCALE:
		buf_printf(out, "scale: %f\n", scale.value);
		break;
	case UPDATE_NAME:
		buf_puts(out, "name:  ");
		end_with_text(out, find(fields, "name"));
		break;
	case UPDATE_CPUS:
		end_with_cpus(out, fields);
		break;
	default:
		buf_puts(out, "unknown type\n");
	}
}

static void describe_time_conv(struct buf *out, const struct field_list *fields)
{
	buf_printf(out, "\n... Time Shift      %" PRIu64 "\n", number(fields, "time_shift"));
	buf_printf(out, "... Time Muliplier  %" PRIu64 "\n", number(fields, "time_mult"));
	buf_printf(out, "... Time Zero       %" PRIu64 "\n", number(fields, "time_zero"));
	if (!field_list_find(fields, "time_cycles"))
		return;
	buf_printf(out, "... Time Cycles     %" PRIu64 "\n", number(fields, "time_cycles"));
	buf_printf(out, "... Time Mask       %#" PRIx64 "\n", number(fields, "time_mask"));
	buf_printf(out, "... Cap Time Zero   %" PRIu64 "\n", number(fields, "cap_user_time_zero"));
	buf_printf(out, "... Cap Time Short  %" PRIu64 "\n", number(fields, "cap_user_time_short"));
}

static void list_fields(struct buf *out, const struct field_list *fields)
{
	buf_putc(out, '\n');
	field_lines(out, "... ", fields);
}

static void (*const describers[RECORD_TYPES])(struct buf *, const struct field_list *) = {
	[PTD_RECORD_ID_INDEX] = describe_id_index,
	[PTD_RECORD_AUXTRACE_INFO] = describe_auxtrace_info,
	[PTD_RECORD_AUXTRACE_ERROR] = describe_auxtrace_error,
	[PTD_RECORD_THREAD_MAP] = describe_thread_map,
	[PTD_RECORD_CPU_MAP] = describe_cpu_map,
	[PTD_RECORD_STAT_CONFIG] = describe_stat_config,
	[PTD_RECORD_STAT] = describe_stat,
	[PTD_RECORD_STAT_ROUND] = describe_stat_round,
	[PTD_RECORD_EVENT_UPDATE] = describe_event_update,
	[PTD_RECORD_TIME_CONV] = describe_time_conv,
};

void describe_by_fields(struct buf *out, const struct ptd_record *record)
{
	struct field_list fields = { 0 };

	record_fields(record, &fields);
	if (fields.failed)
		out->failed = true;
	else if (describers[record->type])
		describers[record->type](out, &fields);
	else
		list_fields(out, &fields);
	field_list_free(&fields);
}
