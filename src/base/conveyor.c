// SPDX-License-Identifier: GPL-2.0-only
#include "base/conveyor.h"

#include <stdlib.h>

/* Enough that no worker runs dry while the owner is busy with a batch of its own. */
#define BATCHES_PER_WORKER 4

static struct job *batch_at(const struct conveyor *conveyor, u64 number)
{
	return (void *)(conveyor->batches + number % conveyor->count * conveyor->batch_size);
}

bool conveyor_init(struct conveyor *conveyor, unsigned int workers,
		   void (*run)(struct job *batch, unsigned int worker))
{
	size_t count = workers == 1 ? 1 : BATCHES_PER_WORKER * workers;

	conveyor->batches = calloc(count, conveyor->batch_size);
	if (!conveyor->batches)
		return false;
	conveyor->count = count;
	for (size_t i = 0; i < count; i++)
		batch_at(conveyor, i)->run = run;
	return true;
}

void conveyor_free(struct conveyor *conveyor, void (*release)(void *owner, struct job *batch))
{
	for (size_t i = 0; i < conveyor->count; i++)
		release(conveyor->owner, batch_at(conveyor, i));
	free(conveyor->batches);
}

void *conveyor_current(const struct conveyor *conveyor)
{
	return batch_at(conveyor, conveyor->submitted);
}

static int retire_oldest(struct conveyor *conveyor)
{
	struct job *batch = batch_at(conveyor, conveyor->retired++);

	pool_wait(conveyor->pool, batch);
	return conveyor->retire(conveyor->owner, batch);
}

int conveyor_submit(struct conveyor *conveyor)
{
	pool_submit(conveyor->pool, batch_at(conveyor, conveyor->submitted++));
	return conveyor->submitted - conveyor->retired == conveyor->count ? retire_oldest(conveyor)
									  : 0;
}

int conveyor_drain(struct conveyor *conveyor)
{
	int result = 0;

	while (!result && conveyor->retired < conveyor->submitted)
		result = retire_oldest(conveyor);
	return result;
}
