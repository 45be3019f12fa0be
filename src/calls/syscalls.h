/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of system calls, by their numbers on the recorded machine. */
#ifndef PTD_CALLS_SYSCALLS_H
#define PTD_CALLS_SYSCALLS_H

#include "calls/functions.h"

/*
 * What the exit of a system call that restores registers, such as rt_sigreturn, has for a number.
 */
#define SYSCALL_FORGOTTEN UINT64_MAX

struct syscall_names {
	u32 native, compat; /* libseccomp's architectures, for 64- and 32-bit code; 0 for none */
	struct idmap by_number; /* with the architecture */
};

/* The numbering that a thread uses. A zeroed one is not yet known. */
struct syscall_abi {
	const struct maps *maps; /* that it was found from */
	u32 arch;
};

/* `machine` is as `uname -m` gives it. */
struct syscall_names syscall_names_for(const char *machine);
void syscall_names_free(struct syscall_names *names);

void syscall_abi_update(struct syscall_abi *abi, const struct syscall_names *names,
			const struct context *context);

/* NULL if memory ran out. */
const struct function *syscall_function(struct syscall_names *names, struct functions *functions,
					const struct syscall_abi *abi, u64 number);

/* Whether it is one that the kernel's own trampolines make, to fire a uprobe or a return probe. */
bool syscall_fires_probe(const struct syscall_abi *abi, u64 number);

#endif
