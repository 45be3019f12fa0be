// SPDX-License-Identifier: GPL-2.0-only
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* With this many workers, keeping them supplied is a job of its own for the owner. */
#define OWNER_ONLY_FEEDS 8

struct worker {
	struct pool *pool;
	pthread_t thread;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t submitted;
	pthread_cond_t finished;
	struct job *first;
	struct job *last;
	size_t queued;
	const struct job *awaited; /* by the owner, which no other job need wake */
	unsigned int limit;
	unsigned int started; /* counting the owner */
	unsigned int idle;
	bool is_waking; /* a worker is on its way to the queue, and will wake the next */
	bool stopping;
	struct worker workers[];
};

unsigned int worker_count(unsigned int requested)
{
	long count = requested;
	cpu_set_t allowed;

	if (!count && !sched_getaffinity(0, sizeof(allowed), &allowed))
		count = CPU_COUNT(&allowed);
	if (!count)
		count = sysconf(_SC_NPROCESSORS_ONLN);
	return (unsigned int)MIN(MAX(count, 1), WORKERS_MAX);
}

static void *work(void *argument);

/* If the system refuses a thread, those that exist do the work. */
static bool start_worker(struct pool *pool)
{
	struct worker *worker = &pool->workers[pool->started];
	sigset_t all, before;

	/* Signals belong to the application's own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	worker->pool = pool;

	const bool has_started = !pthread_create(&worker->thread, NULL, work, worker);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (has_started)
		pool->started++;
	else
		pool->limit = pool->started;
	return has_started;
}

/* Waking a thread is slow, so the workers wake each other in turn, and the owner only the first. */
static void call_worker(struct pool *pool)
{
	if (pool->is_waking || !pool->queued)
		return;
	if (pool->idle)
		pool->is_waking = !pthread_cond_signal(&pool->submitted);
	else if (pool->queued > 1 && pool->started < pool->limit)
		pool->is_waking = start_worker(pool);
}

/* Entered and left with the lock held. */
static void run_first_job(struct pool *pool, unsigned int worker)
{
	struct job *job = pool->first;

	pool->first = job->next;
	pool->queued--;
	call_worker(pool);
	pthread_mutex_unlock(&pool->lock);
	job->run(job, worker);
	pthread_mutex_lock(&pool->lock);
	job->pending = false;
}

/* While the queue is long the owner sleeps on, and then finds many jobs finished at once. */
static void wake_owner_if_due(struct pool *pool)
{
	if (pool->awaited && !pool->awaited->pending && pool->queued <= pool->started / 2) {
		pool->awaited = NULL;
		pthread_cond_signal(&pool->finished);
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	for (;;) {
		pool->is_waking = false;
		while (pool->first && !pool->stopping) {
			run_first_job(pool, (unsigned int)(worker - pool->workers));
			wake_owner_if_due(pool);
		}
		if (pool->stopping)
			break;
		pool->idle++;
		pthread_cond_wait(&pool->submitted, &pool->lock);
		pool->idle--;
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct pool *pool_new(unsigned int workers)
{
	struct pool *pool = calloc(1, sizeof(*pool) + workers * sizeof(*pool->workers));

	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->submitted, NULL);
	pthread_cond_init(&pool->finished, NULL);
	pool->limit = workers;
	pool->started = 1;
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 1; i < pool->started; i++)
		pthread_join(pool->workers[i].thread, NULL);
	pthread_cond_destroy(&pool->finished);
	pthread_cond_destroy(&pool->submitted);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

void pool_submit(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->next = NULL;
	job->pending = true;
	*(pool->queued++ ? &pool->last->next : &pool->first) = job;
	pool->last = job;
	call_worker(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool_wait(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	while (job->pending) {
		if (pool->first && (pool->limit < OWNER_ONLY_FEEDS || pool->started == 1)) {
			run_first_job(pool, 0);
		} else {
			pool->awaited = job;
			pthread_cond_wait(&pool->finished, &pool->lock);
		}
	}
	pool->awaited = NULL;
	pthread_mutex_unlock(&pool->lock);
}
