// SPDX-License-Identifier: GPL-2.0-only
#include "event/instruction_length.h"

#include <string.h>

#include "event/instruction.h"

enum {
	ESCAPE = 0x0f,
	ESCAPE_MAP_2 = 0x38,
	ESCAPE_MAP_3 = 0x3a,
	PREFIX_EVEX = 0x62,
	PREFIX_ADDRESS_SIZE = 0x67,
	PREFIX_VEX_3 = 0xc4,
	PREFIX_VEX_2 = 0xc5,
	OPCODE_VZERO = 0x77,
	NO_SUCH_MAP = -1,
};

#define IS_AMONG(byte, list) (memchr(list, byte, sizeof(list) - 1) != NULL)

/* What the bytes before an opcode say. */
struct opcode_place {
	size_t offset; /* zero if they are of no known form */
	unsigned int map;
	bool has_16_bit_operand;
};

size_t instruction_prefixes(const u8 *bytes, size_t size, unsigned int mode)
{
	static const bool is_legacy[256] = {
		[0x26] = true, [0x2e] = true, [0x36] = true, [0x3e] = true,
		[0x64] = true, [0x65] = true, [0x66] = true, [0x67] = true,
		[0xf0] = true, [0xf2] = true, [0xf3] = true,
	};
	size_t count = 0;

	while (count < size && (is_legacy[bytes[count]] || (mode == 64 && bytes[count] >> 4 == 4)))
		count++;
	return count;
}

static struct opcode_place find_opcode(const u8 *bytes, unsigned int mode)
{
	if (bytes[0] == ESCAPE && (bytes[1] == ESCAPE_MAP_2 || bytes[1] == ESCAPE_MAP_3))
		return (struct opcode_place){ 2, .map = bytes[1] == ESCAPE_MAP_2 ? 2 : 3 };
	/* The groups of system instructions. */
	if (bytes[0] == ESCAPE && IS_AMONG(bytes[1], "\x00\x01\xae\xc7"))
		return (struct opcode_place){ 1, .map = 1 };
	/* Outside 64-bit mode, the other forms are LDS, LES and BOUND. */
	if (mode != 64 && bytes[1] >> 6 != 3)
		return (struct opcode_place){ 0 };
	if (bytes[0] == PREFIX_VEX_2)
		return (struct opcode_place){ 2, .map = 1 };
	if (bytes[0] == PREFIX_VEX_3 && (bytes[1] & 0x1f) != 4)
		return (struct opcode_place){ 3, .map = bytes[1] & 0x1f };
	if (bytes[0] == PREFIX_EVEX)
		return (struct opcode_place){ 4, bytes[1] & 7, (bytes[2] & 0x83) == 1 };
	return (struct opcode_place){ 0 };
}

static int immediate_size(struct opcode_place place, u8 opcode, u8 modrm)
{
	bool is_test = (modrm >> 3 & 7) < 2;

	switch (place.map) {
	case 1:
		return IS_AMONG(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6");
	case 2:
	case 5:
	case 6:
		return 0;
	case 3:
		return 1;
	case 4:
		if (opcode == 0x69 || opcode == 0x81 || (opcode == 0xf7 && is_test))
			return place.has_16_bit_operand ? 2 : 4;
		return IS_AMONG(opcode, "\x24\x2c\x6b\x80\x83\xc0\xc1") ||
		       (opcode == 0xf6 && is_test);
	case 7:
		return 4;
	default:
		return NO_SUCH_MAP;
	}
}

/* Of the ModRM byte, the SIB byte and the displacement. */
static size_t operand_size(const u8 *modrm, bool has_16_bit_address)
{
	unsigned int mod = modrm[0] >> 6, rm = modrm[0] & 7;

	if (mod == 3)
		return 1;
	if (has_16_bit_address)
		return 1 + (mod == 0 && rm == 6 ? 2 : mod);

	bool has_sib = rm == 4, has_no_base = mod == 0 && (has_sib ? modrm[1] & 7 : rm) == 5;

	return 1U + has_sib + (mod == 2 || has_no_base ? 4 : mod);
}

size_t instruction_length(const u8 *bytes, size_t size, unsigned int mode)
{
	u8 padded[2 * INSTRUCTION_SIZE_MAX] = { 0 };

	size = MIN(size, INSTRUCTION_SIZE_MAX);
	memcpy(padded, bytes, size);

	const size_t prefixes = instruction_prefixes(padded, size, mode);
	const bool resizes_address = memchr(padded, PREFIX_ADDRESS_SIZE, prefixes);
	const struct opcode_place place = find_opcode(padded + prefixes, mode);
	const u8 *opcode = padded + prefixes + place.offset;
	const int immediate = immediate_size(place, opcode[0], opcode[1]);
	size_t length = prefixes + place.offset + 1;

	if (!place.offset || immediate == NO_SUCH_MAP)
		return 0;
	if (place.map != 1 || *opcode != OPCODE_VZERO)
		length += operand_size(opcode + 1, mode == (resizes_address ? 32 : 16)) +
			  (size_t)immediate;
	return length <= size ? length : 0;
}
