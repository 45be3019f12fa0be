// SPDX-License-Identifier: GPL-2.0-only
#include "probe/ptw_stub.h"

enum {
	LFENCE_SIZE = 3,
	SHORT_JUMP_SIZE = 2,
	REGISTER_FORM_SIZE = 5,
	MEMORY_FORM_SIZE = 8, /* with a 32-bit displacement, before any REX or SIB byte */
};

enum {
	DWARF_SP = 7,
	DWARF_R8 = 8,
	DWARF_R12 = 12
};

/* The header, immediates and v1's zero are read from the data after the stub. */
static u8 rip_relative_size(u8 payload_size)
{
	return MEMORY_FORM_SIZE + (payload_size == 8);
}

static struct ptw_word word_for(const struct probe_arg *arg, enum ptw_version version)
{
	if (!arg || arg->source == FETCH_IMMEDIATE)
		return (struct ptw_word){ .payload_size = 8, .length = rip_relative_size(8) };
	if (!probe_arg_reads_memory(arg))
		return (struct ptw_word){ .payload_size = 8, .length = REGISTER_FORM_SIZE };

	int base = arg->reg ? arg->reg->dwarf : DWARF_SP;
	bool has_rex = arg->type.size == 8 || base >= DWARF_R8;
	bool has_sib = base == DWARF_SP || base == DWARF_R12;

	return (struct ptw_word){
		.payload_size = arg->type.size,
		.length = (u8)(MEMORY_FORM_SIZE + has_rex + has_sib),
		.fixup_length = version == PTW_V1 ? rip_relative_size(arg->type.size) : 0,
	};
}

void ptw_stub_layout(const struct probe_def *def, enum ptw_version version, struct ptw_stub *stub)
{
	unsigned int at = 0;

	*stub = (struct ptw_stub){ .word_count = 1 + def->arg_count };
	for (unsigned int i = 0; i < stub->word_count; i++) {
		struct ptw_word *word = &stub->words[i];

		*word = word_for(i ? &def->args[i - 1] : NULL, version);
		word->offset = (u16)(at + (def->nopace ? 0 : LFENCE_SIZE));
		at = word->offset + word->length;
		if (word->fixup_length) {
			word->fixup_offset = (u16)(at + SHORT_JUMP_SIZE);
			at = word->fixup_offset + word->fixup_length;
		}
	}
	stub->displaced_offset = (u16)at;
	stub->jump_back_offset = (u16)(at + PTW_DISPLACED_SIZE);
}
