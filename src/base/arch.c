// SPDX-License-Identifier: GPL-2.0-only
#include "base/arch.h"

#include <elf.h>
#include <string.h>

#include "base/util.h"

static const struct {
	const char *name_prefix;
	unsigned int elf_machine;
	enum arch arch;
} machines[] = {
	{ "x86", EM_X86_64, ARCH_X86 },	     { "amd64", EM_X86_64, ARCH_X86 },
	{ "i386", EM_386, ARCH_X86 },	     { "i586", EM_386, ARCH_X86 },
	{ "i686", EM_386, ARCH_X86 },	     { "aarch64", EM_AARCH64, ARCH_ARM64 },
	{ "arm64", EM_AARCH64, ARCH_ARM64 }, { "arm", EM_ARM, ARCH_ARM },
	{ "s390", EM_S390, ARCH_S390 },	     { "ppc", EM_PPC64, ARCH_POWERPC },
	{ "powerpc", EM_PPC, ARCH_POWERPC }, { "riscv", EM_RISCV, ARCH_RISCV },
};

enum arch arch_from_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (!strncmp(name, machines[i].name_prefix, strlen(machines[i].name_prefix)))
			return machines[i].arch;
	return ARCH_UNKNOWN;
}

enum arch arch_from_elf_machine(unsigned int machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i].elf_machine == machine)
			return machines[i].arch;
	return ARCH_UNKNOWN;
}

bool arch_is_big_endian(enum arch arch, bool presumed)
{
	switch (arch) {
	case ARCH_X86:
	case ARCH_RISCV:
		return false;
	case ARCH_S390:
		return true;
	default:
		return presumed;
	}
}
