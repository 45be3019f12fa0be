/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events: what happened, in time order, from samples and from a decoded trace alike. An event
 * and all that its accessors return belong to the library, and are valid until the callback that
 * received it returns. No accessor can fail.
 */
#ifndef PTDUMP_EVENT_H
#define PTDUMP_EVENT_H

#include <ptdump/session.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_event;

/* Ignore kinds that you do not know. */
enum ptd_event_kind {
	PTD_EVENT_SAMPLE,
	PTD_EVENT_PEBS,	   /* a sample that came through the trace */
	PTD_EVENT_PROBE,   /* a whole hit of a ptwrite probe */
	PTD_EVENT_PTWRITE, /* the program's own PTWRITE */
	PTD_EVENT_LOST,
	PTD_EVENT_ERROR,  /* trace that could not be decoded */
	PTD_EVENT_RECORD, /* a side-band record, where a command asks for those */
	PTD_EVENT_BRANCH,
	PTD_EVENT_INSTRUCTION, /* a sample made from the branch flow */
	PTD_EVENT_POWER,       /* of frequency, sleep state, a PSB, or Event Trace */
};

/* The flags of a branch. A system call or an interrupt is also a call, and its return a return. */
#define PTD_BRANCH_TAKEN 0x1u /* always set */
#define PTD_BRANCH_CALL 0x2u
#define PTD_BRANCH_RETURN 0x4u
#define PTD_BRANCH_CONDITIONAL 0x8u
#define PTD_BRANCH_SYSCALL 0x10u
#define PTD_BRANCH_ASYNC 0x20u
#define PTD_BRANCH_INTERRUPT 0x40u
#define PTD_BRANCH_TX_ABORT 0x80u
#define PTD_BRANCH_TRACE_BEGIN 0x100u
#define PTD_BRANCH_TRACE_END 0x200u
#define PTD_BRANCH_IN_TX 0x400u
#define PTD_BRANCH_VM_ENTRY 0x800u	/* its target is an address in the guest */
#define PTD_BRANCH_VM_EXIT 0x1000u	/* its source is */
#define PTD_BRANCH_INTR_DISABLE 0x2000u /* with Event Trace: interrupts were off before it */
#define PTD_BRANCH_INTR_TOGGLE 0x4000u	/* and: it turned them on or off */

/* Every PTWRITE word is an event of its own, and no hits are assembled. */
#define PTD_EVENTS_WORDS 0x1u

/* As the command-line options of the same names. */
#define PTD_EVENTS_NO_INLINE 0x2u
#define PTD_EVENTS_SRCLINE 0x4u
#define PTD_EVENTS_NO_DEMANGLE 0x8u

/*
 * Zero it and set `size` to its sizeof. The strings are those of the command-line options of the
 * same names, NULL for the default, and are not kept.
 */
struct ptd_event_options {
	size_t size;
	uint64_t flags;
	uint64_t jobs; /* decoding threads; zero for the CPUs available */
	const char *itrace;
	const char *probes;
	const char *symfs;
	const char *kallsyms;
	const char *fetch; /* fetch arguments, with spaces between them */
	const char *pid;
	const char *tid;
	const char *cpu;
	const char *comm;
	const char *event;
	const char *time;
	const char *slice;
	const char *engine;
	const char *where;
	const char *symbols;
	const char *dsos;
	const char *vmlinux;
	uint64_t max_stack; /* zero for no limit */
};

/* Returns 0 to go on. Any other value ends the run, and is what ptd_session_events() returns. */
typedef int ptd_event_fn(void *ctx, const struct ptd_event *event);

/*
 * Passes every event to `callback`, on the calling thread. `options` may be NULL. A streamed
 * recording with a trace is first copied to $TMPDIR. Returns what ptd_session_run() does;
 * PTD_E_ARGUMENT also stands for a bad option or probe definition.
 */
