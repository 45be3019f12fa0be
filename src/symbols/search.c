// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/search.h"

#include <errno.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "symbols/root.h"
#include "symbols/running.h"

#define DEBUG_DIR "/usr/lib/debug"

PRINTF(3) static int open_path(struct search *search, const char *root, const char *format, ...)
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

#define open_recorded(search, ...) open_path(search, (search)->paths.symfs, __VA_ARGS__)

/* DIR/.build-id/ab/cdef...SUFFIX */
static int open_by_id(struct search *search, const char *root, const char *dir,
		      const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!dir || !id->size)
		return -1;
	build_id_text(id, text);
	return open_path(search, root, "%s/.build-id/%.2s/%s%s", dir, text, text + 2, suffix);
}

static int open_cached(struct search *search, const struct build_id *id, const char *suffix)
{
	const char *problem = search->problem;
	int fd = open_by_id(search, search->paths.cache_root, search->paths.cache, id, suffix);

	/* The cache has two layouts, so failing to open one of them is not a problem. */
	search->problem = problem;
	return fd;
}

/* Takes `fd`, which may be -1, unless `id` says that it is another build. */
static bool accept_build(struct search *search, int fd, const struct build_id *id,
			 struct elf_file *file)
{
	if (fd < 0)
		return false;
	elf_file_open(file, fd);
	if (!id->size || build_id_equal(id, &file->build_id))
		return true;
	search->problem = "the file has another build id";
	elf_file_close(file);
	return false;
}

static bool accept(struct search *search, int fd, struct elf_file *file)
{
	return accept_build(search, fd, &search->build_id, file);
}

static bool search_cache(struct search *search, const char *suffix, struct elf_file *file)
{
	/* Before 4.8, perf linked to the file itself and not to a directory. */
	return accept(search, open_cached(search, &search->build_id, suffix), file) ||
	       accept(search, open_cached(search, &search->build_id, ""), file);
}

/* A name such as "[uprobes-ptwrite]" can only be a file in symfs. */
static bool search_recorded_path(struct search *search, struct elf_file *file)
{
	return (search->path[0] == '/' || search->paths.symfs) &&
	       accept(search, open_recorded(search, "%s", search->path), file);
}

bool search_image(struct search *search, struct elf_file *file)
{
	return search_recorded_path(search, file) || search_cache(search, "/elf", file);
}

bool search_vdso(struct search *search, struct elf_file *file)
{
	const struct search_paths *paths = &search->paths;
	const struct build_id *id = &search->build_id;

	if (search_recorded_path(search, file) || search_cache(search, "/vdso", file))
		return true;
	if (!id->size && (strcmp(search->path, "[vdso]") != 0 ||
			  !running_kernel_is(id, paths->release, paths->machine)))
		return false;
	if (!elf_file_from_memory(file, running_vdso()))
		return false;
	search->found[0] = '\0';
	if (file->elf && (!id->size || build_id_equal(id, &file->build_id)))
		return true;
	elf_file_close(file);
	return false;
}

bool search_vmlinux(struct search *search, struct elf_file *file)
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
	const char *release = search->paths.release;

	if (search_image(search, file))
		return true;
	for (size_t i = 0; release && i < ARRAY_SIZE(candidates); i++)
		if (accept(search,
			   open_recorded(search, "%s%s%s", candidates[i].before_release, release,
					 candidates[i].after),
			   file))
			return true;
	return search->build_id.size &&
	       accept(search, open_recorded(search, "/boot/vmlinux"), file);
}

static int open_in_kcore_dir(struct search *search, const char *name)
{
	const char *dir = search->paths.kcore_dir;

	return dir ? open_path(search, dir, "%s", name) : -1;
}

bool search_kcore(struct search *search, struct elf_file *file)
{
	return accept_build(search, open_in_kcore_dir(search, "kcore"), &(struct build_id){ 0 },
			    file);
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

/* `crc` may be NULL. It matters only for an image that has no build id. */
static bool accept_debug(struct search *search, int fd, const struct elf_file *image,
			 const u32 *crc, struct elf_file *file)
{
	struct elf_symtab symtab;

	if (!accept_build(search, fd, &image->build_id, file))
		return false;
	if ((image->build_id.size || !crc || *crc == file_crc32(fd)) &&
	    elf_symtab_named(file, ".symtab", &symtab))
		return true;
	elf_file_close(file);
	return false;
}

static bool search_debuglink(struct search *search, const struct elf_file *image,
			     struct elf_file *file)
{
	static const struct {
		const char *before_dir, *after;
	} candidates[] = { { "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" } };
	const char *last_slash = strrchr(search->path, '/');
	struct elf_section section;

	if (search->path[0] != '/' || !elf_section_named(image, ".gnu_debuglink", &section))
		return false;

	struct span link = elf_section_bytes(&section);
	struct cursor c = cursor_over(link.data, link.size, elf_file_swapped(image));
	const char *name = cursor_string(&c);

	cursor_take(&c, align_up(cursor_offset(&c), sizeof(u32)) - cursor_offset(&c));

	u32 crc = cursor_u32(&c);

	for (size_t i = 0; !c.overran && i < ARRAY_SIZE(candidates); i++) {
		int fd = open_recorded(search, "%s%.*s%s/%s", candidates[i].before_dir,
				       (int)(last_slash - search->path), search->path,
				       candidates[i].after, name);

		if (accept_debug(search, fd, image, &crc, file))
			return true;
	}
	return false;
}

bool search_debug_file(struct search *search, const struct elf_file *image, struct elf_file *file)
{
	const struct build_id *id = &image->build_id;
	const char *path = search->path;

#define FOUND(fd) accept_debug(search, fd, image, NULL, file)
	return search_debuglink(search, image, file) || FOUND(open_cached(search, id, "/elf")) ||
	       FOUND(open_cached(search, id, "/debug")) ||
	       FOUND(open_by_id(search, search->paths.symfs, DEBUG_DIR, id, ".debug")) ||
	       (id->size && (FOUND(open_recorded(search, DEBUG_DIR "%s.debug", path)) ||
			     FOUND(open_recorded(search, DEBUG_DIR "%s", path))));
#undef FOUND
}

bool open_local_debug_file(const char *path, const struct elf_file *image, struct elf_file *file)
{
	struct search search = { .path = path };

	return search_debug_file(&search, image, file);
}

static int open_running_kallsyms(struct search *search)
{
	const struct search_paths *paths = &search->paths;

	/* With symfs, the recording is likely from elsewhere, and a release proves too little. */
	if (running_kernel_is(&search->build_id, paths->symfs ? NULL : paths->release,
			      paths->machine))
		return open_regular("/proc/kallsyms");
	if (!search->problem)
		search->problem = "not known to be the running kernel";
	return -1;
}

int search_kallsyms(struct search *search, enum kallsyms_source source)
{
	switch (source) {
	case KALLSYMS_GIVEN:
		return search->paths.kallsyms ? open_regular(search->paths.kallsyms) : -1;
	case KALLSYMS_KCORE_DIR:
		return open_in_kcore_dir(search, "kallsyms");
	case KALLSYMS_RUNNING:
		return open_running_kallsyms(search);
	default:
		return open_cached(search, &search->build_id, "/kallsyms");
	}
}

int search_perf_map(struct search *search)
{
	int fd = open_recorded(search, "%s", search->path);

	/* perf looks in /tmp even with symfs. Only the number comes from the recording. */
	return fd < 0 && search->paths.symfs ? open_path(search, NULL, "%s", search->path) : fd;
}
