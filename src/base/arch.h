/* SPDX-License-Identifier: GPL-2.0-only */
/* The architectures whose registers and binaries ptdump can tell apart. */
#ifndef PTD_BASE_ARCH_H
#define PTD_BASE_ARCH_H

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86, /* 32- and 64-bit, which share perf's register numbers */
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_S390,
	ARCH_POWERPC,
	ARCH_RISCV,
};

/* From a name as `uname -m` or Debian gives it. */
enum arch arch_from_name(const char *name);
enum arch arch_from_elf_machine(unsigned int machine);

#endif
