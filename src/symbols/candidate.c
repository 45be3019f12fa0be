// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/candidate.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/span.h"
#include "symbols/root.h"

int candidate_at(struct file_search *search, const char *root, const char *format, ...)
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

int candidate_by_id(struct file_search *search, const char *root, const char *dir,
		    const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!dir || !id->size)
		return -1;
	build_id_text(id, text);
	return candidate_at(search, root, "%s/.build-id/%.2s/%s%s", dir, text, text + 2, suffix);
}

int candidate_in_cache(struct file_search *search, const struct build_id *id, const char *suffix)
{
	const char *problem = search->problem;
	int fd = candidate_by_id(search, search->config.cache_root, search->config.cache, id,
				 suffix);

	/* The cache has two layouts, so failing to open one of them is not a problem. */
	search->problem = problem;
	return fd;
}

bool candidate_refuse(struct file_search *search, struct elf_file *file, const char *problem)
{
	if (problem)
		search->problem = problem;
	elf_file_close(file);
	return false;
}

bool candidate_accept(struct file_search *search, int fd, const struct build_id *id,
		      struct elf_file *file)
{
	*file = ELF_FILE_NONE;
	if (fd < 0)
		return false;
	elf_file_open_watched(file, fd, search->config.out_of_memory);
	if (search->may_be_packed && !elf_file_unpack(file))
		return candidate_refuse(search, file, "the file cannot be decompressed");
	return !id->size || build_id_equal(id, &file->build_id) ||
	       candidate_refuse(search, file, "the file has another build id");
}

int search_undeleted_length(const struct file_search *search)
{
	struct span path = span_of(search->path);

	span_strip_suffix(&path, DELETED);
	return (int)path.size;
}

int candidate_from_server(struct file_search *search, const struct build_id *id,
			  enum debuginfod_file which)
{
	return debuginfod_open(search->config.servers, id, which, search->found);
}
