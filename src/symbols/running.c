// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/running.h"

#include <link.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"

#define SMALL_FILE_MAX (16 * KIB)

/* Returns how many bytes there were, and puts a NUL after them. */
static size_t read_small_file(const char *path, char bytes[SMALL_FILE_MAX])
{
	int fd = open_regular(path);
	ssize_t got = fd >= 0 ? read_at(fd, bytes, SMALL_FILE_MAX - 1, 0) : 0;

	if (fd >= 0)
		close(fd);
	bytes[MAX(got, 0)] = '\0';
	return (size_t)MAX(got, 0);
}

static struct build_id kernel_build_id(void)
{
	char notes[SMALL_FILE_MAX];
	size_t size = read_small_file("/sys/kernel/notes", notes);

	return build_id_from_notes(cursor_over(notes, size, false), 4);
}

bool running_kernel_is(const struct build_id *id, const char *release, const char *machine)
{
	struct build_id running = kernel_build_id();
	struct utsname system;

	if (id->size && running.size)
		return build_id_equal(id, &running);
	return release && !uname(&system) && !strcmp(release, system.release) &&
	       (!machine || !strcmp(machine, system.machine));
}

struct span running_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct span){ 0 };
	/* The whole file is mapped, and it ends with its section headers. */
	return (struct span){ (const u8 *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

bool running_host_is(const char *hostname)
{
	struct utsname system;

	return hostname && !uname(&system) && !strcmp(hostname, system.nodename);
}

/* perf writes 0 for a mapping that it read from /proc, and 1 for one of `perf inject --jit`. */
#define GENERATION_MADE_UP 1

enum inode_match running_inode_match(int fd, const struct file_inode *recorded)
{
	/* The request is declared with a long, but file systems store an int. */
	unsigned int generation[2] = { 0 };
	struct stat status;

	if (!recorded->number || fstat(fd, &status))
		return INODE_UNKNOWN;
	/* ext4 gives the number of a removed file to the next one, with another generation. */
	if (status.st_ino == recorded->number &&
	    (recorded->generation <= GENERATION_MADE_UP ||
	     ioctl(fd, FS_IOC_GETVERSION, generation) || !*generation ||
	     *generation == recorded->generation))
		return INODE_SAME;
	if (status.st_dev == makedev(recorded->major, recorded->minor))
		return INODE_OTHER;
	/*
	 * Disks may be numbered anew at a boot. File systems without a disk of their own have major
	 * 0, and of those, btrfs and overlayfs name different devices in stat() and in the records.
	 */
	return major(status.st_dev) && !recorded->major && recorded->minor ? INODE_ELSEWHERE
									   : INODE_UNKNOWN;
}

static bool differs_from_own(u32 pid, const char *link)
{
	char theirs[64], ours[64];
	struct stat a, b;

	snprintf(theirs, sizeof(theirs), "/proc/%u/%s", pid, link);
	snprintf(ours, sizeof(ours), "/proc/self/%s", link);
	return !stat(theirs, &a) && !stat(ours, &b) && !is_same_file(&a, &b);
}

bool running_process_root(u32 pid, char root[PROCESS_ROOT_SIZE])
{
	snprintf(root, PROCESS_ROOT_SIZE, "/proc/%u/root", pid);
	return differs_from_own(pid, "ns/mnt") || differs_from_own(pid, "root");
}

u32 running_inner_pid(u32 pid)
{
	char path[64], status[SMALL_FILE_MAX];

	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	read_small_file(path, status);

	/* The line has a number for each namespace, from the outermost. */
	const char *line = strstr(status, "\nNStgid:");
	const char *last = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;

	return last ? (u32)strtoul(last, NULL, 10) : pid;
}
