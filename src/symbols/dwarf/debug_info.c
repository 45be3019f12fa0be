// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/debug_info.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/binary.h"
#include "symbols/dwarf/frame_table.h"
#include "symbols/dwarf/position_cache.h"
#include "symbols/dwarf/range_map.h"
#include "symbols/dwarf/source_index.h"
#include "symbols/plt.h"

/* Each is read on first use, since most runs need only some, and a debug file may be a download. */
enum debug_part {
	DEBUG_EH_FRAME,
	DEBUG_DEBUG_FRAME,
	DEBUG_SOURCES,
	DEBUG_PARTS,
};

struct debug_info {
	struct binary_extension extension;
	struct position_cache rules;
	struct position_cache places[2]; /* without lines, and with them */
	atomic_bool has_read[DEBUG_PARTS];

	pthread_mutex_t lock; /* for the rest */
	struct dwarf_outcome outcome;
	struct arena arena;
	bool has_image;
	struct range_map addresses[DEBUG_PARTS]; /* from positions to what to add for an address */
	struct range_map plts;
	struct frame_table *eh_frame;
	struct frame_table *debug_frame;
	struct source_index *sources;
};

static void free_info(struct binary_extension *extension)
{
	struct debug_info *info = container_of(extension, struct debug_info, extension);

	for (size_t part = 0; part < DEBUG_PARTS; part++)
		range_map_free(&info->addresses[part]);
	range_map_free(&info->plts);
	frame_table_free(info->eh_frame);
	frame_table_free(info->debug_frame);
	source_index_free(info->sources);
	arena_free(&info->arena);
	free(info);
}

static struct binary_extension *new_info(struct binary *binary UNUSED)
{
	struct debug_info *info = malloc(sizeof(*info));

	if (!info)
		return NULL;
	*info = (struct debug_info){ .extension.free = free_info,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	return &info->extension;
}

/* NULL if memory ran out. */
static struct debug_info *info_of(struct binary *binary)
{
	struct binary_extension *extension = binary_extension(binary, new_info);

	return extension ? container_of(extension, struct debug_info, extension) : NULL;
}

/* NULL if memory ran out. */
static const char *describe_problem(struct debug_info *info)
{
	const struct dwarf_outcome *outcome = &info->outcome;
	char text[80];

	if (!outcome->damaged_section)
		return outcome->lacks_supplement ? "the debug file that dwz split off is missing"
						 : "a .dwo file is missing, or of another build";
	snprintf(text, sizeof(text), "%s is damaged at offset 0x%" PRIx64, outcome->damaged_section,
		 outcome->damaged_offset);
	return arena_copy(&info->arena, text, strlen(text));
}

static void unlock_info(struct binary *binary, struct debug_info *info)
{
	if (info->outcome.has_new_problem) {
		const char *problem = describe_problem(info);

		if (got_memory(&info->outcome, problem))
			binary_note_problem(binary, problem);
		info->outcome.has_new_problem = false;
	}
	if (info->outcome.out_of_memory)
		binary_note_out_of_memory(binary);
	pthread_mutex_unlock(&info->lock);
}

/* `shift` leads from the image's addresses to those of the file that holds the part. */
static bool read_addresses(struct range_map *addresses, const struct binary_elf *files, u64 shift)
{
	if (files->by_address)
		return range_map_add(addresses, 0, UINT64_MAX, shift - files->shift);
	vec_for_each(segment, files->image.elf ? &files->image.segments : &files->debug.segments)
		if (!range_map_add(addresses, segment->offset, segment->offset + segment->file_size,
				   segment->address - segment->offset + shift))
			return false;
	return range_map_finish(addresses);
}

static bool read_plts(struct range_map *plts, const struct elf_file *image)
{
	struct elf_section section;

	for (size_t i = 0; i < PLT_SECTIONS; i++)
		if (elf_section_named(image, plt_sections[i], &section) &&
		    !range_map_add(plts, section.header.sh_addr,
				   section.header.sh_addr + section.header.sh_size, 0))
			return false;
	return range_map_finish(plts);
}

/* False if the file lacks the part. */
static bool read_part_from(struct binary *binary, struct debug_info *info, enum debug_part part,
			   const struct elf_file *file, const char *path)
{
	if (!file->elf)
		return false;
	switch (part) {
	case DEBUG_EH_FRAME:
		info->has_image = true;
		got_memory(&info->outcome, read_plts(&info->plts, file));
		info->eh_frame = frame_table_new(file, SECTION_EH_FRAME, &info->outcome);
		return true;
	case DEBUG_DEBUG_FRAME:
		info->debug_frame = frame_table_new(file, SECTION_FRAME, &info->outcome);
		return info->debug_frame;
	default:
		info->sources = source_index_new(binary, file, path, &info->outcome);
		return info->sources;
	}
}

static void read_part(struct binary *binary, struct debug_info *info, enum debug_part part)
{
	struct range_map *addresses = &info->addresses[part];
	struct jit_unwinding jit;
	struct binary_elf files;

	if (part == DEBUG_EH_FRAME && binary_jit_unwinding(binary, &jit)) {
		info->eh_frame = frame_table_of_jit(&jit, &info->outcome);
		got_memory(&info->outcome, range_map_add(addresses, 0, UINT64_MAX, 0));
	} else if (binary_elf_open(binary, part != DEBUG_EH_FRAME, &files)) {
		if (read_part_from(binary, info, part, &files.image, files.image_path))
			got_memory(&info->outcome, read_addresses(addresses, &files, 0));
		else if (read_part_from(binary, info, part, &files.debug, files.debug_path))
			got_memory(&info->outcome,
				   read_addresses(addresses, &files, files.debug_shift));
		binary_elf_close(&files);
	}
	info->has_read[part] = true;
}

/* Reads the part if need be. False if it is missing, or the position has no address. */
static bool address_in(struct binary *binary, struct debug_info *info, enum debug_part part,
		       u64 position, u64 *address)
{
	if (!info->has_read[part])
		read_part(binary, info, part);

	const struct numbered_range *range = range_map_find(&info->addresses[part], position);

	*address = range ? position + range->number : 0;
	return range;
}

static struct frame_lookup look_up_rule(struct binary *binary, struct debug_info *info,
					u64 position)
{
	struct frame_lookup found = { .origin = CODE_IN_MISSING_FILE };
	bool in_plt = false;
	u64 address;

	if (address_in(binary, info, DEBUG_EH_FRAME, position, &address)) {
		found.rule = frame_table_find(info->eh_frame, address);
		in_plt = range_map_find(&info->plts, address);
	}
	if (!found.rule && !in_plt &&
	    address_in(binary, info, DEBUG_DEBUG_FRAME, position, &address))
		found.rule = frame_table_find(info->debug_frame, address);
	if (binary_is_jit(binary))
		found.origin = CODE_IN_JITDUMP;
	else if (info->has_image)
		found.origin = in_plt ? CODE_IN_PLT : CODE_IN_FILE;
	return found;
}

struct frame_lookup binary_find_frame_rule(struct binary *binary, u64 position)
{
	if (binary->key.kind == BINARY_PERF_MAP)
		return (struct frame_lookup){ .origin = CODE_ANONYMOUS };

