// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/plt.h"

#include <inttypes.h>
#include <stdio.h>

#define PLT_NAME_MAX 1024

struct plt_relocation {
	u64 slot; /* the address of the pointer that an entry jumps through */
	u64 addend;
	u32 symbol;
	u32 type;
};

struct plt_relocations {
	VEC(struct plt_relocation) list;
	struct elf_symtab symtab; /* zeroed if there is none */
};

struct plt {
	struct symbol_table *table;
	size_t settled; /* how many entries the table had before */
	const struct elf_file *image;
	unsigned int machine;
};

struct plt_layout {
	u64 header_size;
	u64 entry_size;
};

static bool is_x86(const struct plt *plt)
{
	return plt->machine == EM_X86_64 || plt->machine == EM_386;
}

static struct plt_layout layout_of(const struct plt *plt, const GElf_Shdr *section)
{
	u64 size = section->sh_entsize;

	switch (plt->machine) {
	case EM_ARM:
		return (struct plt_layout){ 20, 12 };
	case EM_AARCH64:
	case EM_LOONGARCH:
	case EM_RISCV:
		return (struct plt_layout){ 32, 16 };
	case EM_SPARC:
		return (struct plt_layout){ 48, 12 };
	case EM_SPARCV9:
		return (struct plt_layout){ 128, 32 };
	default:
		if (is_x86(plt) && size != 8 && size != 16)
			size = section->sh_addralign == 8 ? 8 : 16;
		return (struct plt_layout){ size, size };
	}
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct plt_relocation *)a)->slot,
		       ((const struct plt_relocation *)b)->slot);
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *out)
{
	GElf_Rel plain;

	if (gelf_getrela(data, index, out))
		return true;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*out = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

/* False if there is no such section. With `named_only`, those without a symbol are left out. */
static bool read_relocations(const struct plt *plt, const char *name, bool named_only,
			     struct plt_relocations *out)
{
	struct elf_section section, symbols;
	GElf_Rela raw;

	if (!elf_section_named(plt->image, name, &section))
		return false;
	if (!elf_section_at(plt->image, section.header.sh_link, &symbols) ||
	    !elf_symtab_open(plt->image, &symbols, &out->symtab))
		out->symtab = (struct elf_symtab){ 0 };

	Elf_Data *data = elf_getdata(section.scn, NULL);

	for (int i = 0; get_relocation(data, i, &raw); i++) {
		struct plt_relocation relocation = { raw.r_offset, raw.r_addend,
						     (u32)GELF_R_SYM(raw.r_info),
						     (u32)GELF_R_TYPE(raw.r_info) };

		if ((relocation.symbol || !named_only) && !vec_push(&out->list, relocation))
			plt->table->failed = true;
	}
	/* On x86, IFUNC relocations come last whatever the place of their entries. */
	if (is_x86(plt))
		vec_sort(&out->list, compare_slots);
	return true;
}

/* Empty if the target has no name. */
static struct span target_name(const struct plt *plt, const struct plt_relocations *relocations,
			       const struct plt_relocation *relocation)
{
	struct span name = { 0 };
	GElf_Sym symbol;
	u64 offset;

	if (elf_symtab_get(&relocations->symtab, relocation->symbol, &symbol, &name) && name.size)
		return name;
	if (plt->machine != EM_X86_64 || relocation->type != R_X86_64_IRELATIVE ||
	    !elf_file_offset(plt->image, relocation->addend, &offset))
		return name;

	const struct symbol_entry *resolver = symbol_table_floor(plt->table, plt->settled, offset);

	if (!resolver || resolver->start != offset || !resolver->is_ifunc)
		return name;
	return span_of_string(symbol_table_name(plt->table, resolver), PLT_NAME_MAX);
}

static void add_entry(const struct plt *plt, u64 offset, u64 size, struct span target)
{
	struct symbol_entry entry = { .start = offset, .end = offset + size, .is_plt = true };
	char name[PLT_NAME_MAX]; /* a copy, since adding moves the table's own names */

	if (target.size)
		snprintf(name, sizeof(name), "%.*s", (int)target.size, (const char *)target.data);
	else
		snprintf(name, sizeof(name), "offset_%#" PRIx64, offset);
	symbol_table_add(plt->table, entry, span_of_string(name, sizeof(name)));
}

/* The slot of an x86-64 `[endbr64] [bnd] jmp *slot(%rip)` at `address`, or zero. */
static u64 jump_slot(struct cursor code, u64 address)
{
	const u32 endbr64 = 0xfa1e0ff3;
	const u16 jump = 0x25ff;
	const u8 bnd = 0xf2;

	if (cursor_left(&code) >= sizeof(endbr64) && load_le32(code.next) == endbr64)
		cursor_u32(&code);
	if (cursor_left(&code) && *code.next == bnd)
		cursor_u8(&code);
	if (cursor_u16(&code) != jump)
		return 0;

	s64 displacement = (s32)cursor_u32(&code);

	return code.overran ? 0 : address + cursor_offset(&code) + displacement;
}

/* Entries in .plt.got share their slot with other code, so only the jump tells the target. */
static void add_got_entries(const struct plt *plt)
{
	struct plt_relocations relocations = { 0 };
	struct elf_section section;

	if (!elf_section_named(plt->image, ".plt.got", &section) || !section.header.sh_entsize)
		return;
	if (plt->machine == EM_X86_64)
		read_relocations(plt, ".rela.dyn", true, &relocations);

	struct span code = elf_section_bytes(&section);
	u64 size = layout_of(plt, &section.header).entry_size;

	for (u64 at = 0; at + size <= code.size; at += size) {
		struct plt_relocation key = { .slot = jump_slot(cursor_over(code.data + at, size,
									    HOST_IS_BIG_ENDIAN),
								section.header.sh_addr + at) };
		const struct plt_relocation *found = NULL;

		if (relocations.list.count)
			found = bsearch(&key, relocations.list.items, relocations.list.count,
					sizeof(key), compare_slots);
		add_entry(plt, section.header.sh_offset + at, size,
			  found ? target_name(plt, &relocations, found) : (struct span){ 0 });
	}
	vec_free(&relocations.list);
}

/* Here there is one entry for each relocation, in the same order. */
static void add_listed_entries(const struct plt *plt, const GElf_Shdr *section)
{
	struct plt_layout layout = layout_of(plt, section);
	struct plt_relocations relocations = { 0 };
	struct elf_section second;

	if (!read_relocations(plt, ".rela.plt", false, &relocations))
		read_relocations(plt, ".rel.plt", false, &relocations);
	/* Without lazy binding there is no header. */
	if (relocations.list.count * layout.entry_size == section->sh_size)
		layout.header_size = 0;

	u64 offset = section->sh_offset + layout.header_size;

	/* With indirect branch tracking, calls go to .plt.sec, and all of .plt is for binding. */
	if (is_x86(plt) && elf_section_named(plt->image, ".plt.sec", &second)) {
		layout.header_size = section->sh_size;
		layout.entry_size = layout_of(plt, &second.header).entry_size;
		offset = second.header.sh_offset;
	}
	symbol_table_add(plt->table,
			 (struct symbol_entry){ .start = section->sh_offset,
						.end = section->sh_offset + layout.header_size },
			 span_of_string(".plt", sizeof(".plt")));
	vec_for_each(relocation, &relocations.list) {
		add_entry(plt, offset, layout.entry_size,
			  target_name(plt, &relocations, relocation));
		offset += layout.entry_size;
	}
	vec_free(&relocations.list);
}

void plt_add_symbols(struct symbol_table *table, const struct elf_file *image)
{
	struct plt plt = { table, table->entries.count, image, image->header.e_machine };
	struct elf_section section;

	if (!elf_section_named(image, ".plt", &section) || section.header.sh_type == SHT_NOBITS ||
	    !layout_of(&plt, &section.header).entry_size)
		return;

	/* _init has no size, so it was stretched over the tables that follow it. */
	struct symbol_entry *before =
		symbol_table_floor(table, plt.settled, section.header.sh_offset);

	if (before && before->start < section.header.sh_offset)
		before->end = MIN(before->end, section.header.sh_offset);
	add_listed_entries(&plt, &section.header);
	if (is_x86(&plt))
		add_got_entries(&plt);
}
