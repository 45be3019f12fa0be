/* SPDX-License-Identifier: GPL-2.0-only */
/* A record in memory: a view of its untouched bytes, and what the reader found out about it. */
#ifndef PTD_DATA_RECORD_H
#define PTD_DATA_RECORD_H

#include <ptdump/record.h>

#include "data/attr.h"

#define MISC_MMAP_BUILD_ID BIT(14)
#define MISC_BUILD_ID_SIZE BIT(15)
#define MISC_LOST_SAMPLES_BPF BIT(15)

/* simpleperf's own types, which carry its tracing data. */
#define RECORD_SIMPLEPERF_SPLIT 32772
#define RECORD_SIMPLEPERF_SPLIT_END 32773
#define RECORD_SIMPLEPERF_TRACING_DATA 32777

struct ptd_record {
	const u8 *bytes; /* the header, then the body */
	u32 type;
	u16 misc;
	u16 size;
	u16 body_end; /* where the sample id starts; `size` if there is none */
	bool swap;
	bool compressed;    /* it came out of a compressed record */
	bool malformed;	    /* it is too short for its type, so its body must not be read */
	bool unknown_event; /* no event has its id; `attr` at most gives the layout */
	u16 file;	    /* an index into the recording's files */
	u16 unknown_id_at;  /* with `unknown_event`: where that id is, or 0 if there is none */
	u64 offset;
	u64 trailer_size; /* of the data that follows it, outside `size` */
	const struct event_attr *attr;
	struct block *block; /* holds `bytes`; a reference to it keeps them */
};

/* Who, when and where, from a sample or a sample id. What is absent is -1, or 0 for a u64. */
struct sample_id {
	s32 pid;
	s32 tid;
	s32 cpu;
	u64 time;
	u64 id;
	u64 stream_id;
};

static inline const u8 *record_body(const struct ptd_record *record)
{
	return record->bytes + RECORD_HEADER_SIZE;
}

/* A member of the body, which the reader has checked to be long enough for its type. */
#define record_get(record, name, member) \
	wire_load(record_body(record), (record)->swap, name, member)

/* What follows the struct wire_NAME, up to the sample id. */
#define record_rest(record, name) record_after(record, sizeof(struct wire_##name))
#define record_text(record, name) record_text_after(record, sizeof(struct wire_##name))

static inline struct cursor record_after(const struct ptd_record *record, size_t fixed_size)
{
	struct cursor body = cursor_over(record->bytes, record->body_end, record->swap);

	cursor_take(&body, RECORD_HEADER_SIZE + fixed_size);
	return body;
}

static inline struct span record_text_after(const struct ptd_record *record, size_t fixed_size)
{
	struct cursor rest = record_after(record, fixed_size);

	return span_of_string(rest.next, cursor_left(&rest));
}

/* No writer has numbered a record zero, or this high. */
static inline bool record_type_is_strange(const struct ptd_record *record)
{
	return !record->type || record->type > UINT16_MAX;
}

static inline bool record_is_from_kernel(const struct ptd_record *record)
{
	return record->type < PTD_RECORD_ATTR;
}

/* NULL unless the record is known to belong to an event. */
static inline const char *record_event_name(const struct ptd_record *record)
{
	return record->attr && !record->unknown_event ? record->attr->name : NULL;
}

/* Where `member` of struct id_offsets is in this record, or NULL. */
#define record_id_bytes(record, member) \
	record_id_bytes_at(record, offsetof(struct id_offsets, member))

static inline const u8 *record_id_bytes_at(const struct ptd_record *record, size_t member)
{
	const struct event_attr *attr = record->attr;

	if (!attr)
		return NULL;
	if (record->type == PTD_RECORD_SAMPLE) {
		u8 offset = ((const u8 *)&attr->sample)[member];

		return offset && !record->malformed ? record->bytes + offset : NULL;
	}

	u8 back = ((const u8 *)&attr->tail)[member];

	if (!back || record->body_end == record->size)
		return NULL;
	return record->bytes + record->body_end + attr->tail_size - back;
}

/* Zero if it has none. */
static inline u64 record_time(const struct ptd_record *record)
{
	const u8 *time = record_id_bytes(record, time);

	return time ? load_u64(time, record->swap) : 0;
}

/* `step` is 1 if the offsets count on from `origin`, and -1 if they count back. */
static ALWAYS_INLINE struct sample_id sample_id_at(const u8 *origin, ptrdiff_t step,
						   const struct id_offsets *at, bool swap)
{
	const u8 *thread = origin + step * at->thread;

	return (struct sample_id){
		.pid = at->thread ? (s32)wire_load(thread, swap, thread, pid) : -1,
		.tid = at->thread ? (s32)wire_load(thread, swap, thread, tid) : -1,
		.cpu = at->cpu ? (s32)load_u32(origin + step * at->cpu, swap) : -1,
		.time = at->time ? load_u64(origin + step * at->time, swap) : 0,
		.id = at->id ? load_u64(origin + step * at->id, swap) : 0,
		.stream_id = at->stream_id ? load_u64(origin + step * at->stream_id, swap) : 0,
	};
}

static ALWAYS_INLINE struct sample_id record_sample_id(const struct ptd_record *record)
{
	const struct event_attr *attr = record->attr;
	bool is_sample = record->type == PTD_RECORD_SAMPLE;

	if (!attr || (is_sample ? record->malformed : record->body_end == record->size))
		return (struct sample_id){ .pid = -1, .tid = -1, .cpu = -1 };
	if (is_sample)
		return sample_id_at(record->bytes, 1, &attr->sample, record->swap);
	return sample_id_at(record->bytes + record->body_end + attr->tail_size, -1, &attr->tail,
			    record->swap);
}

/*
 * The sample id, but with the thread and CPU that the body names, if it does. The two differ for
 * the records that perf makes up, whose sample id is zero.
 */
struct sample_id record_subject(const struct ptd_record *record);

/* The build id of an MMAP2 or BUILD_ID record. Empty if it has none. */
struct span record_build_id(const struct ptd_record *record);

#endif
