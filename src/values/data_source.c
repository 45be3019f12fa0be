// SPDX-License-Identifier: GPL-2.0-only
#include "values/data_source.h"

#include <linux/perf_event.h>

#define PART(source, name, width) \
	((unsigned int)zero_extend((source) >> PERF_MEM_##name##_SHIFT, width))

/* The names of the bits that are set, with " or " between them. False if there were none. */
static bool list_bits(struct buf *out, unsigned int bits, const char *const *names, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits >> i & 1) || !names[i])
			continue;
		buf_puts(out, any ? " or " : "");
		buf_puts(out, names[i]);
		any = true;
	}
	return any;
}

static const char *outcome(unsigned int bits, const char *neither)
{
	return bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : neither;
}

static void describe_level(struct buf *out, u64 source)
{
	static const char *const numbered[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM", NULL,
	};
	static const char *const hops[8] = { NULL, "core, same node ", "node, same socket ",
					     "socket, same board ", "board " };
	static const char *const levels[] = {
		NULL,
		NULL,
		NULL,
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	const char *name = numbered[PART(source, LVLNUM, 4)],
		   *distance = hops[PART(source, HOPS, 3)];
	unsigned int bits = PART(source, LVL, 14);

	if (name) {
		buf_puts(out, PART(source, REMOTE, 1) ? "Remote " : "");
		buf_puts(out, distance ? distance : "");
		buf_puts(out, name);
	}
	buf_puts(out, name || list_bits(out, bits, levels, ARRAY_SIZE(levels)) ? outcome(bits, " ")
									       : "N/A");
}

static void describe_snoop(struct buf *out, u64 source)
{
	static const char *const snoops[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };

	if (!list_bits(out, PART(source, SNOOP, 5) | PART(source, SNOOPX, 2) << 5, snoops,
		       ARRAY_SIZE(snoops)))
		buf_puts(out, "N/A");
}

static void describe_tlb(struct buf *out, u64 source)
{
	static const char *const translations[] = {
		"N/A", NULL, NULL, "L1", "L2", "Walker", "Fault"
	};
	unsigned int tlb = PART(source, TLB, 7);

	if (!list_bits(out, tlb, translations, ARRAY_SIZE(translations)))
		buf_puts(out, "N/A");
	buf_puts(out, tlb & PERF_MEM_TLB_HIT ? " hit" : "");
	buf_puts(out, tlb & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source_text(struct buf *out, u64 source, enum data_source_part part)
{
	static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };
	static const char *const locks[] = { "No", "N/A", "Yes", "N/A" };
	static const char *const blocks[] = { "N/A", "Data", "Addr", "Data Addr" };
	unsigned int blocked = PART(source, BLK, 3);

	switch (part) {
	case DATA_SOURCE_OP:
		buf_puts(out, operations[lowest_bit(PART(source, OP, 5) | BIT(5))]);
		break;
	case DATA_SOURCE_LEVEL:
		describe_level(out, source);
		break;
	case DATA_SOURCE_SNOOP:
		describe_snoop(out, source);
		break;
	case DATA_SOURCE_TLB:
		describe_tlb(out, source);
		break;
	case DATA_SOURCE_LOCK:
		buf_puts(out, locks[PART(source, LOCK, 2)]);
		break;
	case DATA_SOURCE_BLOCKED:
		buf_puts(out, blocks[blocked & PERF_MEM_BLK_NA ? 0 : blocked >> 1]);
		break;
	}
}
