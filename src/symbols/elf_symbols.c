// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_symbols.h"

#include <sys/stat.h>

#include "base/file.h"

#define NAMES_MAX (1024 * MIB) /* of one string table */

enum symbol_placement {
	BY_FILE_OFFSET,
	BY_ADDRESS,
	BY_MODULE_LAYOUT
};

/* What the symbols of one section have in common. */
struct section_placement {
	u64 shift; /* from a symbol's value to its position */
	u64 end;   /* the position after the section */
	bool is_placed;
	bool has_labels; /* its symbols without a type are wanted too */
};

struct symtab_reader {
	struct symbol_table *table;
	const struct elf_file *image;
	enum symbol_placement placement;
	u64 shift; /* from an address in the file being read to the one in `image` or in memory */
	VEC(struct section_placement) sections;
	struct elf_section descriptors; /* .opd: on 64-bit PowerPC, functions point into it */
	bool has_local_functions;
};

/* ARM and RISC-V mark where code and data begin with symbols such as $x and $d.1. */
static bool is_mapping_symbol(const struct elf_file *file, const char *name)
{
	unsigned int machine = file->header.e_machine;

	if ((machine != EM_RISCV && machine != EM_ARM && machine != EM_AARCH64) || name[0] != '$' ||
	    !name[1] || !strchr("adtx", name[1]))
		return false;
	return machine == EM_RISCV || !name[2] || name[2] == '.';
}

/* An assembler keeps its own labels where relocations need them, as for i386's jump tables. */
static bool is_assembler_label(const GElf_Sym *symbol, const char *name)
{
	return symbol->st_info == GELF_ST_INFO(STB_LOCAL, STT_NOTYPE) && name[0] == '.' &&
	       name[1] == 'L';
}

static bool is_wanted(const GElf_Sym *symbol, const struct section_placement *section)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	unsigned int visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	return section->has_labels && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

/* The kernel puts a module's code sections one after another, but for those of its start-up. */
static bool place_in_module(const struct elf_section *section, const char *name, u64 *used,
			    u64 *offset)
{
	if (!(section->header.sh_flags & SHF_EXECINSTR) || !strncmp(name, ".init", strlen(".init")))
		return false;
	*offset = align_up(*used, section->header.sh_addralign ?: 1);
	*used = *offset + section->header.sh_size;
	return true;
}

static bool place_in_file(const struct symtab_reader *reader, const struct elf_section *section,
			  u64 *offset)
{
	if (elf_file_offset(reader->image, section->header.sh_addr + reader->shift, offset))
		return true;
	*offset = section->header.sh_offset;
	return section->file == reader->image && !reader->image->is_debug_only;
}

static void place_sections(struct symtab_reader *reader, const struct elf_file *file)
{
	struct elf_section section;
	u64 module_size = 0;

	reader->sections.count = 0;
	for (size_t i = 0; i < SHN_LORESERVE && elf_section_at(file, i, &section); i++) {
		const char *name = elf_section_name(file, &section);
		bool is_placed = section.header.sh_flags & SHF_ALLOC;
		u64 start = section.header.sh_addr;

		if (is_placed && reader->placement == BY_MODULE_LAYOUT)
			is_placed = place_in_module(&section, name, &module_size, &start);
		if (reader->placement == BY_FILE_OFFSET)
			is_placed = is_placed && place_in_file(reader, &section, &start);
		else
			start += reader->shift;

		const struct section_placement placement = {
			.shift = start - section.header.sh_addr,
			.end = start + section.header.sh_size,
			.is_placed = is_placed,
			.has_labels = strstr(name, "text") || strstr(name, "data"),
		};

		if (!vec_push(&reader->sections, placement))
			reader->table->out_of_memory = true;
	}
}

/* Moves a function from its descriptor to its code. False if that is nowhere. */
static bool follow_descriptor(const struct symtab_reader *reader, u64 offset_in_descriptors,
			      struct symbol_entry *entry)
{
	struct span bytes = elf_section_bytes(&reader->descriptors);
	struct cursor c = cursor_over(bytes.data, bytes.size, elf_file_swapped(reader->image));

	cursor_take(&c, offset_in_descriptors);

	u64 address = cursor_u64(&c);

