// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/errata.h"

#include <stdlib.h>

/* It is "GenuineIntel,FAMILY,MODEL,STEPPING", or the same with dashes and the last two in hex. */
struct cpu_model cpu_model_of(const char *cpuid)
{
	static const char vendor[] = "GenuineIntel";
	struct cpu_model cpu = { 0 };

	if (!cpuid || strncmp(cpuid, vendor, strlen(vendor)) != 0)
		return cpu;

	char *next = (char *)cpuid + strlen(vendor);
	int base = *next == '-' ? 16 : 10;

	cpu.family = (u16)(*next ? strtoul(next + 1, &next, 10) : 0);
	cpu.model = (u8)(*next ? strtoul(next + 1, &next, base) : 0);
	cpu.stepping = (u8)(*next ? strtoul(next + 1, &next, base) : 0);
	return cpu;
}

u32 cpu_errata(struct cpu_model cpu)
{
	static const struct {
		enum erratum erratum;
		u8 models[8];
	} affected[] = {
		{ ERRATUM_SKD007, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
		{ ERRATUM_SKZ84, { 0x55, 0x6a, 0x6c, 0x8f, 0xad, 0xae, 0xcf } },
		{ ERRATUM_APL12, { 0x5c, 0x5f } },
	};
	u32 errata = 0;

	for (size_t i = 0; i < ARRAY_SIZE(affected) && cpu.family == 6 && cpu.model; i++)
		if (memchr(affected[i].models, cpu.model, sizeof(affected[i].models)))
			errata |= affected[i].erratum;
	return errata;
}
