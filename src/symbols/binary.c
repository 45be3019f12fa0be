// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/binary.h"

#include <unistd.h>

#include "symbols/elf_symbols.h"
#include "symbols/kernel.h"
#include "symbols/plt.h"

static const struct code_file no_code;
static const struct symbol_table no_symbols;
static const struct loaded_symbols symbols_without_memory = { .table = &no_symbols };
static const struct loaded_code code_without_memory = { .file = &no_code };

struct build_id binary_build_id(const struct binary *binary)
{
	if (binary->key.build_id.size)
		return binary->key.build_id;
	pthread_mutex_lock(&binary->set->lock);

	struct build_id id = binary->declaration->build_id;

	pthread_mutex_unlock(&binary->set->lock);
	return id;
}

void binary_begin_search(const struct binary *binary, struct file_search *search)
{
	const struct binary_declaration *declaration = binary->declaration;
	enum binary_kind kind = binary->key.kind;
	struct binaries *set = binary->set;

	pthread_mutex_lock(&set->lock);
	*search = (struct file_search){
		.config = set->config,
		.path = declaration->path ?: binary->name,
		.build_id = binary->key.build_id,
		.inode = binary->inode,
		.mapping = binary->mapping,
		.may_be_packed = kind == BINARY_MODULE || kind == BINARY_KERNEL,
	};
	if (!search->build_id.size) {
		search->build_id = declaration->build_id;
		search->id_source = declaration->has_several_ids && binary->inode.number
					    ? ID_ONE_OF_SEVERAL
					    : ID_OF_PATH;
	}
	pthread_mutex_unlock(&set->lock);
}

static bool open_image(const struct binary *binary, struct file_search *search,
		       struct elf_file *file)
{
	binary_begin_search(binary, search);
	return binary->key.kind == BINARY_VDSO ? search_vdso(search, file)
					       : search_image(search, file);
}

/* Each loader returns NULL, or what went wrong. */
static const char *load_file_symbols(struct binary *binary, struct loaded_symbols *symbols)
{
	struct elf_file image, debug = ELF_FILE_NONE;
	struct file_search search;

	if (open_image(binary, &search, &image)) {
		if (image.elf)
			search_debug_file(&search, &image, NEED_SYMBOLS, &debug);
	} else if (!search_debug_file_alone(&search, NEED_SYMBOLS, &image)) {
		return why_missing(&search);
	}
	symbols->own.demangle = binary->set->demangle;
	if (image.elf) {
		struct symbol_table plt = { 0 };

		elf_add_user_symbols(&symbols->own, &image, debug.elf ? &debug : NULL);
		plt_add_symbols(&plt, &image, &symbols->own);
		symbol_table_overlay(&symbols->own, &plt);
	}
	elf_file_close(&image);
	elf_file_close(&debug);
	return NULL;
}

static const char *load_perf_map(struct binary *binary, struct loaded_symbols *symbols)
{
	struct binary *parent = binary->key.parent;
	struct file_search search;

	if (parent)
		symbols->own.fallback = binary_symbols(parent)->table;
	binary_begin_search(binary, &search);

	int fd = search_perf_map(&search);

	if (fd < 0)
		return parent ? NULL : why_missing(&search);

	const char *problem = perf_map_read(fd, &symbols->own);

	close(fd);
	return problem;
}

static void add_only_symbol(struct loaded_symbols *symbols, u64 start, u64 size, const char *name,
			    size_t length)
{
	if (length)
		symbol_table_add_named(&symbols->own,
				       (struct symbol_entry){ .start = start, .end = start + size },
				       (struct span){ (const u8 *)name, length });
}

static const char *load_symbols(struct binary *binary, struct loaded_symbols *symbols)
{
	const struct binary_key *key = &binary->key;

	switch (key->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return load_file_symbols(binary, symbols);
	case BINARY_PERF_MAP:
		return load_perf_map(binary, symbols);
	case BINARY_KALLSYMS:
		return kallsyms_load_symbols(binary, symbols);
	case BINARY_KERNEL:
		return kernel_load_symbols(binary, symbols);
	case BINARY_MODULE:
		return module_load_symbols(binary, symbols);
	case BINARY_JIT_FUNCTION:
		symbols->own.demangle = binary->set->demangle;
		add_only_symbol(symbols, 0, key->size, binary->code->jit.name.items,
				binary->code->jit.name.count);
		break;
	case BINARY_KSYMBOL:
		add_only_symbol(symbols, key->start, key->size, binary->name, binary->name_size);
		break;
	case BINARY_DATA:
		break;
	}
	return NULL;
}

static const struct loaded_symbols *new_symbols(struct binary *binary)
{
	struct loaded_symbols *symbols = calloc(1, sizeof(*symbols));

	if (!symbols) {
		binary_note_out_of_memory(binary);
		return &symbols_without_memory;
	}
	symbols->table = &symbols->own;
	symbols->problem = load_symbols(binary, symbols);
	if (!symbol_table_finish(&symbols->own))
		binary_note_out_of_memory(binary);
	while (!symbols->table->entries.count && symbols->table != &no_symbols)
		symbols->table = symbols->table->fallback ?: &no_symbols;
	return symbols;
}

