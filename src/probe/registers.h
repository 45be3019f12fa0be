/* SPDX-License-Identifier: GPL-2.0-only */
/* Each architecture's registers, under all their names and numbers, and its calling convention. */
#ifndef PTD_PROBE_REGISTERS_H
#define PTD_PROBE_REGISTERS_H

#include <ptdump/registers.h>

#include "base/arch.h"
#include "base/bytes.h"

#define REG_NONE (-1)
#define SAMPLE_REG_BITS 64
#define STACK_SLOT_UNKNOWN UINT8_MAX

/* Any number may be REG_NONE. Probes can name only those with a pt_regs offset. */
struct ptd_register {
	const char *name;      /* in probes and JSON: "di", "xmm0_lo" */
	const char *perf_name; /* as perf script prints it: "DI", "XMM0" */
	s16 sample_bit;
	s16 dwarf;
	s16 pt_regs_offset;
	s16 pebs_item;
};

/* Registers are given as sample bits. */
struct calling_convention {
	u8 stack_pointer;
	u8 result;
	u8 argument_count;
	u8 arguments[8];
	u8 first_stack_argument; /* the stack slot, at entry, of the argument after those */
};

/* These return NULL if there is no such register. `name` has no '%'. */
const struct ptd_register *register_by_name(enum arch arch, struct span name);
const struct ptd_register *register_by_number(enum arch arch, enum ptd_register_numbering numbering,
					      int number);

/* Never NULL: a bit with no known meaning is "unknown" to perf, and "regN" in JSON. */
const struct ptd_register *register_in_sample(enum arch arch, u64 abi, unsigned int bit);

/* What a user who wrote `name` (rdi, w2, r2, fp) probably meant, or NULL. */
const struct ptd_register *register_suggest(enum arch arch, struct span name);

/* True if the table has pt_regs offsets, so that a register without one cannot be probed. */
bool arch_has_probe_registers(enum arch arch);

/* NULL if it is not known. */
const struct calling_convention *calling_convention(enum arch arch, u64 abi);

/* The sample bits that mean something in an fprobe's sample from Linux 6.14 on. */
u64 fprobe_valid_registers(enum arch arch);

#endif
