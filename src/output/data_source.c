// SPDX-License-Identifier: GPL-2.0-only
#include "output/data_source.h"

#include "values/data_source.h"

void describe_data_source(struct buf *out, u64 source)
{
	static const char *const headings[] = {
		[DATA_SOURCE_OP] = "|OP ",     [DATA_SOURCE_LEVEL] = "|LVL ",
		[DATA_SOURCE_SNOOP] = "|SNP ", [DATA_SOURCE_TLB] = "|TLB ",
		[DATA_SOURCE_LOCK] = "|LCK ",  [DATA_SOURCE_BLOCKED] = "|BLK  ",
	};

	for (size_t part = 0; part < ARRAY_SIZE(headings); part++) {
		buf_puts(out, headings[part]);
		data_source_text(out, source, (enum data_source_part)part);
	}
}