void binary_keep_code(struct binary *binary, const struct file_search *search,
		      struct elf_file *file, const u64 *shift, struct code_file *code)
{
	if (!code_file_open(code, file, search->found, &binary->set->open_files))
		binary_note_out_of_memory(binary);
	else if (shift)
		code_file_take_segments(code, file, *shift);
	elf_file_close(file);
}

static const char *load_file_code(struct binary *binary, struct loaded_code *code)
{
	struct file_search search;
	struct elf_file file;

	if (!open_image(binary, &search, &file))
		return why_missing(&search);
	binary_keep_code(binary, &search, &file, NULL, &code->own);
	return NULL;
}

static const char *load_jit_function(struct binary *binary, struct loaded_code *code)
{
	const struct jitdump *dump = binary->key.parent->jitdump;

	code->file = binary_code(binary->key.parent)->file;
	if (!jit_details_read(&code->jit, dump, &dump->functions.items[binary->key.start],
			      code->file))
		binary_note_out_of_memory(binary);
	return NULL;
}

static const char *load_code(struct binary *binary, struct loaded_code *code)
{
	switch (binary->key.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return load_file_code(binary, code);
	case BINARY_JIT_FUNCTION:
		return load_jit_function(binary, code);
	case BINARY_KERNEL:
		return kernel_load_code(binary, code);
	case BINARY_MODULE:
	case BINARY_KSYMBOL:
		return module_load_code(binary, code);
	case BINARY_PERF_MAP:
	case BINARY_DATA:
		return "its code is in no file";
	case BINARY_KALLSYMS:
		break;
	}
	return NULL;
}

static const struct loaded_code *new_code(struct binary *binary)
{
	struct loaded_code *code = calloc(1, sizeof(*code));

	if (!code) {
		binary_note_out_of_memory(binary);
		return &code_without_memory;
	}
	code->file = &code->own;
	code->problem = load_code(binary, code);
	return code;
}

const struct loaded_symbols *binary_symbols(struct binary *binary)
{
	if (unlikely(!binary->symbols)) {
		/* Its name is in the record that has its code. */
		if (binary->key.kind == BINARY_JIT_FUNCTION)
			binary_code(binary);
		pthread_mutex_lock(&binary->loading);
		if (!binary->symbols)
			binary->symbols = new_symbols(binary);
		pthread_mutex_unlock(&binary->loading);
	}
	return binary->symbols;
}

const struct loaded_code *binary_code(struct binary *binary)
{
	if (unlikely(!binary->code)) {
		pthread_mutex_lock(&binary->loading);
		if (!binary->code)
			binary->code = new_code(binary);
		pthread_mutex_unlock(&binary->loading);
	}
	return binary->code;
}

const char *binary_name(const struct binary *binary)
{
	return binary->shown_name;
}

u64 binary_bias(const struct binary *binary, u64 start, u64 pgoff)
{
	if (binary->key.kind == BINARY_FILE)
		return start - pgoff;
	/* Old kernels report an address as the vDSO's pgoff. */
	return binary->key.kind == BINARY_VDSO || binary->key.kind == BINARY_JIT_FUNCTION ? start
											  : 0;
}

const struct symbol_table *binary_symbol_table(struct binary *binary)
{
	const struct symbol_table *table = binary->table;

	if (unlikely(!table))
		binary->table = table = binary_symbols(binary)->table;
	return table;
}

struct symbol_range binary_find_symbol(struct binary *binary, u64 position)
{
	bool out_of_memory = false;
	struct symbol_range range =
		symbol_table_find(binary_symbol_table(binary), position, &out_of_memory);

	if (unlikely(out_of_memory))
		binary_note_out_of_memory(binary);
	return range;
}

size_t binary_read_code(struct binary *binary, u64 position, void *code, size_t size)
{
	const struct binary_key *key = &binary->key;
	const struct loaded_code *loaded = binary_code(binary);

	if (key->kind != BINARY_JIT_FUNCTION)
		return code_file_read(loaded->file, position, code, size);
	if (position >= key->size || !loaded->jit.code_at)
		return 0;
	return code_file_read(loaded->file, loaded->jit.code_at + position, code,
			      MIN(size, key->size - position));
}

const char *binary_code_path(struct binary *binary)
{
	if (binary->key.kind != BINARY_FILE && binary->key.kind != BINARY_VDSO)
		return NULL;

	const char *path = binary_code(binary)->file->path;

	return path && *path ? path : NULL;
}

bool binary_is_file(struct binary *binary, const char *path)
{
	struct file_search search;

	if (binary->key.kind != BINARY_FILE)
		return false;
	binary_begin_search(binary, &search);
	return search_is_recorded_file(&search, path);
}

bool binaries_have_perf_map(const struct binary *inherited, u32 pid)
{
	struct file_search search;

	binary_begin_search(inherited, &search);
	search.mapping.pid = pid;

	int fd = search_perf_map(&search);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

void binary_unload(struct binary *binary)
{
	struct loaded_symbols *symbols = (struct loaded_symbols *)binary->symbols;
	struct loaded_code *code = (struct loaded_code *)binary->code;

	if (binary->extension)
		binary->extension->free(binary->extension);
	if (binary->jitdump)
		jitdump_free(binary->jitdump);
	if (symbols && symbols != &symbols_without_memory) {
		symbol_table_clear(&symbols->own);
		free(symbols);
	}
	if (code && code != &code_without_memory) {
		code_file_close(&code->own);
		jit_details_free(&code->jit);
		free(code);
	}
}
