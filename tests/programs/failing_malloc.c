// SPDX-License-Identifier: GPL-2.0-only
/*
 * For LD_PRELOAD: runs the program once for each allocation that it makes, and fails that one.
 * Run N, from 1, leaves the files N.out, N.err, N.status and N.stack in $FAILING_MALLOC_FOLDER. In
 * the last, nothing was left to fail. The runs are forks, as loading the program would take most of
 * the time.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_MAX 60

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static atomic_long countdown;
static bool *has_failed; /* shared with the parent */

static int stack_file;
static void *frames[8];

static bool fails(void)
{
	if (!has_failed || atomic_fetch_sub(&countdown, 1) != 1)
		return false;
	*has_failed = true;
	backtrace_symbols_fd(frames, backtrace(frames, 8), stack_file);
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : __libc_realloc(ptr, size);
}

static int create(const char *folder, long run, const char *suffix)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%ld.%s", folder, run, suffix);
	return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

__attribute__((constructor)) static void run_for_each_allocation(void)
{
	const char *folder = getenv("FAILING_MALLOC_FOLDER");
	bool *shared =
		mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long run = 0;

	if (!folder || shared == MAP_FAILED)
		_exit(EXIT_FAILURE);
	backtrace(frames, 1); /* its first call allocates */
	do {
		int status = 0;

		*shared = false;
		countdown = ++run;
		if (!fork()) {
			dup2(create(folder, run, "out"), STDOUT_FILENO);
			dup2(create(folder, run, "err"), STDERR_FILENO);
			stack_file = create(folder, run, "stack");
			alarm(SECONDS_MAX);
			has_failed = shared;
			return;
		}
		wait(&status);

		int file = create(folder, run, "status");

		dprintf(file, "%d", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
		close(file);
	} while (*shared);
	_exit(EXIT_SUCCESS);
}
