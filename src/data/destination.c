// SPDX-License-Identifier: GPL-2.0-only
#include "data/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A recording holds kernel addresses and pieces of memory. */
#define FILE_MODE 0600

#define NAME_ATTEMPTS 1000

static int refuse_terminal(const struct destination *destination, struct error *err)
{
	if (!isatty(destination->fd))
		return 0;
	return error_fail(
		err, PTD_E_ARGUMENT,
		"%s is a terminal, and a recording is binary; write it to a file or a pipe",
		destination->path);
}

int destination_open_fd(struct destination *destination, int fd, const char *name,
			struct error *err)
{
	*destination = (struct destination){ .fd = fd };
	snprintf(destination->path, PATH_MAX, "%s", name);
	return refuse_terminal(destination, err);
}

static int open_in_place(struct destination *destination, struct error *err)
{
	destination->fd = open(destination->path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
	if (destination->fd < 0)
		return error_errno(err, "cannot open %s for writing", destination->path);
	destination->owns_fd = true;
	destination->seekable = lseek(destination->fd, 0, SEEK_CUR) == 0;
	return refuse_terminal(destination, err);
}

/* Makes the path of `name` in the directory of `path`. */
static bool path_beside(char out[PATH_MAX], const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	int length = slash ? (int)(slash + 1 - path) : 0;

	errno = ENAMETOOLONG;
	return snprintf(out, PATH_MAX, "%.*s%s", length, path, name) < PATH_MAX;
}

static bool link_unnamed(struct destination *destination, const char *path)
{
	char source[32];

	snprintf(source, sizeof(source), "/proc/self/fd/%d", destination->fd);
	return !linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static bool create_named(struct destination *destination, const char *path)
{
	destination->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	return destination->fd >= 0;
}

/* Calls `make` with one name after another, until one is free. */
static bool claim_temporary(struct destination *destination,
			    bool (*make)(struct destination *, const char *))
{
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		char name[48], path[PATH_MAX];

		snprintf(name, sizeof(name), ".ptdump-%d-%d", (int)getpid(), attempt);
		if (path_beside(path, destination->path, name) && make(destination, path)) {
			memcpy(destination->temporary, path, strlen(path) + 1);
			return true;
		}
		if (errno != EEXIST)
			break;
	}
	return false;
}

/* A file with no name vanishes however the process ends. Naming it later needs /proc. */
static bool create_unnamed(struct destination *destination)
{
	char directory[PATH_MAX];

	if (access("/proc/self/fd", X_OK) || !path_beside(directory, destination->path, "."))
		return false;
	destination->fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, FILE_MODE);
	return destination->fd >= 0;
}

int destination_open(struct destination *destination, const char *path, struct error *err)
{
	struct stat status;
	bool exists = !stat(path, &status);

	*destination = (struct destination){ 0 };
	if (!exists && (errno != ENOENT || !*path))
		return error_errno(err, "cannot create %s", path);

	/* It is the target of a symbolic link that is replaced. A deleted one has no path. */
	bool is_regular = exists && S_ISREG(status.st_mode) && realpath(path, destination->path);

	if (!is_regular)
		snprintf(destination->path, PATH_MAX, "%s", path);
	if (exists && !is_regular)
		return open_in_place(destination, err);
	if (!create_unnamed(destination) && !claim_temporary(destination, create_named))
		return error_errno(err, "cannot create %s", path);
	destination->owns_fd = destination->seekable = destination->replaces = true;
	return 0;
}

/* Some file systems report a failed write only here. */
static bool close_file(struct destination *destination)
{
	bool is_owned = destination->owns_fd;

	destination->owns_fd = false;
	return !is_owned || !close(destination->fd);
}

static bool replace(struct destination *destination)
{
	if (!destination->temporary[0] && !claim_temporary(destination, link_unnamed))
		return false;
	if (!close_file(destination) || rename(destination->temporary, destination->path))
		return false;
	destination->temporary[0] = '\0';
	return true;
}

int destination_commit(struct destination *destination, struct error *err)
{
	sigset_t all, before;
	int result = 0;

	/* No signal may come between giving the file its temporary name and taking it away. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (!(destination->replaces ? replace(destination) : close_file(destination)))
		result = error_errno(err, "cannot write to %s", destination->path);
	destination_close(destination);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

void destination_close(struct destination *destination)
{
	close_file(destination);
	if (destination->temporary[0])
		unlink(destination->temporary);
	destination->temporary[0] = '\0';
}
