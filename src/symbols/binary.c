// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/binary.h"

#include <unistd.h>

#include "symbols/elf_symbols.h"

#define OUT_OF_MEMORY "out of memory"

/* One attempt to load, with a copy of what the describing thread may still change. */
struct binary_load {
	struct binary *binary;
	struct kernel_reference reference;
	struct search search;
};

static const struct symbol_table no_table;
static const struct code_file no_code;
static const struct loaded_symbols symbols_without_memory = { .table = &no_table,
							      .problem = OUT_OF_MEMORY };
static const struct loaded_code code_without_memory = { .code = &no_code,
							.problem = OUT_OF_MEMORY };

static const struct loaded_symbols *symbols_of(struct binary *binary);
static const struct loaded_code *code_of(struct binary *binary);

struct build_id binary_build_id(const struct binary *binary)
{
	if (binary->key.build_id.size)
		return binary->key.build_id;
	pthread_mutex_lock(&binary->set->lock);

	struct build_id id = binary->declaration->build_id;

	pthread_mutex_unlock(&binary->set->lock);
	return id;
}

static void load_begin(struct binary_load *load, struct binary *binary)
{
	struct binaries *set = binary->set;

	load->binary = binary;
	load->search.build_id = binary_build_id(binary);
	load->search.problem = NULL;
	pthread_mutex_lock(&set->lock);
	load->reference = set->reference;
	load->search.paths = set->paths;
	load->search.path = binary->declaration->path ?: binary->name;
	pthread_mutex_unlock(&set->lock);
}

static const char *why_missing(const struct binary_load *load)
{
	return load->search.problem ?: "not found";
}

static bool open_user_file(struct binary_load *load, struct elf_file *file)
{
	return load->binary->key.kind == BINARY_VDSO ? search_vdso(&load->search, file)
						     : search_image(&load->search, file);
}

/* Also tells how far KASLR moved it. */
static bool open_vmlinux(struct binary_load *load, struct elf_file *file, u64 *shift)
{
	u64 linked = 0;

	if (!search_vmlinux(&load->search, file))
		return false;
	if (file->elf &&
	    (!load->reference.address || elf_symbol_address(file, load->reference.name, &linked))) {
		*shift = load->reference.address - linked;
		return true;
	}
	load->search.problem = "vmlinux has no symbols";
	elf_file_close(file);
	return false;
}

/* Each loader returns NULL, or what went wrong. */
static const char *load_user_symbols(struct binary_load *load, struct symbol_table *table)
{
	struct elf_file image, debug;
	struct elf_symtab symtab;

	if (!open_user_file(load, &image))
		return why_missing(load);
	if (image.elf && !elf_symtab_named(&image, ".symtab", &symtab) &&
	    search_debug_file(&load->search, &image, &debug)) {
		elf_add_user_symbols(table, &image, &debug);
		elf_file_close(&debug);
	} else if (image.elf) {
		elf_add_user_symbols(table, &image, NULL);
	}
	elf_file_close(&image);
	return NULL;
}

static const char *load_jit_symbols(struct binary_load *load, struct symbol_table *table)
{
	int fd = search_perf_map(&load->search);

	if (fd < 0)
		return why_missing(load);

	const char *problem = perf_map_read(fd, table);

	close(fd);
	return problem;
}

static bool load_kallsyms(struct binary_load *load, enum kallsyms_source source,
			  struct symbol_table *table)
{
	struct listed_modules *modules = &load->binary->set->listed_modules;
	int fd = search_kallsyms(&load->search, source);

	if (fd < 0)
		return false;

	const char *problem = kallsyms_read(fd, &load->reference, table, modules);

	close(fd);
	if (problem) {
		load->search.problem = problem;
		symbol_table_free(table);
		vec_free(&modules->list);
	}
	return !problem;
}

