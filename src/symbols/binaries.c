// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/binary.h"

#include <stdio.h>

#include "base/span.h"
#include "symbols/demangle.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define PERF_MAP_DEPTH_MAX 8 /* of the ancestors whose maps name a process's code */

static bool copy_string(struct binaries *set, const char **to, const char *from)
{
	const char *copy = from ? arena_copy(&set->arena, from, strlen(from)) : NULL;

	if (copy)
		*to = copy;
	return copy || !from;
}

static const char *copy_name(struct binaries *set, struct span name)
{
	char *copy = arena_alloc(&set->arena, padded_name_size(name.size));

	if (copy && name.size)
		put_bytes(copy, name.data, name.size);
	return copy;
}

static struct binary *intern(struct binaries *set, struct span name, const struct binary_key *key,
			     struct binary_declaration *declaration)
{
	u64 hash = hash_bytes(name.data, name.size) ^ hash_u64(hash_bytes(key, sizeof(*key)));
	struct binary *first = idmap_get(&set->by_hash, hash);

	for (struct binary *binary = first; binary; binary = binary->same_hash)
		if (!memcmp(&binary->key, key, sizeof(*key)) && name.size == binary->name_size &&
		    !memcmp(name.data, binary->name, name.size))
			return binary;

	struct binary *binary = arena_alloc(&set->arena, sizeof(*binary));
	const char *copy = copy_name(set, name);

	if (!binary || !copy)
		return NULL;
	*binary = (struct binary){
		.set = set,
		.same_hash = first,
		.key = *key,
		.name = copy,
		.name_size = name.size,
		.shown_name = copy,
		.declaration = declaration ?: &binary->own,
		.loading = PTHREAD_MUTEX_INITIALIZER,
		.extending = PTHREAD_MUTEX_INITIALIZER,
	};
	return vec_push(&set->all, binary) && idmap_put(&set->by_hash, hash, binary) ? binary
										     : NULL;
}

/* The binary that is known by its name alone. */
static struct binary *intern_name(struct binaries *set, struct span name, enum binary_kind kind)
{
	return intern(set, name, &(struct binary_key){ .kind = kind }, NULL);
}

/* Zero for a pipe. */
static s64 last_written(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	return nsec_of(status.st_mtim);
}

static bool configure(struct binaries *set, const struct binaries_options *options)
{
	struct search_config *config = &set->config;
	const char *cache = options->build_id_cache, *home = getenv("HOME");
	char in_home[PATH_MAX];

	if (!options->no_demangle)
		set->demangle = options->signatures ? buf_demangle_signature : buf_demangle;
	config->sees_recorded_files = !options->symfs && running_host_is(options->hostname);
	config->ended = options->recording_fd ? last_written(*options->recording_fd) : 0;
	config->out_of_memory = &set->out_of_memory;
	if (!debuginfod_new(&config->servers, &set->out_of_memory) ||
	    !copy_string(set, &config->vmlinux, options->vmlinux) ||
	    !copy_string(set, &config->symfs, options->symfs) ||
	    !copy_string(set, &config->kallsyms, options->kallsyms) ||
	    !copy_string(set, &config->kcore_dir, options->kcore_dir))
		return false;
	if (!cache && config->symfs) {
		cache = "/.debug";
		config->cache_root = config->symfs;
	} else if (!cache && home && snprintf(in_home, PATH_MAX, "%s/.debug", home) < PATH_MAX) {
		cache = in_home;
	}
	return copy_string(set, &config->cache, cache);
}

struct binaries *binaries_new(const struct binaries_options *options)
{
	struct binaries *set = malloc(sizeof(*set));

	if (!set)
		return NULL;
	*set = (struct binaries){ .lock = PTHREAD_MUTEX_INITIALIZER };
	elf_version(EV_CURRENT);
	set->kernel = intern_name(set, span_of(KERNEL_NAME), BINARY_KERNEL);
	set->kallsyms = intern_name(set, span_of(KERNEL_NAME), BINARY_KALLSYMS);
	if (set->kernel && set->kallsyms && configure(set, options))
		return set;
	binaries_free(set);
	return NULL;
}

