/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file of any class and byte order. It is read, never mapped: it may shrink meanwhile. */
#ifndef PTD_SYMBOLS_ELF_FILE_H
#define PTD_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "base/vec.h"
#include "symbols/build_id.h"

/* Bytes of the file that are loaded at an address. */
struct segment {
	u64 address;
	u64 offset;
	u64 file_size;
	u64 memory_size;
};

struct elf_file {
	int fd;
	Elf *elf; /* NULL if the file is not ELF */
	GElf_Ehdr header;
	struct build_id build_id;
	VEC(struct segment) segments; /* by address */
};

struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
};

struct elf_symtab {
	Elf_Data *symbols;
	struct span strings;
};

/* Takes over `fd`, whatever the file holds. */
void elf_file_open(struct elf_file *file, int fd);

/* Takes a copy of the bytes. False if that failed. */
bool elf_file_from_memory(struct elf_file *file, struct span bytes);

/* The symbols that Fedora keeps compressed in .gnu_debugdata. False if there are none. */
bool elf_file_open_debugdata(const struct elf_file *file, struct elf_file *inner);

void elf_file_close(struct elf_file *file);

/* The segment that holds `address`, or NULL. */
const struct segment *segments_find(const struct segment *segments, size_t count, u64 address);

/* False if `address` is in no segment. */
bool elf_file_offset(const struct elf_file *file, u64 address, u64 *offset);

/* These two return false if there is no such section. */
bool elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section);
bool elf_section_named(const struct elf_file *file, const char *name, struct elf_section *section);

/* These two are empty if the file is damaged. */
const char *elf_section_name(const struct elf_file *file, const struct elf_section *section);
struct span elf_section_bytes(const struct elf_section *section);

/* False unless `section` is a readable symbol table. */
bool elf_symtab_open(const struct elf_file *file, const struct elf_section *section,
		     struct elf_symtab *symtab);
bool elf_symtab_named(const struct elf_file *file, const char *name, struct elf_symtab *symtab);

/* False past the last symbol. */
bool elf_symtab_get(const struct elf_symtab *symtab, size_t index, GElf_Sym *symbol,
		    struct span *name);

static inline bool elf_file_swapped(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

#endif
