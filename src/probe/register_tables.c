// SPDX-License-Identifier: GPL-2.0-only
#include "probe/register_tables.h"

/* clang-format off */
#define NONE REG_NONE
#define NAMED(name, bit) { name, name, bit, NONE, NONE, NONE }
#define TABLE(registers) registers, ARRAY_SIZE(registers)

#define XMM(n)                                                         \
	{ "xmm" #n "_lo", "XMM" #n, 32 + 2 * (n), NONE, NONE, NONE },  \
	{ "xmm" #n "_hi", "XMM" #n, 33 + 2 * (n), NONE, NONE, NONE }

static const struct ptd_register x86[] = {
	/* name, perf's name, sample bit, DWARF, pt_regs offset, PEBS item */
	{ "ax", "AX", 0, 0, 80, 2 },
	{ "bx", "BX", 1, 3, 40, 5 },
	{ "cx", "CX", 2, 2, 88, 3 },
	{ "dx", "DX", 3, 1, 96, 4 },
	{ "si", "SI", 4, 4, 104, 8 },
	{ "di", "DI", 5, 5, 112, 9 },
	{ "bp", "BP", 6, 6, 32, 7 },
	{ "sp", "SP", 7, 7, 152, 6 },
	{ "ip", "IP", 8, 16, 128, 1 },
	{ "flags", "FLAGS", 9, 49, 144, 0 },
	{ "cs", "CS", 10, 51, 136, NONE },
	{ "ss", "SS", 11, 52, 160, NONE },
	{ "ds", "DS", 12, 53, NONE, NONE },
	{ "es", "ES", 13, 50, NONE, NONE },
	{ "fs", "FS", 14, 54, NONE, NONE },
	{ "gs", "GS", 15, 55, NONE, NONE },
	{ "r8", "R8", 16, 8, 72, 10 },
	{ "r9", "R9", 17, 9, 64, 11 },
	{ "r10", "R10", 18, 10, 56, 12 },
	{ "r11", "R11", 19, 11, 48, 13 },
	{ "r12", "R12", 20, 12, 24, 14 },
	{ "r13", "R13", 21, 13, 16, 15 },
	{ "r14", "R14", 22, 14, 8, 16 },
	{ "r15", "R15", 23, 15, 0, 17 },
	{ "orig_ax", NULL, NONE, NONE, 120, NONE },
	XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7),
	XMM(8), XMM(9), XMM(10), XMM(11), XMM(12), XMM(13), XMM(14), XMM(15),
};

#define APX(n) { "r" #n, "R" #n, (n) + 8, NONE, NONE, NONE }

static const struct ptd_register x86_simd[] = {
	APX(16), APX(17), APX(18), APX(19), APX(20), APX(21), APX(22), APX(23),
	APX(24), APX(25), APX(26), APX(27), APX(28), APX(29), APX(30), APX(31),
	{ "ssp", "SSP", 40, NONE, NONE, NONE },
};

#define X(n) { "x" #n, "x" #n, n, n, 8 * (n), NONE }

static const struct ptd_register arm64[] = {
	X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9),
	X(10), X(11), X(12), X(13), X(14), X(15), X(16), X(17), X(18), X(19),
	X(20), X(21), X(22), X(23), X(24), X(25), X(26), X(27), X(28), X(29),
	{ "lr", "lr", 30, 30, 240, NONE },
	{ "sp", "sp", 31, 31, 248, NONE },
	{ "pc", "pc", 32, NONE, 256, NONE },
	{ "pstate", NULL, NONE, NONE, 264, NONE },
	{ "vg", "vg", 46, 46, NONE, NONE },
	X(30), /* after lr, which look-ups by number should find */
};

#define GPR(n) { "r" #n, "R" #n, n, n, 24 + 8 * (n), NONE }
#define FPR(n) { "fp" #n, "FP" #n, 16 + (n), NONE, NONE, NONE }

static const struct ptd_register s390[] = {
	GPR(0), GPR(1), GPR(2), GPR(3), GPR(4), GPR(5), GPR(6), GPR(7),
	GPR(8), GPR(9), GPR(10), GPR(11), GPR(12), GPR(13), GPR(14), GPR(15),
	FPR(0), FPR(1), FPR(2), FPR(3), FPR(4), FPR(5), FPR(6), FPR(7),
	FPR(8), FPR(9), FPR(10), FPR(11), FPR(12), FPR(13), FPR(14), FPR(15),
	{ "mask", "MASK", 32, NONE, NONE, NONE },
	{ "pc", "PC", 33, NONE, NONE, NONE },
};

