/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring of batches that workers process in any order and the owner retires in the order it
 * filled them. The ring is fixed, which bounds the output that waits to be written.
 */
#ifndef PTD_BASE_CONVEYOR_H
#define PTD_BASE_CONVEYOR_H

#include "base/pool.h"

struct conveyor {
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
bool conveyor_init(struct conveyor *conveyor, unsigned int workers,
		   void (*run)(struct job *batch, unsigned int worker));

/* Call this after pool_free(). `release` frees what a batch owns. */
void conveyor_free(struct conveyor *conveyor, void (*release)(void *owner, struct job *batch));

/* The batch that is being filled. */
void *conveyor_current(const struct conveyor *conveyor);

/* These return the first failure of `retire`. */
int conveyor_submit(struct conveyor *conveyor);
int conveyor_drain(struct conveyor *conveyor);

#endif
