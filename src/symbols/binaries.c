// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/binary.h"

#include <stdio.h>

#define KERNEL_NAME "[kernel.kallsyms]"

static struct span span_of(const char *text)
{
	return (struct span){ (const u8 *)text, strlen(text) };
}

static bool starts_with(struct span text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}

static bool copy_string(struct binaries *set, const char **to, const char *from)
{
	const char *copy = from ? arena_copy(&set->arena, from, strlen(from)) : NULL;

	if (copy)
		*to = copy;
	return copy || !from;
}

static struct binary *intern(struct binaries *set, struct span name, const struct binary_key *key,
			     struct binary_declaration *declaration)
{
	u64 hash = hash_bytes(name.data, name.size) ^ hash_u64(hash_bytes(key, sizeof(*key)));
	struct binary *first = idmap_get(&set->by_hash, hash);

	for (struct binary *binary = first; binary; binary = binary->same_hash)
		if (!memcmp(&binary->key, key, sizeof(*key)) && span_equals(name, binary->name))
			return binary;

	struct binary *binary = arena_alloc(&set->arena, sizeof(*binary));
	const char *copy = arena_copy(&set->arena, name.data, name.size);

	if (!binary || !copy)
		return NULL;
	*binary = (struct binary){
		.set = set,
		.same_hash = first,
		.key = *key,
		.name = copy,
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

static bool set_paths(struct binaries *set, const struct binaries_options *options)
{
	struct search_paths *paths = &set->paths;
	const char *cache = options->build_id_cache, *home = getenv("HOME");
	char in_home[PATH_MAX];

	if (!copy_string(set, &paths->symfs, options->symfs) ||
	    !copy_string(set, &paths->kallsyms, options->kallsyms) ||
	    !copy_string(set, &paths->kcore_dir, options->kcore_dir))
		return false;
	if (!cache && paths->symfs) {
		cache = "/.debug";
		paths->cache_root = paths->symfs;
	} else if (!cache && home && snprintf(in_home, PATH_MAX, "%s/.debug", home) < PATH_MAX) {
		cache = in_home;
	}
	return copy_string(set, &paths->cache, cache);
}

struct binaries *binaries_new(const struct binaries_options *options)
{
	struct binaries *set = malloc(sizeof(*set));

	if (!set)
		return NULL;
	*set = (struct binaries){ .lock = PTHREAD_MUTEX_INITIALIZER };
	elf_version(EV_CURRENT);
	set->kernel = intern_name(set, span_of(KERNEL_NAME), BINARY_KERNEL);
	if (set->kernel && set_paths(set, options))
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
	idmap_free(&set->by_hash);
	arena_free(&set->arena);
	free(set);
}

bool binaries_set_system(struct binaries *set, const char *release, const char *machine)
{
	pthread_mutex_lock(&set->lock);

	bool copied = copy_string(set, &set->paths.release, release) &&
		      copy_string(set, &set->paths.machine, machine);

	pthread_mutex_unlock(&set->lock);
	return copied;
}

/* "[nf_nat]" from itself or from ".../nf-nat.ko.xz". Empty if `name` is not of a module. */
static struct span module_name(struct span name, char out[MODULE_NAME_SIZE])
{
	if (starts_with(name, "["))
		return starts_with(name, KERNEL_NAME) ? (struct span){ 0 } : name;

	const u8 *slash = memrchr(name.data, '/', name.size);
	const u8 *base = slash ? slash + 1 : name.data;
	const u8 *end = memmem(base, (size_t)(name.data + name.size - base), ".ko", strlen(".ko"));

	if (!end)
		return (struct span){ 0 };
	snprintf(out, MODULE_NAME_SIZE, "[%.*s]", (int)(end - base), (const char *)base);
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

	if (starts_with(name, "/") && !span_equals(name, path ?: binary->name)) {
		path = arena_copy(&set->arena, name.data, name.size);
		if (!path)
			return false;
	}
	pthread_mutex_lock(&set->lock);
	declaration->path = path;
	if (id->size)
		declaration->build_id = *id;
	pthread_mutex_unlock(&set->lock);
	return true;
}

static enum binary_kind file_kind(struct span name)
{
	return starts_with(name, "[vdso") ? BINARY_VDSO : BINARY_FILE;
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
	else if (!starts_with(name, "/") && !starts_with(name, KERNEL_NAME) &&
		 !starts_with(name, "vmlinux"))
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
		set->reference = reference;
		pthread_mutex_unlock(&set->lock);
	}
	return declare(set->kernel, name, &file->build_id) ? set->kernel : NULL;
}

static struct binary *get_in_kernel(struct binaries *set, struct span name,
				    const struct mapped_file *file)
{
	if (starts_with(name, KERNEL_NAME))
		return get_kernel(set, name, file);

	char buffer[MODULE_NAME_SIZE];
	struct span module = module_name(name, buffer);

	/* Such as the entry trampolines of x86-64. */
	if (!module.size)
		return set->kernel;

	struct binary *named = intern_name(set, module, BINARY_MODULE);
	struct binary_key key = { file->start, file->size, file->build_id, BINARY_MODULE, 0 };

	if (!named || !declare(named, name, &(struct build_id){ 0 }))
		return NULL;

	struct binary *binary = intern(set, module, &key, named->declaration);

	if (binary)
		binary->shown_name = binary_name(named);
	return binary;
}

static bool is_anonymous(struct span name)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "[anon:",
						"[stack", "[heap]",    "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return !name.size;
}

