// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/plt.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/span.h"
#include "symbols/plt_stub.h"

#define PLT_NAME_MAX 1024
#define X86_STUB_ALIGNMENT 16 /* unless the stubs are smaller */

const char *const plt_sections[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.bnd", ".plt.got",
						 ".iplt" };

struct plt_relocation {
	u64 slot; /* the address of the pointer that a stub jumps through */
	u64 addend;
	u32 symbol;
};

struct plt_reader {
	struct symbol_table *table;
	struct symbol_table *others;
	const struct elf_file *image;
	VEC(struct plt_relocation) relocations;
	struct elf_symtab dynsym; /* zeroed if there is none */
	u64 got;
};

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

static bool is_irelative(const struct plt_reader *reader, const GElf_Rela *relocation)
{
	unsigned int machine = reader->image->header.e_machine;
	u64 type = GELF_R_TYPE(relocation->r_info);

	return (machine == EM_X86_64 && type == R_X86_64_IRELATIVE) ||
	       (machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE);
}

/* With `calls_only`, leaves out those that cannot be for a stub: most of a large library's. */
static void read_relocations(struct plt_reader *reader, const char *rela_name, const char *rel_name,
			     bool calls_only)
{
	struct elf_section section;
	GElf_Rela raw;

	if (!elf_section_named(reader->image, rela_name, &section) &&
	    !elf_section_named(reader->image, rel_name, &section))
		return;

	Elf_Data *data = elf_section_data(&section);

	for (int i = 0; get_relocation(data, i, &raw); i++) {
		const struct plt_relocation relocation = { raw.r_offset, raw.r_addend,
							   (u32)GELF_R_SYM(raw.r_info) };

		if ((!calls_only || (relocation.symbol && !relocation.addend) ||
		     is_irelative(reader, &raw)) &&
		    !vec_push(&reader->relocations, relocation))
			reader->table->out_of_memory = true;
	}
}

static const struct plt_relocation *find_relocation(const struct plt_reader *reader, u64 slot)
{
	const struct plt_relocation key = { .slot = slot };

	return reader->relocations.count
		       ? bsearch(&key, reader->relocations.items, reader->relocations.count,
				 sizeof(key), compare_slots)
		       : NULL;
}

/* Empty if the target has no name. */
static struct span target_name(const struct plt_reader *reader,
			       const struct plt_relocation *relocation)
{
	struct span name = { 0 };
	GElf_Sym symbol;
	u64 offset;

	if (relocation->symbol) {
		elf_symtab_get(&reader->dynsym, relocation->symbol, &symbol, &name);
	} else if (elf_file_offset(reader->image, relocation->addend, &offset)) {
		const char *ifunc = symbol_table_ifunc_name(reader->others, offset);

		name = span_of_string(ifunc, ifunc ? PLT_NAME_MAX : 0);
	}
	return (struct span){ name.data, MIN(name.size, PLT_NAME_MAX) };
}

static void add_stub(const struct plt_reader *reader, u64 offset, u64 size,
		     const struct plt_relocation *relocation)
{
	const struct symbol_entry entry = { .start = offset, .end = offset + size, .is_plt = true };
	struct span name = target_name(reader, relocation);
	char made_up[sizeof("offset_0x") + 2 * sizeof(offset)];

	if (!name.size) {
		snprintf(made_up, sizeof(made_up), "offset_%#" PRIx64, offset);
		name = span_of(made_up);
	}
	symbol_table_add_named(reader->table, entry, name);
}

static struct plt_section code_of(const struct plt_reader *reader,
				  const struct elf_section *section, u64 got)
{
	return (struct plt_section){ elf_section_bytes(section), section->header.sh_addr, got,
				     elf_file_swapped(reader->image) };
}

static size_t count_stubs(const struct plt_reader *reader, plt_stub_decoder_fn *decode, u64 got)
{
	struct elf_section section;
	struct plt_stub found;
	size_t count = 0;

	for (size_t i = 0; i < PLT_SECTIONS; i++) {
		if (!elf_section_named(reader->image, plt_sections[i], &section))
			continue;

		const struct plt_section code = code_of(reader, &section, got);

		for (size_t at = 0; at < code.code.size; at++)
			count += decode(&code, at, &found) && find_relocation(reader, found.slot);
	}
	return count;
}

