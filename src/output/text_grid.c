// SPDX-License-Identifier: GPL-2.0-only
#include "output/text_grid.h"

#define GAP 2
#define ELLIPSIS ".."
#define NAME_WIDTH_MIN 6
#define LAST_NAME_WIDTH_MIN 16

/* Where nothing is cut, one absurd name must not pad every line. */
#define PADDED_WIDTH_MAX 100

/* The columns that the character at `text` takes; none for the rest of its bytes. */
static size_t width_at(const u8 *text, const u8 *end)
{
	if (*text < 0xe1 || end - text < 3)
		return (*text & 0xc0) != 0x80;
	if (*text >= 0xf0)
		return 2;

	/* wcwidth() needs a locale. These are the blocks of Chinese, Japanese and Korean. */
	u32 code = (*text & 0xfU) << 12 | (text[1] & 0x3fU) << 6 | (text[2] & 0x3fU);

	return 1 + ((code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xf900 && code <= 0xfaff) ||
		    (code >= 0xff01 && code <= 0xff60));
}

/* Shortens `text` to at most `limit` columns, and returns how many it takes. */
static size_t measure(struct span *text, size_t limit)
{
	size_t width = 0;

	for (size_t i = 0; i < text->size; i++) {
		size_t step = width_at(text->data + i, text->data + text->size);

		if (width + step > limit)
			text->size = i;
		else
			width += step;
	}
	return width;
}

/* Returns the columns that it took. */
static size_t append_within(struct buf *out, struct span text, size_t limit)
{
	struct span part = text;
	size_t width = measure(&part, limit);
	const bool is_cut = part.size < text.size;

	if (is_cut)
		width = measure(&part, limit - MIN(limit, strlen(ELLIPSIS))) + strlen(ELLIPSIS);
	buf_append(out, part.data, part.size);
	buf_puts(out, is_cut ? ELLIPSIS : "");
	return width;
}

void print_fitted_line(struct buf *out, struct span text, size_t width)
{
	append_within(out, text, width ? width : SIZE_MAX);
	buf_putc(out, '\n');
}

static struct span cell_at(const struct text_grid *grid, size_t index)
{
	size_t start = index ? grid->ends.items[index - 1] : 0;

	return (struct span){ (const u8 *)grid->text.data + start,
			      grid->ends.items[index] - start };
}

static void end_cell(struct text_grid *grid, bool is_name)
{
	if (!buf_has_room(&grid->text, 1) || grid->column == GRID_COLUMNS_MAX ||
	    !vec_push(&grid->ends, grid->text.size)) {
		buf_fail(&grid->text);
		return;
	}

	struct span cell = cell_at(grid, grid->ends.count - 1);
	size_t width = measure(&cell, SIZE_MAX);

	grid->widths[grid->column] = MAX(grid->widths[grid->column], width);
	grid->is_name[grid->column++] = is_name;
}

void grid_end_number(struct text_grid *grid)
{
	end_cell(grid, false);
}

void grid_end_name(struct text_grid *grid)
{
	end_cell(grid, true);
}

void grid_end_row(struct text_grid *grid)
{
	grid->columns = grid->column;
	grid->column = 0;
}

static size_t least_width(const struct text_grid *grid, size_t column)
{
	const size_t least = column + 1 < grid->columns ? NAME_WIDTH_MIN : LAST_NAME_WIDTH_MIN;

	return grid->is_name[column] ? MIN(grid->widths[column], least) : grid->widths[column];
}

/*
 * Narrows the widest names until the rows fit. The last tells most, so it keeps twice as much. Rows
 * that have to wrap anyway may fill their last line.
 */
static void fit(struct text_grid *grid, size_t width)
{
	size_t used = 0, least = 0;

	for (size_t i = 0; i < grid->columns; i++) {
		if (grid->is_name[i])
			grid->widths[i] = MIN(grid->widths[i], width ? width : PADDED_WIDTH_MAX);
		used += grid->widths[i] + (i ? GAP : 0);
		least += least_width(grid, i) + (i ? GAP : 0);
	}
	if (width && least > width)
		width *= (least + width - 1) / width;
	for (; width && used > width; used--) {
		size_t *widest = NULL, most = 0;

		for (size_t i = 0; i < grid->columns; i++) {
			size_t claim = grid->widths[i] * (i + 1 < grid->columns ? 2 : 1);

			if (grid->widths[i] > least_width(grid, i) && claim > most) {
				widest = &grid->widths[i];
				most = claim;
			}
		}
		if (!widest)
			return;
		--*widest;
	}
}

/* The index of the bracket that closes the one at `start`, or else the size. */
static size_t closing_bracket(struct span text, size_t start)
{
	const u8 opening = text.data[start], closing = opening == '<' ? '>' : ')';
	size_t at = start;

	for (size_t depth = 0; at < text.size; at++) {
		depth += text.data[at] == opening;
		if (text.data[at] == closing && text.data[at - 1] != '-' && !--depth)
			break;
	}
	return at;
}

/*
 * A name that is wider than `limit` first loses its template arguments and parameters, since its
 * end tells most: "std::vector<..>::push_back". The result lies in `name` or in `folded`.
 */
static struct span fold_brackets(struct span name, size_t limit, struct buf *folded)
{
	struct span whole = name;
	size_t copied = 0;

	if (measure(&whole, SIZE_MAX) <= limit)
		return name;
	folded->size = 0;
	for (size_t at = 1; at < name.size; at++) {
		if ((name.data[at] != '<' && name.data[at] != '(') || name.data[at - 1] == ' ')
			continue;

		const size_t end = closing_bracket(name, at);

		if (end < name.size && end - at - 1 > strlen(ELLIPSIS)) {
			buf_append(folded, name.data + copied, at + 1 - copied);
			buf_puts(folded, ELLIPSIS);
			copied = end;
		}
		at = end;
	}
	buf_append(folded, name.data + copied, name.size - copied);
	return folded->failed ? name : buf_span(folded);
}

static void print_row(struct text_grid *grid, size_t first, bool cuts, struct buf *out)
{
	size_t owed = 0; /* spaces, which no line ends with */

	for (size_t i = 0; i < grid->columns; i++) {
		struct span cell = cell_at(grid, first + i);
		const size_t column = grid->widths[i];

		if (!grid->is_name[i])
			owed += column - measure(&cell, SIZE_MAX);
		else if (cuts)
			cell = fold_brackets(cell, column, &grid->folded);
		if (cell.size) {
			buf_fill(out, ' ', owed);
			owed = 0;
		}

		size_t width = append_within(out, cell, cuts ? column : SIZE_MAX);

		owed += GAP + (grid->is_name[i] ? column - MIN(column, width) : 0);
	}
	buf_putc(out, '\n');
}

void grid_print(struct text_grid *grid, size_t width, struct document *out)
{
	if (grid->text.failed)
		buf_fail(&out->text);
	fit(grid, width);
	for (size_t first = 0; first < grid->ends.count && document_advance(out);
	     first += grid->columns)
		print_row(grid, first, width, &out->text);
	if (grid->folded.failed)
		buf_fail(&out->text);
	buf_free(&grid->folded);
	buf_free(&grid->text);
	vec_free(&grid->ends);
	*grid = (struct text_grid){ 0 };
}
