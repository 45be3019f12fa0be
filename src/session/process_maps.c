// SPDX-License-Identifier: GPL-2.0-only
#include "session/process_maps.h"

static struct mapping *new_mapping(struct binary *binary, u64 start, u64 size, u64 pgoff,
				   struct arena *arena)
{
	struct mapping *mapping = arena_alloc(arena, sizeof(*mapping));

	if (mapping)
		*mapping = (struct mapping){
			.start = start,
			.end = start + MIN(size, UINT64_MAX - start),
			.bias = binary ? binary_bias(binary, start, pgoff) : 0,
			.binary = binary,
		};
	return mapping;
}

static bool take_snapshot(struct process_maps *space, struct arena *arena)
{
	const struct maps *maps = space->mapped;

	if (space->jitted) {
		maps = maps_overlay(space->jitted, maps, arena);
		if (!maps)
			return false;
	}
	space->maps = maps;
	return true;
}

bool process_maps_add(struct process_maps *space, const struct mapping *mapping,
		      struct arena *arena)
{
	return maps_add(&space->mapped, mapping, arena) && take_snapshot(space, arena);
}

bool process_maps_add_jitted(struct process_maps *space, struct binary *function, u64 start,
			     u64 size, struct arena *arena)
{
	const struct mapping *mapping = new_mapping(function, start, size, 0, arena);

	return mapping && maps_add(&space->jitted, mapping, arena) && take_snapshot(space, arena);
}

/*
 * The first range of anonymous code from `first` on. It has no mapping if it starts after `last`.
 */
static struct mapping_range find_anonymous_code(const struct maps *maps, u64 first, u64 last)
{
	for (;;) {
		struct mapping_range range = maps_find(maps, first);
		const struct binary *binary = range.mapping ? range.mapping->binary : NULL;

		if (binary && binary_is_perf_map(binary))
			return (struct mapping_range){ range.mapping, first, range.last };
		if (range.last >= last)
			return (struct mapping_range){ 0 };
		first = range.last + 1;
	}
}

bool process_maps_map(struct process_maps *space, const struct mapped_file *file,
		      struct binary *binary, struct arena *arena)
{
	struct mapping *mapping = new_mapping(binary, file->start, file->size, file->pgoff, arena);

	if (!mapping || mapping->start == mapping->end)
		return mapping;
	mapping->is_probe_stub = span_equals(file->name, PTW_STUB_MAPPING);
	if (binary && binary_is_perf_map(binary)) {
		const struct mapping *parents =
			find_anonymous_code(space->inherited, mapping->start, mapping->end - 1)
				.mapping;

		/* An mprotect() of inherited code makes a record with the child's pid. */
		if (parents)
			mapping->binary = binaries_get_forked_perf_map(parents->binary, file->pid);
		space->has_anonymous_code = true;
		return mapping->binary && process_maps_add(space, mapping, arena);
	}
	mapping->is_file =
		file->name.size > 1 && file->name.data[0] == '/' && file->name.data[1] != '/';
	/* A library takes the place of code that a JIT had there. */
	if (space->jitted && mapping->is_file && file->executable &&
	    !process_maps_add_jitted(space, NULL, file->start, file->size, arena))
		return false;
	return process_maps_add(space, mapping, arena);
}

/* A child that writes a perf map of its own goes on compiling into the memory that it inherited. */
static bool adopt_anonymous_code(struct process_maps *child, u32 pid, struct arena *arena)
{
	struct mapping_range range = find_anonymous_code(child->inherited, 0, UINT64_MAX);

	if (!range.mapping || !binaries_have_perf_map(range.mapping->binary, pid))
		return true;
	for (; range.mapping;
	     range = find_anonymous_code(child->inherited, range.last + 1, UINT64_MAX)) {
		struct binary *own = binaries_get_forked_perf_map(range.mapping->binary, pid);
		const struct mapping *mapping =
			new_mapping(own, range.first, range.last - range.first + 1, 0, arena);

		if (!own || !mapping || !maps_add(&child->mapped, mapping, arena))
			return false;
	}
	return true;
}

bool process_maps_fork(struct process_maps *child, u32 pid, struct process_maps *parent,
		       struct arena *arena)
{
	*child = (struct process_maps){ .program = child->program + 1 };
	if (!parent)
		return true;
	child->mapped = parent->mapped;
	child->jitted = parent->jitted;
	child->jitdump = parent->jitdump;
	child->has_anonymous_code = parent->has_anonymous_code;
	if (child->has_anonymous_code) {
		child->inherited = child->mapped;
		if (!adopt_anonymous_code(child, pid, arena))
			return false;
	}
	return take_snapshot(child, arena);
}

void process_maps_exec(struct process_maps *space)
{
	*space = (struct process_maps){ .maps = space->mapped,
					.mapped = space->mapped,
					.program = space->program + 1 };
}
