/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel and `perf record`: threads take turns on CPUs, each turn leaves side-band records and
 * trace in a queue, and a round writes all the queues to the file.
 */
#ifndef PTD_BUILDER_MACHINE_H
#define PTD_BUILDER_MACHINE_H

#include "output.h"
#include "tracer.h"
#include "truth.h"

/* The buffers of a CPU, or of a thread in a per-thread recording. */
struct queue {
	u32 index;
	struct thread *thread; /* the one that is running */
	struct buf records;
	struct tracer tracer;
	u64 reported;	/* how much of the stream AUX records have covered */
	bool truncated; /* the workload has filled the AUX buffer, for the rest of this turn */
	bool in_round;
};

enum placement {
	ON_ANY_CPU,
	ON_SAME_CPU,
	ON_OTHER_CPU,
};

struct thread {
	u32 index, pid, tid;
	u32 process; /* counted from 0 */
	u64 ready_at;
	struct queue *last_queue;
	enum placement placement; /* of its next turn */
	bool exited;
};

struct workload {
	const char *comm;
	u64 pt_config; /* 0 for no trace */
	size_t watermark;

	/* Every so many threads, one belongs to the second process. 1 gives each its own. */
	u32 process_interval;

	/* Optional: adds events after the PT event. */
	void (*add_events)(void);

	/* Announces the mappings of the process that has just started on the queue. */
	void (*exec)(struct queue *q);

	/* Optional: the thread is being put on the CPU. */
	void (*schedule)(struct queue *q);

	/* One turn. If `ending`, the thread is to finish. True if it has. */
	bool (*run)(struct queue *q, bool ending);
};

/* Writes the whole recording. */
void machine_record(const struct workload *workload);

/* The fields that every event's samples have. */
u64 common_sample_type(void);

/* Ends a kernel record in the queue with the sample id of `event`. */
void end_kernel_record(struct queue *q, size_t start, const struct event *event);

void announce_mapping(struct queue *q, const char *path, u64 start, u64 size, u64 offset);

/* For a workload without real code: its program, and an address in that or in the --mappings. */
void announce_program(struct queue *q);
u64 program_address(const struct thread *thread);
u64 random_code_address(const struct thread *thread);

struct moment moment_of(const struct queue *q);

#endif
