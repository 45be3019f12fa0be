/* SPDX-License-Identifier: GPL-2.0-only */
/* The system that ptdump runs on, which may be the one that was recorded. */
#ifndef PTD_SYMBOLS_RUNNING_H
#define PTD_SYMBOLS_RUNNING_H

#include "symbols/build_id.h"

#define PROCESS_ROOT_SIZE sizeof("/proc/4294967295/root")

/* A file as MMAP2 identifies it. Zeroed if it does not. */
struct file_inode {
	u32 major;
	u32 minor;
	u64 number;
	u64 generation; /* zero in the records that perf makes from /proc */
};

enum inode_match {
	INODE_UNKNOWN,
	INODE_SAME,
	INODE_OTHER,
	INODE_ELSEWHERE, /* the file is on a disk, and the mapped one was on an overlay or the like
			  */
};

/* Compares build ids, or else what uname() says. `release` and `machine` may be NULL. */
bool running_kernel_is(const struct build_id *id, const char *release, const char *machine);

/* `hostname` may be NULL. */
bool running_host_is(const char *hostname);

/* Empty if there is none. */
struct span running_vdso(void);

/* Only meaningful for a recording from this host. */
enum inode_match running_inode_match(int fd, const struct file_inode *recorded);

/* False unless the process is alive and sees other files than this one does, as in a container. */
bool running_process_root(u32 pid, char root[PROCESS_ROOT_SIZE]);

/* What a live process has for its pid in its own namespace; otherwise `pid`. */
u32 running_inner_pid(u32 pid);

#endif
