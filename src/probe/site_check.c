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
	if (!program_is_x86_64(program) || !entry ||
	    !elf_file_offset(&program->image, entry, &offset))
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
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return false;
	case ZYDIS_MNEMONIC_JMP:
		return !insn->raw.imm[0].is_relative &&
		       insn->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
	default:
		return !insn->raw.imm[0].is_relative;
	}
}

/* Only the first byte becomes a jump; the four after it decide where the stub has to be. */
static enum ptwrite_site judge_pun(const struct program *program, u64 offset,
				   const struct site_insn *insn, struct error *reason)
{
	const struct elf_file *image = &program->image;
	u64 site;

	if (insn->available < PTW_JUMP_SIZE || !program_address_of(program, offset, &site))
		return SITE_PUNNED;

	u64 stub = site + PTW_JUMP_SIZE + (u64)(s32)load_le32(insn->bytes + 1);
	const char *problem = NULL;

	if (image->header.e_type == ET_EXEC && (s64)stub < LOWEST_MAPPING)
		problem = "outside the address space";
	else if (segments_find(image->segments.items, image->segments.count, stub))
		problem = "where the file itself is mapped";
	if (!problem)
		return SITE_PUNNED;
	return error_fail(reason, SITE_NEVER_FIRES,
			  "the probe at 0x%" PRIx64
			  " will not fire: the bytes there put its stub %s",
			  offset, problem);
}

enum ptwrite_site judge_ptwrite_site(const struct program *program, u64 offset, bool multinop,
				     struct error *reason)
{
	struct site_insn insn;

	if (!program_is_x86_64(program))
		return error_fail(reason, SITE_REFUSED,
				  "ptwrite probes need 64-bit x86 code, which %s is not",
				  program->path);
	if (!decode(program, offset, &insn))
		return error_fail(reason, SITE_REFUSED, "0x%" PRIx64 " is %s %s", offset,
				  insn.available ? "not an instruction in" : "past the end of",
				  program->path);
	if (!can_be_displaced(&insn.decoded))
		return error_fail(
			reason, SITE_REFUSED,
			"the %s instruction at 0x%" PRIx64 " cannot be probed, as ptwrite probes "
			"cannot move a call, jump or trap: try the one before, or the next at 0x%" PRIx64,
			ZydisMnemonicGetString(insn.decoded.mnemonic), offset,
			offset + insn.decoded.length);
	if (ptw_jump_crosses_page(offset))
		return error_fail(reason, SITE_REFUSED,
				  "the %d-byte jump at 0x%" PRIx64 " would cross a page",
				  PTW_JUMP_SIZE, offset);
	if (insn.decoded.mnemonic == ZYDIS_MNEMONIC_NOP && insn.decoded.length == PTW_JUMP_SIZE)
		return SITE_NOP;

	bool has_five_nops = insn.available >= PTW_JUMP_SIZE &&
			     !memcmp(insn.bytes, "\x90\x90\x90\x90\x90", PTW_JUMP_SIZE);
	bool is_aligned = offset % PTW_MULTINOP_ALIGNMENT == 0;

	if (has_five_nops && multinop && !is_aligned)
		return error_fail(reason, SITE_REFUSED,
				  "%%multinop needs the five NOPs at 0x%" PRIx64
				  " aligned to %d bytes",
				  offset, PTW_MULTINOP_ALIGNMENT);
	if (has_five_nops && multinop)
		return SITE_NOP;

	enum ptwrite_site site = judge_pun(program, offset, &insn, reason);

	return site == SITE_PUNNED && has_five_nops && is_aligned ? SITE_FIVE_NOPS : site;
}

int check_ptwrite_site(const struct program *program, const struct probe_def *def,
		       const struct notifier *notifier, struct error *err)
{
	enum ptwrite_site site = judge_ptwrite_site(program, def->offset, def->multinop, err);

	if (site == SITE_NEVER_FIRES)
		notify(notifier, PTD_NOTICE_INFO,
		       "%s; probe another instruction, or best a 5-byte NOP", err->message);
	return site == SITE_REFUSED ? PTD_E_ARGUMENT : 0;
}

bool ptwrite_arg_is_risky(const struct probe_arg *arg, struct error *reason)
{
	bool is_slot = arg->source == FETCH_STACK_SLOT;
	bool is_displaced = is_slot ? arg->number : arg->depth && arg->offsets[0];
	const char *base = arg->reg ? arg->reg->name : "sp";
	bool can_fault = arg->depth && strcmp(base, "sp") != 0;

	if (is_displaced)
		error_set(
			reason,
			"version 2 of the kernel patches drops the displacement and reads +0(%%%s)%s",
			base, can_fault ? "; a bad address there kills the program" : "");
	else if (can_fault)
		error_set(
			reason,
			"with version 2 of the kernel patches, a bad address in %%%s kills the program",
			base);
	return is_displaced || can_fault;
}
