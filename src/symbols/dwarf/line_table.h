/* SPDX-License-Identifier: GPL-2.0-only */
/* One unit's part of .debug_line: its source files, and the line of each address. */
#ifndef PTD_SYMBOLS_DWARF_LINE_TABLE_H
#define PTD_SYMBOLS_DWARF_LINE_TABLE_H

#include "symbols/dwarf/unit.h"

/* A file, or a directory. */
struct line_file {
	struct dwarf_value name;
	u64 directory;
	const char *path; /* once it was asked for */
};

struct line_files {
	VEC(struct line_file) list;
};

/* Zero it, and set the first three members. */
struct line_table {
	const struct dwarf_unit *unit;
	struct dwarf_value compilation_dir; /* zeroed if there is none */
	u64 offset;
	bool is_read;
	struct line_files directories;
	struct line_files files;
	struct range_map lines; /* to a file's index in the upper half, and a line in the lower */
};

/* Reads no further than `limit`, where the next table starts. */
void line_table_read(struct line_table *table, u64 limit);
void line_table_free(struct line_table *table);

/* False if the address has no line. */
bool line_table_find(const struct line_table *table, u64 address, u32 *file, u32 *line);

/* NULL if there is no such file. The path lasts as long as the unit. */
const char *line_table_path(struct line_table *table, u32 file);

#endif
