// SPDX-License-Identifier: GPL-2.0-only
/* The part of search.h that finds debug files. */
#include <lzma.h>

#include "base/file.h"
#include "symbols/candidate.h"

/* The checksum in .gnu_debuglink. */
static u32 file_crc32(int fd)
{
	u8 block[16 * KIB];
	u64 offset = 0;
	u32 crc = 0;

	for (ssize_t got; (got = read_at(fd, block, sizeof(block), offset)) > 0; offset += (u64)got)
		crc = lzma_crc32(block, (size_t)got, crc);
	return crc;
}

struct debug_search {
	struct file_search *search;
	const struct elf_file *image; /* ELF_FILE_NONE if it is missing */
	const struct build_id *id;
	enum debug_need need;
	struct elf_file *file;
};

static bool has_debug_info(const struct elf_file *file)
{
	return elf_section_size(file, ".debug_info") || elf_section_size(file, ".zdebug_info");
}

static bool meets_need(const struct debug_search *debug)
{
	const struct elf_file *file = debug->file, *image = debug->image;

	if (debug->need == NEED_SYMBOLS)
		return elf_section_size(file, ".symtab") > elf_section_size(image, ".symtab");
	return has_debug_info(file) ||
	       (elf_section_size(file, ".debug_frame") && !elf_section_size(image, ".debug_frame"));
}

/* `crc` may be NULL. It matters only for an image that has no build id. */
static bool accept_debug(const struct debug_search *debug, int fd, const u32 *crc)
{
	return candidate_accept(debug->search, fd, debug->id, debug->file) &&
	       ((meets_need(debug) && (debug->id->size || !crc || *crc == file_crc32(fd))) ||
		candidate_refuse(debug->search, debug->file, NULL));
}

static bool search_debuglink(const struct debug_search *debug, const char *root)
{
	static const struct {
		const char *before_dir, *after;
	} candidates[] = { { "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" } };
	const char *path = debug->search->path, *last_slash = strrchr(path, '/');
	struct elf_section section;

	if (path[0] != '/' || !elf_section_named(debug->image, ".gnu_debuglink", &section))
		return false;

	struct span link = elf_section_bytes(&section);
	struct cursor c = cursor_over(link.data, link.size, elf_file_swapped(debug->image));
	const char *name = cursor_string(&c);

	cursor_take(&c, align_up(cursor_offset(&c), sizeof(u32)) - cursor_offset(&c));

	u32 crc = cursor_u32(&c);

	for (size_t i = 0; !c.overran && i < ARRAY_SIZE(candidates); i++) {
		int fd = candidate_at(debug->search, root, "%s%.*s%s/%s", candidates[i].before_dir,
				      (int)(last_slash - path), path, candidates[i].after, name);

		if (accept_debug(debug, fd, &crc))
			return true;
	}
	return false;
}

static bool search_debug_in_root(const struct debug_search *debug, const char *root)
{
	struct file_search *search = debug->search;
	int length = search_undeleted_length(search);
	const char *path = search->path;

	return search_debuglink(debug, root) ||
	       accept_debug(debug, candidate_by_id(search, root, DEBUG_DIR, debug->id, ".debug"),
			    NULL) ||
	       (debug->id->size &&
		(accept_debug(debug,
			      candidate_at(search, root, DEBUG_DIR "%.*s.debug", length, path),
			      NULL) ||
		 accept_debug(debug, candidate_at(search, root, DEBUG_DIR "%.*s", length, path),
			      NULL)));
}

static bool search_debug(const struct debug_search *debug)
{
	struct file_search *search = debug->search;
	const char *problem = search->problem;
	bool is_worth_download =
		debug->need == NEED_DWARF || !elf_section_size(debug->image, ".symtab");
	bool found =
		(*search->process_root && search_debug_in_root(debug, search->process_root)) ||
		search_debug_in_root(debug, search->config.symfs) ||
		accept_debug(debug, candidate_in_cache(search, debug->id, "/debug"), NULL) ||
		accept_debug(debug, candidate_in_cache(search, debug->id, "/elf"), NULL) ||
		(is_worth_download &&
		 accept_debug(debug, candidate_from_server(search, debug->id, DEBUGINFOD_DEBUGINFO),
			      NULL));

	search->problem = problem;
	return found;
}

