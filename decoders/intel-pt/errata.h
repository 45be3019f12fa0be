/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's errata that change how packets are read, under their numbers in its lists. */
#ifndef PTD_INTEL_PT_ERRATA_H
#define PTD_INTEL_PT_ERRATA_H

#include "intel-pt/packet.h"

/* SKD010 and SKL014 are not here: their remedies cannot misread a sound trace, so always apply. */
enum erratum {
	ERRATUM_SKD007 = 0x1, /* an OVF cuts a CYC after its first byte */
	ERRATUM_SKZ84 = 0x2,  /* a TMA is damaged, and a stray byte follows it */
	ERRATUM_APL12 = 0x4,  /* a FUP follows an OVF though tracing is off */
};

/* All zero unless it is Intel's. */
struct cpu_model {
	u16 family;
	u8 model;
	u8 stepping;
};

/* `cpuid` is the recording's feature, or NULL. */
struct cpu_model cpu_model_of(const char *cpuid);
u32 cpu_errata(struct cpu_model cpu);

/* How many bytes at `at` only look like the start of `packet`, and are to be passed over. */
static inline unsigned int errata_stray_bytes(u32 errata, const struct packet *packet, const u8 *at)
{
	if (packet->type == PACKET_CYC && errata & ERRATUM_SKD007)
		return packet->size == 2 && at[1] == 0x02 && at[2] == 0xf3;
	if (packet->type == PACKET_TMA && errata & ERRATUM_SKZ84)
		return at[4] || at[6] >> 1 ? packet->size + 1U : 0;
	return 0;
}

#endif
