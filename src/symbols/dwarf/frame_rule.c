// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/frame_rule.h"

#include <string.h>

const struct frame_rule *frame_rule_share(const struct frame_rule *rule, struct idmap *shared,
					  struct arena *arena)
{
	size_t size = sizeof(*rule) + rule->count * sizeof(*rule->changed);
	u64 hash = hash_bytes(rule, size);
	struct frame_rule *copy = idmap_get(shared, hash);

	if (copy && copy->count == rule->count && !memcmp(copy, rule, size))
		return copy;
	copy = arena_alloc(arena, size);
	return copy && idmap_put(shared, hash, copy) ? memcpy(copy, rule, size) : NULL;
}