void binaries_free(struct binaries *set)
{
	if (!set)
		return;
	vec_for_each(binary, &set->all)
		binary_unload(*binary);
	vec_free(&set->all);
	vec_free(&set->listed_modules.list);
	vec_free(&set->layout.modules.list);
	debuginfod_free(set->config.servers);
	idmap_free(&set->by_hash);
	arena_free(&set->arena);
	free(set);
}

bool binaries_set_system(struct binaries *set, const char *release, const char *machine)
{
	pthread_mutex_lock(&set->lock);

	bool copied = copy_string(set, &set->config.release, release) &&
		      copy_string(set, &set->config.machine, machine);

	pthread_mutex_unlock(&set->lock);
	return copied;
}

/* "[nf_nat]" from itself or from ".../nf-nat.ko.xz". Empty if `name` is not of a module. */
static struct span module_name(struct span name, char out[MODULE_NAME_SIZE])
{
	if (span_starts_with(name, "["))
		return span_starts_with(name, KERNEL_NAME) ? (struct span){ 0 } : name;

	struct span base = name;

	span_split_last(&name, '/', &base);

	const u8 *end = memmem(base.data, base.size, ".ko", strlen(".ko"));

	if (!end)
		return (struct span){ 0 };
	snprintf(out, MODULE_NAME_SIZE, "[%.*s]", (int)(end - base.data), (const char *)base.data);
	for (char *dash = out; (dash = strchr(dash, '-'));)
		*dash = '_';
	return span_of(out);
}

/* Notes the id, if there is one, and the path of a module or vmlinux, if `name` is that. */
static bool declare(struct binary *binary, struct span name, const struct build_id *id)
{
	struct binary_declaration *declaration = binary->declaration;
	struct binaries *set = binary->set;
	const char *path = declaration->path;

	if (span_starts_with(name, "/") && !span_equals(name, path ?: binary->name)) {
		path = copy_name(set, name);
		if (!path)
			return false;
	}
	pthread_mutex_lock(&set->lock);
	declaration->path = path;
	if (id->size) {
		declaration->has_several_ids |=
			declaration->build_id.size && !build_id_equal(id, &declaration->build_id);
		declaration->build_id = *id;
	}
	pthread_mutex_unlock(&set->lock);
	return true;
}

static enum binary_kind file_kind(struct span name)
{
	return span_starts_with(name, "[vdso") ? BINARY_VDSO : BINARY_FILE;
}

/* Up to the first NUL, and never NULL. */
static struct span clean_name(struct span name)
{
	return name.size ? span_of_string(name.data, name.size) : span_of("");
}

bool binaries_declare(struct binaries *set, struct span name, const struct build_id *id,
		      bool kernel)
{
	char buffer[MODULE_NAME_SIZE];
	struct binary *binary = set->kernel;

	name = clean_name(name);

	struct span module = module_name(name, buffer);

	if (!kernel || file_kind(name) == BINARY_VDSO)
		binary = intern_name(set, name, file_kind(name));
	else if (module.size)
		binary = intern_name(set, module, BINARY_MODULE);
	else if (!span_starts_with(name, "/") && !span_starts_with(name, KERNEL_NAME) &&
		 !span_starts_with(name, "vmlinux"))
		return true; /* such as a BPF program */
	if (!binary || !declare(binary, name, id))
		return false;
	/* perf shows the path of a module or vmlinux only if it has a build id. */
	if (binary->declaration->path)
		binary->shown_name = binary->declaration->path;
	return true;
}