	entry->start = address + reader->shift;
	entry->end = UINT64_MAX;
	return !c.overran && (reader->placement != BY_FILE_OFFSET ||
			      elf_file_offset(reader->image, address, &entry->start));
}

/* False if it cannot be known where the symbol was. */
static bool place_symbol(const struct symtab_reader *reader, const GElf_Sym *symbol,
			 const struct section_placement *section, struct symbol_entry *entry)
{
	const GElf_Shdr *descriptors = &reader->descriptors.header;
	u64 value = symbol->st_value;

	/* The low bit marks Thumb code. */
	if (reader->image->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		value &= ~BIT(0);
	entry->start = value + section->shift;
	entry->end = MAX(section->end, entry->start);
	if (value - descriptors->sh_addr < descriptors->sh_size &&
	    !follow_descriptor(reader, value - descriptors->sh_addr, entry))
		return false;
	entry->is_unsized = !symbol->st_size;
	if (symbol->st_size)
		entry->end = entry->start + symbol->st_size;
	return true;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return BINDING_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? BINDING_GLOBAL : BINDING_LOCAL;
}

/* Reads a string table straight into the table's names. Returns its size, or zero. */
static size_t read_names(struct symbol_table *table, const struct elf_file *file, size_t index,
			 u32 *base)
{
	struct elf_section strings;
	struct stat status;

	if (!elf_section_at(file, index, &strings) || strings.header.sh_type != SHT_STRTAB ||
	    fstat(file->fd, &status) ||
	    strings.header.sh_size > MIN((u64)status.st_size, NAMES_MAX))
		return 0;

	size_t size = strings.header.sh_size;
	char *names = symbol_table_add_names(table, size, base);

	return names && read_at(file->fd, names, size, strings.header.sh_offset) == (ssize_t)size
		       ? size
		       : 0;
}

/* False if `file` has no such symbol table. */
static bool add_symtab(struct symtab_reader *reader, const struct elf_file *file,
		       const char *symtab_name)
{
	struct symbol_table *table = reader->table;
	struct elf_section symtab;
	GElf_Sym symbol;
	u32 base = 0;

	if (!elf_section_named(file, symtab_name, &symtab) ||
	    (symtab.header.sh_type != SHT_SYMTAB && symtab.header.sh_type != SHT_DYNSYM))
		return false;

	Elf_Data *symbols = elf_section_data(&symtab);
	size_t names_size = symbols ? read_names(table, file, symtab.header.sh_link, &base) : 0;

	if (!names_size)
		return false;
	if (reader->image->header.e_machine != EM_PPC64 ||
	    !elf_section_named(reader->image, ".opd", &reader->descriptors))
		reader->descriptors.header.sh_size = 0;
	place_sections(reader, file);
	if (!vec_reserve(&table->entries,
			 symbols->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT)))
		table->out_of_memory = true;
	for (int i = 1; !table->out_of_memory && gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx >= reader->sections.count || symbol.st_name >= names_size)
			continue;

		const struct section_placement *section = &reader->sections.items[symbol.st_shndx];
		struct symbol_entry entry = {
			.name = base + symbol.st_name,
			.binding = binding_of(&symbol),
			.is_ifunc = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
		};
		const char *name = table->names.items + entry.name;

		/* Names lie in no order, so reading each here would miss the cache each time. */
		if (!section->is_placed || !is_wanted(&symbol, section) || !symbol.st_name ||
		    is_mapping_symbol(file, name) || is_assembler_label(&symbol, name) ||
		    !place_symbol(reader, &symbol, section, &entry))
			continue;
		reader->has_local_functions |= symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC);
		symbol_table_add(table, entry);
	}
	return true;
}

/* The sorted index of a file's unwinding rules, which tells where stripped functions start. */
struct unwind_index {
	struct span rows; /* two 32-bit words each; the first is the function's relative address */
	u64 address;	  /* that they are relative to */
	bool is_arm;	  /* each is relative to itself, and has 31 bits */
	bool swap;
};

#define UNWIND_ROW_SIZE 8

static struct unwind_index read_unwind_index(const struct elf_file *image)
{
	/* Version 1; a 4-byte pointer; a 4-byte count; rows relative to the section. */
	static const u8 usual_header[] = { 1, 0x1b, 0x03, 0x3b };
	const size_t header_size = sizeof(usual_header) + 2 * sizeof(u32);
	struct unwind_index index = { .swap = elf_file_swapped(image) };
	struct elf_section section;

