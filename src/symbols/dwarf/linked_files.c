// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/linked_files.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/span.h"
#include "symbols/binary_elf.h"

/* NULL if there is no such file, or it was opened before. The rest as binary_open_linked(). */
static struct dwarf_file *open_new(struct linked_files *linked, const char *path,
				   const char *beside, const struct build_id *id)
{
	struct dwarf_file *file = NULL;
	struct elf_file elf;
	struct stat status = { 0 };

	if (!binary_open_linked(linked->binary, path, beside, id, &elf))
		return NULL;
	fstat(elf.fd, &status);

	u64 key = hash_u64(status.st_dev) ^ status.st_ino;

	if (!idmap_get(&linked->seen, key) &&
	    got_memory(linked->outcome, idmap_put(&linked->seen, key, linked) &&
						vec_reserve(&linked->files, 1) &&
						(file = calloc(1, sizeof(*file))))) {
		linked->files.items[linked->files.count++] = file;
		sections_open(&file->sections, &elf, SOURCE_SECTIONS, linked->outcome);
	}
	elf_file_close(&elf);
	return file;
}

/* DWARF 5's .debug_sup, which both files have: a path, and a checksum that they share. */
static const char *read_sup(struct dwarf_file *file, struct span *checksum)
{
	struct cursor c = section_cursor(&file->sections, SECTION_SUP, 0, UINT64_MAX);

	cursor_take(&c, sizeof(u16) + sizeof(u8)); /* the version, and which of the two this is */

	const char *path = cursor_string(&c);

	*checksum = cursor_span(&c, cursor_uleb(&c));
	return c.overran ? NULL : path;
}

static struct dwarf_file *open_sup(struct linked_files *linked, struct dwarf_file *file,
				   const char *beside)
{
	struct span wanted, found;
	const char *path = read_sup(file, &wanted);
	struct dwarf_file *sup = path ? open_new(linked, path, beside, NULL) : NULL;

	return sup && read_sup(sup, &found) && span_same(found, wanted) ? sup : NULL;
}

/* .gnu_debugaltlink: a path, and a build id. */
static struct dwarf_file *open_altlink(struct linked_files *linked, struct dwarf_file *file,
				       const char *beside)
{
	struct cursor c = section_cursor(&file->sections, SECTION_ALTLINK, 0, UINT64_MAX);
	const char *path = cursor_string(&c);
	struct build_id id = { .size = (u8)MIN(cursor_left(&c), sizeof(id.bytes)) };

	memcpy(id.bytes, c.next, id.size);
	return id.size ? open_new(linked, path, beside, &id) : NULL;
}

void linked_files_find_supplement(struct linked_files *linked, struct dwarf_file *file,
				  const char *path)
{
	if (file->sections.list[SECTION_ALTLINK].size)
		file->supplement = open_altlink(linked, file, path);
	else if (file->sections.list[SECTION_SUP].size)
		file->supplement = open_sup(linked, file, path);
	else
		return;
	if (!file->supplement)
		note_lack(linked->outcome, &linked->outcome->lacks_supplement);
}

PRINTF(2) static void add_split_file(struct linked_files *linked, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	struct dwarf_file *file = length < PATH_MAX ? open_new(linked, path, NULL, NULL) : NULL;
	struct dwarf_entry root;

	if (!file)
		return;
	file->is_split = true;
	dwarf_file_index(file);
	/* Before DWARF 5, the id is an attribute of the root. */
	vec_for_each(unit, &file->units)
		if (unit->format.version >= 5 || unit_root(unit, &root))
			got_memory(linked->outcome,
				   idmap_get(&linked->split_units, unit->split_id) ||
					   idmap_put(&linked->split_units, unit->split_id, unit));
}

struct dwarf_unit *linked_files_find_split_unit(struct linked_files *linked,
						const struct dwarf_unit *skeleton,
						const struct dwarf_entry *root)
{
	const char *name = entry_string(skeleton, root, AT_DWO_NAME) ?: "";
	const char *directory = entry_string(skeleton, root, AT_COMP_DIR);
	const struct idmap *units = &linked->split_units;
	u64 id = skeleton->split_id;
	struct dwarf_entry split_root;

	if (!linked->has_tried_package)
		add_split_file(linked, "%s.dwp", basename(binary_name(linked->binary)));
	linked->has_tried_package = true;
	if (!idmap_get(units, id) && directory && name[0] != '/')
		add_split_file(linked, "%s/%s", directory, name);
	if (!idmap_get(units, id))
		add_split_file(linked, "%s", name);
	if (!idmap_get(units, id) && basename(name) != name)
		add_split_file(linked, "%s", basename(name));

	struct dwarf_unit *unit = idmap_get(units, id);

	if (!unit)
		note_lack(linked->outcome, &linked->outcome->lacks_split_unit);
	/* A unit serves one skeleton, or many skeletons could each have it read. */
	if (!unit || unit->skeleton || !unit_root(unit, &split_root))
		return NULL;
	unit->skeleton = skeleton;
	return unit;
}

void linked_files_free(struct linked_files *linked)
{
	vec_for_each(file, &linked->files) {
		dwarf_file_close(*file);
		free(*file);
	}
	vec_free(&linked->files);
	idmap_free(&linked->seen);
	idmap_free(&linked->split_units);
}
