/* SPDX-License-Identifier: GPL-2.0-only */
/* The other files that a binary's DWARF refers to: what dwz moved out, and split units. */
#ifndef PTD_SYMBOLS_DWARF_LINKED_FILES_H
#define PTD_SYMBOLS_DWARF_LINKED_FILES_H

#include "symbols/binaries.h"
#include "symbols/dwarf/unit.h"

/* Zero it, and set the first two members. */
struct linked_files {
	struct binary *binary;
	struct dwarf_outcome *outcome;
	bool has_tried_package;
	VEC(struct dwarf_file *) files;
	struct idmap seen;	  /* by device and inode, so that no file is read twice */
	struct idmap split_units; /* by id */
};

/* Sets the supplement of the file, which lies at `path`, if it names one and that is found. */
void linked_files_find_supplement(struct linked_files *linked, struct dwarf_file *file,
				  const char *path);

/* The unit that a skeleton stands for, with its root read, or NULL. */
struct dwarf_unit *linked_files_find_split_unit(struct linked_files *linked,
						const struct dwarf_unit *skeleton,
						const struct dwarf_entry *root);

void linked_files_free(struct linked_files *linked);

#endif
