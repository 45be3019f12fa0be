/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf.data container, as a file or a pipe, in the host's byte order. */
#ifndef PTD_BUILDER_OUTPUT_H
#define PTD_BUILDER_OUTPUT_H

#include <linux/perf_event.h>

#include "synth.h"

#define PT_PMU_TYPE 9
#define FIRST_TID 4100

enum {
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_ATTR = 64,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
};

struct event {
	const char *name;
	struct perf_event_attr attr;
	u64 first_id; /* that of queue 0; the others follow */
};

/* Appends values of one type. */
#define PUT(b, type, ...) buf_append(b, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

/* Appends text with a NUL, padded to 8 bytes. */
void put_padded(struct buf *b, const char *text);

/* Returns what to give record_end() once the body has been appended. */
size_t record_begin(struct buf *b, u32 type, u16 misc);
void record_end(struct buf *b, size_t start);

static inline u32 queue_count(void)
{
	return (u32)(options.per_thread ? options.threads : options.cpus);
}

/* Before output_open(). The result lasts until the end. */
const struct event *output_add_event(const char *name, struct perf_event_attr attr);

void output_open(void);
void output_close(void);
u64 output_size(void);

/* These empty the buffer that they write. */
void output_records(struct buf *records);
void output_auxtrace(struct buf *trace, u32 queue, u64 offset, u64 reference);

#endif
