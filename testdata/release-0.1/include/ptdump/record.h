/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A record, as perf wrote it. A record and all that its accessors return belong to the library,
 * and are valid until the callback that received it returns. Values are in host byte order.
 * An accessor cannot fail unless its comment says so.
 */
#ifndef PTDUMP_RECORD_H
#define PTDUMP_RECORD_H

#include <stddef.h>
#include <stdint.h>

#include <ptdump/field.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_record;

enum ptd_record_type {
	PTD_RECORD_MMAP = 1,
	PTD_RECORD_LOST = 2,
	PTD_RECORD_COMM = 3,
	PTD_RECORD_EXIT = 4,
	PTD_RECORD_THROTTLE = 5,
	PTD_RECORD_UNTHROTTLE = 6,
	PTD_RECORD_FORK = 7,
	PTD_RECORD_READ = 8,
	PTD_RECORD_SAMPLE = 9,
	PTD_RECORD_MMAP2 = 10,
	PTD_RECORD_AUX = 11,
	PTD_RECORD_ITRACE_START = 12,
	PTD_RECORD_LOST_SAMPLES = 13,
	PTD_RECORD_SWITCH = 14,
	PTD_RECORD_SWITCH_CPU_WIDE = 15,
	PTD_RECORD_NAMESPACES = 16,
	PTD_RECORD_KSYMBOL = 17,
	PTD_RECORD_BPF_EVENT = 18,
	PTD_RECORD_CGROUP = 19,
	PTD_RECORD_TEXT_POKE = 20,
	PTD_RECORD_AUX_OUTPUT_HW_ID = 21,
	PTD_RECORD_CALLCHAIN_DEFERRED = 22,

	/* From here on, perf wrote them rather than the kernel. */
	PTD_RECORD_ATTR = 64,
	PTD_RECORD_EVENT_TYPE = 65,
	PTD_RECORD_TRACING_DATA = 66,
	PTD_RECORD_BUILD_ID = 67,
	PTD_RECORD_FINISHED_ROUND = 68,
	PTD_RECORD_ID_INDEX = 69,
	PTD_RECORD_AUXTRACE_INFO = 70,
	PTD_RECORD_AUXTRACE = 71,
	PTD_RECORD_AUXTRACE_ERROR = 72,
	PTD_RECORD_THREAD_MAP = 73,
	PTD_RECORD_CPU_MAP = 74,
	PTD_RECORD_STAT_CONFIG = 75,
	PTD_RECORD_STAT = 76,
	PTD_RECORD_STAT_ROUND = 77,
	PTD_RECORD_EVENT_UPDATE = 78,
	PTD_RECORD_TIME_CONV = 79,
	PTD_RECORD_FEATURE = 80,
	PTD_RECORD_COMPRESSED = 81,
	PTD_RECORD_FINISHED_INIT = 82,
	PTD_RECORD_COMPRESSED2 = 83,
	PTD_RECORD_BPF_METADATA = 84,
	PTD_RECORD_SCHEDSTAT_CPU = 85,
	PTD_RECORD_SCHEDSTAT_DOMAIN = 86,
};

/* A static string: perf's name without "PERF_RECORD_", or "UNKNOWN". */
const char *ptd_record_type_name(uint32_t type);

/* An enum ptd_record_type, or a number that this library does not know. */
uint32_t ptd_record_type(const struct ptd_record *record);
uint16_t ptd_record_misc(const struct ptd_record *record);

/* Where it is in its file; for one that was compressed, where the compressed record is. */
uint64_t ptd_record_offset(const struct ptd_record *record);

/* Its bytes, header included, untouched and so in the recording's byte order. */
const void *ptd_record_bytes(const struct ptd_record *record, size_t *size);

/* perf's name for the event that it belongs to, or NULL if it names none. */
const char *ptd_record_event_name(const struct ptd_record *record);

/*
 * The fields of its body and its sample id, under the names that `ptdump dump --format jsonl`
 * shows. NULL if there is no such field, or if memory ran out.
 */
const struct ptd_field *ptd_record_field(const struct ptd_record *record, const char *name);
const struct ptd_field *ptd_record_field_at(const struct ptd_record *record, size_t index);

/* An integer field. Returns 0, or PTD_E_ABSENT with `*value` unchanged. */
int ptd_record_u64(const struct ptd_record *record, const char *name, uint64_t *value);

/* In a tool's `trailing_data` callback, the next piece of that data. Elsewhere NULL. */
const void *ptd_record_trailing_data(const struct ptd_record *record, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