/* What %ebx points to on i386: .got.plt for most linkers, but .got for mold. */
static u64 find_got(const struct plt_reader *reader, plt_stub_decoder_fn *decode)
{
	struct elf_section section;
	u64 got = elf_section_named(reader->image, ".got", &section) ? section.header.sh_addr : 0;

	if (!elf_section_named(reader->image, ".got.plt", &section))
		return got;
	return count_stubs(reader, decode, got) >
			       count_stubs(reader, decode, section.header.sh_addr)
		       ? got
		       : section.header.sh_addr;
}

/* A stub reaches to the next one, or else is as long as the shortest. */
static void add_decoded_stubs(const struct plt_reader *reader, const struct elf_section *section,
			      plt_stub_decoder_fn *decode)
{
	const struct plt_section code = code_of(reader, section, reader->got);
	unsigned int machine = reader->image->header.e_machine;
	u64 shortest = code.code.size, alignment = 1;
	VEC(struct plt_stub) stubs = { 0 };
	struct plt_stub found;

	for (size_t at = 0; at < code.code.size; at++) {
		if (!decode(&code, at, &found) || !find_relocation(reader, found.slot))
			continue;
		if (stubs.count)
			shortest = MIN(shortest, found.start - vec_last(&stubs)->start);
		if (!vec_push(&stubs, found))
			reader->table->out_of_memory = true;
	}
	if (machine == EM_X86_64 || machine == EM_386)
		alignment =
			shortest < X86_STUB_ALIGNMENT ? X86_STUB_ALIGNMENT / 2 : X86_STUB_ALIGNMENT;
	vec_for_each(stub, &stubs)
		stub->start -= stub->start % alignment;
	vec_for_each(stub, &stubs) {
		u64 room =
			(stub == vec_last(&stubs) ? code.code.size : stub[1].start) - stub->start;

		add_stub(reader, section->header.sh_offset + stub->start,
			 room < 2 * shortest ? room : shortest,
			 find_relocation(reader, stub->slot));
	}
	vec_free(&stubs);
}

/* Where the code is not understood, there is one stub for each relocation, in the same order. */
static void add_counted_stubs(const struct plt_reader *reader, const GElf_Shdr *section)
{
	u64 header_size = section->sh_entsize, size = section->sh_entsize;

	switch (reader->image->header.e_machine) {
	case EM_LOONGARCH:
		header_size = 32;
		size = 16;
		break;
	case EM_SPARC:
	case EM_SPARCV9:
		header_size = 4 * size;
		break;
	default:
		break;
	}
	if (!size || header_size + reader->relocations.count * size > section->sh_size)
		return;
	for (size_t i = 0; i < reader->relocations.count; i++)
		add_stub(reader, section->sh_offset + header_size + i * size, size,
			 &reader->relocations.items[i]);
}

void plt_add_symbols(struct symbol_table *table, const struct elf_file *image,
		     struct symbol_table *others)
{
	plt_stub_decoder_fn *decode = plt_stub_decoder(image->header.e_machine);
	struct plt_reader reader = { .table = table, .others = others, .image = image };
	struct elf_section section;

	if (!elf_symtab_named(image, ".dynsym", &reader.dynsym))
		reader.dynsym = (struct elf_symtab){ 0 };
	read_relocations(&reader, ".rela.plt", ".rel.plt", false);
	if (elf_section_named(image, ".plt", &section) && section.header.sh_type != SHT_NOBITS) {
		/* What is no stub's, such as the code that binds lazily, goes by this name. */
		const struct symbol_entry whole = { .start = section.header.sh_offset,
						    .end = section.header.sh_offset +
							   section.header.sh_size };

		symbol_table_add_named(table, whole, span_of(".plt"));
		if (!decode)
			add_counted_stubs(&reader, &section.header);
	}
	if (elf_section_size(image, ".plt.got") || elf_section_size(image, ".iplt"))
		read_relocations(&reader, ".rela.dyn", ".rel.dyn", true);
	vec_sort(&reader.relocations, compare_slots);
	if (image->header.e_machine == EM_386)
		reader.got = find_got(&reader, decode);
	for (size_t i = 0; decode && i < PLT_SECTIONS; i++)
		if (elf_section_named(image, plt_sections[i], &section))
			add_decoded_stubs(&reader, &section, decode);
	vec_free(&reader.relocations);
}
