/* SPDX-License-Identifier: GPL-2.0-only */
/* File access that survives short transfers and signals. Failure sets errno. */
#ifndef PTD_BASE_FILE_H
#define PTD_BASE_FILE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether two paths, which need not exist, are in one directory. */
bool in_same_directory(const char *a, const char *b);

/*
 * Told of every input that is opened, on any thread, so that the command can keep its output from
 * replacing one. The library never sets it.
 */
extern void (*input_observer)(const char *name, const struct stat *status);

/* Opens for reading, and refuses a FIFO, a device or a directory without blocking on it. */
int open_regular(const char *path);

/* An unnamed file in $TMPDIR that vanishes when it is closed. Returns it, or PTD_E_IO. */
int open_temporary(struct error *err);

/* Reads `size` bytes, or fewer at the end of the file. -1 on failure. */
ssize_t read_at(int fd, void *data, size_t size, u64 offset);

bool write_all(int fd, const void *data, size_t size);
bool write_all_at(int fd, const void *data, size_t size, u64 offset);

/*
 * Appends a regular file to `out`. It reads to the end whatever size the file claims, as /proc
 * and tracefs need. Fails with PTD_E_LIMIT past `limit` bytes.
 */
int read_whole_file(const char *path, size_t limit, struct buf *out, struct error *err);

#endif
