// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/sections.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define READ_BLOCK (16 * KIB)
#define STRING_MAX (16 * KIB)

/* Below this many bytes, reading everything is cheaper than holding a descriptor. */
#define READ_AT_ONCE (256 * KIB)

/* The lowest free descriptor is the one handed out, so a high one means that few are left. */
#define KEPT_FD_MAX 512

/* A section that claims to inflate to more is taken as damaged. */
#define INFLATED_MAX(stored) (64 * (stored) + 64 * MIB)

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_EH_FRAME] = ".eh_frame",
	[SECTION_FRAME] = ".debug_frame",
	[SECTION_INFO] = ".debug_info",
	[SECTION_ABBREV] = ".debug_abbrev",
	[SECTION_STR] = ".debug_str",
	[SECTION_STR_OFFSETS] = ".debug_str_offsets",
	[SECTION_ADDR] = ".debug_addr",
	[SECTION_RANGES] = ".debug_ranges",
	[SECTION_RNGLISTS] = ".debug_rnglists",
	[SECTION_LINE] = ".debug_line",
	[SECTION_LINE_STR] = ".debug_line_str",
	[SECTION_CU_INDEX] = ".debug_cu_index",
	[SECTION_ALTLINK] = ".gnu_debugaltlink",
	[SECTION_SUP] = ".debug_sup",
};

void section_note_damage(struct dwarf_sections *sections, enum section_id id, u64 offset)
{
	struct dwarf_outcome *outcome = sections->outcome;
	const char *name = section_names[id];

	if (outcome->out_of_memory)
		return;
	/* The least is kept, and not the first, which would depend on the order of the workers. */
	if (!outcome->damaged_section ||
	    (strcmp(name, outcome->damaged_section) ?: COMPARE(offset, outcome->damaged_offset)) <
		    0) {
		outcome->damaged_section = name;
		outcome->damaged_offset = offset;
		outcome->has_new_problem = true;
	}
}

static bool read_stored(const struct dwarf_sections *sections, void *bytes, u64 size, u64 offset)
{
	return read_at(sections->fd, bytes, size, offset) == (ssize_t)size;
}

