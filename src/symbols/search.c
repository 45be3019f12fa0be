// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/search.h"

#include <errno.h>
#include <inttypes.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/root.h"

#define DEBUG_DIR "/usr/lib/debug"

PRINTF(3)
static int open_path(struct file_search *search, const char *root, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length >= PATH_MAX)
		return -1;

	int fd = open_in_root(root, path, search->found);

	if (fd < 0 && errno != ENOENT && errno != ENOTDIR && !search->problem)
		search->problem =
			errno == EINVAL ? "empty, or not a regular file" : "cannot be opened";
	return fd;
}

#define open_recorded(search, ...) open_path(search, (search)->config.symfs, __VA_ARGS__)

/* DIR/.build-id/ab/cdef...SUFFIX */
static int open_by_id(struct file_search *search, const char *root, const char *dir,
		      const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!dir || !id->size)
		return -1;
	build_id_text(id, text);
	return open_path(search, root, "%s/.build-id/%.2s/%s%s", dir, text, text + 2, suffix);
}

static int open_cached(struct file_search *search, const struct build_id *id, const char *suffix)
{
	const char *problem = search->problem;
	int fd = open_by_id(search, search->config.cache_root, search->config.cache, id, suffix);

	/* The cache has two layouts, so failing to open one of them is not a problem. */
	search->problem = problem;
	return fd;
}

static bool refuse(struct file_search *search, struct elf_file *file, const char *problem)
{
	if (problem)
		search->problem = problem;
	elf_file_close(file);
	return false;
}

/* Takes `fd`, which may be -1, unless `id` says that it is another build. */
static bool accept_build(struct file_search *search, int fd, const struct build_id *id,
			 struct elf_file *file)
{
	*file = ELF_FILE_NONE;
	if (fd < 0)
		return false;
	elf_file_open_watched(file, fd, search->config.out_of_memory);
	if (search->may_be_packed && !elf_file_unpack(file))
		return refuse(search, file, "the file cannot be decompressed");
	return !id->size || build_id_equal(id, &file->build_id) ||
	       refuse(search, file, "the file has another build id");
}

static bool accept_image(struct file_search *search, int fd, struct elf_file *file)
{
	return accept_build(search, fd, &search->build_id, file) &&
	       (!file->is_debug_only || refuse(search, file, "the file is only a debug file"));
}

static enum inode_match match_inode(const struct file_search *search, int fd)
{
	return fd >= 0 && search->config.sees_recorded_files
		       ? running_inode_match(fd, &search->inode)
		       : INODE_UNKNOWN;
}

static bool is_older_than_recording_end(const struct file_search *search, int fd)
{
	struct stat status;

	return !fstat(fd, &status) &&
	       (s64)status.st_ctim.tv_sec * (s64)NSEC_PER_SEC + status.st_ctim.tv_nsec <=
		       search->config.ended;
}

/*
 * A file that may be the very one that was mapped. With `needs_proof`, its path is not reason
 * enough to think so: it must have the recorded build id or inode.
 */
static bool accept_mapped(struct file_search *search, int fd, bool needs_proof,
			  struct elf_file *file)
{
	static const char replaced[] = "the file was replaced after it was mapped";
	enum inode_match match = match_inode(search, fd);

	if (!accept_image(search, fd, file))
		return false;
	if (match == INODE_SAME || (search->build_id.size && search->id_source == ID_OF_MAPPING))
		return true;
	if (search->id_source == ID_ONE_OF_SEVERAL)
		return refuse(search, file, "the recording has several builds at this path");
	if (!search->build_id.size && match == INODE_OTHER)
		return refuse(search, file, replaced);
	if (!search->build_id.size)
		return !needs_proof || refuse(search, file, NULL);
	if (match != INODE_OTHER || !is_older_than_recording_end(search, file->fd))
		return true;
	/* perf read the id from the replacement, so no other file with that id will do either. */
	search->build_id = (struct build_id){ 0 };
	return refuse(search, file, replaced);
}

