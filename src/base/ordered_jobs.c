// SPDX-License-Identifier: GPL-2.0-only
#include "base/ordered_jobs.h"

#include <stdlib.h>

/* Enough that no worker runs dry while the owner is busy with a batch of its own. */
#define BATCHES_PER_WORKER 2
#define SPARE_BATCHES 4

static struct job *batch_at(const struct ordered_jobs *jobs, u64 number)
{
	return (void *)(jobs->batches + number % jobs->count * jobs->batch_size);
}

bool ordered_jobs_init(struct ordered_jobs *jobs, unsigned int workers,
		       void (*run)(struct job *batch, unsigned int worker))
{
	size_t count = workers == 1 ? 1 : BATCHES_PER_WORKER * workers + SPARE_BATCHES;

	jobs->batches = calloc(count, jobs->batch_size);
	if (!jobs->batches)
		return false;
	jobs->count = count;
	for (size_t i = 0; i < count; i++)
		batch_at(jobs, i)->run = run;
	return true;
}

void ordered_jobs_free(struct ordered_jobs *jobs, void (*release)(void *owner, struct job *batch))
{
	for (size_t i = 0; i < jobs->count; i++)
		release(jobs->owner, batch_at(jobs, i));
	free(jobs->batches);
}

void *ordered_jobs_current(const struct ordered_jobs *jobs)
{
	return batch_at(jobs, jobs->submitted);
}

static int retire_oldest(struct ordered_jobs *jobs)
{
	struct job *batch = batch_at(jobs, jobs->retired++);

	pool_wait(jobs->pool, batch);
	return jobs->retire(jobs->owner, batch);
}

int ordered_jobs_submit(struct ordered_jobs *jobs)
{
	pool_submit(jobs->pool, batch_at(jobs, jobs->submitted++));
	return jobs->submitted - jobs->retired == jobs->count ? retire_oldest(jobs) : 0;
}

int ordered_jobs_drain(struct ordered_jobs *jobs)
{
	int result = 0;

	while (!result && jobs->retired < jobs->submitted)
		result = retire_oldest(jobs);
	return result;
}
