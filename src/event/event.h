/* SPDX-License-Identifier: GPL-2.0-only */
/* An event, as the consumers inside the project see it. */
#ifndef PTD_EVENT_EVENT_H
#define PTD_EVENT_EVENT_H

#include <ptdump/event.h>

#include "data/sample.h"
#include "event/branch.h"
#include "event/hit.h"
#include "event/mapped_ranges.h"
#include "event/power.h"
#include "event/trace_loss.h"
#include "probe/fetch.h"
#include "probe/field_casts.h"
#include "session/machine.h"
#include "tracepoint/tracepoint.h"

/* One of the recording's events, with what has been looked up about it. It never changes. */
struct event_type {
	const struct event_attr *attr;
	const char *name;
	const struct tracepoint *tracepoint; /* NULL if it is none, or its format is missing */
	u64 valid_registers;		     /* of the interrupt registers */
	bool wanted;			     /* by --event */
};

struct location {
	const struct mapping *mapping; /* NULL if nothing is mapped there */
	const struct symbol *symbol;   /* NULL if none is known */
	u64 offset;		       /* into the symbol */
};

struct probe_event {
	const struct hit *hit;
	const struct probe *probe; /* NULL without a definition that fits */
	bool verified;
};

/* What one thread keeps between the events that it makes and examines. */
struct event_scratch {
	const struct binaries *binaries;
	const struct fetch_set *fetches;
	struct stack_walker *stack_walker; /* see stacks/walk.h */
	const struct field_casts *casts;   /* NULL if there are none */
	enum arch arch;
	bool memory_is_big_endian; /* in stack dumps */

	u64 order; /* of the event that was delivered last: see ptd_event_order() */
	struct field_list fields;
	const struct ptd_event *fields_of; /* what `fields` was listed for, or NULL */
	bool fields_are_cast;
	struct buf text; /* where a named value's text is put together */
	struct named_field {
		const struct tracepoint *tracepoint;
		const char *name;
		const struct tracepoint_field *field; /* NULL if it has none of that name */
		struct tracepoint_field_type type;
	} named_fields[64];
	struct sample sample;
	struct mapped_ranges ranges;
};

/* What a `transactions` sample marks. */
enum __attribute__((packed)) tsx_step {
	TSX_NONE,
	TSX_BEGIN,
	TSX_COMMIT,
	TSX_ABORT,
};

struct sample_event {
	const struct event_type *type; /* NULL if it could not be attributed */
	const struct sample *values;
	u64 parts; /* the sample_type bits of the values that mean something */
	u16 misc;
	int hw_id;			 /* -1 unless a PEBS record names its counter */
	struct words deferred;		 /* the user part of the call chain, if it came later */
	const char *cgroup;		 /* its path, or NULL */
	const struct ptd_record *record; /* NULL if it came through the trace */
	struct ipc ipc;			 /* of an instruction, if asked for */
	u8 mode;	   /* of an instruction: 16, 32 or 64. Zero for other samples */
	enum tsx_step tsx; /* set only in a PTD_EVENT_INSTRUCTION */
};

struct ptwrite_event {
	struct hit_word word;
	bool after_gap; /* so it may be the rest of a hit whose head was lost */
};

struct lost_event {
	const char *reason;
	enum gap_reason gap; /* GAP_NONE unless it is trace that was lost */
	u64 count;	     /* zero if it is not known */
	u64 ip;
	struct probe_event probe; /* of an incomplete hit; `hit` is NULL if its header is lost */
	const struct ptd_record *record; /* of lost samples */
};

struct error_event {
	enum trace_error code;
	u64 offset;
	u64 ip;
};

struct branch_event {
	u64 from;      /* zero where the trace begins */
	u64 to;	       /* zero where it ends without saying */
	u32 flags;     /* enum branch_flag */
	u64 return_to; /* of a call, system call or interrupt: where its return should lead */
	u32 depth; /* of the thread's calls, the one that it makes or ends included; if asked for */
	struct ipc ipc; /* if asked for */
	const struct event_type *type;
};

struct ptd_event {
	enum ptd_event_kind kind;
	bool timed;
	s32 cpu;
	s32 pid;
	s32 tid;
	u64 time;
	u64 stamp; /* from a trace, as aux_stamp() counts; of a record, the latest time so far */
	const struct context *context;
	struct event_scratch *scratch;
	union {
		struct sample_event sample; /* PEBS and instructions too */
		struct branch_event branch;
		struct power_event power;
		struct probe_event probe;
		struct ptwrite_event ptwrite;
		struct lost_event lost;
		struct error_event error;
		const struct ptd_record *record;
	};
};

static inline bool event_is_sample(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_SAMPLE || event->kind == PTD_EVENT_PEBS ||
	       event->kind == PTD_EVENT_INSTRUCTION;
}

/* NULL unless it is a sample of a tracepoint whose format is known. */
static inline const struct tracepoint *event_tracepoint(const struct ptd_event *event)
{
	return event_is_sample(event) && event->sample.type ? event->sample.type->tracepoint : NULL;
}

/* The sample bits of the interrupt registers that hold a value. */
static inline u64 sample_valid_registers(const struct sample_event *sample)
{
	return sample->type ? sample->type->valid_registers : UINT64_MAX;
}

/* Of a sample. PERF_SAMPLE_WEIGHT_STRUCT has two latencies above the weight. */
static inline u64 event_weight(const struct ptd_event *event)
{
	const u64 weight = event->sample.values->weight;

	return event->sample.parts & PERF_SAMPLE_WEIGHT_STRUCT ? (u32)weight : weight;
}

/* Whether memory ran out while an event was examined. */
bool event_scratch_failed(const struct event_scratch *scratch);
void event_scratch_free(struct event_scratch *scratch);

/* Valid until the scratch serves another event. */
const struct field_list *event_fields(const struct ptd_event *event);

/* True if --as names one of its fields, so that only event_fields() gives their values. */
static inline bool event_is_cast(const struct ptd_event *event)
{
	return unlikely(event->scratch->casts) && event_fields(event) &&
	       event->scratch->fields_are_cast;
}

/* `probe` may be NULL. Arguments count from 0. */
static inline const char *probe_argument_name(const struct probe *probe, unsigned int index)
{
	static const char *const unnamed[PTW_ARGS_MAX] = { "arg1", "arg2", "arg3", "arg4",
							   "arg5", "arg6", "arg7", "arg8" };

	return probe ? probe->args[index].name : unnamed[index];
}

/* An argument of a hit, cut to its type. Without a definition it is hex. */
static inline struct ptd_field probe_argument(const struct probe_event *event, unsigned int index)
{
	u64 payload = event->hit->words[1 + index].payload;

	if (!event->probe)
		return field_number(probe_argument_name(NULL, index), PTD_FIELD_HEX, payload);

	const struct ptw_arg *arg = &event->probe->args[index];

	return field_number(arg->name, arg->type,
			    arg->type == PTD_FIELD_SIGNED ? (u64)sign_extend(payload, arg->bits)
							  : zero_extend(payload, arg->bits));
}

#endif