/* The length of the recorded path without the mark that the kernel gives to a removed file. */
static int undeleted_length(const struct file_search *search)
{
	size_t length = strlen(search->path), mark = strlen(DELETED);

	return (int)(length > mark && !strcmp(search->path + length - mark, DELETED) ? length - mark
										     : length);
}

/* A name such as "[uprobes-ptwrite]" can only be a file in symfs. */
static bool search_recorded_path(struct file_search *search, struct elf_file *file)
{
	const char *path = search->path;
	int length = undeleted_length(search);

	*file = ELF_FILE_NONE;
	return (path[0] == '/' || search->config.symfs) &&
	       (accept_mapped(search, open_recorded(search, "%s", path), false, file) ||
		(path[length] &&
		 accept_mapped(search, open_recorded(search, "%.*s", length, path), true, file)));
}

/* The process may have ended and another one have its pid, so a failure here says nothing. */
static bool search_process_root(struct file_search *search, struct elf_file *file)
{
	const char *problem = search->problem;
	char *root = search->process_root;

	if (search->config.sees_recorded_files && search->path[0] == '/' &&
	    running_process_root(search->mapping.pid, root) &&
	    accept_mapped(search, open_path(search, root, "%s", search->path), true, file))
		return true;
	search->problem = problem;
	*root = '\0';
	return false;
}

/* A live process keeps its files, removed or not. Only its program is open to everyone. */
static bool search_process_files(struct file_search *search, struct elf_file *file)
{
	const struct code_mapping *at = &search->mapping;
	const char *problem = search->problem;

	if (search->config.sees_recorded_files && at->size &&
	    (accept_mapped(search, open_path(search, NULL, "/proc/%u/exe", at->pid), true, file) ||
	     accept_mapped(search,
			   open_path(search, NULL, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
				     at->pid, at->start, at->start + at->size),
			   true, file)))
		return true;
	search->problem = problem;
	return false;
}

static bool search_cache(struct file_search *search, const char *suffix, struct elf_file *file)
{
	/* Before 4.8, perf linked to the file itself and not to a directory. */
	return accept_image(search, open_cached(search, &search->build_id, suffix), file) ||
	       accept_image(search, open_cached(search, &search->build_id, ""), file);
}

/* Modules may have been compressed, or unpacked, since they were recorded. */
static bool search_repacked_module(struct file_search *search, struct elf_file *file)
{
	static const char *const suffixes[] = { "", ".xz", ".zst", ".gz" };
	const char *path = search->path, *ko = strstr(basename(path), ".ko");

	for (size_t i = 0; search->may_be_packed && ko && i < ARRAY_SIZE(suffixes); i++)
		if (accept_image(
			    search,
			    open_recorded(search, "%.*s.ko%s", (int)(ko - path), path, suffixes[i]),
			    file))
			return true;
	return false;
}

static int download(struct file_search *search, const struct build_id *id,
		    enum debuginfod_file which)
{
	return debuginfod_open(search->config.servers, id, which, search->found);
}

bool search_image(struct file_search *search, struct elf_file *file)
{
	if (search->id_source == ID_ONE_OF_SEVERAL)
		search->build_id = (struct build_id){ 0 };
	return search_process_root(search, file) || search_recorded_path(search, file) ||
	       search_repacked_module(search, file) || search_cache(search, "/elf", file) ||
	       search_process_files(search, file) ||
	       accept_image(search, download(search, &search->build_id, DEBUGINFOD_EXECUTABLE),
			    file);
}

bool search_vdso(struct file_search *search, struct elf_file *file)
{
	const struct search_config *config = &search->config;
	const struct build_id *id = &search->build_id;

	if (search_recorded_path(search, file) || search_cache(search, "/vdso", file))
		return true;
	if (!id->size && (strcmp(search->path, "[vdso]") != 0 ||
			  !running_kernel_is(id, config->release, config->machine)))
		return false;
	if (!elf_file_from_memory(file, running_vdso(), config->out_of_memory))
		return false;
	search->found[0] = '\0';
	return (file->elf && (!id->size || build_id_equal(id, &file->build_id))) ||
	       refuse(search, file, NULL);
}

