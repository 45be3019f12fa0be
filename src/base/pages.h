/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory for tables of a few megabytes that are read at random, in huge pages if there are any. */
#ifndef PTD_BASE_PAGES_H
#define PTD_BASE_PAGES_H

#include "base/util.h"

/* Zeroed. NULL if memory ran out. */
void *pages_alloc(size_t size);

/* `pages` may be NULL. */
void pages_free(void *pages, size_t size);

#endif
