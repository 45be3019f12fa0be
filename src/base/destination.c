// SPDX-License-Identifier: GPL-2.0-only
#include "base/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define NAME_ATTEMPTS 1000
#define LINKS_MAX 40 /* as in the kernel */

void destination_use_fd(struct destination *destination, int fd, const char *name)
{
	*destination = (struct destination){ .fd = fd };
	snprintf(destination->path, PATH_MAX, "%s", name);
}

/* Makes the path of `name` in the directory of `path`. */
static bool path_beside(char out[PATH_MAX], const char *path, const char *name)
{
	const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
	int length = slash ? (int)(slash + 1 - path) : 0;

	errno = ENAMETOOLONG;
	return snprintf(out, PATH_MAX, "%.*s%s", length, path, name) < PATH_MAX;
}

/* Follows symbolic links to a name that need not exist (-1), or to one of our descriptors. */
static int follow_links(char path[PATH_MAX])
{
	for (int links = 0; links < LINKS_MAX; links++) {
		char target[PATH_MAX] = "", next[PATH_MAX];

		if (readlink(path, target, sizeof(target) - 1) < 0)
			break;
		if (in_same_directory(path, "/proc/self/fd/0"))
			return (int)strtol(basename(path), NULL, 10);
		if (!path_beside(next, path, target))
			break;
		memcpy(path, next, strlen(next) + 1);
	}
	return -1;
}

static int open_in_place(struct destination *destination, const char *path, struct error *err)
{
	destination_use_fd(destination, open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY),
			   path);
	if (destination->fd < 0)
		return error_errno(err, "cannot create %s", path);
	destination->owns_fd = true;
	destination->seekable = lseek(destination->fd, 0, SEEK_CUR) == 0;
	return 0;
}

/* Gives the open file a name beside `path`, or creates one with that name if none is open. */
static bool claim_temporary(struct destination *destination, mode_t mode)
{
	char name[48], path[PATH_MAX], source[32];
	bool is_open = destination->fd >= 0;

	snprintf(source, sizeof(source), "/proc/self/fd/%d", destination->fd);
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		snprintf(name, sizeof(name), ".ptdump-%d-%d", (int)getpid(), attempt);
		if (!path_beside(path, destination->path, name))
			break;
		if (!is_open)
			destination->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (is_open ? !linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW)
			    : destination->fd >= 0) {
			memcpy(destination->temporary, path, strlen(path) + 1);
			return true;
		}
		if (errno != EEXIST)
			break;
	}
	return false;
}

/* A file with no name vanishes however the process ends. Naming it later needs /proc. */
static bool create_beside(struct destination *destination, mode_t mode)
{
	char directory[PATH_MAX];

	if (!access("/proc/self/fd", X_OK) && path_beside(directory, destination->path, "."))
		destination->fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	return destination->fd >= 0 || claim_temporary(destination, mode);
}

static int create_replacement(struct destination *destination, const struct stat *old,
			      struct error *err)
{
	if (access(destination->path, W_OK))
		return error_errno(err, "cannot create %s", destination->path);
	if (create_beside(destination, 0600)) {
		/* Only root may give a file away, and some file systems keep no modes. */
		bool has_group = !fchown(destination->fd, old->st_uid, old->st_gid) ||
				 !fchown(destination->fd, (uid_t)-1, old->st_gid);

		fchmod(destination->fd, old->st_mode & (has_group ? 0777 : 0707));
		return 0;
	}
	if (errno != EACCES && errno != EPERM && errno != EROFS)
		return error_errno(err, "cannot create %s", destination->path);
	destination->is_elsewhere = true;
	destination->fd = open_temporary(err);
	return MIN(destination->fd, 0);
}

int destination_open(struct destination *destination, const char *path, mode_t mode,
		     struct error *err)
{
	struct stat old;
	bool exists = !stat(path, &old);
	int result = 0;

	if (!exists && (errno != ENOENT || !*path)) {
		*destination = (struct destination){ 0 };
		return error_errno(err, "cannot create %s", path);
	}
	destination_use_fd(destination, -1, path);

	int fd = follow_links(destination->path);

	/* Opening it anew would lose its position, and that it appends. */
	if (fd >= 0) {
		destination_use_fd(destination, fd, path);
		destination->seekable =
			lseek(fd, 0, SEEK_CUR) == 0 && !(fcntl(fd, F_GETFL) & O_APPEND);
		return 0;
	}
	if (exists && !S_ISREG(old.st_mode))
		return open_in_place(destination, path, err);
	if (exists)
		result = create_replacement(destination, &old, err);
	else if (!create_beside(destination, mode))
		result = error_errno(err, "cannot create %s", path);
	destination->owns_fd = destination->seekable = destination->replaces = !result;
	return result;
}

int destination_write(struct destination *destination, const void *data, size_t size,
		      struct error *err)
{
	return write_all(destination->fd, data, size)
		       ? 0
		       : error_errno(err, "cannot write to %s", destination->path);
}

/* For a file that can be written but not replaced. The room is claimed before a byte changes. */
static bool overwrite(const struct destination *destination)
{
	off_t size = lseek(destination->fd, 0, SEEK_END), done = 0;
	int fd = open(destination->path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool is_well = !size || !fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) || errno == EOPNOTSUPP;

	while (is_well && done < size)
		is_well = sendfile(fd, destination->fd, &done, (size_t)(size - done)) > 0;
	is_well = is_well && !ftruncate(fd, size);
	return !close(fd) && is_well;
}

/* Some file systems report a failed write only when a descriptor is closed. */
static bool is_written(const struct destination *destination)
{
	return !destination->owns_fd || !close(dup(destination->fd));
}

static bool replace(struct destination *destination)
{
	if (destination->is_elsewhere)
		return overwrite(destination);
	if (!destination->temporary[0] && !claim_temporary(destination, 0))
		return false;
	/* These mean a file that is mounted on its own, or another user's in a sticky directory. */
	if (rename(destination->temporary, destination->path))
		return (errno == EBUSY || errno == EPERM) && overwrite(destination);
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
	if (!is_written(destination) || (destination->replaces && !replace(destination)))
		result = error_errno(err, "cannot write to %s", destination->path);
	destination_close(destination);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

void destination_close(struct destination *destination)
{
	if (destination->owns_fd)
		close(destination->fd);
	if (destination->temporary[0])
		unlink(destination->temporary);
	destination->owns_fd = false;
	destination->temporary[0] = '\0';
}
