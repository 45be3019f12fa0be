/* SPDX-License-Identifier: GPL-2.0-only */
/* What is asked of a recording's events, and all that is known of them before the first is made. */
#ifndef PTD_PIPELINE_SETUP_H
#define PTD_PIPELINE_SETUP_H

#include "aux/decoder.h"
#include "event/casts.h"
#include "stacks/stack_ends.h"
#include "values/where.h"

/* A zeroed request asks for every event that needs no traced code. */
struct event_request {
	struct filter_spec filter;
	const char *itrace;
	const char *engine;
	const char *probes;
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *where;
	const char *const *fetches;
	size_t fetch_count;
	const char *const *casts; /* as for --as */
	size_t cast_count;
	unsigned int jobs;
	unsigned int max_stack; /* zero for no limit */
	bool no_demangle;
	bool signatures; /* C++ names keep their parameters */
	bool no_trace;	 /* a trace is not decoded */
	bool no_inline;
	bool srcline;
	bool words;		     /* every PTWRITE word, and no hits */
	bool ipc;		     /* branches and instructions have their `ipc` */
	const char *graph_functions; /* only the branches inside these, with commas between them */
	bool call_depths;	     /* branches have their `depth` */
	bool call_flow;		     /* all branches, and errors, whatever `itrace` says */
	bool trace_only;	     /* no samples from records */

	/* Side-band records to deliver as events: BIT() of each kernel type. */
	u64 records;
	bool rounds; /* FINISHED_ROUND records too */
};

struct event_setup {
	struct recording *recording;
	const struct event_request *request;
	struct error *err;

	enum arch arch;
	struct filter filter;
	struct where *where; /* NULL without one */
	struct itrace itrace;
	struct catalog catalog;
	struct fetch_set fetches;
	struct field_casts casts;
	struct machine machine;
	struct aux_index *trace; /* NULL without a trace that can be decoded */

	struct event_counts counts;   /* complete once pipeline_run() has returned */
	struct stack_ends stack_ends; /* likewise */
};

/* It must not move afterwards. Close it whatever this returns. */
int event_setup_open(struct event_setup *setup, struct recording *recording,
		     const struct event_request *request, struct error *err);
void event_setup_close(struct event_setup *setup);

/* For value_resolve() and where_compile(). It points into the setup. */
struct value_scope event_setup_scope(const struct event_setup *setup);

/* Fails with PTD_E_ARGUMENT if the recording's events have no times. */
int event_setup_require_times(const struct event_setup *setup);

#endif
