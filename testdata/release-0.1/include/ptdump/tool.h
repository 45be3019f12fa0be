/* SPDX-License-Identifier: GPL-2.0-only */
/* A tool is a table of callbacks, one for each type of record. */
#ifndef PTDUMP_TOOL_H
#define PTDUMP_TOOL_H

#include <ptdump/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns 0 to go on. Any other value ends the run, and is what ptd_session_run() returns. */
typedef int ptd_record_fn(void *ctx, const struct ptd_record *record);

enum ptd_order {
	PTD_ORDER_FILE,
	/* Kernel records by time, as perf sorts them; those with no time come as they are read. */
	PTD_ORDER_TIME,
};

/*
 * Zero the table, set `size` to its sizeof, and fill in what you need. A callback left out
 * defaults to `other`, which itself defaults to doing nothing. Callbacks run on the thread that
 * called ptd_session_run().
 */
struct ptd_tool {
	size_t size;
	uint64_t order; /* an enum ptd_order */

	ptd_record_fn *other;

	/* A type that this library does not know, or a record too short for its type. */
	ptd_record_fn *unknown;

	/*
	 * Called after the callback of an AUXTRACE or TRACING_DATA record, with the same record,
	 * once for each piece of the data that follows it. Left out, the data is skipped.
	 */
	ptd_record_fn *trailing_data;

	ptd_record_fn *mmap;
	ptd_record_fn *lost;
	ptd_record_fn *comm;
	ptd_record_fn *exit;
	ptd_record_fn *throttle;
	ptd_record_fn *unthrottle;
	ptd_record_fn *fork;
	ptd_record_fn *read;
	ptd_record_fn *sample;
	ptd_record_fn *mmap2;
	ptd_record_fn *aux;
	ptd_record_fn *itrace_start;
	ptd_record_fn *lost_samples;
	ptd_record_fn *context_switch;
	ptd_record_fn *switch_cpu_wide;
	ptd_record_fn *namespaces;
	ptd_record_fn *ksymbol;
	ptd_record_fn *bpf_event;
	ptd_record_fn *cgroup;
	ptd_record_fn *text_poke;
	ptd_record_fn *aux_output_hw_id;
	ptd_record_fn *callchain_deferred;

	ptd_record_fn *attr;
	ptd_record_fn *event_type;
	ptd_record_fn *tracing_data;
	ptd_record_fn *build_id;
	ptd_record_fn *finished_round;
	ptd_record_fn *id_index;
	ptd_record_fn *auxtrace_info;
	ptd_record_fn *auxtrace;
	ptd_record_fn *auxtrace_error;
	ptd_record_fn *thread_map;
	ptd_record_fn *cpu_map;
	ptd_record_fn *stat_config;
	ptd_record_fn *stat;
	ptd_record_fn *stat_round;
	ptd_record_fn *event_update;
	ptd_record_fn *time_conv;
	ptd_record_fn *feature;
	ptd_record_fn *compressed; /* the records inside it follow, each to its own callback */
	ptd_record_fn *finished_init;
	ptd_record_fn *compressed2;
	ptd_record_fn *bpf_metadata;
	ptd_record_fn *schedstat_cpu;
	ptd_record_fn *schedstat_domain;

	/* Called before waiting for more of a stream: the moment to flush any output. */
	int (*idle)(void *ctx);
};

#ifdef __cplusplus
}
#endif

#endif
