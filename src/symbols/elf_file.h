/* SPDX-License-Identifier: GPL-2.0-only */
/* An ELF file of any class and byte order. It is read, never mapped: it may shrink meanwhile. */
#ifndef PTD_SYMBOLS_ELF_FILE_H
#define PTD_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdatomic.h>

#include "base/vec.h"
#include "symbols/build_id.h"

/* Bytes of the file that are loaded at an address. */
struct segment {
	u64 address;
	u64 offset;
	u64 file_size;
	u64 memory_size;
	bool is_executable;
};

struct elf_file {
	int fd;
	Elf *elf; /* NULL if the file is not ELF */
	GElf_Ehdr header;
	struct build_id build_id;
	VEC(struct segment) segments; /* by address */
	bool is_debug_only;	      /* its code is left out, as by objcopy --only-keep-debug */
	atomic_bool *out_of_memory;   /* if not NULL, set when reading fails for want of memory */
};

#define ELF_FILE_NONE ((struct elf_file){ .fd = -1 })

struct elf_section {
	const struct elf_file *file;
	Elf_Scn *scn;
	GElf_Shdr header;
};

struct elf_symtab {
	Elf_Data *symbols;
	struct span strings;
};

/* Takes over `fd`, whatever the file holds. */
void elf_file_open(struct elf_file *file, int fd);

/* The same, and sets the member `out_of_memory` first. */
void elf_file_open_watched(struct elf_file *file, int fd, atomic_bool *out_of_memory);

/* Takes a copy of the bytes. False if that failed. */
bool elf_file_from_memory(struct elf_file *file, struct span bytes, atomic_bool *out_of_memory);

/* If the file is a compressed one, replaces it with its content. False if that failed. */
bool elf_file_unpack(struct elf_file *file);

/* The symbols that Fedora keeps compressed in .gnu_debugdata. False if there are none. */
bool elf_file_open_debugdata(const struct elf_file *file, struct elf_file *inner);

/* Leaves it as ELF_FILE_NONE, which may be closed again. */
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

/* The entries of a section in the host's byte order, or NULL. */
Elf_Data *elf_section_data(const struct elf_section *section);

/* Zero if there is no such section, or it has no bytes in the file. */
u64 elf_section_size(const struct elf_file *file, const char *name);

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
