/* SPDX-License-Identifier: GPL-2.0-only */
/* The data behind registers.h. Where it can, an entry stands at the index of its sample bit. */
#ifndef PTD_PROBE_REGISTER_TABLES_H
#define PTD_PROBE_REGISTER_TABLES_H

#include "probe/registers.h"

struct register_table {
	const struct ptd_register *registers;
	size_t count;
};

/* By enum arch. ARCH_UNKNOWN has a placeholder for every sample bit. */
extern const struct register_table register_tables[];

/* What replaces the upper bits of the x86 table under REGS_ABI_SIMD. */
extern const struct register_table x86_simd_registers;

#endif
