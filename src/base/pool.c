// SPDX-License-Identifier: GPL-2.0-only
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* With this many threads, keeping them supplied is a job of its own for the owner. */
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
	const struct job *awaited; /* by the owner, which no other job need wake */
	unsigned int limit;
	unsigned int started; /* counting the owner */
	unsigned int idle;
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

/* Entered and left with the lock held. */
static void run_first_job(struct pool *pool, unsigned int worker)
{
	struct job *job = pool->first;

	pool->first = job->next;
	pthread_mutex_unlock(&pool->lock);
	job->run(job, worker);
	pthread_mutex_lock(&pool->lock);
	job->pending = false;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	while (!pool->stopping) {
		if (pool->first) {
			const struct job *job = pool->first;

			run_first_job(pool, (unsigned int)(worker - pool->workers));
			if (job == pool->awaited)
				pthread_cond_signal(&pool->finished);
			continue;
		}
		pool->idle++;
		pthread_cond_wait(&pool->submitted, &pool->lock);
		pool->idle--;
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/* If the system refuses a thread, those that exist do the work. */
static void start_worker(struct pool *pool)
{
	struct worker *worker = &pool->workers[pool->started];
	sigset_t all, before;

	/* Signals belong to the application's own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	worker->pool = pool;
	if (pthread_create(&worker->thread, NULL, work, worker))
		pool->limit = pool->started;
	else
		pool->started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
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

	bool backlog = pool->first;

	job->next = NULL;
	job->pending = true;
	*(backlog ? &pool->last->next : &pool->first) = job;
	pool->last = job;
	if (pool->idle)
		pthread_cond_signal(&pool->submitted);
	else if (backlog && pool->started < pool->limit)
		start_worker(pool);
	pthread_mutex_unlock(&pool->lock);
}

void pool_wait(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	pool->awaited = job;
	while (job->pending) {
		if (pool->first && pool->started < OWNER_ONLY_FEEDS)
			run_first_job(pool, 0);
		else
			pthread_cond_wait(&pool->finished, &pool->lock);
	}
	pool->awaited = NULL;
	pthread_mutex_unlock(&pool->lock);
}
