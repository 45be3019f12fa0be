// SPDX-License-Identifier: GPL-2.0-only
#include "output/attr_text.h"

#include <inttypes.h>

#include "base/escape.h"

/* clang-format off */

/* Each is indexed by a bit or a value of linux/perf_event.h. */
static const char *const sample_type_names[] = {
	"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID", "RAW",
	"BRANCH_STACK", "REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC", "IDENTIFIER", "TRANSACTION",
	"REGS_INTR", "PHYS_ADDR", "AUX", "CGROUP", "DATA_PAGE_SIZE", "CODE_PAGE_SIZE",
	"WEIGHT_STRUCT",
};
static const char *const read_format_names[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST",
};
static const char *const branch_type_names[] = {
	"USER", "KERNEL", "HV", "ANY", "ANY_CALL", "ANY_RETURN", "IND_CALL", "ABORT_TX", "IN_TX",
	"NO_TX", "COND", "CALL_STACK", "IND_JUMP", "CALL", "NO_FLAGS", "NO_CYCLES", "TYPE_SAVE",
	"HW_INDEX", "PRIV_SAVE", "COUNTERS",
};
static const char *const flag_names[] = {
	"disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
	"exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec", "task",
	"watermark", "precise_ip", NULL, "mmap_data", "sample_id_all", "exclude_host",
	"exclude_guest", "exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec",
	"use_clockid", "context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event",
	"aux_output", "cgroup", "text_poke", "build_id", "inherit_thread", "remove_on_exec",
	"sigtrap", "defer_callchain", "defer_output",
};
static const char *const type_names[] = {
	"HARDWARE", "SOFTWARE", "TRACEPOINT", "HW_CACHE", "RAW", "BREAKPOINT",
};
static const char *const hardware_names[] = {
	"CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES", "BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES", "BUS_CYCLES", "STALLED_CYCLES_FRONTEND", "STALLED_CYCLES_BACKEND",
	"REF_CPU_CYCLES",
};
static const char *const software_names[] = {
	"CPU_CLOCK", "TASK_CLOCK", "PAGE_FAULTS", "CONTEXT_SWITCHES", "CPU_MIGRATIONS",
	"PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS", "EMULATION_FAULTS", "DUMMY",
	"BPF_OUTPUT", "CGROUP_SWITCHES",
};
/* clang-format on */

struct attr_line {
	const char *equals;
	struct buf *out;
};

static void start_member(struct attr_line line, const char *name)
{
	buf_printf(line.out, ", %s%s", name, line.equals);
}

static void put_number(struct attr_line line, const char *name, u64 value)
{
	if (!value)
		return;
	start_member(line, name);
	buf_unsigned(line.out, value);
}

static void put_hex_number(struct attr_line line, const char *name, u64 value)
{
	if (!value)
		return;
	start_member(line, name);
	buf_0x(line.out, value);
}

static void put_bits(struct attr_line line, const char *name, u64 bits, const char *const *names,
		     size_t count)
{
	if (bits)
		start_member(line, name);
	for (u64 left = bits; left; left &= left - 1) {
		buf_puts(line.out, left == bits ? "" : "|");
		if (lowest_bit(left) < count)
			buf_puts(line.out, names[lowest_bit(left)]);
		else
			buf_0x(line.out, BIT(lowest_bit(left)));
	}
}

/* The PMU is named as on the recorded machine. perf asks the machine that it runs on. */
static void put_type_name(const struct recording *recording, u32 type, struct buf *out)
{
	struct field_list fields = { 0 };
	const struct ptd_field *name = NULL;

	if (recording_feature_fields(recording, FEATURE_PMU_MAPPINGS, &fields)) {
		const struct ptd_field *pmus = fields.fields.items;

		for (size_t i = 0; i < pmus->count && !name; i++)
			if (field_member(&pmus->elements[i], "type")->value == type)
				name = field_member(&pmus->elements[i], "name");
	}
	if (name) {
		buf_puts(out, " (");
		buf_field_value(out, name);
		buf_putc(out, ')');
	} else if (type < ARRAY_SIZE(type_names)) {
		buf_printf(out, " (PERF_TYPE_%s)", type_names[type]);
	}
	out->failed |= fields.failed;
	field_list_free(&fields);
}

static void put_config_name(const struct event_attr *attr, struct buf *out)
{
	const u32 type = attr->wire.type;
	const u64 config = attr->wire.config;

	if (type == PERF_TYPE_HARDWARE && config < ARRAY_SIZE(hardware_names)) {
		buf_printf(out, " (PERF_COUNT_HW_%s)", hardware_names[config]);
	} else if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software_names)) {
		buf_printf(out, " (PERF_COUNT_SW_%s)", software_names[config]);
	} else if (type == PERF_TYPE_TRACEPOINT && attr->name_is_recorded) {
		buf_puts(out, " (");
		buf_text_string(out, attr->name);
		buf_putc(out, ')');
	}
}

void attr_text(const struct recording *recording, const struct event_attr *attr, const char *equals,
	       struct buf *out)
{
	const struct wire_attr *wire = &attr->wire;
	const struct attr_line line = { equals, out };

	buf_printf(out, "type%s%u", equals, wire->type);
	put_type_name(recording, wire->type, out);
	put_number(line, "size", wire->size);
	buf_printf(out, ", config%s%#" PRIx64, equals, wire->config);
	put_config_name(attr, out);
	put_number(line, "{ sample_period, sample_freq }", wire->sample_period);
	put_bits(line, "sample_type", wire->sample_type, sample_type_names,
		 ARRAY_SIZE(sample_type_names));
	put_bits(line, "read_format", wire->read_format, read_format_names,
		 ARRAY_SIZE(read_format_names));
	for (size_t bit = 0; bit < ARRAY_SIZE(flag_names); bit++)
		if (flag_names[bit])
			put_number(line, flag_names[bit],
				   wire->flags >> bit & (bit == ATTR_PRECISE_SHIFT ? 3 : 1));
	put_number(line, "{ wakeup_events, wakeup_watermark }", wire->wakeup_events);
	put_number(line, "bp_type", wire->bp_type);
	put_hex_number(line, "{ bp_addr, config1 }", wire->config1);
	put_hex_number(line, "{ bp_len, config2 }", wire->config2);
	put_bits(line, "branch_sample_type", wire->branch_sample_type, branch_type_names,
		 ARRAY_SIZE(branch_type_names));
	put_hex_number(line, "sample_regs_user", wire->sample_regs_user);
	put_number(line, "sample_stack_user", wire->sample_stack_user);
	if (wire->clockid)
		buf_printf(out, ", clockid%s%d", equals, (s32)wire->clockid);
	put_hex_number(line, "sample_regs_intr", wire->sample_regs_intr);
	put_number(line, "aux_watermark", wire->aux_watermark);
	put_number(line, "sample_max_stack", wire->sample_max_stack);
	put_number(line, "aux_sample_size", wire->aux_sample_size);
	put_hex_number(line, "aux_action", wire->aux_action);
	put_number(line, "sig_data", wire->sig_data);
	put_hex_number(line, "config3", wire->config3);
	put_hex_number(line, "config4", wire->config4);
}