/* A debug file will do for the kernel, whose positions are addresses. */
static bool accept_vmlinux(struct file_search *search, int fd, struct elf_file *file)
{
	return accept_build(search, fd, &search->build_id, file);
}

static bool search_given_vmlinux(struct file_search *search, struct elf_file *file)
{
	int fd = open_path(search, NULL, "%s", search->config.vmlinux);

	if (fd < 0 && search->config.symfs)
		fd = open_recorded(search, "%s", search->config.vmlinux);
	return accept_vmlinux(search, fd, file) ||
	       refuse(search, file,
		      fd < 0 ? "the given vmlinux cannot be opened"
			     : "the given vmlinux is not the recorded build");
}

bool search_vmlinux(struct file_search *search, struct elf_file *file)
{
	static const struct {
		const char *before_release, *after;
	} candidates[] = {
		{ DEBUG_DIR "/boot/vmlinux-", "" },
		{ DEBUG_DIR "/boot/vmlinux-", ".debug" },
		{ DEBUG_DIR "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *release = search->config.release;
	const struct build_id *id = &search->build_id;

	if (search->config.vmlinux)
		return search_given_vmlinux(search, file);
	if (search_recorded_path(search, file) || search_cache(search, "/elf", file))
		return true;
	for (size_t i = 0; release && i < ARRAY_SIZE(candidates); i++)
		if (accept_vmlinux(search,
				   open_recorded(search, "%s%s%s", candidates[i].before_release,
						 release, candidates[i].after),
				   file))
			return true;
	return id->size &&
	       (accept_vmlinux(search, open_recorded(search, "/boot/vmlinux"), file) ||
		accept_vmlinux(search,
			       open_by_id(search, search->config.symfs, DEBUG_DIR, id, ".debug"),
			       file) ||
		accept_vmlinux(search, download(search, id, DEBUGINFOD_DEBUGINFO), file));
}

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
	return accept_build(debug->search, fd, debug->id, debug->file) &&
	       ((meets_need(debug) && (debug->id->size || !crc || *crc == file_crc32(fd))) ||
		refuse(debug->search, debug->file, NULL));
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
		int fd = open_path(debug->search, root, "%s%.*s%s/%s", candidates[i].before_dir,
				   (int)(last_slash - path), path, candidates[i].after, name);

		if (accept_debug(debug, fd, &crc))
			return true;
	}
	return false;
}

static bool search_debug_in_root(const struct debug_search *debug, const char *root)
{
	struct file_search *search = debug->search;
	int length = undeleted_length(search);
	const char *path = search->path;

	return search_debuglink(debug, root) ||
	       accept_debug(debug, open_by_id(search, root, DEBUG_DIR, debug->id, ".debug"),
			    NULL) ||
	       (debug->id->size &&
		(accept_debug(debug, open_path(search, root, DEBUG_DIR "%.*s.debug", length, path),
			      NULL) ||
		 accept_debug(debug, open_path(search, root, DEBUG_DIR "%.*s", length, path),
			      NULL)));
}

