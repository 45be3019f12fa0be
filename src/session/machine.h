/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded machine's threads, their names and their address spaces, as records change them.
 *
 * Each change has a stamp: its time, or its place in the file if records have no times. With
 * `keeps_history` any stamp can be looked up, which a trace needs; otherwise only the present.
 * What a lookup returns never changes, and lasts as long as the machine.
 */
#ifndef PTD_SESSION_MACHINE_H
#define PTD_SESSION_MACHINE_H

#include "base/error.h"
#include "base/idmap.h"
#include "data/record.h"
#include "session/jit_queue.h"
#include "session/text_poke.h"

#define STAMP_LATEST UINT64_MAX

/* A thread under one name. */
struct task {
	s32 pid;
	s32 tid;
	struct process *process;
	u32 births;	    /* tells apart the threads that had this tid in turn */
	u32 process_births; /* and the processes that had this pid */
	bool is_named;	    /* else `comm` is ":TID", as in perf */
	char comm[];
};

/* A value, and the stamp from which it held. */
struct value_version {
	u64 since;
	const void *value;
};

struct versioned {
	struct value_version current;
	VEC(struct value_version) earlier;
};

struct thread {
	struct versioned tasks;
	u64 arrived; /* when it last got a CPU, and gave one up, as the trace index knows */
	u64 left;
	u32 births;
};

static inline const struct task *current_task(const struct thread *thread)
{
	return thread->tasks.current.value;
}

/* Everything about a thread at one moment. */
struct context {
	const struct task *task;
	const struct maps *user;
	const struct maps *kernel;
	const struct maps *eventual; /* to try after `user`, where the order of records is unsure */

	/* For context_find_code(); NULL without pokes. Names do not change with these. */
	const struct value_version *patched; /* has `kernel` with the pokes so far */
	const struct maps *unpatched;	     /* see struct text_pokes */
};

static inline bool same_maps(const struct context *a, const struct context *b)
{
	return a->user == b->user && a->kernel == b->kernel && a->eventual == b->eventual;
}

struct process {
	u32 births;
	struct versioned maps;
	struct process_maps space;
};

/* From `stamp` on, these addresses of the kernel have other code. */
struct code_change {
	u64 stamp;
	u64 start;
	u64 size;
};

/* Zero it and set `binaries`. */
struct machine {
	struct binaries *binaries;
	bool keeps_history;
	bool order_is_unsure;
	bool is_frozen; /* other threads now read it; only new threads may still be added */
	struct idmap threads;
	struct idmap processes;
	struct idmap cgroups;
	struct process kernel;
	struct process patched_kernel;	      /* with history: the same, and its pokes */
	VEC(struct code_change) code_changes; /* to that, in order */
	struct text_pokes pokes;
	struct jit_queue jit_queue;
	struct arena arena;
};

void machine_free(struct machine *machine);

/* Whether machine_apply() does anything with a record of this type. */
static inline bool machine_follows(u32 type)
{
	const u64 kernel_types = BIT(PTD_RECORD_COMM) | BIT(PTD_RECORD_FORK) |
				 BIT(PTD_RECORD_MMAP) | BIT(PTD_RECORD_MMAP2) |
				 BIT(PTD_RECORD_KSYMBOL) | BIT(PTD_RECORD_CGROUP) |
				 BIT(PTD_RECORD_TEXT_POKE);

	return type < PTD_RECORD_ATTR ? kernel_types >> type & 1
				      : type == PTD_RECORD_BUILD_ID || type == PTD_RECORD_TIME_CONV;
}

/* Records must come in the order of their stamps. */
int machine_apply(struct machine *machine, const struct ptd_record *record, u64 stamp,
		  struct error *err);

/* For machine_advance(). */
bool machine_place_jit_code(struct machine *machine, u64 time);

/*
 * Maps the code that jitdumps load up to `time`. Call it before taking a context for that time.
 * False if memory ran out.
 */
static inline bool machine_advance(struct machine *machine, u64 time)
{
	return likely(time < jit_queue_next_time(&machine->jit_queue)) ||
	       machine_place_jit_code(machine, time);
}

/* For machine_thread(): `thread` is new if NULL, or else its process is known only now. */
struct thread *machine_learn_thread(struct machine *machine, struct thread *thread, s32 pid,
				    s32 tid);

/* Finds or adds a thread. `pid` is -1 if it is not known. NULL if memory ran out. */
static inline struct thread *machine_thread(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = idmap_get(&machine->threads, (u32)tid);

	if (likely(thread && (current_task(thread)->pid != -1 || pid == -1 || machine->is_frozen)))
		return thread;
	return machine_learn_thread(machine, thread, pid, tid);
}

/* Lowers `*until`, if that is not NULL, to the stamp at which the answer changes. */
struct context machine_context(const struct machine *machine, const struct thread *thread,
			       u64 stamp, u64 *until);

/* The path of a cgroup, or NULL. */
static inline const char *machine_cgroup(const struct machine *machine, u64 id)
{
	return idmap_get(&machine->cgroups, id);
}

/* For any thread. */
struct mapping_range context_find(const struct context *context, u64 address, bool in_kernel);

/* The same, but where the kernel has patched its code, a mapping that holds the bytes. */
struct mapping_range context_find_code(const struct context *context, u64 address);

#endif
