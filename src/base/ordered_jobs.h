/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring of batches that workers process in any order and the owner retires in the order it
 * filled them. The ring is fixed, which bounds the output that waits to be written.
 */
#ifndef PTD_BASE_ORDERED_JOBS_H
#define PTD_BASE_ORDERED_JOBS_H

#include "base/pool.h"

struct ordered_jobs {
	struct pool *pool;
	int (*retire)(void *owner, struct job *batch);
	void *owner;
	char *batches; /* each starts with its struct job */
	size_t batch_size;
	size_t count;
	u64 submitted;
	u64 retired;
};

/* Allocates zeroed batches, once `pool`, `retire`, `owner` and `batch_size` are set. */
bool ordered_jobs_init(struct ordered_jobs *jobs, unsigned int workers,
		       void (*run)(struct job *batch, unsigned int worker));

/* Call this after pool_free(). `release` frees what a batch owns. */
void ordered_jobs_free(struct ordered_jobs *jobs, void (*release)(void *owner, struct job *batch));

/* The batch that is being filled. */
void *ordered_jobs_current(const struct ordered_jobs *jobs);

/* These return the first failure of `retire`. */
int ordered_jobs_submit(struct ordered_jobs *jobs);
int ordered_jobs_drain(struct ordered_jobs *jobs);

#endif
