// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/root.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define LINKS_MAX 40 /* as in the kernel */

static bool fail(int number)
{
	errno = number;
	return false;
}

static bool join(char out[PATH_MAX], const char *head, const char *tail)
{
	return snprintf(out, PATH_MAX, "%s%s", head, tail) < PATH_MAX || fail(ENAMETOOLONG);
}

/* Walks one name at a time, so that `resolved` never holds a link or ".." after the root. */
static bool resolve(const char *root, const char *path, char resolved[PATH_MAX])
{
	char pending[PATH_MAX], target[PATH_MAX];
	const size_t top = strlen(root);
	size_t end = top;
	unsigned int links = 0;

	if (!join(resolved, root, "") || !join(pending, path, ""))
		return false;
	for (const char *rest = pending; *(rest += strspn(rest, "/"));) {
		struct span name = { (const u8 *)rest, strcspn(rest, "/") };

		rest += name.size;
		if (span_equals(name, ".."))
			while (end > top && resolved[--end] != '/')
				;
		if (span_equals(name, "..") || span_equals(name, "."))
			continue;
		if (end + 1 + name.size >= PATH_MAX)
			return fail(ENAMETOOLONG);
		resolved[end] = '/';
		*put_bytes(resolved + end + 1, name.data, name.size) = '\0';

		ssize_t length = readlink(resolved, target, sizeof(target));

		if (length < 0 && errno != EINVAL)
			return false;
		if (length < 0) {
			end += 1 + name.size;
			continue;
		}
		if (++links > LINKS_MAX)
			return fail(ELOOP);
		if ((size_t)length + strlen(rest) >= PATH_MAX)
			return fail(ENAMETOOLONG);
		memcpy(target + length, rest, strlen(rest) + 1);
		rest = memcpy(pending, target, strlen(target) + 1);
		if (target[0] == '/')
			end = top;
	}
	resolved[end] = '\0';
	return true;
}

int open_in_root(const char *root, const char *path, char resolved[PATH_MAX])
{
	struct stat status;

	if (!(root ? resolve(root, path, resolved) : join(resolved, path, "")) ||
	    stat(resolved, &status))
		return -1;
	/* Files in /proc look regular and empty, and reading some of them has effects. */
	if (!S_ISREG(status.st_mode) || !status.st_size) {
		errno = EINVAL;
		return -1;
	}
	return open_regular(resolved);
}
