// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site_check.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>

#include "base/file.h"

#define ARM64_INSTRUCTION_SIZE 4
#define LOWEST_MAPPING 4096

struct site_insn {
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	size_t available;
	ZydisDecodedInstruction decoded;
};

static bool is_x86_64(const struct program *program)
{
	return program->image.header.e_machine == EM_X86_64 &&
	       program->image.header.e_ident[EI_CLASS] == ELFCLASS64;
}

static bool decode(const struct program *program, u64 offset, struct site_insn *insn)
{
	ssize_t got = read_at(program->image.fd, insn->bytes, sizeof(insn->bytes), offset);
	ZydisDecoder decoder;

	insn->available = (size_t)MAX(got, 0);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, insn->bytes,
							  insn->available, &insn->decoded));
}

bool is_instruction_start(const struct program *program, u64 entry, u64 address, u64 *start)
{
	struct site_insn insn;
	u64 offset;

	*start = address;
	if (program->arch == ARCH_ARM64)
		*start -= address % ARM64_INSTRUCTION_SIZE;
	if (!is_x86_64(program) || !entry || !elf_file_offset(&program->image, entry, &offset))
		return *start == address;
	for (u64 at = entry; at < address && decode(program, offset + (at - entry), &insn);) {
		if (address - at < insn.decoded.length)
			*start = at;
		at += insn.decoded.length;
	}
	return *start == address;
}

/* The stub runs a copy of the instruction, so it must not depend on where it is. */
static bool can_be_displaced(const ZydisDecodedInstruction *insn)
{
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return false;
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return !insn->raw.imm[0].is_relative &&
		       insn->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
	default:
		return insn->mnemonic != ZYDIS_MNEMONIC_IRET &&
		       insn->mnemonic != ZYDIS_MNEMONIC_IRETD &&
		       insn->mnemonic != ZYDIS_MNEMONIC_IRETQ;
	}
}

/* Only the first byte becomes a jump; the four after it decide where the stub has to be. */
static void check_pun(const struct program *program, const struct probe_def *def,
		      const struct site_insn *insn, const struct notifier *notifier)
{
	const struct elf_file *image = &program->image;
	u64 site;

	if (insn->available < PTW_JUMP_SIZE || !program_address_of(program, def->offset, &site))
		return;

	u64 stub = site + PTW_JUMP_SIZE + (u64)(s32)load_le32(insn->bytes + 1);
	const char *problem = NULL;

	if (image->header.e_type == ET_EXEC && (s64)stub < LOWEST_MAPPING)
		problem = "outside the address space";
	else if (segments_find(image->segments.items, image->segments.count, stub))
		problem = "where the file itself is mapped";
	if (problem)
		notify(notifier, PTD_NOTICE_INFO,
		       "the probe at 0x%" PRIx64 " will not fire: the bytes there put its stub %s; "
		       "probe another instruction, or best a 5-byte NOP",
		       def->offset, problem);
}

int check_ptwrite_site(const struct program *program, const struct probe_def *def,
		       const struct notifier *notifier, struct error *err)
{
	struct site_insn insn;
	bool valid = decode(program, def->offset, &insn);

	if (!is_x86_64(program))
		return error_fail(err, PTD_E_ARGUMENT,
				  "ptwrite probes need 64-bit x86 code, which %s is not",
				  program->path);
	if (!valid)
		return error_fail(err, PTD_E_ARGUMENT, "0x%" PRIx64 " is %s %s", def->offset,
				  insn.available ? "not an instruction in" : "past the end of",
				  program->path);
	if (!can_be_displaced(&insn.decoded))
		return error_fail(
			err, PTD_E_ARGUMENT,
			"the %s instruction at 0x%" PRIx64 " cannot be probed, as ptwrite probes "
			"cannot move a call, jump or trap: try the one before, or the next at 0x%" PRIx64,
			ZydisMnemonicGetString(insn.decoded.mnemonic), def->offset,
			def->offset + insn.decoded.length);

	bool has_five_nops = insn.available >= PTW_JUMP_SIZE &&
			     !memcmp(insn.bytes, "\x90\x90\x90\x90\x90", PTW_JUMP_SIZE);
	bool has_long_nop =
		insn.decoded.mnemonic == ZYDIS_MNEMONIC_NOP && insn.decoded.length == PTW_JUMP_SIZE;

	if (!has_long_nop && !(def->multinop && has_five_nops))
		check_pun(program, def, &insn, notifier);
	return 0;
}
