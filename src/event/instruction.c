// SPDX-License-Identifier: GPL-2.0-only
#include "event/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "event/instruction_length.h"

enum {
	PREFIX_REX = 0x40,
	PREFIX_REX2 = 0xd5,
	REX_W = 0x08, /* in the payload of either */
	REX2_MAP_1 = 0x80,
	OPCODE_JMPABS = 0xa1,
	JMPABS_SIZE = 11,
};

static const struct instruction missing = { .exit = EXIT_MISSING };

/* By mnemonic, since Zydis's categories count XBEGIN, XEND and XABORT as branches. */
static u16 branch_flags(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return BRANCH_TAKEN;
	case ZYDIS_MNEMONIC_CALL:
		return BRANCH_TAKEN | BRANCH_CALL;
	case ZYDIS_MNEMONIC_RET:
		return BRANCH_TAKEN | BRANCH_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return BRANCH_TAKEN | BRANCH_CALL | BRANCH_SYSCALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return BRANCH_TAKEN | BRANCH_RETURN | BRANCH_SYSCALL;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return BRANCH_TAKEN | BRANCH_CALL | BRANCH_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return BRANCH_TAKEN | BRANCH_CALL | BRANCH_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XEND:
		return 0;
	default:
		return decoded->meta.category == ZYDIS_CATEGORY_COND_BR
			       ? BRANCH_TAKEN | BRANCH_CONDITIONAL
			       : 0;
	}
}

static enum exit_kind exit_of(const ZydisDecodedInstruction *decoded, u16 flags)
{
	if (!flags)
		return decoded->mnemonic == ZYDIS_MNEMONIC_PTWRITE ? EXIT_PTWRITE : EXIT_NEXT;
	if (flags & BRANCH_CONDITIONAL)
		return EXIT_CONDITIONAL;
	if (flags == (BRANCH_TAKEN | BRANCH_RETURN) &&
	    decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR)
		return EXIT_RETURN;
	return decoded->raw.imm[0].is_relative ? EXIT_DIRECT : EXIT_INDIRECT;
}

static struct instruction decode_known(const u8 *bytes, size_t size, unsigned int mode)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	if (mode == 64)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (mode == 32)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return missing;

	u16 flags = branch_flags(&decoded);

	return (struct instruction){
		.displacement =
			decoded.raw.imm[0].is_relative ? (s32)decoded.raw.imm[0].value.s : 0,
		.flags = flags,
		.size = decoded.length,
		.exit = (u8)exit_of(&decoded, flags),
		.pushes = flags == (BRANCH_TAKEN | BRANCH_CALL) &&
			  decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
			  (!decoded.raw.imm[0].is_relative || decoded.raw.imm[0].value.s),
	};
}

static struct instruction decode_any(const u8 *bytes, size_t size, unsigned int mode)
{
	struct instruction instruction = decode_known(bytes, size, mode);
	size_t length =
		instruction.exit == EXIT_MISSING ? instruction_length(bytes, size, mode) : 0;

	return length ? (struct instruction){ .size = (u8)length, .exit = EXIT_NEXT } : instruction;
}

/* APX's REX2 prefix, at `at`, names more registers. The rest decodes as it does after REX. */
static struct instruction decode_rex2(const u8 *bytes, size_t size, size_t at)
{
	const u8 payload = bytes[at + 1];
	u8 plain[INSTRUCTION_SIZE_MAX];

	if (!(payload & (REX2_MAP_1 | REX_W)) && bytes[at + 2] == OPCODE_JMPABS)
		return at + JMPABS_SIZE > size
			       ? missing
			       : (struct instruction){ .flags = BRANCH_TAKEN,
						       .size = (u8)(at + JMPABS_SIZE),
						       .exit = EXIT_INDIRECT };

	/* The two bytes become REX and the escape to map 1, or else REX twice. */
	memcpy(plain, bytes, size);
	plain[at] = PREFIX_REX | (payload & REX_W);
	plain[at + 1] = payload & REX2_MAP_1 ? 0x0f : plain[at];
	return decode_any(plain, size, 64);
}

/* FRED's ERETU and ERETS, which Zydis takes for CLAC. */
static bool is_event_return(const u8 *opcode, size_t size, size_t prefixes)
{
	const u8 *first = opcode - prefixes;

	return size >= 3 && prefixes && !memcmp(opcode, "\x0f\x01\xca", 3) &&
	       (memchr(first, 0xf2, prefixes) || memchr(first, 0xf3, prefixes));
}

struct instruction instruction_decode(const u8 *bytes, size_t size, unsigned int mode)
{
	size = MIN(size, INSTRUCTION_SIZE_MAX);

	const size_t prefixes = instruction_prefixes(bytes, size, mode);

	if (mode == 64 && prefixes + 2 < size && bytes[prefixes] == PREFIX_REX2)
		return decode_rex2(bytes, size, prefixes);
	if (mode == 64 && is_event_return(bytes + prefixes, size - prefixes, prefixes))
		return (struct instruction){ .flags = BRANCH_TAKEN | BRANCH_RETURN |
						      BRANCH_INTERRUPT,
					     .size = (u8)(prefixes + 3),
					     .exit = EXIT_INDIRECT };
	return decode_any(bytes, size, mode);
}
