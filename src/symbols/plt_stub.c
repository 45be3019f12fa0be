// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/plt_stub.h"

#include <elf.h>

#include "base/cursor.h"

static struct cursor code_at(const struct plt_section *section, size_t at, bool swap)
{
	return cursor_over(section->code.data + at, section->code.size - at, swap);
}

/* Takes `opcode` if it comes next, and the 32 bits after it. */
static ALWAYS_INLINE bool take_x86(struct cursor *c, const char *opcode, s64 *operand)
{
	size_t size = strlen(opcode);

	if (cursor_left(c) < size + sizeof(u32) || memcmp(c->next, opcode, size) != 0)
		return false;
	cursor_take(c, size);
	*operand = (s32)cursor_u32(c);
	return true;
}

/* jmp *slot(%rip); or, with retpolines, mov slot(%rip), %r11 */
static bool decode_x86_64(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	struct cursor c = code_at(section, at, section->swap);
	s64 displacement;

	if (!take_x86(&c, "\xff\x25", &displacement) &&
	    !take_x86(&c, "\x4c\x8b\x1d", &displacement))
		return false;
	*stub = (struct plt_stub){ at, section->address + at + cursor_offset(&c) + displacement };
	return true;
}

/* jmp *slot or jmp *slot(%ebx); or, with retpolines, a mov of either to %eax */
static bool decode_i386(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	struct cursor c = code_at(section, at, section->swap);
	s64 operand;

	if (take_x86(&c, "\xff\xa3", &operand) || take_x86(&c, "\x8b\x83", &operand))
		*stub = (struct plt_stub){ at, (u32)(section->got + operand) };
	else if (take_x86(&c, "\xff\x25", &operand) || take_x86(&c, "\x50\xa1", &operand))
		*stub = (struct plt_stub){ at, (u32)operand };
	else
		return false;
	return true;
}

/* [bti c]; adrp x16, page; ldr x17, [x16, offset] */
static bool decode_arm64(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	const u32 bti_c = 0xd503245f;
	const unsigned int page_bits = 12;
	struct cursor c = code_at(section, at, HOST_IS_BIG_ENDIAN);
	u32 adrp = cursor_u32(&c), ldr = cursor_u32(&c);

	if (at % 4 || (adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return false;

	u64 pages = (u64)sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
	u64 page = (((section->address + at) >> page_bits) + pages) << page_bits;

	stub->slot = page + (ldr >> 10 & 0xfff) * sizeof(u64);
	stub->start = at && load_le32(c.start - 4) == bti_c ? at - 4 : at;
	return true;
}

/* Eight bits, rotated right by twice the four above them. */
static u32 arm_immediate(u32 instruction)
{
	u32 value = instruction & 0xff, rotation = (instruction >> 8 & 0xf) * 2;

	return value >> rotation | value << (-rotation % 32);
}

/*
 * add ip, pc, #a; add ip, ip, #b ...; ldr pc, [ip, #c]!
 * Or, for any distance: ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word distance
 * Thumb code may enter either at a "bx pc" before it.
 */
static bool decode_arm(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	const u32 opcode = 0xfffff000, pc_ahead = 8;
	const u16 thumb_bx_pc = 0x4778;
	struct cursor c = code_at(section, at, HOST_IS_BIG_ENDIAN);
	u32 word = at % 4 ? 0 : cursor_u32(&c);
	u32 slot = (u32)(section->address + at) + pc_ahead;

	if ((word & opcode) == 0xe28fc000) {
		do {
			slot += arm_immediate(word);
			word = cursor_u32(&c);
		} while ((word & opcode) == 0xe28cc000 && cursor_offset(&c) < 16);
		if ((word & opcode) != 0xe5bcf000)
			return false;
		slot += word & ~opcode;
	} else if (word == 0xe59fc004 && cursor_u32(&c) == 0xe08cc00f &&
		   cursor_u32(&c) == 0xe59cf000) {
		slot += 4 + cursor_u32(&c);
	} else {
		return false;
	}
	*stub = (struct plt_stub){ at && load_le16(c.start - 4) == thumb_bx_pc ? at - 4 : at,
				   slot };
	return true;
}

/* auipc t3, high; ld or lw t3, low(t3) */
static bool decode_riscv(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	struct cursor c = code_at(section, at, HOST_IS_BIG_ENDIAN);
	u32 auipc = cursor_u32(&c), load = cursor_u32(&c);

	*stub = (struct plt_stub){ at, section->address + at + (s32)(auipc & 0xfffff000) +
					       sign_extend(load >> 20, 12) };
	return at % 4 == 0 && (auipc & 0xfff) == 0xe17 && (load & 0xfefff) == 0xe2e03;
}

/* larl %r1, slot */
static bool decode_s390(const struct plt_section *section, size_t at, struct plt_stub *stub)
{
	struct cursor c = code_at(section, at, section->swap);
	u16 opcode = cursor_u16(&c);
	s64 halfwords = (s32)cursor_u32(&c);

	*stub = (struct plt_stub){ at, section->address + at + 2 * halfwords };
	return at % 2 == 0 && opcode == 0xc010;
}

plt_stub_decoder_fn *plt_stub_decoder(unsigned int machine)
{
	switch (machine) {
	case EM_X86_64:
		return decode_x86_64;
	case EM_386:
		return decode_i386;
	case EM_AARCH64:
		return decode_arm64;
	case EM_ARM:
		return decode_arm;
	case EM_RISCV:
		return decode_riscv;
	case EM_S390:
		return decode_s390;
	default:
		return NULL;
	}
}
