/* SPDX-License-Identifier: GPL-2.0-only */
#include "synth.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

struct options options;

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("synth: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	_Exit(1);
}

void *allocate_zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	need_memory(memory);
	return memory;
}

FILE *create_note(const char *format, ...)
{
	char name[NAME_MAX], path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	if (snprintf(path, sizeof(path), "%s/%s", options.notes, name) >= PATH_MAX)
		die("%s: the path is too long", options.notes);

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777); /* a failure that matters shows in fopen() */
		*slash = '/';
	}
	FILE *file = fopen(path, "w");

	if (!file)
		die("%s: %s", path, strerror(errno));
	return file;
}

void close_file(FILE *file)
{
	if (ferror(file) || fclose(file))
		die("cannot write: %s", strerror(errno));
}

/* SplitMix64. */
u64 random_u64(void)
{
	static u64 count;
	u64 x = hash_u64(options.seed) + ++count * 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}
