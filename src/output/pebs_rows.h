/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tuned twin of sample_text(), for PEBS records whose line is a head and an address. It makes
 * no event and renders nothing: it copies what sample_text() has left in the printer's caches.
 */
#ifndef PTD_OUTPUT_PEBS_ROWS_H
#define PTD_OUTPUT_PEBS_ROWS_H

#include "aux/rows.h"
#include "output/printer.h"

/* Returns the first item that it could not print. */
const struct aux_item *print_pebs_row(struct printer *printer, const struct item_row *row,
				      struct buf *out);

#endif
