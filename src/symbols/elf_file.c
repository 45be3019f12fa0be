// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_file.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/unpack.h"

#define NOTES_MAX (64 * KIB)
#define SYMBOL_NAME_MAX (16 * KIB)

static void note_out_of_memory(const struct elf_file *file)
{
	if (file->out_of_memory)
		*file->out_of_memory = true;
}

/* libelf keeps its error numbers private, so errno has to tell that an allocation failed. */
#define WATCHED(file, call)                       \
	({                                        \
		errno = 0;                        \
		__auto_type result_ = (call);     \
		if (errno == ENOMEM && !result_)  \
			note_out_of_memory(file); \
		result_;                          \
	})

static void read_notes(struct elf_file *file, u64 offset, u64 size, u64 alignment)
{
	if (file->build_id.size || !size)
		return;
	size = MIN(size, NOTES_MAX);

	u8 *notes = malloc(size);
	ssize_t got = notes ? read_at(file->fd, notes, size, offset) : -1;

	if (!notes)
		note_out_of_memory(file);
	if (got > 0)
		file->build_id =
			build_id_from_notes(cursor_over(notes, (size_t)got, elf_file_swapped(file)),
					    alignment == 8 ? 8 : 4);
	free(notes);
}

static int compare_segments(const void *a, const void *b)
{
	return COMPARE(((const struct segment *)a)->address, ((const struct segment *)b)->address);
}

static void read_section_headers(struct elf_file *file)
{
	bool has_code = false, lacks_code = false;
	struct elf_section section;

	for (size_t i = 1; elf_section_at(file, i, &section); i++) {
		const GElf_Shdr *header = &section.header;

		if (header->sh_type == SHT_NOTE)
			read_notes(file, header->sh_offset, header->sh_size, header->sh_addralign);
		if (header->sh_flags & SHF_EXECINSTR)
			*(header->sh_type == SHT_NOBITS ? &lacks_code : &has_code) = true;
	}
	file->is_debug_only = lacks_code && !has_code;
}

static void read_program_headers(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; WATCHED(file, gelf_getphdr(file->elf, i, &header)); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz,
					   MAX(header.p_memsz, header.p_filesz),
					   header.p_flags & PF_X };

		if (header.p_type == PT_NOTE)
			read_notes(file, header.p_offset, header.p_filesz, header.p_align);
		if (header.p_type == PT_LOAD && segment.memory_size &&
		    !vec_push(&file->segments, segment))
			note_out_of_memory(file);
	}
	vec_sort(&file->segments, compare_segments);
}

void elf_file_open_watched(struct elf_file *file, int fd, atomic_bool *out_of_memory)
{
	*file = (struct elf_file){ .fd = fd, .out_of_memory = out_of_memory };
	file->elf = WATCHED(file, elf_begin(fd, ELF_C_READ, NULL));
	if (gelf_getehdr(file->elf, &file->header)) {
		read_section_headers(file);
		read_program_headers(file);
	} else {
		elf_end(file->elf);
		file->elf = NULL;
	}
}

void elf_file_open(struct elf_file *file, int fd)
{
	elf_file_open_watched(file, fd, NULL);
}

bool elf_file_from_memory(struct elf_file *file, struct span bytes, atomic_bool *out_of_memory)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (fd < 0)
		return false;
	if (!write_all(fd, bytes.data, bytes.size)) {
		close(fd);
		return false;
	}
	elf_file_open_watched(file, fd, out_of_memory);
	return true;
}

static bool open_unpacked(const struct elf_file *outer, struct span packed, struct elf_file *inner)
{
	int fd = unpack_to_file(packed);

	if (fd >= 0)
		elf_file_open_watched(inner, fd, outer->out_of_memory);
	else if (errno == ENOMEM)
		note_out_of_memory(outer);
	return fd >= 0;
}

