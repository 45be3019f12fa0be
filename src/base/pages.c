// SPDX-License-Identifier: GPL-2.0-only
#include "base/pages.h"

#include <sys/mman.h>

#define HUGE_PAGE_SIZE (2 * MIB)

void *pages_alloc(size_t size)
{
	size = align_up(size, HUGE_PAGE_SIZE);

	char *wide = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (wide == MAP_FAILED)
		return NULL;

	size_t lead = -(uintptr_t)wide % HUGE_PAGE_SIZE;

	if (lead)
		munmap(wide, lead);
	munmap(wide + lead + size, HUGE_PAGE_SIZE - lead);
	madvise(wide + lead, size, MADV_HUGEPAGE);
	return wide + lead;
}

void pages_free(void *pages, size_t size)
{
	if (pages)
		munmap(pages, align_up(size, HUGE_PAGE_SIZE));
}
