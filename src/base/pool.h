/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Worker threads. The thread that owns the pool counts as worker 0: it runs jobs while it waits
 * for one, so N workers keep N CPUs busy and one worker starts no thread at all. Among many, it
 * only waits.
 */
#ifndef PTD_BASE_POOL_H
#define PTD_BASE_POOL_H

#include "base/util.h"

#define WORKERS_MAX 256

struct pool;

struct job {
	void (*run)(struct job *job, unsigned int worker);
	struct job *next;
	bool pending;
};

/* `requested` within limits; for zero, the CPUs that this process may use. */
unsigned int worker_count(unsigned int requested);

/* NULL if memory ran out. Threads start only once there is work for them. */
struct pool *pool_new(unsigned int workers);

/* Waits for the jobs that are running, and drops those that have not started. */
void pool_free(struct pool *pool);

/* Jobs start in the order they were submitted. For the owner only, as is pool_wait(). */
void pool_submit(struct pool *pool, struct job *job);
void pool_wait(struct pool *pool, struct job *job);

#endif
