/* SPDX-License-Identifier: GPL-2.0-only */
#include "output.h"

#include <errno.h>
#include <sys/utsname.h>

#define MAGIC 0x32454c4946524550
#define FILE_HEADER_SIZE 104
#define ATTR_SIZE PERF_ATTR_SIZE_VER7 /* the most that perf 6.1 reads */
#define IDS_PER_INDEX_RECORD 2000

enum feature {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
	FEATURE_END = 32,
};

static struct {
	FILE *file;
	u64 size, attrs_offset, data_offset;
	struct event events[8];
	u32 event_count;
	struct buf auxtrace_index;
	struct buf scratch;
} out;

#define for_each_event(event) \
	for (const struct event *event = out.events; event < out.events + out.event_count; event++)

void put_padded(struct buf *b, const char *text)
{
	buf_puts(b, text);
	buf_fill(b, 0, 8 - strlen(text) % 8);
}

size_t record_begin(struct buf *b, u32 type, u16 misc)
{
	size_t start = b->size;

	PUT(b, struct perf_event_header, { .type = type, .misc = misc });
	return start;
}

void record_end(struct buf *b, size_t start)
{
	u16 size = (u16)(b->size - start);

	need_memory(!b->failed);
	if (size != b->size - start)
		die("a record is too long: the pipe format cannot hold so many queues");
	memcpy(b->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

u64 output_size(void)
{
	return out.size;
}

void output_records(struct buf *records)
{
	need_memory(!records->failed);
	if (records->size && fwrite(records->data, records->size, 1, out.file) != 1)
		die("%s: %s", options.output, strerror(errno));
	out.size += records->size;
	records->size = 0;
}

void output_auxtrace(struct buf *trace, u32 queue, u64 offset, u64 reference)
{
	struct buf *b = &out.scratch;
	size_t start = record_begin(b, RECORD_AUXTRACE, 0);

	buf_fill(trace, 0, -trace->size % 8);
	PUT(b, u64, trace->size, offset, reference);
	if (options.per_thread)
		PUT(b, u32, queue, FIRST_TID + queue, UINT32_MAX, 0);
	else
		PUT(b, u32, queue, FIRST_TID, queue, 0);
	record_end(b, start);
	if (!options.pipe)
		PUT(&out.auxtrace_index, u64, out.size, b->size);
	output_records(b);
	output_records(trace);
}

const struct event *output_add_event(const char *name, struct perf_event_attr attr)
{
	struct event *event = &out.events[out.event_count];

	attr.size = ATTR_SIZE;
	attr.sample_id_all = attr.exclude_kernel = attr.exclude_hv = 1;
	attr.inherit = !options.per_thread;
	*event = (struct event){ name, attr, 130 + (u64)out.event_count++ * queue_count() };
	return event;
}

static void put_ids(struct buf *b, const struct event *event)
{
	for (u32 queue = 0; queue < queue_count(); queue++)
		PUT(b, u64, event->first_id + queue);
}

static void put_string(struct buf *b, const char *text)
{
	PUT(b, u32, (u32)align_up(strlen(text) + 1, 8));
	put_padded(b, text);
}

/* A stepped program ran in this kernel's vDSO, and the release is what lets a reader trust that. */
static bool put_release(struct buf *b)
{
	struct utsname system;

	if (!*options.program || uname(&system))
		return false;
	put_string(b, system.release);
	return true;
}

/* False if the recording lacks the feature. */
static bool put_feature(struct buf *b, enum feature feature)
{
	switch (feature) {
	case FEATURE_HOSTNAME:
		put_string(b, "synthetic");
		return true;
	case FEATURE_OSRELEASE:
		return put_release(b);
	case FEATURE_ARCH:
		put_string(b, "x86_64");
		return true;
	case FEATURE_NRCPUS:
		PUT(b, u32, (u32)options.cpus, (u32)options.cpus);
		return true;
	case FEATURE_CPUID:
		put_string(b, "GenuineIntel,6,190,0");
		return true;
	case FEATURE_EVENT_DESC:
		PUT(b, u32, out.event_count, ATTR_SIZE);
		for_each_event(event) {
			buf_append(b, &event->attr, ATTR_SIZE);
			PUT(b, u32, queue_count());
			put_string(b, event->name);
			put_ids(b, event);
		}
		return true;
	case FEATURE_PMU_MAPPINGS:
		PUT(b, u32, 1, PT_PMU_TYPE);
		put_string(b, "intel_pt");
		return true;
	case FEATURE_AUXTRACE:
		if (!out.auxtrace_index.size)
			return false;
		PUT(b, u64, out.auxtrace_index.size / 16);
		buf_append(b, out.auxtrace_index.data, out.auxtrace_index.size);
		return true;
	default:
		return false;
	}
}

static void start_pipe(struct buf *b)
{
	PUT(b, u64, MAGIC, 16);
	for_each_event(event) {
		size_t start = record_begin(b, RECORD_ATTR, 0);

		buf_append(b, &event->attr, ATTR_SIZE);
		put_ids(b, event);
		record_end(b, start);
	}
	for (enum feature feature = 0; feature <= FEATURE_END; feature++) {
		size_t start = record_begin(b, RECORD_FEATURE, 0);

		PUT(b, u64, feature);
		if (put_feature(b, feature) || feature == FEATURE_END) {
			buf_fill(b, 0, -b->size % 8);
			record_end(b, start);
		} else {
			b->size = start;
		}
	}
}

static void start_file(struct buf *b)
{
	u64 ids_size = sizeof(u64) * queue_count();

	buf_fill(b, 0, FILE_HEADER_SIZE);
	for_each_event(event)
		put_ids(b, event);
	out.attrs_offset = b->size;
	for_each_event(event) {
		buf_append(b, &event->attr, ATTR_SIZE);
		PUT(b, u64, FILE_HEADER_SIZE + (event - out.events) * ids_size, ids_size);
	}
	out.data_offset = b->size;
}

static void put_id_index(struct buf *b, const struct event *event)
{
	for (u64 first = 0; first < queue_count(); first += IDS_PER_INDEX_RECORD) {
		u64 count = MIN(queue_count() - first, IDS_PER_INDEX_RECORD);
		size_t start = record_begin(b, RECORD_ID_INDEX, 0);

		PUT(b, u64, count);
		for (u64 queue = first; queue < first + count; queue++) {
			PUT(b, u64, event->first_id + queue, queue);
			if (options.per_thread)
				PUT(b, u64, UINT64_MAX, FIRST_TID + queue);
			else
				PUT(b, u64, queue, FIRST_TID);
		}
		record_end(b, start);
	}
}

void output_open(void)
{
	static char stream_buffer[256 * KIB];

	out.file = strcmp(options.output, "-") ? fopen(options.output, "w") : stdout;
	if (!out.file)
		die("%s: %s", options.output, strerror(errno));
	setvbuf(out.file, stream_buffer, _IOFBF, sizeof(stream_buffer));
	if (options.pipe)
		start_pipe(&out.scratch);
	else
		start_file(&out.scratch);
	for_each_event(event)
		put_id_index(&out.scratch, event);
	output_records(&out.scratch);
}

static void finish_file(struct buf *b)
{
	u64 data_size = out.size - out.data_offset, bitmap = 0;
	size_t ends[FEATURE_END + 1] = { 0 }, count = 0;
	struct buf bodies = { 0 };

	for (enum feature feature = 0; feature < FEATURE_END; feature++) {
		if (put_feature(&bodies, feature)) {
			bitmap |= BIT(feature);
			ends[++count] = bodies.size;
		}
	}
	for (size_t i = 0; i < count; i++)
		PUT(b, u64, out.size + 16 * count + ends[i], ends[i + 1] - ends[i]);
	output_records(b);
	output_records(&bodies);
	buf_free(&bodies);

	if (fseek(out.file, 0, SEEK_SET))
		die("%s: %s", options.output, strerror(errno));
	PUT(b, u64, MAGIC, FILE_HEADER_SIZE, ATTR_SIZE + 16);
	PUT(b, u64, out.attrs_offset, out.data_offset - out.attrs_offset);
	PUT(b, u64, out.data_offset, data_size, 0, 0, bitmap);
	output_records(b);
}

void output_close(void)
{
	if (!options.pipe)
		finish_file(&out.scratch);
	close_file(out.file);
	buf_free(&out.scratch);
	buf_free(&out.auxtrace_index);
}