bool search_debug_file(struct file_search *search, const struct elf_file *image,
		       enum debug_need need, struct elf_file *file)
{
	*file = ELF_FILE_NONE;
	if (has_debug_info(image) && (need == NEED_DWARF || elf_section_size(image, ".symtab")))
		return false;
	return search_debug(&(struct debug_search){ search, image, &image->build_id, need, file });
}

bool segment_fits_mapping(const struct elf_file *file, const struct segment *segment,
			  const struct code_mapping *mapping, u64 *offset)
{
	for (u64 page = 4 * KIB; page <= 64 * KIB; page *= 4) {
		u64 into_page = segment->address % page;

		*offset = mapping->pgoff + into_page;
		/* A loader starts by mapping the whole file as if it were the first segment. */
		if (align_up(into_page + segment->memory_size, page) == mapping->size ||
		    (segment == file->segments.items && !mapping->pgoff))
			return true;
	}
	return false;
}

/*
 * objcopy closes the gaps that the code leaves in a debug file, so its offsets are not the
 * image's. Keeps the one segment that can be the recorded mapping, with the offset that this tells.
 */
static bool restore_offsets(struct elf_file *file, const struct code_mapping *mapping)
{
	struct segment mapped = { 0 };
	unsigned int fitting = 0;
	bool is_intact = true;
	u64 offset;

	vec_for_each(segment, &file->segments) {
		if (!segment->is_executable)
			continue;
		is_intact &= segment->file_size == segment->memory_size;
		if (mapping->size && segment_fits_mapping(file, segment, mapping, &offset)) {
			mapped = (struct segment){ segment->address, offset, segment->memory_size,
						   segment->memory_size, true };
			fitting++;
		}
	}
	if (!is_intact && fitting == 1) {
		file->segments.items[0] = mapped;
		file->segments.count = 1;
	}
	return is_intact || fitting == 1;
}

static bool search_debug_at_recorded_path(const struct debug_search *debug)
{
	struct file_search *search = debug->search;

	return search->path[0] == '/' &&
	       accept_debug(debug, candidate_in_symfs(search, "%s", search->path), NULL) &&
	       (debug->file->is_debug_only || candidate_refuse(search, debug->file, NULL));
}

bool search_debug_file_alone(struct file_search *search, enum debug_need need,
			     struct elf_file *file)
{
	const struct debug_search debug = { search, &ELF_FILE_NONE, &search->build_id, need, file };

	*file = ELF_FILE_NONE;
	return (search_debug_at_recorded_path(&debug) || search_debug(&debug)) &&
	       (restore_offsets(file, &search->mapping) ||
		candidate_refuse(search, file,
				 "only a debug file was found, which does not fit the mapping"));
}

bool search_linked_file(struct file_search *search, const char *path, const struct build_id *id,
			struct elf_file *file)
{
	const char *symfs = search->config.symfs, *root = search->process_root;
	const struct build_id *wanted = id ?: &(struct build_id){ 0 };

	return (path && *root &&
		candidate_accept(search, candidate_at(search, root, "%s", path), wanted, file)) ||
	       (path &&
		candidate_accept(search, candidate_in_symfs(search, "%s", path), wanted, file)) ||
	       candidate_accept(search, candidate_by_id(search, symfs, DEBUG_DIR, wanted, ".debug"),
				wanted, file) ||
	       candidate_accept(search, candidate_in_cache(search, wanted, "/debug"), wanted,
				file) ||
	       candidate_accept(search, candidate_from_server(search, wanted, DEBUGINFOD_DEBUGINFO),
				wanted, file);
}

bool open_local_debug_file(const char *path, const struct elf_file *image, struct elf_file *file)
{
	struct file_search search = { .path = path, .config.out_of_memory = image->out_of_memory };

	return search_debug_file(&search, image, NEED_DWARF, file) ||
	       search_debug_file(&search, image, NEED_SYMBOLS, file);
}