static const char *load_kernel_symbols(struct binary_load *load, struct symbol_table *table)
{
	struct elf_file vmlinux;
	u64 shift;

	for (enum kallsyms_source source = 0; source < KALLSYMS_SOURCES; source++) {
		if (load_kallsyms(load, source, table))
			return NULL;
		/* Another source must not silently stand in for the one that was asked for. */
		if (load->search.paths.kallsyms)
			return load->search.problem ?: "the given kallsyms cannot be opened";
	}
	if (!open_vmlinux(load, &vmlinux, &shift))
		return why_missing(load);
	elf_add_kernel_symbols(table, &vmlinux, shift);
	elf_file_close(&vmlinux);
	return NULL;
}

/* Whether kallsyms saw the module where the recording did, and not after a reload. */
static bool is_listed(const struct binary *module)
{
	const struct binary_key *key = &module->key;

	vec_for_each(listed, &module->set->listed_modules.list)
		if (listed->highest >= key->start && listed->lowest < key->start + key->size &&
		    !strcmp(listed->name, module->name))
			return true;
	return false;
}

static const char *load_module_symbols(struct binary_load *load, struct loaded_symbols *symbols)
{
	const struct binary *module = load->binary;
	const struct symbol_table *kallsyms = symbols_of(module->set->kernel)->table;
	struct elf_file file;

	if (is_listed(module)) {
		symbols->table = kallsyms;
		return NULL;
	}
	if (!search_image(&load->search, &file))
		return why_missing(load);
	elf_add_module_symbols(&symbols->own, &file, module->key.start);
	elf_file_close(&file);
	return symbols->own.entries.count ? NULL : "the file is compressed or has no symbols";
}

static const char *load_symbols(struct binary_load *load, struct loaded_symbols *symbols)
{
	const struct binary *binary = load->binary;

	switch (binary->key.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return load_user_symbols(load, &symbols->own);
	case BINARY_JIT:
		return load_jit_symbols(load, &symbols->own);
	case BINARY_KERNEL:
		return load_kernel_symbols(load, &symbols->own);
	case BINARY_MODULE:
		return load_module_symbols(load, symbols);
	case BINARY_KSYMBOL:
		symbol_table_add(
			&symbols->own,
			(struct symbol_entry){ .start = binary->key.start,
					       .end = binary->key.start + binary->key.size },
			(struct span){ (const u8 *)binary->name, strlen(binary->name) });
		break;
	case BINARY_DATA:
		break;
	}
	return NULL;
}

static const struct loaded_symbols *new_symbols(struct binary *binary)
{
	struct loaded_symbols *symbols = calloc(1, sizeof(*symbols));
	struct binary_load load;

	if (!symbols)
		return &symbols_without_memory;
	load_begin(&load, binary);
	symbols->table = &symbols->own;
	symbols->problem = load_symbols(&load, symbols);
	if (symbols->own.failed ||
	    (symbols->own.entries.count && !symbol_table_finish(&symbols->own))) {
		symbol_table_free(&symbols->own);
		symbols->problem = OUT_OF_MEMORY;
	}
	return symbols;
}

/* Closes `file`. `shift` is NULL unless positions are addresses. */
static const char *keep_code(struct binary_load *load, struct elf_file *file, const u64 *shift,
			     struct code_file *code)
{
	bool kept = code_file_open(code, file, load->search.found, &load->binary->set->open_files);

	if (kept && shift)
		code_file_take_segments(code, file, *shift);
	elf_file_close(file);
	return kept ? NULL : OUT_OF_MEMORY;
}

static const char *load_kernel_code(struct binary_load *load, struct code_file *code)
{
	struct elf_file file;
	u64 shift = 0;

	load->binary->set->has_kcore = search_kcore(&load->search, &file);
	if (load->binary->set->has_kcore || open_vmlinux(load, &file, &shift))
		return keep_code(load, &file, &shift, code);
	return load->search.problem ?: "no kcore_dir or vmlinux has its code";
}