int ptd_session_events(struct ptd_session *session, const struct ptd_event_options *options,
		       ptd_event_fn *callback, void *ctx);

/*
 * Receives events on the workers, several at once. Zero it and set `size` to its sizeof. Each
 * function returns 0 to go on; any other value ends the run. Only `event` is required.
 */
struct ptd_sink {
	size_t size;

	/*
	 * Makes one worker's own state, on its thread, before its first event. The default is
	 * `ctx`.
	 */
	int (*worker_open)(void *ctx, void **worker);

	/* Each worker gets its share in time order. No two threads use one state at once. */
	int (*event)(void *worker, const struct ptd_event *event);

	/*
	 * On the calling thread, once the workers have stopped: for each state, however the run
	 * ends.
	 */
	int (*worker_close)(void *ctx, void *worker);
};

/* As ptd_session_events(), but with a sink. */
int ptd_session_run_sink(struct ptd_session *session, const struct ptd_event_options *options,
			 const struct ptd_sink *sink, void *ctx);

/* Greater for each later event of a run, whichever worker has it. The numbers have gaps. */
uint64_t ptd_event_order(const struct ptd_event *event);

enum ptd_event_kind ptd_event_kind(const struct ptd_event *event);

/* Nanoseconds on perf's clock. False, with `*time` unchanged, if the recording has none. */
bool ptd_event_time(const struct ptd_event *event, uint64_t *time);

/* -1 where the recording does not say. */
int32_t ptd_event_cpu(const struct ptd_event *event);
int32_t ptd_event_pid(const struct ptd_event *event);
int32_t ptd_event_tid(const struct ptd_event *event);

/* The thread's name, as raw bytes; ":TID" if it is not known. */
const char *ptd_event_comm(const struct ptd_event *event);

/* perf's name for the event, "group:name" for a probe or tracepoint. NULL if it has none. */
const char *ptd_event_name(const struct ptd_event *event);

/* The instruction's address, or 0. The symbol and binary that hold it, or NULL. */
uint64_t ptd_event_ip(const struct ptd_event *event);
const char *ptd_event_symbol(const struct ptd_event *event);
const char *ptd_event_dso(const struct ptd_event *event);

/* Of a branch; 0 for other kinds. The target is also 0 where the trace ends without naming it. */
uint64_t ptd_event_branch_target(const struct ptd_event *event);
uint32_t ptd_event_branch_flags(const struct ptd_event *event);

/* Of a sample, a PEBS record or an instruction; 1 for a branch; 0 for other kinds. */
uint64_t ptd_event_period(const struct ptd_event *event);

/* The reason of a LOST event, or the message of an ERROR. NULL for other kinds. */
const char *ptd_event_reason(const struct ptd_event *event);

/*
 * A probe's arguments; a tracepoint's fields and then the fetch arguments; `payload` and `size`
 * of a PTWRITE; `count` of lost samples. NULL if there is no such field, or if memory ran out.
 */
const struct ptd_field *ptd_event_field(const struct ptd_event *event, const char *name);
const struct ptd_field *ptd_event_field_at(const struct ptd_event *event, size_t index);

/*
 * What `ptdump script --format jsonl` shows under the key `name`: a number, text, or a group such
 * as "callchain", "branch_stack", "uregs" or "fields", whose members have the keys of the JSON too.
 * Any other name that --where takes also works. NULL if the event lacks it, or if memory ran out,
 * which then ends the run. Only what is asked for is looked up.
 */
const struct ptd_field *ptd_event_value(const struct ptd_event *event, const char *name);

/* A struct with all the keys of the event's JSON that are not null. NULL if memory ran out. */
const struct ptd_field *ptd_event_values(const struct ptd_event *event);

/*
 * A copy of text from a recording that is safe to show, as ptdump shows it: control characters and
 * bytes that are not UTF-8 become escapes. For free(). NULL if memory ran out.
 */
char *ptd_escape_text(const char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