static bool search_debug(const struct debug_search *debug)
{
	struct file_search *search = debug->search;
	const char *problem = search->problem;
	bool is_worth_download =
		debug->need == NEED_DWARF || !elf_section_size(debug->image, ".symtab");
	bool found = (*search->process_root && search_debug_in_root(debug, search->process_root)) ||
		     search_debug_in_root(debug, search->config.symfs) ||
		     accept_debug(debug, open_cached(search, debug->id, "/debug"), NULL) ||
		     accept_debug(debug, open_cached(search, debug->id, "/elf"), NULL) ||
		     (is_worth_download &&
		      accept_debug(debug, download(search, debug->id, DEBUGINFOD_DEBUGINFO), NULL));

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

/* The offset that `segment` has if it is what was mapped, with pages of any usual size. */
static bool fits_mapping(const struct segment *segment, bool is_first,
			 const struct code_mapping *mapping, u64 *offset)
{
	for (u64 page = 4 * KIB; page <= 64 * KIB; page *= 4) {
		u64 into_page = segment->address % page;

		*offset = mapping->pgoff + into_page;
		/* A loader starts by mapping the whole file as if it were the first segment. */
		if (align_up(into_page + segment->memory_size, page) == mapping->size ||
		    (is_first && !mapping->pgoff))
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
		if (mapping->size &&
		    fits_mapping(segment, segment == file->segments.items, mapping, &offset)) {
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
	       accept_debug(debug, open_recorded(search, "%s", search->path), NULL) &&
	       (debug->file->is_debug_only || refuse(search, debug->file, NULL));
}

bool search_debug_file_alone(struct file_search *search, enum debug_need need,
			     struct elf_file *file)
{
	const struct debug_search debug = { search, &ELF_FILE_NONE, &search->build_id, need, file };

	*file = ELF_FILE_NONE;
	return (search_debug_at_recorded_path(&debug) || search_debug(&debug)) &&
	       (restore_offsets(file, &search->mapping) ||
		refuse(search, file,
		       "only a debug file was found, which does not fit the mapping"));
}

bool search_linked_file(struct file_search *search, const char *path, const struct build_id *id,
			struct elf_file *file)
{
	const char *symfs = search->config.symfs, *root = search->process_root;
	const struct build_id *wanted = id ?: &(struct build_id){ 0 };

	return (path && *root &&
		accept_build(search, open_path(search, root, "%s", path), wanted, file)) ||
	       (path && accept_build(search, open_recorded(search, "%s", path), wanted, file)) ||
	       accept_build(search, open_by_id(search, symfs, DEBUG_DIR, wanted, ".debug"), wanted,
			    file) ||
	       accept_build(search, open_cached(search, wanted, "/debug"), wanted, file) ||
	       accept_build(search, download(search, wanted, DEBUGINFOD_DEBUGINFO), wanted, file);
}

bool open_local_debug_file(const char *path, const struct elf_file *image, struct elf_file *file)
{
	struct file_search search = { .path = path, .config.out_of_memory = image->out_of_memory };

	return search_debug_file(&search, image, NEED_DWARF, file) ||
	       search_debug_file(&search, image, NEED_SYMBOLS, file);
}

static bool stat_recorded(struct file_search *search, const char *path, struct stat *status)
{
	int fd = open_recorded(search, "%s", path);
	bool is_known = fd >= 0 && !fstat(fd, status);

	if (fd >= 0)
		close(fd);
	return is_known;
}

bool search_is_recorded_file(struct file_search *search, const char *path)
{
	struct stat given, recorded;

	return !strcmp(path, search->path) ||
	       (stat_recorded(search, path, &given) &&
		stat_recorded(search, search->path, &recorded) && given.st_dev == recorded.st_dev &&
		given.st_ino == recorded.st_ino);
}

int search_cached_kallsyms(struct file_search *search)
{
	return open_cached(search, &search->build_id, "/kallsyms");
}

/* A process in a container names its map by the pid that it has there, in its own /tmp. */
static int open_inner_perf_map(struct file_search *search)
{
	u32 pid = search->mapping.pid, inner = running_inner_pid(pid);
	char root[PROCESS_ROOT_SIZE];

	return running_process_root(pid, root) || inner != pid
		       ? open_path(search, root, PERF_MAP_PATH, (s32)inner)
		       : -1;
}

int search_perf_map(struct file_search *search)
{
	int fd = search->config.sees_recorded_files ? open_inner_perf_map(search) : -1;
	s32 pid = (s32)search->mapping.pid;

	if (fd < 0)
		fd = open_recorded(search, PERF_MAP_PATH, pid);
	/* perf looks in /tmp even with symfs. Only the number comes from the recording. */
	return fd < 0 && search->config.symfs ? open_path(search, NULL, PERF_MAP_PATH, pid) : fd;
}
