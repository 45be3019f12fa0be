/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The DWARF sections of one ELF file. A large file is read as it is needed: a plain section block
 * by block, and a compressed one whole. Bytes never move once they are read.
 */
#ifndef PTD_SYMBOLS_DWARF_SECTIONS_H
#define PTD_SYMBOLS_DWARF_SECTIONS_H

#include "symbols/dwarf/encoding.h"
#include "symbols/dwarf/outcome.h"
#include "symbols/elf_file.h"

enum section_id {
	SECTION_EH_FRAME,
	SECTION_FRAME,
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_CU_INDEX,
	SECTION_ALTLINK,
	SECTION_SUP,
	SECTION_COUNT,
};

/* Every section from SECTION_INFO on. */
#define SOURCE_SECTIONS (BIT(SECTION_COUNT) - BIT(SECTION_INFO))

struct dwarf_section {
	u64 address;
	u64 size; /* inflated; zero if the section is missing or unreadable */
	u64 stored_offset;
	u64 stored_size;
	u32 compression; /* an ELFCOMPRESS_ value, or zero */
	bool is_complete;
	u8 *bytes;
	bool *has_block;
};

/* A zeroed one has no sections, and may be closed. */
struct dwarf_sections {
	struct dwarf_outcome *outcome;
	bool swap;
	bool keeps_fd;
	int fd;
	u64 code_start; /* the linker leaves lower addresses in what describes discarded code */
	struct dwarf_section list[SECTION_COUNT];
};

/* `wanted` has a bit for each section. The caller may then close `file`. */
void sections_open(struct dwarf_sections *sections, const struct elf_file *file, u64 wanted,
		   struct dwarf_outcome *outcome);
void sections_close(struct dwarf_sections *sections);

/* For when all that is needed has been read. */
void sections_close_fd(struct dwarf_sections *sections);

/* Up to `size` bytes at `offset`. cursor_offset() counts from the start of the section. */
struct cursor section_cursor(struct dwarf_sections *sections, enum section_id id, u64 offset,
			     u64 size);

/* NULL if no string of a sane length is there. */
const char *section_string(struct dwarf_sections *sections, enum section_id id, u64 offset);

void section_note_damage(struct dwarf_sections *sections, enum section_id id, u64 offset);

#endif