static bool inflate_section(struct dwarf_sections *sections, struct dwarf_section *section,
			    const u8 *stored)
{
	if (section->compression == ELFCOMPRESS_ZSTD) {
		size_t got = ZSTD_decompress(section->bytes, section->size, stored,
					     section->stored_size);

		got_memory(sections->outcome,
			   ZSTD_getErrorCode(got) != ZSTD_error_memory_allocation);
		return got == section->size;
	}

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool inflated =
		got_memory(sections->outcome, inflater) &&
		libdeflate_zlib_decompress(inflater, stored, section->stored_size, section->bytes,
					   section->size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return inflated;
}

static bool load_compressed(struct dwarf_sections *sections, struct dwarf_section *section)
{
	u8 *stored = malloc(section->stored_size);

	section->is_complete =
		got_memory(sections->outcome, stored) &&
		read_stored(sections, stored, section->stored_size, section->stored_offset) &&
		inflate_section(sections, section, stored);
	free(stored);
	return section->is_complete;
}

static bool load_blocks(struct dwarf_sections *sections, struct dwarf_section *section, u64 offset,
			u64 end)
{
	if (!section->has_block)
		section->has_block = calloc(section->size / READ_BLOCK + 1, sizeof(bool));
	if (!got_memory(sections->outcome, section->has_block))
		return false;
	for (u64 block = offset / READ_BLOCK; block * READ_BLOCK < end; block++) {
		u64 from = block * READ_BLOCK;

		if (section->has_block[block])
			continue;
		while ((block + 1) * READ_BLOCK < end && !section->has_block[block + 1])
			block++;

		u64 size = MIN((block + 1) * READ_BLOCK, section->size) - from;

		if (!read_stored(sections, section->bytes + from, size,
				 section->stored_offset + from))
			return false;
		memset(&section->has_block[from / READ_BLOCK], true, block + 1 - from / READ_BLOCK);
	}
	section->is_complete = end - offset == section->size;
	return true;
}

static bool load(struct dwarf_sections *sections, enum section_id id, u64 offset, u64 end)
{
	struct dwarf_section *section = &sections->list[id];

	if (!section->bytes)
		section->bytes = malloc(section->size);
	if (got_memory(sections->outcome, section->bytes) &&
	    (section->compression ? load_compressed(sections, section)
				  : load_blocks(sections, section, offset, end)))
		return true;
	section_note_damage(sections, id, offset);
	section->size = 0;
	return false;
}

struct cursor section_cursor(struct dwarf_sections *sections, enum section_id id, u64 offset,
			     u64 size)
{
	const struct dwarf_section *section = &sections->list[id];
	u64 end = offset < section->size ? offset + MIN(size, section->size - offset) : 0;

	if (!end || (!section->is_complete && !load(sections, id, offset, end)))
		return cursor_over(NULL, 0, sections->swap);

	struct cursor c = cursor_over(section->bytes, end, sections->swap);

	c.next += offset;
	return c;
}

const char *section_string(struct dwarf_sections *sections, enum section_id id, u64 offset)
{
	struct cursor c = section_cursor(sections, id, offset, STRING_MAX);
	const char *text = cursor_string(&c);

	return c.overran ? NULL : text;
}

/* Takes NAME, NAME.dwo, and .zNAME, which is the older way to compress. */
static enum section_id id_of_name(const char *name, bool *is_zdebug)
{
	enum section_id id = 0;

	*is_zdebug = !strncmp(name, ".zdebug", strlen(".zdebug"));
	name += *is_zdebug ? 2 : *name == '.';
	for (; id < SECTION_COUNT; id++) {
		const char *undotted = section_names[id] + 1;
		size_t size = strlen(undotted);

		if (!strncmp(name, undotted, size) && (!name[size] || !strcmp(name + size, ".dwo")))
			break;
	}
	return id;
}

static bool read_compression(const struct dwarf_sections *sections, const struct elf_file *file,
			     bool is_zdebug, struct dwarf_section *section)
{
	bool is_64 = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	size_t size = is_64 && !is_zdebug ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	u8 header[sizeof(Elf64_Chdr)];

	if (section->stored_size <= size ||
	    !read_stored(sections, header, size, section->stored_offset))
		return false;
	section->stored_offset += size;
	section->stored_size -= size;
	if (is_zdebug) {
		/* "ZLIB", and a big-endian size. */
		section->compression = ELFCOMPRESS_ZLIB;
		section->size = load_u64(header + 4, !HOST_IS_BIG_ENDIAN);
	} else {
		section->compression = load_u32(header, sections->swap);
		section->size = is_64 ? load_u64(header + 8, sections->swap)
				      : load_u32(header + 4, sections->swap);
	}
	return (section->compression == ELFCOMPRESS_ZLIB ||
		section->compression == ELFCOMPRESS_ZSTD) &&
	       section->size <= INFLATED_MAX(section->stored_size);
}

static void add_section(struct dwarf_sections *sections, const struct elf_file *file, u64 file_size,
			const struct elf_section *found, u64 wanted)
{
	const GElf_Shdr *header = &found->header;
	struct dwarf_section section = { .address = header->sh_addr,
					 .size = header->sh_size,
					 .stored_offset = header->sh_offset,
					 .stored_size = header->sh_size };
	bool is_zdebug;
	enum section_id id = id_of_name(elf_section_name(file, found), &is_zdebug);

	if (!(wanted & BIT(id)) || header->sh_type == SHT_NOBITS || !header->sh_size)
		return;
	/* Of several with one name, the last counts: gcc puts type units in the earlier ones. */
	if (header->sh_offset > file_size || header->sh_size > file_size - header->sh_offset ||
	    ((is_zdebug || header->sh_flags & SHF_COMPRESSED) &&
	     !read_compression(sections, file, is_zdebug, &section)))
		section_note_damage(sections, id, 0);
	else
		sections->list[id] = section;
}

/* Without section headers, .eh_frame is where its header points, up to the end of its segment. */
static void find_eh_frame(struct dwarf_sections *sections, const struct elf_file *file,
			  u64 file_size)
{
	GElf_Phdr header = { 0 };
	u8 start[8];

	for (int i = 0; header.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(file->elf, i, &header))
			return;
	if (!read_stored(sections, start, sizeof(start), header.p_offset) ||
	    start[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;

	u64 address =
		header.p_vaddr + 4 + (u64)sign_extend(load_u32(start + 4, sections->swap), 32);
	const struct segment *segment =
		segments_find(file->segments.items, file->segments.count, address);

	if (!segment || address - segment->address >= segment->file_size ||
	    segment->offset > file_size || segment->file_size > file_size - segment->offset)
		return;
	sections->list[SECTION_EH_FRAME] = (struct dwarf_section){
		.address = address,
		.size = segment->file_size - (address - segment->address),
		.stored_offset = segment->offset + (address - segment->address),
	};
}

static void keep_fd_or_read_all(struct dwarf_sections *sections)
{
	u64 total = 0;

	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		total += sections->list[id].size;

	int fd = total > READ_AT_ONCE ? fcntl(sections->fd, F_DUPFD_CLOEXEC, 0) : -1;

	sections->keeps_fd = fd >= 0 && fd < KEPT_FD_MAX;
	if (!sections->keeps_fd) {
		if (fd >= 0)
			close(fd);
		for (enum section_id id = 0; id < SECTION_COUNT; id++)
			section_cursor(sections, id, 0, UINT64_MAX);
	}
	sections->fd = sections->keeps_fd ? fd : -1;
}

void sections_open(struct dwarf_sections *sections, const struct elf_file *file, u64 wanted,
		   struct dwarf_outcome *outcome)
{
	struct elf_section found;
	struct stat status;
	size_t count = 1;

	*sections = (struct dwarf_sections){ .outcome = outcome,
					     .swap = elf_file_swapped(file),
					     .fd = file->fd,
					     .code_start = UINT64_MAX };
	if (!file->elf || fstat(file->fd, &status))
		return;
	errno = 0;
	for (; elf_section_at(file, count, &found); count++) {
		if (found.header.sh_flags & SHF_EXECINSTR && found.header.sh_size)
			sections->code_start = MIN(sections->code_start, found.header.sh_addr);
		add_section(sections, file, (u64)status.st_size, &found, wanted);
	}
	if (count == 1 && wanted & BIT(SECTION_EH_FRAME))
		find_eh_frame(sections, file, (u64)status.st_size);
	/* libelf reads headers and names on demand, and reports a failure as their absence. */
	got_memory(outcome, errno != ENOMEM);
	if (sections->code_start == UINT64_MAX)
		sections->code_start = 0;
	keep_fd_or_read_all(sections);
}

void sections_close_fd(struct dwarf_sections *sections)
{
	if (sections->keeps_fd)
		close(sections->fd);
	sections->keeps_fd = false;
	sections->fd = -1;
}

void sections_close(struct dwarf_sections *sections)
{
	for (enum section_id id = 0; id < SECTION_COUNT; id++) {
		free(sections->list[id].bytes);
		free(sections->list[id].has_block);
	}
	sections_close_fd(sections);
	*sections = (struct dwarf_sections){ 0 };
}
