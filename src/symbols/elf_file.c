// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_file.h"

#include <limits.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

#define NOTES_MAX (64 * KIB)
#define DEBUGDATA_MAX (64 * MIB)
#define SYMBOL_NAME_MAX (16 * KIB)

static void read_notes(struct elf_file *file, u64 offset, u64 size, u64 alignment)
{
	if (file->build_id.size || !size)
		return;
	size = MIN(size, NOTES_MAX);

	u8 *notes = malloc(size);
	ssize_t got = notes ? read_at(file->fd, notes, size, offset) : -1;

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

static void read_headers(struct elf_file *file)
{
	struct elf_section section;
	GElf_Phdr header;

	for (size_t i = 1; elf_section_at(file, i, &section); i++)
		if (section.header.sh_type == SHT_NOTE)
			read_notes(file, section.header.sh_offset, section.header.sh_size,
				   section.header.sh_addralign);
	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz,
					   MAX(header.p_memsz, header.p_filesz) };

		if (header.p_type == PT_NOTE)
			read_notes(file, header.p_offset, header.p_filesz, header.p_align);
		if (header.p_type == PT_LOAD && segment.memory_size &&
		    !vec_push(&file->segments, segment))
			break;
	}
	vec_sort(&file->segments, compare_segments);
}

void elf_file_open(struct elf_file *file, int fd)
{
	*file = (struct elf_file){ .fd = fd, .elf = elf_begin(fd, ELF_C_READ, NULL) };
	if (gelf_getehdr(file->elf, &file->header)) {
		read_headers(file);
	} else {
		elf_end(file->elf);
		file->elf = NULL;
	}
}

/* Opens a file in memory if it was `filled`, and otherwise discards it. */
static bool open_filled(struct elf_file *file, int fd, bool filled)
{
	if (filled)
		elf_file_open(file, fd);
	else if (fd >= 0)
		close(fd);
	return filled;
}

bool elf_file_from_memory(struct elf_file *file, struct span bytes)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	return open_filled(file, fd, fd >= 0 && write_all(fd, bytes.data, bytes.size));
}

static bool write_unpacked(int fd, struct span xz)
{
	lzma_stream stream = { .next_in = xz.data, .avail_in = xz.size };
	lzma_ret result = lzma_stream_decoder(&stream, 2 * DEBUGDATA_MAX, 0);
	u8 block[16 * KIB];

	while (result == LZMA_OK && stream.total_out < DEBUGDATA_MAX) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = lzma_code(&stream, LZMA_FINISH);
		if (!write_all(fd, block, sizeof(block) - stream.avail_out))
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

bool elf_file_open_debugdata(const struct elf_file *file, struct elf_file *inner)
{
	struct elf_section section;

	if (!elf_section_named(file, ".gnu_debugdata", &section))
		return false;

	int fd = memfd_create("debugdata", MFD_CLOEXEC);

	return open_filled(inner, fd, fd >= 0 && write_unpacked(fd, elf_section_bytes(&section)));
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	vec_free(&file->segments);
	if (file->fd >= 0)
		close(file->fd);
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
	section->scn = elf_getscn(file->elf, index);
	return gelf_getshdr(section->scn, &section->header);
}

const char *elf_section_name(const struct elf_file *file, const struct elf_section *section)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, section->header.sh_name) ?: "";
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
	const Elf_Data *data = elf_rawdata(section->scn, NULL);

	return data && data->d_buf ? (struct span){ data->d_buf, data->d_size }
				   : (struct span){ 0 };
}

bool elf_symtab_open(const struct elf_file *file, const struct elf_section *section,
		     struct elf_symtab *symtab)
{
	struct elf_section strings;

	if ((section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM) ||
	    !elf_section_at(file, section->header.sh_link, &strings))
		return false;
	symtab->symbols = elf_getdata(section->scn, NULL);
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