	index.is_arm = elf_section_named(image, ".ARM.exidx", &section);
	if (!index.is_arm && !elf_section_named(image, ".eh_frame_hdr", &section))
		return index;

	struct span bytes = elf_section_bytes(&section);

	index.address = section.header.sh_addr;
	if (index.is_arm)
		index.rows = bytes;
	else if (bytes.size > header_size &&
		 !memcmp(bytes.data, usual_header, sizeof(usual_header)))
		index.rows = (struct span){ bytes.data + header_size, bytes.size - header_size };
	return index;
}

/* The file offset of the first function in the index that starts after `offset`. */
static u64 next_function(const struct elf_file *image, const struct unwind_index *index, u64 offset)
{
	u64 next = UINT64_MAX;

	for (size_t low = 0, high = index->rows.size / UNWIND_ROW_SIZE; low < high;) {
		size_t middle = low + (high - low) / 2, at = middle * UNWIND_ROW_SIZE;
		u32 word = load_u32(index->rows.data + at, index->swap);
		u64 relative = index->is_arm ? at + sign_extend(word, 31) : (u64)(s32)word, start;

		if (elf_file_offset(image, index->address + relative, &start) && start > offset) {
			next = start;
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	return next;
}

/* Keeps symbols without a size from reaching over functions whose symbols were stripped. */
static void limit_unsized(struct symbol_table *table, const struct elf_file *image, bool has_symtab)
{
	struct unwind_index index = { 0 };
	bool is_read = false;

	vec_for_each(entry, &table->entries) {
		if (!entry->is_unsized || entry->end == entry->start)
			continue;
		if (!is_read)
			index = read_unwind_index(image);
		is_read = true;

		u64 limit = index.rows.size || has_symtab
				    ? next_function(image, &index, entry->start)
				    : entry->start + 1;

		entry->end = MIN(entry->end, limit);
	}
}

u64 elf_debug_shift(const struct elf_file *image, const struct elf_file *debug)
{
	struct elf_section text, debug_text;

	return elf_section_named(image, ".text", &text) &&
			       elf_section_named(debug, ".text", &debug_text)
		       ? debug_text.header.sh_addr - text.header.sh_addr
		       : 0;
}

static bool add_separate_symtab(struct symtab_reader *reader, const struct elf_file *file)
{
	reader->shift = -elf_debug_shift(reader->image, file);

	bool added = add_symtab(reader, file, ".symtab");

	reader->shift = 0;
	return added;
}

void elf_add_user_symbols(struct symbol_table *table, const struct elf_file *image,
			  const struct elf_file *debug)
{
	struct symtab_reader reader = { .table = table,
					.image = image,
					.placement = BY_FILE_OFFSET };
	bool has_symtab = (debug && add_separate_symtab(&reader, debug)) ||
			  add_symtab(&reader, image, ".symtab");
	struct elf_file debugdata;

	if (!reader.has_local_functions ||
	    elf_section_size(debug ?: image, ".symtab") < elf_section_size(image, ".dynsym")) {
		/* .gnu_debugdata holds only what .dynsym lacks. */
		if (elf_file_open_debugdata(image, &debugdata)) {
			add_separate_symtab(&reader, &debugdata);
			elf_file_close(&debugdata);
		}
		add_symtab(&reader, image, ".dynsym");
	}
	if (!reader.has_local_functions)
		limit_unsized(table, image, has_symtab);
	symbol_table_fixup(table);
	vec_free(&reader.sections);
}

static void add_by_address(struct symbol_table *table, const struct elf_file *file,
			   enum symbol_placement placement, u64 shift)
{
	struct symtab_reader reader = {
		.table = table, .image = file, .placement = placement, .shift = shift
	};

	add_symtab(&reader, file, ".symtab");
	symbol_table_fixup(table);
	vec_free(&reader.sections);
}

void elf_add_kernel_symbols(struct symbol_table *table, const struct elf_file *vmlinux, u64 shift)
{
	add_by_address(table, vmlinux, BY_ADDRESS, shift);
}

void elf_add_module_symbols(struct symbol_table *table, const struct elf_file *module, u64 start)
{
	add_by_address(table, module, BY_MODULE_LAYOUT, start);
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
