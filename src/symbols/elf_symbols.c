// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_symbols.h"

#include "symbols/plt.h"

/* Symbols may share the bytes of their names, but far fewer than this do in a real file. */
#define NAME_SHARING_MAX 8

enum placement {
	BY_FILE_OFFSET,
	BY_ADDRESS,
	IN_MODULE_TEXT
};

struct symtab_reader {
	struct symbol_table *table;
	const struct elf_file *image;
	enum placement placement;
	u64 shift;
	struct elf_section descriptors; /* .opd: on 64-bit PowerPC, functions point into it */
};

/* ARM and RISC-V mark where code and data begin with symbols such as $x and $d.1. */
static bool is_mapping_symbol(const struct elf_file *file, struct span name)
{
	unsigned int machine = file->header.e_machine;

	if (name.size < 2 || name.data[0] != '$' || !strchr("adtx", name.data[1]))
		return false;
	return machine == EM_RISCV || ((machine == EM_ARM || machine == EM_AARCH64) &&
				       (name.size == 2 || name.data[2] == '.'));
}

static bool is_wanted(const struct elf_file *file, const GElf_Sym *symbol,
		      const struct elf_section *section)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	unsigned int visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!(section->header.sh_flags & SHF_ALLOC))
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;

	const char *home = elf_section_name(file, section);

	return visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
	       (strstr(home, "text") || strstr(home, "data"));
}

static u64 code_address(const struct symtab_reader *reader, const GElf_Sym *symbol)
{
	const struct elf_section *descriptors = &reader->descriptors;

	/* The low bit marks Thumb code. */
	if (reader->image->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		return symbol->st_value & ~BIT(0);
	if (!descriptors->scn ||
	    symbol->st_value - descriptors->header.sh_addr >= descriptors->header.sh_size)
		return symbol->st_value;

	struct span bytes = elf_section_bytes(descriptors);
	struct cursor c = cursor_over(bytes.data, bytes.size, elf_file_swapped(reader->image));

	cursor_take(&c, symbol->st_value - descriptors->header.sh_addr);
	return cursor_u64(&c);
}

/* False if it cannot be known where the symbol was. */
static bool place(const struct symtab_reader *reader, const GElf_Sym *symbol,
		  const struct elf_section *section, u64 *start)
{
	u64 address = code_address(reader, symbol);

	if (reader->placement == BY_FILE_OFFSET) {
		if (!elf_file_offset(reader->image, address, start))
			*start = address - section->header.sh_addr + section->header.sh_offset;
		return true;
	}
	*start = address + reader->shift;
	return reader->placement == BY_ADDRESS ||
	       !strcmp(elf_section_name(reader->image, section), ".text");
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return BINDING_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? BINDING_GLOBAL : BINDING_LOCAL;
}

/* False if `file` has no such symbol table. */
static bool add_symtab(struct symtab_reader *reader, const struct elf_file *file,
		       const char *symtab_name)
{
	struct elf_symtab symtab;
	struct elf_section section;
	struct span name;
	GElf_Sym symbol;

	if (!elf_symtab_named(file, symtab_name, &symtab))
		return false;
	if (reader->image->header.e_machine != EM_PPC64 ||
	    !elf_section_named(reader->image, ".opd", &reader->descriptors))
		reader->descriptors.scn = NULL;

	size_t names_max = reader->table->names.count +
			   NAME_SHARING_MAX * (symtab.strings.size + symtab.symbols->d_size);

	for (size_t i = 1;
	     reader->table->names.count < names_max && elf_symtab_get(&symtab, i, &symbol, &name);
	     i++) {
		struct symbol_entry entry = {
			.binding = binding_of(&symbol),
			.is_ifunc = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
		};

		if (!name.size || symbol.st_shndx >= SHN_LORESERVE ||
		    !elf_section_at(file, symbol.st_shndx, &section) ||
		    !is_wanted(file, &symbol, &section) || is_mapping_symbol(file, name) ||
		    !place(reader, &symbol, &section, &entry.start))
			continue;
		entry.end = entry.start + symbol.st_size;
		symbol_table_add(reader->table, entry, name);
	}
	return true;
}

void elf_add_user_symbols(struct symbol_table *table, const struct elf_file *image,
			  const struct elf_file *debug)
{
	struct symtab_reader reader = { .table = table,
					.image = image,
					.placement = BY_FILE_OFFSET };
	struct elf_file debugdata;

	table->demangle = true;
	if (add_symtab(&reader, debug ?: image, ".symtab")) {
		symbol_table_fixup(table);
	} else if (elf_file_open_debugdata(image, &debugdata)) {
		/* It holds only what .dynsym lacks, so sizes must wait for both. */
		add_symtab(&reader, &debugdata, ".symtab");
		elf_file_close(&debugdata);
	}
	if (!debug)
		add_symtab(&reader, image, ".dynsym");
	symbol_table_fixup(table);
	plt_add_symbols(table, image);
}

static void add_by_address(struct symbol_table *table, const struct elf_file *file,
			   enum placement placement, u64 shift)
{
	struct symtab_reader reader = {
		.table = table, .image = file, .placement = placement, .shift = shift
	};

	add_symtab(&reader, file, ".symtab");
	symbol_table_fixup(table);
}

void elf_add_kernel_symbols(struct symbol_table *table, const struct elf_file *vmlinux, u64 shift)
{
	add_by_address(table, vmlinux, BY_ADDRESS, shift);
}

void elf_add_module_symbols(struct symbol_table *table, const struct elf_file *module, u64 start)
{
	add_by_address(table, module, IN_MODULE_TEXT, start);
}

bool elf_symbol_address(const struct elf_file *file, const char *name, u64 *address)
{
	struct elf_symtab symtab;
	struct span candidate;
	GElf_Sym symbol;

	if (!elf_symtab_named(file, ".symtab", &symtab))
		return false;
	for (size_t i = 1; elf_symtab_get(&symtab, i, &symbol, &candidate); i++) {
		if (span_equals(candidate, name)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}
