// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/instruction.h"

#include <Zydis/Zydis.h>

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

struct instruction instruction_decode(const u8 *bytes, size_t size, unsigned int mode)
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
		return (struct instruction){ .exit = EXIT_MISSING };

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