/* Only the address tells that a process has the 32-bit vDSO. */
static bool is_vdso32(const struct binaries *set, const struct mapped_file *file)
{
	return file->start && file->start <= UINT32_MAX && set->paths.machine &&
	       !strcmp(set->paths.machine, "x86_64");
}

struct binary *binaries_get(struct binaries *set, const struct mapped_file *file)
{
	struct span name = clean_name(file->name);
	char perf_map[sizeof("/tmp/perf--2147483648.map")];

	if (file->kernel)
		return get_in_kernel(set, name, file);
	if (is_anonymous(name) && !file->executable)
		return intern_name(set, name, BINARY_DATA);
	if (is_anonymous(name)) {
		snprintf(perf_map, sizeof(perf_map), "/tmp/perf-%d.map", (s32)file->pid);
		return intern_name(set, span_of(perf_map), BINARY_JIT);
	}
	if (span_equals(name, "[vdso]") && is_vdso32(set, file))
		name = span_of("[vdso32]");

	struct binary_key key = { .build_id = file->build_id, .kind = file_kind(name) };

	return intern(set, name, &key, NULL);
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

bool binaries_out_of_memory(const struct binaries *set)
{
	return set->out_of_memory;
}

void binary_note_out_of_memory(struct binary *binary)
{
	binary->set->out_of_memory = true;
}

static int compare_problems(const void *left, const void *right)
{
	const struct binary_problem *a = left, *b = right;

	return strcmp(a->name, b->name) ?:
		       memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_MAX) ?:
					   strcmp(a->reason, b->reason);
}

void binary_add_cost(struct binary *binary, u64 bytes)
{
	binary->cost += bytes;
}

void binary_add_samples(struct binary *binary, u64 count)
{
	binary->samples += count;
}

bool binaries_list_problems(const struct binaries *set,
			    void (*report)(void *ctx, const struct binary_problem *problem),
			    void *ctx)
{
	VEC(struct binary_problem) problems = { 0 };

	vec_for_each(binary, &set->all) {
		const char *reason = binary_problem(*binary);

		if (reason && !vec_push(&problems, (struct binary_problem){
							   *binary, binary_name(*binary),
							   binary_build_id(*binary), reason,
							   (*binary)->cost, (*binary)->samples })) {
			vec_free(&problems);
			return false;
		}
	}
	vec_sort(&problems, compare_problems);
	vec_for_each(problem, &problems) {
		if (problem == vec_last(&problems) || compare_problems(problem, problem + 1))
			report(ctx, problem);
		else
			problem[1].cost += problem->cost;
	}
	vec_free(&problems);
	return true;
}
