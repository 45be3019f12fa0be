// SPDX-License-Identifier: GPL-2.0-only
#include "probe/registers.h"

#include <ctype.h>

#include "base/span.h"
#include "probe/register_tables.h"

int ptd_register_number(const struct ptd_register *reg, enum ptd_register_numbering numbering)
{
	int number = REG_NONE;

	switch (numbering) {
	case PTD_REGISTER_DWARF:
		number = reg->dwarf;
		break;
	case PTD_REGISTER_PT_REGS_OFFSET:
		number = reg->pt_regs_offset;
		break;
	case PTD_REGISTER_SAMPLE_BIT:
		number = reg->sample_bit;
		break;
	case PTD_REGISTER_PEBS_ITEM:
		number = reg->pebs_item;
		break;
	}
	return number == REG_NONE ? PTD_E_ABSENT : number;
}

const char *ptd_register_name(const struct ptd_register *reg)
{
	return reg->name;
}

static const struct ptd_register *find_number(const struct register_table *table,
					      enum ptd_register_numbering numbering, int number)
{
	for (size_t i = 0; number >= 0 && i < table->count; i++)
		if (ptd_register_number(&table->registers[i], numbering) == number)
			return &table->registers[i];
	return NULL;
}

const struct ptd_register *register_by_number(enum arch arch, enum ptd_register_numbering numbering,
					      int number)
{
	return arch == ARCH_UNKNOWN ? NULL : find_number(&register_tables[arch], numbering, number);
}

const struct ptd_register *register_by_name(enum arch arch, struct span name)
{
	const struct register_table *table = &register_tables[arch];

	for (size_t i = 0; arch != ARCH_UNKNOWN && i < table->count; i++)
		if (span_equals(name, table->registers[i].name))
			return &table->registers[i];
	return NULL;
}

const struct ptd_register *ptd_register_by_name(const char *arch, const char *name)
{
	return register_by_name(arch_from_name(arch), span_of(name + (*name == '%')));
}

const struct ptd_register *ptd_register_by_number(const char *arch,
						  enum ptd_register_numbering numbering, int number)
{
	return register_by_number(arch_from_name(arch), numbering, number);
}

const struct ptd_register *register_in_sample(enum arch arch, u64 abi, unsigned int bit)
{
	const struct register_table *table = &register_tables[arch];

	if (arch == ARCH_X86 && (abi & REGS_ABI_SIMD) &&
	    (int)bit >= x86_simd_registers.registers[0].sample_bit)
		table = &x86_simd_registers;
	if (bit < table->count && table->registers[bit].sample_bit == (int)bit)
		return &table->registers[bit];

	const struct ptd_register *reg = find_number(table, PTD_REGISTER_SAMPLE_BIT, (int)bit);

	return reg ? reg : &register_tables[ARCH_UNKNOWN].registers[bit % SAMPLE_REG_BITS];
}

/* rdi, edi, dil, al, r8d and eflags are all parts or spellings of a register in the table. */
static const struct ptd_register *suggest_x86(char *name, size_t size)
{
	const struct ptd_register *reg = NULL;

	if (size == 2 && strchr("lh", name[1]))
		return register_by_name(ARCH_X86, span_of((char[]){ name[0], 'x', 0 }));
	if (strchr("re", name[0]))
		reg = register_by_name(ARCH_X86, span_of(name + 1));
	if (!reg && strchr("bwdl", name[size - 1]))
		reg = register_by_name(ARCH_X86, span_of_string(name, size - 1));
	return reg;
}

static const struct ptd_register *suggest_arm64(char *name)
{
	if (strchr("rw", name[0]))
		name[0] = 'x';
	if (!strcmp(name, "fp"))
		return register_by_name(ARCH_ARM64, span_of("x29"));
	if (!strcmp(name, "x31") || !strcmp(name, "xsp"))
		return register_by_name(ARCH_ARM64, span_of("sp"));
	return register_by_name(ARCH_ARM64, span_of(name));
}

const struct ptd_register *register_suggest(enum arch arch, struct span name)
{
	char lower[16] = { 0 };

	if (!name.size || name.size >= sizeof(lower))
		return NULL;
	for (size_t i = 0; i < name.size; i++)
		lower[i] = (char)tolower(name.data[i]);

	const struct ptd_register *reg = register_by_name(arch, span_of(lower));

	if (!reg && arch == ARCH_X86)
		return suggest_x86(lower, name.size);
	return !reg && arch == ARCH_ARM64 ? suggest_arm64(lower) : reg;
}

bool arch_has_probe_registers(enum arch arch)
{
	return register_tables[arch].registers[0].pt_regs_offset != REG_NONE;
}

const struct calling_convention *calling_convention(enum arch arch, u64 abi)
{
	static const struct calling_convention i386_stack = { 7, 0, 0, { 0 }, 1 };
	static const struct calling_convention conventions[] = {
		[ARCH_X86] = { 7, 0, 6, { 5, 4, 3, 2, 16, 17 }, 1 },
		[ARCH_ARM64] = { 31, 0, 8, { 0, 1, 2, 3, 4, 5, 6, 7 }, 0 },
		[ARCH_ARM] = { 13, 0, 4, { 0, 1, 2, 3 }, 0 },
		[ARCH_S390] = { 15, 2, 5, { 2, 3, 4, 5, 6 }, 20 },
		[ARCH_POWERPC] = { 1, 3, 8, { 3, 4, 5, 6, 7, 8, 9, 10 }, STACK_SLOT_UNKNOWN },
		[ARCH_RISCV] = { 2, 10, 8, { 10, 11, 12, 13, 14, 15, 16, 17 }, 0 },
	};

	if (arch == ARCH_X86 && (abi & REGS_ABI_32))
		return &i386_stack;
	if (arch == ARCH_ARM64 && (abi & REGS_ABI_32))
		return &conventions[ARCH_ARM];
	return arch == ARCH_UNKNOWN ? NULL : &conventions[arch];
}

static u64 sample_mask(enum arch arch, const char *names)
{
	struct span rest = span_of(names), name;
	u64 mask = 0;

	while (span_take_word(&rest, &name))
		mask |= BIT(register_by_name(arch, name)->sample_bit);
	return mask;
}

u64 fprobe_valid_registers(enum arch arch)
{
	switch (arch) {
	case ARCH_X86:
		return sample_mask(arch, "ip sp");
	case ARCH_ARM64:
		return sample_mask(arch, "pc sp x29");
	default:
		return 0;
	}
}