static struct binary *get_kernel(struct binaries *set, struct span name,
				 const struct mapped_file *file)
{
	struct kernel_reference reference = { .address = file->pgoff };
	size_t skip = strlen(KERNEL_NAME);

	if (name.size > skip && name.size - skip < sizeof(reference.name)) {
		memcpy(reference.name, name.data + skip, name.size - skip);
		pthread_mutex_lock(&set->lock);
		set->layout.reference = reference;
		pthread_mutex_unlock(&set->lock);
	}
	return declare(set->kernel, name, &file->build_id) ? set->kernel : NULL;
}

static bool add_to_layout(struct binaries *set, const struct binary *module)
{
	struct module_extent extent = { .first = module->key.start,
					.last = module->key.start + module->key.size - 1 };

	snprintf(extent.name, sizeof(extent.name), "%s", module->name);
	pthread_mutex_lock(&set->lock);

	bool added = vec_push(&set->layout.modules.list, extent);

	pthread_mutex_unlock(&set->lock);
	return added;
}

static struct binary *get_in_kernel(struct binaries *set, struct span name,
				    const struct mapped_file *file)
{
	if (span_starts_with(name, KERNEL_NAME))
		return get_kernel(set, name, file);

	char buffer[MODULE_NAME_SIZE];
	struct span module = module_name(name, buffer);

	/* Such as the entry trampolines of x86-64. */
	if (!module.size)
		return set->kernel;

	struct binary *named = intern_name(set, module, BINARY_MODULE);
	struct binary_key key = { file->start, file->size, .build_id = file->build_id,
				  .kind = BINARY_MODULE };

	if (!named || !declare(named, name, &(struct build_id){ 0 }))
		return NULL;

	size_t known = set->all.count;
	struct binary *binary = intern(set, module, &key, named->declaration);

	if (!binary || (set->all.count > known && !add_to_layout(set, binary)))
		return NULL;
	binary->shown_name = binary_name(named);
	return binary;
}

static bool is_anonymous(struct span name)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",	  "/anon_hugepage",
						"[anon:", "[anon_shmem:", "[stack",
						"[heap]", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (span_starts_with(name, prefixes[i]))
			return true;
	return !name.size;
}

/* A file in memory. A JIT may keep its code in one, to map it twice; a loader, a whole program. */
static bool is_memory_file(struct span name, bool shared)
{
	return span_starts_with(name, "/memfd:") || span_starts_with(name, "/dev/ashmem/") ||
	       (shared && (span_starts_with(name, "/dev/shm/") ||
			   memmem(name.data, name.size, DELETED, strlen(DELETED))));
}

/* Only the address tells that a process has the 32-bit vDSO. */
static bool is_vdso32(const struct binaries *set, const struct mapped_file *file)
{
	return file->start && file->start <= UINT32_MAX && set->config.machine &&
	       !strcmp(set->config.machine, "x86_64");
}

static struct binary *note_mapping(struct binary *binary, const struct mapped_file *file)
{
	if (binary && file->executable && !binary->mapping.size) {
		pthread_mutex_lock(&binary->set->lock);
		binary->mapping =
			(struct code_mapping){ file->start, file->size, file->pgoff, file->pid };
		pthread_mutex_unlock(&binary->set->lock);
	}
	return binary;
}

static struct binary *get_perf_map(struct binaries *set, u32 pid, struct binary *parent)
{
	const struct binary_key key = { .parent = parent, .kind = BINARY_PERF_MAP };
	const struct mapped_file anywhere = { .size = UINT64_MAX, .pid = pid, .executable = true };
	char path[sizeof("/tmp/perf--2147483648.map")];

	snprintf(path, sizeof(path), PERF_MAP_PATH, (s32)pid);
	return note_mapping(intern(set, span_of(path), &key, NULL), &anywhere);
}

static struct binary *intern_inode(struct binary *named, const struct file_inode *inode,
				   u64 generation)
{
	const struct binary_key key = { .inode = inode->number,
					.generation = generation,
					.kind = BINARY_FILE };
	struct binary *binary = intern(named->set, span_of(named->name), &key, named->declaration);

	if (binary && !binary->inode.number)
		binary->inode = *inode;
	return binary;
}