#define R(n) NAMED("r" #n, n)

static const struct ptd_register arm[] = {
	R(0), R(1), R(2), R(3), R(4), R(5), R(6), R(7), R(8), R(9), R(10),
	NAMED("fp", 11), NAMED("ip", 12), NAMED("sp", 13), NAMED("lr", 14), NAMED("pc", 15),
};

static const struct ptd_register powerpc[] = {
	R(0), R(1), R(2), R(3), R(4), R(5), R(6), R(7), R(8), R(9), R(10),
	R(11), R(12), R(13), R(14), R(15), R(16), R(17), R(18), R(19), R(20), R(21),
	R(22), R(23), R(24), R(25), R(26), R(27), R(28), R(29), R(30), R(31),
	NAMED("nip", 32), NAMED("msr", 33), NAMED("orig_r3", 34), NAMED("ctr", 35),
	NAMED("link", 36), NAMED("xer", 37), NAMED("ccr", 38), NAMED("softe", 39),
	NAMED("trap", 40), NAMED("dar", 41), NAMED("dsisr", 42), NAMED("sier", 43),
	NAMED("mmcra", 44), NAMED("mmcr0", 45), NAMED("mmcr1", 46), NAMED("mmcr2", 47),
	NAMED("mmcr3", 48), NAMED("sier2", 49), NAMED("sier3", 50), NAMED("pmc1", 51),
	NAMED("pmc2", 52), NAMED("pmc3", 53), NAMED("pmc4", 54), NAMED("pmc5", 55),
	NAMED("pmc6", 56), NAMED("sdar", 57), NAMED("siar", 58),
};

static const struct ptd_register riscv[] = {
	NAMED("pc", 0), NAMED("ra", 1), NAMED("sp", 2), NAMED("gp", 3), NAMED("tp", 4),
	NAMED("t0", 5), NAMED("t1", 6), NAMED("t2", 7), NAMED("s0", 8), NAMED("s1", 9),
	NAMED("a0", 10), NAMED("a1", 11), NAMED("a2", 12), NAMED("a3", 13), NAMED("a4", 14),
	NAMED("a5", 15), NAMED("a6", 16), NAMED("a7", 17), NAMED("s2", 18), NAMED("s3", 19),
	NAMED("s4", 20), NAMED("s5", 21), NAMED("s6", 22), NAMED("s7", 23), NAMED("s8", 24),
	NAMED("s9", 25), NAMED("s10", 26), NAMED("s11", 27), NAMED("t3", 28), NAMED("t4", 29),
	NAMED("t5", 30), NAMED("t6", 31),
};

#define BITS(tens)                                                                  \
	BIT_ONLY(tens##0), BIT_ONLY(tens##1), BIT_ONLY(tens##2), BIT_ONLY(tens##3), \
	BIT_ONLY(tens##4), BIT_ONLY(tens##5), BIT_ONLY(tens##6), BIT_ONLY(tens##7), \
	BIT_ONLY(tens##8), BIT_ONLY(tens##9)
#define BIT_ONLY(n) { "reg" #n, "unknown", n, NONE, NONE, NONE }

static const struct ptd_register unknown[SAMPLE_REG_BITS] = {
	BITS(), BITS(1), BITS(2), BITS(3), BITS(4), BITS(5),
	BIT_ONLY(60), BIT_ONLY(61), BIT_ONLY(62), BIT_ONLY(63),
};

const struct register_table register_tables[] = {
	[ARCH_UNKNOWN] = { TABLE(unknown) },
	[ARCH_X86] = { TABLE(x86) },
	[ARCH_ARM64] = { TABLE(arm64) },
	[ARCH_ARM] = { TABLE(arm) },
	[ARCH_S390] = { TABLE(s390) },
	[ARCH_POWERPC] = { TABLE(powerpc) },
	[ARCH_RISCV] = { TABLE(riscv) },
};

const struct register_table x86_simd_registers = { TABLE(x86_simd) };
/* clang-format on */
