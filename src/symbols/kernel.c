// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kernel.h"

#include <unistd.h>

#include "symbols/elf_symbols.h"

/* The caller frees the list of modules. */
static struct kernel_layout copy_layout(struct binaries *set)
{
	struct kernel_layout layout = { 0 };

	pthread_mutex_lock(&set->lock);
	layout.reference = set->layout.reference;
	vec_for_each(module, &set->layout.modules.list)
		if (!vec_push(&layout.modules.list, *module))
			set->out_of_memory = true;
	pthread_mutex_unlock(&set->lock);
	return layout;
}

bool kernel_open_vmlinux(struct binary *kernel, struct file_search *search, struct elf_file *file,
			 u64 *shift)
{
	u64 linked = 0;

	pthread_mutex_lock(&kernel->set->lock);

	const struct kernel_reference reference = kernel->set->layout.reference;

	pthread_mutex_unlock(&kernel->set->lock);
	if (!search_vmlinux(search, file))
		return false;
	if (file->elf &&
	    (!reference.address || elf_symbol_address(file, reference.name, &linked))) {
		*shift = reference.address - linked;
		return true;
	}
	search->problem = "vmlinux has no symbols";
	elf_file_close(file);
	return false;
}

/* Whether kallsyms saw the module where the recording did, and not after a reload. */
static bool is_listed(const struct binaries *set, const char *name, u64 first, u64 last)
{
	vec_for_each(listed, &set->listed_modules.list)
		if (listed->last >= first && listed->first <= last && !strcmp(listed->name, name))
			return true;
	return false;
}

static bool lists_every_module(const struct binaries *set, const struct kernel_layout *layout)
{
	vec_for_each(module, &layout->modules.list)
		if (!is_listed(set, module->name, module->first, module->last))
			return false;
	return true;
}

struct kallsyms_load {
	struct binaries *set;
	struct file_search search;
	struct kernel_layout layout;
	struct symbol_table *table;
};

/* Takes `fd`, which may be -1. */
static bool take_kallsyms(struct kallsyms_load *load, int fd, bool needs_every_module)
{
	struct module_extents *modules = &load->set->listed_modules;

	if (fd < 0)
		return false;

	const char *problem = kallsyms_read(fd, &load->layout.reference, load->table, modules);

	close(fd);
	if (!problem && (!needs_every_module || lists_every_module(load->set, &load->layout)))
		return true;
	load->search.problem = problem ?: load->search.problem;
	symbol_table_clear(load->table);
	vec_free(&modules->list);
	return false;
}

static bool take_source(struct kallsyms_load *load, enum kernel_source source)
{
	return take_kallsyms(load, search_kallsyms(&load->search, &load->layout, source), false);
}

static bool take_best_kallsyms(struct kallsyms_load *load)
{
	/* Another source must not silently stand in for the one that was asked for. */
	if (load->search.config.kallsyms)
		return take_source(load, KERNEL_GIVEN);
	/* The kernel takes several times as long to write its list as a copy takes to read. */
	return take_source(load, KERNEL_KCORE_DIR) || take_source(load, KERNEL_CACHED_KCORE) ||
	       take_kallsyms(load, search_cached_kallsyms(&load->search), true) ||
	       take_source(load, KERNEL_RUNNING) ||
	       take_kallsyms(load, search_cached_kallsyms(&load->search), false);
}

const char *kallsyms_load_symbols(struct binary *kallsyms, struct loaded_symbols *symbols)
{
	struct binaries *set = kallsyms->set;
	struct kallsyms_load load = { set, .layout = copy_layout(set), .table = &symbols->own };

	binary_begin_search(set->kernel, &load.search);

	bool found = take_best_kallsyms(&load);

	vec_free(&load.layout.modules.list);
	return found ? NULL : load.search.problem ?: "kallsyms cannot be opened";
}

const char *kernel_load_symbols(struct binary *kernel, struct loaded_symbols *symbols)
{
	struct file_search search;
	struct elf_file vmlinux;
	u64 shift;

	binary_begin_search(kernel, &search);
	if (search.config.kallsyms || !search.config.vmlinux) {
		const struct loaded_symbols *kallsyms = binary_symbols(kernel->set->kallsyms);

		if (!kallsyms->problem || search.config.kallsyms) {
			symbols->table = kallsyms->table;
			return kallsyms->problem;
		}
		search.problem = kallsyms->problem;
	}
	if (!kernel_open_vmlinux(kernel, &search, &vmlinux, &shift))
		return why_missing(&search);
	elf_add_kernel_symbols(&symbols->own, &vmlinux, shift);
	elf_file_close(&vmlinux);
	return NULL;
}

const char *module_load_symbols(struct binary *module, struct loaded_symbols *symbols)
{
	const struct symbol_table *kallsyms = binary_symbols(module->set->kallsyms)->table;
	const struct binary_key *key = &module->key;
	struct elf_file image, debug;
	struct file_search search;

	if (is_listed(module->set, module->name, key->start, key->start + key->size - 1)) {
		symbols->table = kallsyms;
		return NULL;
	}
	binary_begin_search(module, &search);
	if (search_image(&search, &image))
		search_debug_file(&search, &image, NEED_SYMBOLS, &debug);
	else if (!search_debug_file_alone(&search, NEED_SYMBOLS, &debug))
		return why_missing(&search);
	elf_add_module_symbols(&symbols->own, debug.elf ? &debug : &image, key->start);
	elf_file_close(&image);
	elf_file_close(&debug);
	return symbols->own.entries.count ? NULL : "the file has no symbols";
}

/* A kcore comes before a vmlinux that was not asked for, which lacks the patches made at boot. */
static bool open_kcore(struct binaries *set, struct file_search *search, struct elf_file *file)
{
	struct kernel_layout layout = copy_layout(set);
	bool found = search_kcore(search, &layout, KERNEL_GIVEN, file) ||
		     search_kcore(search, &layout, KERNEL_KCORE_DIR, file) ||
		     (!search->config.vmlinux &&
		      (search_kcore(search, &layout, KERNEL_CACHED_KCORE, file) ||
		       search_kcore(search, &layout, KERNEL_RUNNING, file)));

	vec_free(&layout.modules.list);
	return found;
}

const char *kernel_load_code(struct binary *kernel, struct loaded_code *code)
{
	struct file_search search;
	struct elf_file file = ELF_FILE_NONE;
	u64 shift = 0;

	binary_begin_search(kernel, &search);
	kernel->set->has_kcore = open_kcore(kernel->set, &search, &file);

	const char *kcore_problem = search.problem;

	if (kernel->set->has_kcore ||
	    (kernel_open_vmlinux(kernel, &search, &file, &shift) && !file.is_debug_only)) {
		binary_keep_code(kernel, &search, &file, &shift, &code->own);
		return NULL;
	}
	elf_file_close(&file);
	if (search.config.vmlinux)
		return search.problem ?: "the given vmlinux has no code";
	return kcore_problem ?: "no file has its code; record with --kcore, or give --vmlinux";
}

/* A module's file will not do: its calls are not yet relocated. */
const char *module_load_code(struct binary *module, struct loaded_code *code)
{
	const struct loaded_code *kernel = binary_code(module->set->kernel);

	code->file = kernel->file;
	/* Where the kernel's own code is missing, its problem stands for all. */
	return module->set->has_kcore || kernel->problem
		       ? NULL
		       : "only a kcore has its code; record with --kcore";
}