	struct debug_info *info = binary->key.kind == BINARY_DATA ? NULL : info_of(binary);

	if (!info)
		return (struct frame_lookup){ .origin = CODE_NONE };

	const struct frame_lookup *known = position_cache_get(&info->rules, position);

	if (known)
		return *known;
	pthread_mutex_lock(&info->lock);

	struct frame_lookup found = look_up_rule(binary, info, position);

	got_memory(&info->outcome,
		   position_cache_add(&info->rules, &info->arena, position, &found, sizeof(found)));
	unlock_info(binary, info);
	return found;
}

/* NULL unless the binary has DWARF that describes its source. */
static struct debug_info *info_with_sources(struct binary *binary)
{
	struct debug_info *info =
		binary->lacks_sources || binary_is_jit(binary) ? NULL : info_of(binary);

	if (info && unlikely(!info->has_read[DEBUG_SOURCES])) {
		pthread_mutex_lock(&info->lock);
		if (!info->has_read[DEBUG_SOURCES])
			read_part(binary, info, DEBUG_SOURCES);
		binary->lacks_sources = !info->sources;
		unlock_info(binary, info);
	}
	return info && info->sources ? info : NULL;
}

bool binary_has_sources(struct binary *binary, u64 first, u64 last)
{
	const struct debug_info *info = info_with_sources(binary);

	if (!info)
		return false;

	const struct numbered_range *segment =
		range_map_find(&info->addresses[DEBUG_SOURCES], first);

	return !segment || last >= segment->end ||
	       source_index_covers(info->sources, first + segment->number, last + segment->number);
}

const struct position_cache *binary_known_sources(struct binary *binary)
{
	const struct debug_info *info = info_with_sources(binary);

	return info ? &info->places[false] : NULL;
}

struct source_place binary_find_source(struct binary *binary, u64 position, bool with_lines)
{
	struct debug_info *info = info_with_sources(binary);
	struct source_place place = { 0 };
	u64 address;

	if (!info) {
		if (with_lines)
			binary_jit_line(binary, position, &place.line.file, &place.line.line);
		return place;
	}

	struct position_cache *places = &info->places[with_lines];
	const struct source_place *known = position_cache_get(places, position);

	if (known)
		return *known;
	pthread_mutex_lock(&info->lock);
	if (address_in(binary, info, DEBUG_SOURCES, position, &address))
		place = source_index_find(info->sources, address, with_lines);
	got_memory(&info->outcome,
		   position_cache_add(places, &info->arena, position, &place, sizeof(place)));
	unlock_info(binary, info);
	return place;
}
