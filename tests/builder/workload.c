/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The program that scripts/bench records: `workload faults|syscalls|branches COUNT`. The count
 * fixes the number of events, so a recording's size hardly depends on the machine's speed.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"

#define AREA_SIZE MIB
#define CALL_PATHS 4096

static u64 count;

static u64 next_random(u64 state)
{
	return state * 6364136223846793005 + 1442695040888963407;
}

/* Calls on through `depth` functions that `path` picks, then writes to `target`. */
typedef void descend_fn(volatile char *target, u64 path, u64 depth);
static descend_fn *const descents[32];

#define DEFINE_DESCENT(n)                                                           \
	static void descend_##n(volatile char *target, u64 path, u64 depth)         \
	{                                                                           \
		if (depth)                                                          \
			descents[path >> 59](target, next_random(path), depth - 1); \
		else                                                                \
			*target = n;                                                \
	}
#define NAME_DESCENT(n) descend_##n,
#define FOUR(each, n) each(n##1) each(n##2) each(n##3) each(n##4)
#define SIXTEEN(each, a, b, c, d) FOUR(each, a) FOUR(each, b) FOUR(each, c) FOUR(each, d)
#define THIRTY_TWO(each) SIXTEEN(each, 1, 2, 3, 4) SIXTEEN(each, 5, 6, 7, 8)

THIRTY_TWO(DEFINE_DESCENT)
static descend_fn *const descents[32] = { THIRTY_TWO(NAME_DESCENT) };

/* Page faults, each 10 to 41 calls deep. */
static void *fault(void *seed)
{
	u64 page = (u64)getpagesize(), state = (uintptr_t)seed;
	char *area = mmap(NULL, AREA_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		abort();
	madvise(area, AREA_SIZE, MADV_NOHUGEPAGE);
	for (u64 offset = 0; offset < count * page; offset += page) {
		u64 path = ((state = next_random(state)) >> 40) % CALL_PATHS;

		if (offset % AREA_SIZE == 0)
			madvise(area, AREA_SIZE, MADV_DONTNEED);
		descents[0](area + offset % AREA_SIZE, hash_u64(path), 10 + path % 32);
	}
	return NULL;
}

/* Four system calls a round, one of which fails. */
static void *call_kernel(void *seed)
{
	int device = open("/dev/zero", O_RDWR);
	u64 state = (uintptr_t)seed;
	char bytes[512];

	for (u64 round = 0; round < count; round++) {
		size_t size = 1 + ((state = next_random(state)) >> 55);

		if (read(device, bytes, size) < 0 || write(device, bytes, 1 + size / 2) < 0)
			abort();
		syscall(SYS_lseek, -1L, round, (long)SEEK_SET);
		syscall(SYS_getppid);
	}
	return NULL;
}

static NOINLINE u64 collatz_steps(u64 value)
{
	u64 steps = 0;

	for (; value > 1; steps++)
		value = value % 2 ? 3 * value + 1 : value / 2;
	return steps;
}

static int compare_steps(const void *left, const void *right)
{
	u64 a = collatz_steps(*(const u8 *)left % 8), b = collatz_steps(*(const u8 *)right % 8);

	return COMPARE(a, b);
}

/* Loops, calls, returns and indirect branches, in little code. */
static void branch(void)
{
	for (u64 round = 0, state = 1; round < count; round++) {
		u64 bytes = state = next_random(state);

		qsort(&bytes, sizeof(bytes), 1, compare_steps);
		descents[0]((char *)&bytes, state, state >> 61);
	}
}

static int run_on_two_threads(void *(*work)(void *seed))
{
	pthread_t second;

	if (pthread_create(&second, NULL, work, (void *)1))
		return 1;
	work((void *)2);
	return pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	count = strtoull(argv[2], NULL, 10);
	if (!strcmp(argv[1], "faults"))
		return run_on_two_threads(fault);
	if (!strcmp(argv[1], "syscalls"))
		return run_on_two_threads(call_kernel);
	if (strcmp(argv[1], "branches") != 0)
		return 2;
	branch();
	return 0;
}
