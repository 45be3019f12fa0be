// SPDX-License-Identifier: GPL-2.0-only
#include "output/snippets.h"

void snippet_keep_in(struct snippets *snippets, struct snippet *slot, struct snippet_key key,
		     const struct buf *out, size_t start)
{
	size_t size = out->size - start;

	if (out->failed || size > SNIPPET_SIZE_MAX)
		return;
	if (snippets->used + size > SNIPPET_STORE_SIZE) {
		memset(snippets->slots, 0, sizeof(snippets->slots));
		snippets->used = 0;
	}
	if (size)
		memcpy(snippets->store + snippets->used, out->data + start, size);
	*slot = (struct snippet){ key, (u32)snippets->used, (u32)size };
	snippets->used += size;
}
