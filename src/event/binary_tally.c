// SPDX-License-Identifier: GPL-2.0-only
#include "event/binary_tally.h"

static void flush(struct tallied_range *slot)
{
	if (slot->binary && slot->samples)
		binary_add_samples(slot->binary, slot->samples);
	slot->samples = 0;
}

void binary_tally_move(struct tallied_range *slot, const struct context *context, u64 address,
		       bool in_kernel)
{
	struct mapping_range range = context_find(context, address, in_kernel);
	struct binary *binary = range.mapping ? range.mapping->binary : NULL;

	if (binary != slot->binary)
		flush(slot);
	slot->maps = in_kernel ? context->kernel : context->user;
	slot->first = range.first;
	/* What is mapped only later can differ between threads with these maps. */
	slot->size = context->eventual ? 0 : MIN(range.last - range.first, UINT64_MAX - 1) + 1;
	slot->binary = binary;
}

void binary_tally_flush(struct binary_tally *tally)
{
	for (size_t i = 0; i < ARRAY_SIZE(tally->slots); i++)
		flush(&tally->slots[i]);
}