bool elf_file_unpack(struct elf_file *file)
{
	u8 magic[PACKED_MAGIC_SIZE];
	struct elf_file inner;
	struct stat status;

	if (read_at(file->fd, magic, sizeof(magic), 0) != sizeof(magic) || !is_packed(magic))
		return true;
	if (fstat(file->fd, &status) || (u64)status.st_size > UNPACKED_MAX)
		return false;

	u8 *packed = malloc((size_t)status.st_size);

	if (!packed) {
		note_out_of_memory(file);
		return false;
	}

	ssize_t got = read_at(file->fd, packed, (size_t)status.st_size, 0);
	bool unpacked =
		got > 0 && open_unpacked(file, (struct span){ packed, (size_t)got }, &inner);

	free(packed);
	if (unpacked) {
		elf_file_close(file);
		*file = inner;
	}
	return unpacked;
}

bool elf_file_open_debugdata(const struct elf_file *file, struct elf_file *inner)
{
	struct elf_section section;

	return elf_section_named(file, ".gnu_debugdata", &section) &&
	       open_unpacked(file, elf_section_bytes(&section), inner);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	vec_free(&file->segments);
	if (file->fd >= 0)
		close(file->fd);
	*file = ELF_FILE_NONE;
}

const struct segment *segments_find(const struct segment *segments, size_t count, u64 address)
{
	if (!count)
		return NULL;
	for (; count > 1; count -= count / 2)
		segments += segments[count / 2].address <= address ? count / 2 : 0;
	return address - segments->address < segments->memory_size ? segments : NULL;
}

bool elf_file_offset(const struct elf_file *file, u64 address, u64 *offset)
{
	const struct segment *segment =
		segments_find(file->segments.items, file->segments.count, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

bool elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section)
{
	section->file = file;
	section->scn = elf_getscn(file->elf, index);
	return WATCHED(file, gelf_getshdr(section->scn, &section->header));
}

const char *elf_section_name(const struct elf_file *file, const struct elf_section *section)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	return WATCHED(file, elf_strptr(file->elf, names, section->header.sh_name)) ?: "";
}

bool elf_section_named(const struct elf_file *file, const char *name, struct elf_section *section)
{
	for (size_t i = 1; elf_section_at(file, i, section); i++)
		if (!strcmp(elf_section_name(file, section), name))
			return true;
	return false;
}

struct span elf_section_bytes(const struct elf_section *section)
{
	const Elf_Data *data = WATCHED(section->file, elf_rawdata(section->scn, NULL));

	return data && data->d_buf ? (struct span){ data->d_buf, data->d_size }
				   : (struct span){ 0 };
}

Elf_Data *elf_section_data(const struct elf_section *section)
{
	Elf_Data *data = WATCHED(section->file, elf_getdata(section->scn, NULL));

	return data && data->d_buf ? data : NULL;
}

u64 elf_section_size(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	return elf_section_named(file, name, &section) && section.header.sh_type != SHT_NOBITS
		       ? section.header.sh_size
		       : 0;
}

bool elf_symtab_open(const struct elf_file *file, const struct elf_section *section,
		     struct elf_symtab *symtab)
{
	struct elf_section strings;

	if ((section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM) ||
	    !elf_section_at(file, section->header.sh_link, &strings))
		return false;
	symtab->symbols = elf_section_data(section);
	symtab->strings = elf_section_bytes(&strings);
	return symtab->symbols && symtab->strings.size;
}

bool elf_symtab_named(const struct elf_file *file, const char *name, struct elf_symtab *symtab)
{
	struct elf_section section;

	return elf_section_named(file, name, &section) && elf_symtab_open(file, &section, symtab);
}

bool elf_symtab_get(const struct elf_symtab *symtab, size_t index, GElf_Sym *symbol,
		    struct span *name)
{
	if (index > INT_MAX || !gelf_getsym(symtab->symbols, (int)index, symbol))
		return false;

	size_t at = MIN(symbol->st_name, symtab->strings.size);

	*name = span_of_string(symtab->strings.data + at,
			       MIN(symtab->strings.size - at, SYMBOL_NAME_MAX));
	return true;
}
