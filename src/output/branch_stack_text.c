// SPDX-License-Identifier: GPL-2.0-only
#include "output/branch_stack_text.h"

#include "output/text_parts.h"

static bool shows_symbols(u64 columns)
{
	return (columns & (COLUMN_BRSTACK | COLUMN_BRSTACKSYM)) == COLUMN_BRSTACKSYM;
}

static void branch_end_text(const struct ptd_event *event, u64 address, u64 columns,
			    struct buf *out)
{
	const bool as_offset = (columns & COLUMNS_OF_BRANCH_LIST) == COLUMN_BRSTACKOFF;
	const struct mapping *mapping = as_offset || columns & COLUMN_DSO
						? event_mapping(event, address, SPACE_EITHER)
						: NULL;

	if (shows_symbols(columns))
		render_symbol(event_locate(event, address, SPACE_EITHER), COLUMN_SYMOFF, out);
	else
		buf_0x(out, as_offset && mapping ? address - mapping->bias : address);
	if (columns & COLUMN_DSO)
		render_dso_at(mapping, address, (u32)columns, out);
}

void branch_stack_text(const struct ptd_event *event, u64 columns, struct buf *out)
{
	for (size_t i = 0; i < event->sample.values->branches.count; i++) {
		struct branch branch = sample_branch(event->sample.values, i);
		const char prediction = branch.mispredicted ? 'M' : branch.predicted ? 'P' : '-';
		const char flags[] = { '/', prediction,
				       '/', branch.in_transaction ? 'X' : '-',
				       '/', branch.aborted ? 'A' : '-',
				       '/' };

		if (!shows_symbols(columns))
			buf_putc(out, ' ');
		branch_end_text(event, branch.from, columns, out);
		buf_putc(out, '/');
		branch_end_text(event, branch.to, columns, out);
		buf_append(out, flags, sizeof(flags));
		buf_unsigned(out, branch.cycles);
		buf_putc(out, '/');
		buf_puts(out, branch_type_name(&branch));
		buf_putc(out, '/');
		buf_puts(out, branch.speculation ? branch_speculation_name(&branch) : "-");
		buf_putc(out, ' ');
	}
}
