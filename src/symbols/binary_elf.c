// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/binary_elf.h"

#include <stdio.h>

#include "symbols/elf_symbols.h"
#include "symbols/kernel.h"

static bool open_image(struct binary *binary, struct file_search *search, struct binary_elf *files)
{
	bool found = false;

	if (binary->key.kind == BINARY_KERNEL)
		return kernel_open_vmlinux(binary, search, &files->image, &files->shift);
	if (binary->key.kind == BINARY_VDSO)
		found = search_vdso(search, &files->image);
	else
		found = search_image(search, &files->image);
	if (!found)
		binary_note_problem(binary, why_missing(search));
	return found;
}

bool binary_elf_open(struct binary *binary, bool with_debug, struct binary_elf *files)
{
	enum binary_kind kind = binary->key.kind;
	struct file_search search;

	*files = (struct binary_elf){ ELF_FILE_NONE, ELF_FILE_NONE,
				      .by_address = kind == BINARY_KERNEL };
	if (kind != BINARY_KERNEL && kind != BINARY_FILE && kind != BINARY_VDSO)
		return false;
	binary_begin_search(binary, &search);
	if (open_image(binary, &search, files)) {
		memcpy(files->image_path, search.found, PATH_MAX);
		if (files->image.elf && with_debug &&
		    search_debug_file(&search, &files->image, NEED_DWARF, &files->debug))
			files->debug_shift = elf_debug_shift(&files->image, &files->debug);
	} else if (with_debug && kind != BINARY_KERNEL) {
		search_debug_file_alone(&search, NEED_DWARF, &files->debug);
	}
	if (files->debug.elf)
		memcpy(files->debug_path, search.found, PATH_MAX);
	if (!files->image.elf)
		elf_file_close(&files->image);
	return files->image.elf || files->debug.elf;
}

void binary_elf_close(struct binary_elf *files)
{
	elf_file_close(&files->image);
	elf_file_close(&files->debug);
}

/* `path` is one that a search found. Returns it as the recorded system would have written it. */
static const char *without_root(const struct file_search *search, const char *path)
{
	const char *root = search->config.symfs ?: search->process_root;

	return strncmp(path, root, strlen(root)) ? path : path + strlen(root);
}

bool binary_open_linked(struct binary *binary, const char *path, const char *beside,
			const struct build_id *id, struct elf_file *file)
{
	struct file_search search;
	char joined[PATH_MAX];

	binary_begin_search(binary, &search);
	if (!search.config.sees_recorded_files ||
	    !running_process_root(search.mapping.pid, search.process_root))
		*search.process_root = '\0';
	if (path && path[0] != '/') {
		const char *from = beside && *beside ? without_root(&search, beside) : search.path;
		int length = snprintf(joined, sizeof(joined), "%.*s%s",
				      (int)(basename(from) - from), from, path);

		path = length < PATH_MAX ? joined : NULL;
	}
	return search_linked_file(&search, path, id, file);
}

bool binary_jit_line(struct binary *binary, u64 position, const char **file, u32 *line)
{
	if (binary->key.kind != BINARY_JIT_FUNCTION)
		return false;

	const struct jit_details *details = &binary_code(binary)->jit;
	const struct jit_line *found = jit_details_line(details, position);

	if (found) {
		*file = details->files.items + found->file;
		*line = found->line;
	}
	return found;
}

bool binary_jit_unwinding(struct binary *binary, struct jit_unwinding *unwinding)
{
	if (binary->key.kind != BINARY_JIT_FUNCTION)
		return false;

	const struct jit_details *details = &binary_code(binary)->jit;

	*unwinding = (struct jit_unwinding){
		.eh_frame = { details->eh_frame.items, details->eh_frame.count },
		.position = align_up(binary->key.size, sizeof(u64)),
		.swap = binary->key.parent->jitdump->swap,
	};
	return details->eh_frame.count;
}

bool binary_is_jit(const struct binary *binary)
{
	return binary->key.kind == BINARY_JIT_FUNCTION || binary->key.kind == BINARY_PERF_MAP;
}

struct binary_extension *binary_extension(struct binary *binary,
					  struct binary_extension *(*create)(struct binary *))
{
	if (unlikely(!binary->extension)) {
		pthread_mutex_lock(&binary->extending);
		if (!binary->extension && !binaries_out_of_memory(binary->set))
			binary->extension = create(binary);
		if (!binary->extension)
			binary_note_out_of_memory(binary);
		pthread_mutex_unlock(&binary->extending);
	}
	return binary->extension;
}