/* One path can be several files in turn, or at once in containers. */
static struct binary *get_by_inode(struct binary *named, const struct file_inode *inode)
{
	/* On another host inodes cannot be checked, so all lead to one file. It is loaded once. */
	if (!named->set->config.sees_recorded_files)
		return intern_inode(named, &(const struct file_inode){ .number = 1 }, 0);

	struct binary *first = intern_inode(named, inode, 0);

	/* perf does not know the generation of what was mapped before it started. */
	if (!first || !inode->generation)
		return first;
	if (!first->generation)
		first->generation = inode->generation;
	return first->generation == inode->generation
		       ? first
		       : intern_inode(named, inode, inode->generation);
}

struct binary *binaries_get(struct binaries *set, const struct mapped_file *file)
{
	struct span name = clean_name(file->name);

	if (file->kernel)
		return get_in_kernel(set, name, file);
	if (is_anonymous(name))
		return file->executable ? get_perf_map(set, file->pid, NULL)
					: intern_name(set, name, BINARY_DATA);
	if (span_equals(name, "[vdso]") && is_vdso32(set, file))
		name = span_of("[vdso32]");

	struct binary_key key = { .build_id = file->build_id, .kind = file_kind(name) };
	struct binary *binary = intern(set, name, &key, NULL);

	if (!binary || key.kind == BINARY_VDSO || file->build_id.size)
		return note_mapping(binary, file);
	if (file->executable && is_memory_file(name, file->shared) &&
	    !binary->declaration->build_id.size)
		return get_perf_map(set, file->pid, NULL);
	return note_mapping(file->inode.number ? get_by_inode(binary, &file->inode) : binary, file);
}

bool binary_is_perf_map(const struct binary *binary)
{
	return binary->key.kind == BINARY_PERF_MAP;
}

struct binary *binaries_get_forked_perf_map(struct binary *inherited, u32 pid)
{
	struct binary *oldest = inherited;
	unsigned int depth = 1;

	for (; oldest->key.parent; oldest = oldest->key.parent)
		depth++;
	return get_perf_map(inherited->set, pid, depth < PERF_MAP_DEPTH_MAX ? inherited : oldest);
}

const struct jitdump *binaries_read_jitdump(struct binary *file,
					    const struct recording_clock *clock)
{
	if (file->jitdump)
		return file->jitdump;

	struct jitdump *dump = arena_alloc(&file->set->arena, sizeof(*dump));

	file->jitdump = dump;
	if (!dump || !jitdump_read(dump, binary_code(file)->file))
		return NULL;
	if (!jitdump_convert_times(dump, clock))
		binary_note_problem(file, "its times are not the recording's, so code that was "
					  "replaced has no names; record with -k monotonic");
	if (*dump->problem)
		binary_note_problem(file, dump->problem);
	return dump;
}

struct binary *binaries_get_jit_function(struct binary *file, u32 number)
{
	const struct binary_key key = { number, file->jitdump->functions.items[number].size,
					.parent = file, .kind = BINARY_JIT_FUNCTION };
	struct binary *binary = intern(file->set, span_of(""), &key, NULL);

	if (binary)
		binary->shown_name = file->name;
	return binary;
}

struct binary *binaries_get_ksymbol(struct binaries *set, const struct mapped_file *symbol)
{
	struct binary_key key = { symbol->start, symbol->size, .kind = BINARY_KSYMBOL };

	return intern(set, clean_name(symbol->name), &key, NULL);
}

struct binary *binaries_kernel(const struct binaries *set)
{
	return set->kernel;
}

u64 binaries_kernel_address(const struct binaries *set, const char *name)
{
	return symbol_table_start_of(binary_symbols(set->kernel)->table, name);
}

bool binaries_out_of_memory(const struct binaries *set)
{
	return set->out_of_memory;
}

void binary_note_out_of_memory(struct binary *binary)
{
	binary->set->out_of_memory = true;
}
