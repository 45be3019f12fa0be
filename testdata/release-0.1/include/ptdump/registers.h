/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Conversions between the ways a register is named and numbered. The tables are static, so
 * nothing is ever freed and any thread may call these.
 *
 * `arch` is a name as `uname -m` gives it. x86_64, aarch64 and s390x have every numbering that
 * exists for them; arm, ppc64 and riscv64 have names and sample bits only.
 */
#ifndef PTDUMP_REGISTERS_H
#define PTDUMP_REGISTERS_H

#include <ptdump/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptd_register;

enum ptd_register_numbering {
	PTD_REGISTER_DWARF,
	PTD_REGISTER_PT_REGS_OFFSET, /* in bytes, on a 64-bit kernel */
	PTD_REGISTER_SAMPLE_BIT,     /* in sample_regs_user and sample_regs_intr */
	PTD_REGISTER_PEBS_ITEM,	     /* in the register block of PEBS via Intel PT */
};

/* By its name in a probe, with or without the '%'. NULL if there is none, or `arch` is unknown. */
const struct ptd_register *ptd_register_by_name(const char *arch, const char *name);

/* NULL if no register has that number, or `arch` is unknown. */
const struct ptd_register *
ptd_register_by_number(const char *arch, enum ptd_register_numbering numbering, int number);

/* In lower case and without the '%'. */
const char *ptd_register_name(const struct ptd_register *reg);

/* The number, or PTD_E_ABSENT if the register has none in that numbering. */
int ptd_register_number(const struct ptd_register *reg, enum ptd_register_numbering numbering);

#ifdef __cplusplus
}
#endif

#endif