static const char *load_code(struct binary_load *load, struct loaded_code *code)
{
	struct binaries *set = load->binary->set;
	struct elf_file file;

	switch (load->binary->key.kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return open_user_file(load, &file) ? keep_code(load, &file, NULL, &code->own)
						   : why_missing(load);
	case BINARY_KERNEL:
		return load_kernel_code(load, &code->own);
	case BINARY_MODULE:
	case BINARY_KSYMBOL:
		/* A module's file will not do: its calls are not yet relocated. */
		code->code = code_of(set->kernel)->code;
		return set->has_kcore ? NULL : "no kcore_dir has its code";
	case BINARY_JIT:
	case BINARY_DATA:
		break;
	}
	return "its code is in no file";
}

static const struct loaded_code *new_code(struct binary *binary)
{
	struct loaded_code *code = calloc(1, sizeof(*code));
	struct binary_load load;

	if (!code)
		return &code_without_memory;
	load_begin(&load, binary);
	code->code = &code->own;
	code->problem = load_code(&load, code);
	return code;
}

static const struct loaded_symbols *symbols_of(struct binary *binary)
{
	if (unlikely(!binary->symbols)) {
		pthread_mutex_lock(&binary->loading);
		if (!binary->symbols)
			binary->symbols = new_symbols(binary);
		pthread_mutex_unlock(&binary->loading);
	}
	return binary->symbols;
}

static const struct loaded_code *code_of(struct binary *binary)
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
	return binary->key.kind == BINARY_VDSO ? start : 0;
}

struct symbol_range binary_find_symbol(struct binary *binary, u64 position)
{
	return symbol_table_find(symbols_of(binary)->table, position);
}

size_t binary_read_code(struct binary *binary, u64 position, void *code, size_t size)
{
	return code_file_read(code_of(binary)->code, position, code, size);
}

const char *binary_code_path(struct binary *binary)
{
	const struct code_file *code = code_of(binary)->code;

	return code->path && *code->path && !code->by_address ? code->path : NULL;
}

bool binary_elf_open(struct binary *binary, bool with_debug, struct binary_elf *files)
{
	enum binary_kind kind = binary->key.kind;
	struct binary_load load;

	*files = (struct binary_elf){ .debug.fd = -1, .by_address = kind == BINARY_KERNEL };
	load_begin(&load, binary);
	if (kind == BINARY_KERNEL ? !open_vmlinux(&load, &files->image, &files->shift)
				  : (kind != BINARY_FILE && kind != BINARY_VDSO) ||
					    !open_user_file(&load, &files->image))
		return false;
	if (!files->image.elf) {
		elf_file_close(&files->image);
		return false;
	}
	memcpy(files->image_path, load.search.found, PATH_MAX);
	if (with_debug && search_debug_file(&load.search, &files->image, &files->debug))
		memcpy(files->debug_path, load.search.found, PATH_MAX);
	else
		files->debug = (struct elf_file){ .fd = -1 };
	return true;
}

void binary_elf_close(struct binary_elf *files)
{
	elf_file_close(&files->image);
	elf_file_close(&files->debug);
}

bool binary_elf_address(const struct binary_elf *files, u64 position, u64 *address)
{
	*address = position - files->shift;
	if (files->by_address)
		return true;
	vec_for_each(segment, &files->image.segments) {
		if (position - segment->offset < segment->file_size) {
			*address = position - segment->offset + segment->address;
			return true;
		}
	}
	return false;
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

const char *binary_problem(const struct binary *binary)
{
	const struct loaded_symbols *symbols = binary->symbols;
	const struct loaded_code *code = binary->code;

	if (code && code->problem)
		return code->problem;
	return symbols ? symbols->problem : NULL;
}

void binary_unload(struct binary *binary)
{
	struct loaded_symbols *symbols = (struct loaded_symbols *)binary->symbols;
	struct loaded_code *code = (struct loaded_code *)binary->code;

	if (binary->extension)
		binary->extension->free(binary->extension);
	if (symbols && symbols != &symbols_without_memory) {
		symbol_table_free(&symbols->own);
		free(symbols);
	}
	if (code && code != &code_without_memory) {
		code_file_close(&code->own);
		free(code);
	}
}
