/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address space of a process, or of the kernel, as records change it. Only the thread that
 * applies records uses this; all others read the snapshots in `maps`.
 */
#ifndef PTD_SESSION_PROCESS_MAPS_H
#define PTD_SESSION_PROCESS_MAPS_H

#include "session/maps.h"
#include "symbols/binaries.h"

/* A zeroed one is empty. */
struct process_maps {
	const struct maps *maps; /* `jitted` laid over `mapped` */
	const struct maps *mapped;
	/* Apart, because each mprotect() of a JIT's memory makes a record that would hide them. */
	const struct maps *jitted;
	const struct maps *inherited; /* `mapped` at the fork, until an exec */
	const struct binary *jitdump; /* the last that it, or its parent, announced */
	u32 program;		      /* counts up at each exec, and when the pid is used again */
	bool has_anonymous_code;
};

/* These return false if memory ran out. */

/* With no `binary`, the addresses become unmapped. */
bool process_maps_map(struct process_maps *space, const struct mapped_file *file,
		      struct binary *binary, struct arena *arena);

/* `mapping` must last as long as `arena`. */
bool process_maps_add(struct process_maps *space, const struct mapping *mapping,
		      struct arena *arena);

bool process_maps_add_jitted(struct process_maps *space, struct binary *function, u64 start,
			     u64 size, struct arena *arena);

/* With no `parent`, the child starts empty. */
bool process_maps_fork(struct process_maps *child, u32 pid, struct process_maps *parent,
		       struct arena *arena);

/* As in perf, the old program's files stay mapped: samples inside execve() still refer to them. */
void process_maps_exec(struct process_maps *space);

#endif
