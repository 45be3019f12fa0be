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

struct loader {
	struct table *table;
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

static u64 code_address(const struct loader *loader, const GElf_Sym *symbol)
{
	const struct elf_section *descriptors = &loader->descriptors;

	/* The low bit marks Thumb code. */
	if (loader->image->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		return symbol->st_value & ~BIT(0);
	if (!descriptors->scn ||
	    symbol->st_value - descriptors->header.sh_addr >= descriptors->header.sh_size)
		return symbol->st_value;

	struct span bytes = elf_section_bytes(descriptors);
	struct cursor c = cursor_over(bytes.data, bytes.size, elf_file_swapped(loader->image));

	cursor_take(&c, symbol->st_value - descriptors->header.sh_addr);
	return cursor_u64(&c);
}

/* False if it cannot be known where the symbol was. */
static bool place(const struct loader *loader, const GElf_Sym *symbol,
		  const struct elf_section *section, u64 *start)
{
	u64 address = code_address(loader, symbol);

	if (loader->placement == BY_FILE_OFFSET) {
		if (!elf_file_offset(loader->image, address, start))
			*start = address - section->header.sh_addr + section->header.sh_offset;
		return true;
	}
	*start = address + loader->shift;
	return loader->placement == BY_ADDRESS ||
	       !strcmp(elf_section_name(loader->image, section), ".text");
}

static enum binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return BINDING_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? BINDING_GLOBAL : BINDING_LOCAL;
}

/* False if `file` has no such symbol table. */
static bool add_symtab(struct loader *loader, const struct elf_file *file, const char *symtab_name)
{
	struct elf_symtab symtab;
	struct elf_section section;
	struct span name;
	GElf_Sym symbol;

	if (!elf_symtab_named(file, symtab_name, &symtab))
		return false;
	if (loader->image->header.e_machine != EM_PPC64 ||
	    !elf_section_named(loader->image, ".opd", &loader->descriptors))
		loader->descriptors.scn = NULL;

	size_t names_max = loader->table->names.count +
			   NAME_SHARING_MAX * (symtab.strings.size + symtab.symbols->d_size);

	for (size_t i = 1;
	     loader->table->names.count < names_max && elf_symtab_get(&symtab, i, &symbol, &name);
	     i++) {
		struct table_entry entry = {
			.binding = binding_of(&symbol),
			.is_ifunc = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
		};

		if (!name.size || symbol.st_shndx >= SHN_LORESERVE ||
		    !elf_section_at(file, symbol.st_shndx, &section) ||
		    !is_wanted(file, &symbol, &section) || is_mapping_symbol(file, name) ||
		    !place(loader, &symbol, &section, &entry.start))
			continue;
		entry.end = entry.start + symbol.st_size;
		table_add(loader->table, entry, name);
	}
	return true;
}

void elf_add_user_symbols(struct table *table, const struct elf_file *image,
			  const struct elf_file *debug)
{
	struct loader loader = { .table = table, .image = image, .placement = BY_FILE_OFFSET };
	struct elf_file debugdata;

	table->demangle = true;
	if (add_symtab(&loader, debug ?: image, ".symtab")) {
		table_settle(table);
	} else if (elf_file_open_debugdata(image, &debugdata)) {
		/* It holds only what .dynsym lacks, so sizes must wait for both. */
		add_symtab(&loader, &debugdata, ".symtab");
		elf_file_close(&debugdata);
	}
	if (!debug)
		add_symtab(&loader, image, ".dynsym");
	table_settle(table);
	plt_add_symbols(table, image);
}

static void add_by_address(struct table *table, const struct elf_file *file,
			   enum placement placement, u64 shift)
{
	struct loader loader = {
		.table = table, .image = file, .placement = placement, .shift = shift
	};

	add_symtab(&loader, file, ".symtab");
	table_settle(table);
}

void elf_add_kernel_symbols(struct table *table, const struct elf_file *vmlinux, u64 shift)
{
	add_by_address(table, vmlinux, BY_ADDRESS, shift);
}

void elf_add_module_symbols(struct table *table, const struct elf_file *module, u64 start)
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
