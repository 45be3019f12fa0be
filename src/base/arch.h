/* SPDX-License-Identifier: GPL-2.0-only */
/* The architectures whose registers and binaries ptdump can tell apart. */
#ifndef PTD_BASE_ARCH_H
#define PTD_BASE_ARCH_H

#include <stdbool.h>

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86, /* 32- and 64-bit, which share perf's register numbers */
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_S390,
	ARCH_POWERPC,
	ARCH_RISCV,
};

/* Bits of the word that precedes the registers in a sample. */
enum {
	REGS_ABI_32 = 1,
	REGS_ABI_64 = 2,
	REGS_ABI_SIMD = 4, /* on x86, bits 24 and up are r16..r31 and SSP, not XMM halves */
};

/* From a name as `uname -m` or Debian gives it. */
enum arch arch_from_name(const char *name);
enum arch arch_from_elf_machine(unsigned int machine);

/* The byte order of its memory, which a converted recording does not share. Else `presumed`. */
bool arch_is_big_endian(enum arch arch, bool presumed);

#endif
