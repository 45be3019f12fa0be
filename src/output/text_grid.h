/* SPDX-License-Identifier: GPL-2.0-only */
/* Cells of text in aligned columns: numbers on the left, then names, which can be cut to fit. */
#ifndef PTD_OUTPUT_TEXT_GRID_H
#define PTD_OUTPUT_TEXT_GRID_H

#include "base/vec.h"
#include "output/document.h"

#define GRID_COLUMNS_MAX 32

/* A zeroed grid is empty. The first row gives the number of columns. */
struct text_grid {
	struct buf text;   /* append a cell here, in UTF-8 without control characters, and end it */
	struct buf folded; /* one name, shortened */
	VEC(size_t) ends;
	size_t column, columns;
	size_t widths[GRID_COLUMNS_MAX];
	bool is_name[GRID_COLUMNS_MAX];
};

/* A number is set to the right of its column, and a name to the left. */
void grid_end_number(struct text_grid *grid);
void grid_end_name(struct text_grid *grid);
void grid_end_row(struct text_grid *grid);

/* Prints the rows and frees them. `width` is the terminal's, or zero to cut nothing. */
void grid_print(struct text_grid *grid, size_t width, struct document *out);

/* Appends one line, cut to `width` unless that is zero. */
void print_fitted_line(struct buf *out, struct span text, size_t width);

#endif
