// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/dump/dumper.h"

#include <inttypes.h>

#include "base/escape.h"
#include "intel-pt/config.h"
#include "intel-pt/dump/packet_list.h"

#define OVF_FIRST_BYTE 0x02
#define OVF_SECOND_BYTE 0xf3

/*
 * Even a listing that is out of step falls in at the end of a PSB: no other packet is long enough
 * to cover it, and its bytes alone read as packets of one byte, the last of which closes any
 * block. That fails only if more of the pattern, or padding, follows.
 */
static const u8 *end_of_next_psb(const u8 *from, const u8 *end, const struct simd *simd)
{
	const u8 *psb = simd->find_pair_run(from, end, PSB_FIRST_BYTE, PSB_SECOND_BYTE);

	if (!psb || !psb[PSB_SIZE] ||
	    (psb[PSB_SIZE] == PSB_FIRST_BYTE && psb[PSB_SIZE + 1] == PSB_SECOND_BYTE))
		return NULL;
	return psb + PSB_SIZE;
}

static size_t measure_run(struct span bytes, unsigned int *item_size, const struct simd *simd)
{
	const u8 *start = bytes.data;
	const u8 *cut = end_of_next_psb(start + PACKET_RUN_MIN, start + 2 * PACKET_RUN_MIN, simd);

	if (cut)
		*item_size = 0;
	else
		for (cut = start; cut < start + PACKET_RUN_MIN;)
			cut += packet_at(cut, start + bytes.size, item_size).size;
	return (size_t)(cut - start);
}

/* The bytes of an OVF may be in a payload, so each find is decoded, from the PSB before it. */
static u64 count_overflows(const struct packet_run *run, const struct simd *simd)
{
	const u8 *at = run->bytes.data, *end = at + run->bytes.size, *found;
	unsigned int item_size = run->state;
	u64 count = 0;

	while ((found = simd->find_pair(at, end, OVF_FIRST_BYTE, OVF_SECOND_BYTE))) {
		for (const u8 *synced; (synced = end_of_next_psb(at, found, simd)); at = synced)
			item_size = 0;
		while (at <= found) {
			struct packet packet = packet_at(at, end, &item_size);

			count += packet.type == PACKET_OVF;
			at += packet.size;
		}
	}
	return count;
}

static void describe_info(struct buf *out, const struct field_list *fields)
{
	/* The labels are perf's, to the letter. */
	static const struct {
		const char *label;
		bool is_mask;
	} words[] = {
		[PT_INFO_PMU_TYPE] = { "PMU Type", false },
		[PT_INFO_TIME_SHIFT] = { "Time Shift", false },
		[PT_INFO_TIME_MULT] = { "Time Muliplier", false },
		[PT_INFO_TIME_ZERO] = { "Time Zero", false },
		[PT_INFO_CAP_TIME_ZERO] = { "Cap Time Zero", false },
		[PT_INFO_TSC_BIT] = { "TSC bit", true },
		[PT_INFO_NORETCOMP_BIT] = { "NoRETComp bit", true },
		[PT_INFO_HAVE_SCHED_SWITCH] = { "Have sched_switch", false },
		[PT_INFO_SNAPSHOT] = { "Snapshot mode", false },
		[PT_INFO_PER_CPU] = { "Per-cpu maps", false },
		[PT_INFO_MTC_BIT] = { "MTC bit", true },
		[PT_INFO_MTC_PERIOD_BITS] = { "MTC freq bits", true },
		[PT_INFO_TSC_CTC_NUMERATOR] = { "TSC:CTC numerator", false },
		[PT_INFO_TSC_CTC_DENOMINATOR] = { "TSC:CTC denominator", false },
		[PT_INFO_CYC_BIT] = { "CYC bit", true },
		[PT_INFO_NONTURBO_RATIO] = { "Max non-turbo ratio", false },
	};
	const struct ptd_field *values = field_list_find(fields, "priv");
	const struct ptd_field *length = field_list_find(fields, "filter_len");
	const struct ptd_field *filter = field_list_find(fields, "filter");
	const struct ptd_field *caps = field_list_find(fields, "caps");

	for (size_t i = 0; values && i < MIN(values->count, ARRAY_SIZE(words)); i++)
		buf_printf(out, words[i].is_mask ? "  %-20s%#" PRIx64 "\n" : "  %-20s%" PRIu64 "\n",
			   words[i].label, values->elements[i].value);
	if (length) {
		buf_printf(out, "  Filter string len.  %" PRIu64 "\n  Filter string       ",
			   length->value);
		if (filter)
			buf_escape_text(out, filter->bytes, filter->count);
		buf_putc(out, '\n');
	}
	if (caps && caps->count)
		buf_printf(out, "  Cap Event Trace     %d\n", caps->elements[0].value != 0);
}

static void list_settings(const struct recording *recording, struct field_list *fields)
{
	struct intel_pt_config pt;

	intel_pt_config_read(&pt, recording);

	const char *mode = pt.aux.in_samples ? "samples" : pt.aux.snapshot ? "snapshot" : "full";

	field_list_add(fields, field_bytes("mode", PTD_FIELD_STRING, mode, strlen(mode)));
	field_list_add(fields, field_flag("per_cpu", pt.aux.per_cpu));
	field_list_add(fields, field_flag("timed", pt.aux.timed));
	if (pt.aux.filter.size)
		field_list_add(fields, field_bytes("filter", PTD_FIELD_STRING, pt.aux.filter.data,
						   pt.aux.filter.size));
	if (!pt.aux.event)
		return;
	field_list_add(fields, field_flag("branch", pt.aux.branches));
	field_list_add(fields, field_flag("noretcomp", !pt.return_compression));
	field_list_add(fields, field_flag("ptw", pt.aux.ptwrite));
	field_list_add(fields, field_flag("fup_on_ptw", pt.aux.fup_on_ptw));
	field_list_add(fields, field_flag("tsc", pt.aux.tsc));
	field_list_add(fields, field_flag("cyc", pt.cyc));
	field_list_add(fields, field_flag("mtc", pt.mtc));
	if (pt.mtc)
		field_list_add(fields,
			       field_number("mtc_period", PTD_FIELD_UNSIGNED, pt.mtc_shift));
}

const struct aux_dumper intel_pt_dumper = {
	.format = "intel_pt",
	.title = "Intel Processor Trace",
	.measure_run = measure_run,
	.list_packets = list_packets,
	.count_overflows = count_overflows,
	.describe_info = describe_info,
	.list_settings = list_settings,
};
