/* SPDX-License-Identifier: GPL-2.0-only */
/* The executable, library or vmlinux to be probed: its code, symbols and debug information. */
#ifndef PTD_PROBE_PROGRAM_H
#define PTD_PROBE_PROGRAM_H

#include <elfutils/libdw.h>
#include <limits.h>

#include "base/error.h"
#include "probe/registers.h"
#include "symbols/elf_file.h"

struct program {
	char path[PATH_MAX]; /* absolute, with no symbolic link */
	bool is_kernel;
	enum arch arch;
	struct elf_file image;
	struct elf_file debug;	   /* a separate debug file, if `debug.elf` is set */
	Dwarf *dwarf;		   /* NULL if there is none, or it is not loaded */
	atomic_bool out_of_memory; /* in libelf */
	Dwarf_CFI *eh_frame;	   /* or NULL */
};

struct program_symbol {
	struct span name; /* without its version */
	u64 address;
	u64 size;
	bool is_function;
	bool is_indirect;    /* a GNU ifunc: the code that picks the implementation */
	bool is_old_version; /* not the version that new programs link to */
};

struct symbol_walk {
	const struct elf_file *file;
	struct elf_symtab table;
	Elf_Data *versions; /* or NULL */
	size_t index;
	bool with_labels; /* also give symbols without a type, as perf probe does */
};

/* PTD_E_IO, or PTD_E_FORMAT if it is not a linked ELF file. Close it only after success. */
int program_open(struct program *program, const char *path, bool is_kernel, struct error *err);

/* Sets `dwarf` and `eh_frame`. It is a step of its own because decompressing DWARF is slow. */
void program_load_dwarf(struct program *program);

/* PTD_E_NOMEM if memory ran out in libelf or libdw, which can pass for absence; else `result`. */
int program_check_memory(const struct program *program, int result, struct error *err);
void program_close(struct program *program);

/* Steps through the functions and variables of the fullest symbol table. */
void symbol_walk_start(const struct program *program, struct symbol_walk *walk);
bool symbol_walk_next(struct symbol_walk *walk, struct program_symbol *symbol);

/* The function or variable that covers `address`. A linear search. */
bool program_symbol_at(const struct program *program, u64 address, struct program_symbol *symbol);

bool program_symbol_address(const struct program *program, const char *name, u64 *address);

/* False unless all symbols of that name have one address; static ones need not. */
bool program_unique_symbol(const struct program *program, const char *name, u64 *address);

/* False for the addresses that a linker leaves in the debug information of discarded code. */
bool program_has_code_at(const struct program *program, u64 address);

/* The address at which the byte at a file offset is loaded. */
bool program_address_of(const struct program *program, u64 offset, u64 *address);

static inline bool program_is_x86_64(const struct program *program)
{
	return program->image.header.e_machine == EM_X86_64 &&
	       program->image.header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* True if the registers that hold its variables can be named in a probe. */
static inline bool program_has_known_registers(const struct program *program)
{
	return arch_has_probe_registers(program->arch) &&
	       program->image.header.e_ident[EI_CLASS] == ELFCLASS64;
}

static inline bool program_is_big_endian(const struct program *program)
{
	return program->image.header.e_ident[EI_DATA] == ELFDATA2MSB;
}

#endif
