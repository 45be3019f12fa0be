// SPDX-License-Identifier: GPL-2.0-only
#include "calls/syscalls.h"

#include <errno.h>
#include <fnmatch.h>
#include <seccomp.h>

#define X86_64_URETPROBE 335
#define X86_64_UPROBE 336

/* No architecture numbers a system call this high, so such numbers are not worth keeping. */
#define SYSCALL_NUMBER_MAX BIT(20)

struct syscall_names syscall_names_for(const char *machine)
{
	static const struct {
		const char *pattern;
		u32 native, compat;
	} machines[] = {
		{ "x86_64", SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
		{ "i[3-6]86", SCMP_ARCH_X86, 0 },
		{ "aarch64*", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
		{ "arm64", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
		{ "arm*", SCMP_ARCH_ARM, 0 },
		{ "s390x", SCMP_ARCH_S390X, SCMP_ARCH_S390 },
		{ "ppc64*", SCMP_ARCH_PPC64, SCMP_ARCH_PPC },
		{ "ppc", SCMP_ARCH_PPC, 0 },
		{ "riscv64", SCMP_ARCH_RISCV64, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (!fnmatch(machines[i].pattern, machine, 0))
			return (struct syscall_names){ .native = machines[i].native,
						       .compat = machines[i].compat };
	return (struct syscall_names){ 0 };
}

void syscall_names_free(struct syscall_names *names)
{
	idmap_free(&names->by_number);
}

/* A 64-bit program can lie anywhere, but its vdso is never in the first 4 GiB. */
static bool has_low_vdso(const struct maps *maps)
{
	for (u64 address = 0; address <= UINT32_MAX;) {
		struct mapping_range range = maps_find(maps, address);

		if (range.mapping &&
		    !strncmp(binary_name(range.mapping->binary), "[vdso", strlen("[vdso")))
			return true;
		address = MIN(range.last, UINT32_MAX) + 1;
	}
	return false;
}

void syscall_abi_update(struct syscall_abi *abi, const struct syscall_names *names,
			const struct context *context)
{
	if (likely(abi->arch && abi->maps == context->user))
		return;
	abi->maps = context->user;
	abi->arch = names->compat && has_low_vdso(abi->maps) ? names->compat : names->native;
}

const struct function *syscall_function(struct syscall_names *names, struct functions *functions,
					const struct syscall_abi *abi, u64 number)
{
	bool is_plausible = number < SYSCALL_NUMBER_MAX;
	u64 id = (u64)abi->arch << 32 | number;
	const struct function *function = is_plausible ? idmap_get(&names->by_number, id) : NULL;

	if (likely(function))
		return function;
	errno = 0;

	char *name = is_plausible && abi->arch
			     ? seccomp_syscall_resolve_num_arch(abi->arch, (int)number)
			     : NULL;
	char key[2 * DIGITS_MAX];
	const char *end = put_signed(put_literal(key, "syscall_"), (s64)number);

	if (errno != ENOMEM)
		function = function_of_syscall(
			functions, (struct span){ (const u8 *)key, (size_t)(end - key) }, name);
	free(name);
	return function && (!is_plausible || idmap_put(&names->by_number, id, (void *)function))
		       ? function
		       : NULL;
}

bool syscall_fires_probe(const struct syscall_abi *abi, u64 number)
{
	return abi->arch == SCMP_ARCH_X86_64 &&
	       (number == X86_64_URETPROBE || number == X86_64_UPROBE);
}
