// SPDX-License-Identifier: GPL-2.0-only
#include "output/record_text.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "data/layout.h"
#include "data/sample.h"
#include "output/user_record_text.h"

/* Room for the numbers of any one line. */
#define LINE_MAX_FIXED 256

static void end_with_text(struct buf *out, struct span text)
{
	buf_escape_text(out, text.data, text.size);
	buf_putc(out, '\n');
}

static char *put_pair(char *p, u32 first, char separator, u32 second)
{
	p = put_signed(p, (s32)first);
	*p++ = separator;
	return put_signed(p, (s32)second);
}

static char *put_thread(char *p, const struct ptd_record *record)
{
	return put_pair(p, record_get(record, thread, pid), '/', record_get(record, thread, tid));
}

static char *put_mapping(char *p, const struct ptd_record *record)
{
	p = put_thread(put_literal(p, " "), record);
	p = put_alt_hex(put_literal(p, ": ["), record_get(record, mmap, start));
	p = put_alt_hex(put_literal(p, "("), record_get(record, mmap, len));
	return put_alt_hex(put_literal(p, ") @ "), record_get(record, mmap, pgoff));
}

static void describe_mmap(struct buf *out, const struct ptd_record *record)
{
	buf_commit(out, put_mapping(buf_reserve(out, LINE_MAX_FIXED), record));
	buf_puts(out, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	end_with_text(out, record_text(record, mmap));
}

static char *put_inode(char *p, const struct ptd_record *record)
{
	p = put_hex_padded(put_literal(p, " "), record_get(record, mmap2, maj), 2);
	p = put_hex_padded(put_literal(p, ":"), record_get(record, mmap2, min), 2);
	p = put_unsigned(put_literal(p, " "), record_get(record, mmap2, ino));
	return put_unsigned(put_literal(p, " "), record_get(record, mmap2, ino_generation));
}

static void describe_mmap2(struct buf *out, const struct ptd_record *record)
{
	u32 prot = record_get(record, mmap2, prot);

	buf_commit(out, put_mapping(buf_reserve(out, LINE_MAX_FIXED), record));
	if (record->misc & MISC_MMAP_BUILD_ID) {
		struct span id = record_build_id(record);

		buf_puts(out, " <");
		buf_hex_bytes(out, id.data, id.size);
		buf_putc(out, '>');
	} else {
		buf_commit(out, put_inode(buf_reserve(out, LINE_MAX_FIXED), record));
	}
	buf_puts(out, "]: ");
	buf_putc(out, prot & PROT_READ ? 'r' : '-');
	buf_putc(out, prot & PROT_WRITE ? 'w' : '-');
	buf_putc(out, prot & PROT_EXEC ? 'x' : '-');
	buf_puts(out, record_get(record, mmap2, flags) & MAP_SHARED ? "s " : "p ");
	end_with_text(out, record_text(record, mmap2));
}

static void describe_comm(struct buf *out, const struct ptd_record *record)
{
	struct span comm = record_text(record, thread);

	buf_puts(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	buf_escape_text(out, comm.data, comm.size);

	char *p = put_literal(buf_reserve(out, LINE_MAX_FIXED), ":");

	buf_commit(out, put_literal(put_thread(p, record), "\n"));
}

static void describe_task(struct buf *out, const struct ptd_record *record)
{
	char *p = put_literal(buf_reserve(out, LINE_MAX_FIXED), "(");

	p = put_pair(p, record_get(record, fork, pid), ':', record_get(record, fork, tid));
	p = put_literal(p, "):(");
	p = put_pair(p, record_get(record, fork, ppid), ':', record_get(record, fork, ptid));
	buf_commit(out, put_literal(p, ")\n"));
}

static void describe_aux(struct buf *out, const struct ptd_record *record)
{
	u64 flags = record_get(record, aux, flags);
	char *p = buf_reserve(out, LINE_MAX_FIXED);

	p = put_alt_hex(put_literal(p, " offset: "), record_get(record, aux, aux_offset));
	p = put_alt_hex(put_literal(p, " size: "), record_get(record, aux, aux_size));
	p = put_literal(put_alt_hex(put_literal(p, " flags: "), flags), " [");
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		*p++ = 'T';
	if (flags & PERF_AUX_FLAG_OVERWRITE)
		*p++ = 'O';
	if (flags & PERF_AUX_FLAG_PARTIAL)
		*p++ = 'P';
	buf_commit(out, put_literal(p, "]\n"));
}

static void describe_auxtrace(struct buf *out, const struct ptd_record *record)
{
	char *p = buf_reserve(out, LINE_MAX_FIXED);

	p = put_alt_hex(put_literal(p, " size: "), record_get(record, auxtrace, size));
	p = put_alt_hex(put_literal(p, "  offset: "), record_get(record, auxtrace, offset));
	p = put_alt_hex(put_literal(p, "  ref: "), record_get(record, auxtrace, reference));
	p = put_unsigned(put_literal(p, "  idx: "), record_get(record, auxtrace, idx));
	p = put_signed(put_literal(p, "  tid: "), (s32)record_get(record, auxtrace, tid));
	p = put_signed(put_literal(p, "  cpu: "), (s32)record_get(record, auxtrace, cpu));
	buf_commit(out, put_literal(p, "\n"));
}

static void describe_itrace_start(struct buf *out, const struct ptd_record *record)
{
	char *p = buf_reserve(out, LINE_MAX_FIXED);

	p = put_unsigned(put_literal(p, " pid: "), record_get(record, thread, pid));
	p = put_unsigned(put_literal(p, " tid: "), record_get(record, thread, tid));
	buf_commit(out, put_literal(p, "\n"));
}

static void describe_hw_id(struct buf *out, const struct ptd_record *record)
{
	char *p = put_literal(buf_reserve(out, LINE_MAX_FIXED), " hw_id: ");

	buf_commit(out, put_literal(put_alt_hex(p, record_get(record, hw_id, hw_id)), "\n"));
}

static void describe_switch(struct buf *out, const struct ptd_record *record)
{
	const size_t id_width = 5;
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	char *p = buf_reserve(out, LINE_MAX_FIXED);

	if (!is_out)
		p = put_literal(p, " IN         ");
	else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		p = put_literal(p, " OUT preempt");
	else
		p = put_literal(p, " OUT        ");
	if (record->type == PTD_RECORD_SWITCH_CPU_WIDE) {
		p = is_out ? put_literal(p, "  next pid/tid: ")
			   : put_literal(p, "  prev pid/tid: ");
		p = put_signed_column(p, (s32)record_get(record, cpu_switch, next_prev_pid),
				      id_width);

		char *tid = put_literal(p, "/");

		p = put_signed(tid, (s32)record_get(record, cpu_switch, next_prev_tid));
		while (p < tid + id_width)
			*p++ = ' ';
	}
	buf_commit(out, put_literal(p, "\n"));
}

static void describe_lost(struct buf *out, const struct ptd_record *record, enum record_style style)
{
	u64 lost = record_get(record, lost, lost);

	if (style == RECORD_AS_SCRIPT)
		buf_printf(out, " lost %" PRIu64 "\n", lost);
	else
		buf_printf(out, ": id:%" PRIu64 ": lost:%" PRIu64 "\n",
			   record_get(record, lost, id), lost);
}

static void describe_lost_samples(struct buf *out, const struct ptd_record *record)
{
	buf_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64 "%s\n",
		   record_id_bytes(record, id) ? record_sample_id(record).id : UINT64_MAX,
		   record_get(record, lost_samples, lost),
		   record->misc & MISC_LOST_SAMPLES_BPF ? " (BPF)" : "");
}

static void describe_counter(struct buf *out, const struct counter *counter, u64 format)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		buf_printf(out, "... time enabled : %" PRIu64 "\n", counter->time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		buf_printf(out, "... time running : %" PRIu64 "\n", counter->time_running);
	if (format & PERF_FORMAT_ID)
		buf_printf(out, "... id           : %" PRIu64 "\n", counter->id);
	if (format & READ_FORMAT_LOST)
		buf_printf(out, "... lost         : %" PRIu64 "\n", counter->lost);
}

/* perf takes every READ record to have the fullest format. This goes by the event's. */
static void describe_read(struct buf *out, const struct ptd_record *record)
{
	const char *event = record_event_name(record);
	u64 format = record->attr ? record->attr->wire.read_format : 0;
	struct cursor in = record_rest(record, thread);
	struct words read = read_values_take(&in, format);
	struct counter counter = counter_at(read, format, record->swap, 0);

	buf_printf(out, ": %d %d ", (s32)record_get(record, thread, pid),
		   (s32)record_get(record, thread, tid));
	buf_text_string(out, event ? event : "unknown");
	buf_printf(out, " %" PRIu64 "\n", counter.value);
	describe_counter(out, &counter, format);
	for (size_t i = 1; i < counter_count(read, format, record->swap); i++) {
		counter = counter_at(read, format, record->swap, i);
		buf_printf(out, "... value        : %" PRIu64 "\n", counter.value);
		describe_counter(out, &counter, format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	}
}

static void describe_namespaces(struct buf *out, const struct ptd_record *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	u64 count = record_get(record, namespaces, nr_namespaces);
	struct cursor links = record_rest(record, namespaces);

	buf_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[",
		   (s32)record_get(record, thread, pid), (s32)record_get(record, thread, tid),
		   count);
	for (size_t i = 0; i < count; i++) {
		u64 device = cursor_u64(&links), inode = cursor_u64(&links);

		if (i)
			buf_puts(out, i % 4 ? ", " : ", \n\t\t ");
		buf_printf(out, "%zu/%s: %" PRIu64 "/%#" PRIx64, i,
			   i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode);
	}
	buf_puts(out, "]\n");
}

static void describe_ksymbol(struct buf *out, const struct ptd_record *record)
{
	buf_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ",
		   record_get(record, ksymbol, addr), record_get(record, ksymbol, len),
		   record_get(record, ksymbol, ksym_type), record_get(record, ksymbol, flags));
	end_with_text(out, record_text(record, ksymbol));
}

static void describe_bpf_event(struct buf *out, const struct ptd_record *record)
{
	buf_printf(out, " type %u, flags %u, id %u\n", record_get(record, bpf_event, type),
		   record_get(record, bpf_event, flags), record_get(record, bpf_event, id));
}

static void describe_cgroup(struct buf *out, const struct ptd_record *record)
{
	buf_printf(out, " cgroup: %" PRIu64 " ", record_get(record, cgroup, id));
	end_with_text(out, record_text(record, cgroup));
}

static void describe_code(struct buf *out, const char *age, struct span code)
{
	const size_t row = 16;

	for (size_t i = 0; i < code.size; i++) {
		if (i % row == 0)
			buf_printf(out, "            %s bytes:", age);
		buf_putc(out, ' ');
		buf_hex_bytes(out, code.data + i, 1);
		if (i % row == row - 1 || i == code.size - 1)
			buf_putc(out, '\n');
	}
}

static void describe_text_poke(struct buf *out, const struct ptd_record *record)
{
	struct cursor in = record_rest(record, text_poke);
	struct span before = cursor_span(&in, record_get(record, text_poke, old_len));
	struct span after = cursor_span(&in, record_get(record, text_poke, new_len));

	buf_printf(out, " %" PRIx64 "  old len %zu new len %zu\n",
		   record_get(record, text_poke, addr), before.size, after.size);
	describe_code(out, "Old", before);
	describe_code(out, "New", after);
}

static void describe_nothing(struct buf *out, const struct ptd_record *record UNUSED)
{
	buf_putc(out, '\n');
}

static void (*const describers[RECORD_TYPES])(struct buf *, const struct ptd_record *) = {
	[PTD_RECORD_MMAP] = describe_mmap,
	[PTD_RECORD_COMM] = describe_comm,
	[PTD_RECORD_EXIT] = describe_task,
	[PTD_RECORD_FORK] = describe_task,
	[PTD_RECORD_READ] = describe_read,
	[PTD_RECORD_SAMPLE] = describe_nothing,
	[PTD_RECORD_MMAP2] = describe_mmap2,
	[PTD_RECORD_AUX] = describe_aux,
	[PTD_RECORD_ITRACE_START] = describe_itrace_start,
	[PTD_RECORD_LOST_SAMPLES] = describe_lost_samples,
	[PTD_RECORD_SWITCH] = describe_switch,
	[PTD_RECORD_SWITCH_CPU_WIDE] = describe_switch,
	[PTD_RECORD_NAMESPACES] = describe_namespaces,
	[PTD_RECORD_KSYMBOL] = describe_ksymbol,
	[PTD_RECORD_BPF_EVENT] = describe_bpf_event,
	[PTD_RECORD_CGROUP] = describe_cgroup,
	[PTD_RECORD_TEXT_POKE] = describe_text_poke,
	[PTD_RECORD_AUX_OUTPUT_HW_ID] = describe_hw_id,
	[PTD_RECORD_FINISHED_ROUND] = describe_nothing,
	[PTD_RECORD_AUXTRACE] = describe_auxtrace,
};

void describe_record_type(struct buf *out, u32 type)
{
	buf_puts(out, "PERF_RECORD_");
	buf_puts(out, ptd_record_type_name(type));
}

void describe_record(struct buf *out, const struct ptd_record *record, enum record_style style)
{
	describe_record_type(out, record->type);
	if (!record_layout(record->type))
		buf_printf(out, "\n... type: %u\n", record->type);
	else if (record->malformed)
		buf_puts(out, "\n... malformed: its contents do not agree with its size\n");
	else if (record->type == PTD_RECORD_LOST)
		describe_lost(out, record, style);
	else if (describers[record->type])
		describers[record->type](out, record);
	else
		describe_by_fields(out, record);
}
