// SPDX-License-Identifier: GPL-2.0-only
#include "session/text_poke.h"

static bool is_same_code(const struct mapping *a, const struct mapping *b)
{
	return a->start == b->start && a->end == b->end && a->binary == b->binary &&
	       !a->code == !b->code && (!a->code || !memcmp(a->code, b->code, a->end - a->start));
}

/* A lasting copy of `wanted` and its code. NULL if memory ran out. */
static const struct mapping *intern(struct text_pokes *pokes, struct mapping wanted,
				    struct arena *arena)
{
	size_t size = wanted.end - wanted.start;
	u64 hash = hash_u64(wanted.start) ^ (wanted.code ? hash_bytes(wanted.code, size) : size);
	struct mapping *mapping = idmap_get(&pokes->by_hash, hash);

	if (mapping && is_same_code(mapping, &wanted))
		return mapping;
	if (wanted.code) {
		wanted.code = (const u8 *)arena_copy(arena, wanted.code, size);
		if (!wanted.code)
			return NULL;
	}
	mapping = arena_alloc(arena, sizeof(*mapping));
	if (!mapping)
		return NULL;
	*mapping = wanted;
	return idmap_put(&pokes->by_hash, hash, mapping) ? mapping : NULL;
}

/* Keeps those of the old bytes that no earlier poke wrote. */
static bool keep_unpatched(struct text_pokes *pokes, const struct maps *now, struct mapping old,
			   struct arena *arena)
{
	for (u64 at = old.start, end; at < old.end; at = end) {
		struct mapping_range patched = maps_find(now, at);
		struct mapping_range known = maps_find(pokes->unpatched, at);
		struct mapping part = old;

		end = MIN(MIN(patched.last, known.last), old.end - 1) + 1;
		if (known.mapping || (patched.mapping && patched.mapping->code))
			continue;
		part.start = at;
		part.end = end;
		part.code += at - old.start;

		const struct mapping *kept = intern(pokes, part, arena);

		if (!kept || !maps_add(&pokes->unpatched, kept, arena))
			return false;
	}
	return true;
}

bool text_poke_apply(struct text_pokes *pokes, const struct ptd_record *record,
		     struct process_maps *space, struct binary *kernel, struct arena *arena)
{
	struct cursor bytes = record_rest(record, text_poke);
	struct span before = cursor_span(&bytes, record_get(record, text_poke, old_len));
	struct span after = cursor_span(&bytes, record_get(record, text_poke, new_len));
	u64 address = record_get(record, text_poke, addr);

	if (bytes.overran || MAX(before.size, after.size) > UINT64_MAX - address)
		return true;

	/* Positions in the kernel are addresses, so there is no bias. */
	const struct mapping *under = maps_find(space->maps, address).mapping;
	struct mapping site = { .start = address,
				.end = address + before.size,
				.binary = under && under->binary ? under->binary : kernel,
				.code = before.data };

	if (!keep_unpatched(pokes, space->maps, site, arena))
		return false;
	if (after.size) {
		site.end = address + after.size;
		site.code = after.data;
	} else {
		site = (struct mapping){ .start = site.start,
					 .end = site.end }; /* the code is freed */
	}

	const struct mapping *mapping = intern(pokes, site, arena);

	return mapping && process_maps_add(space, mapping, arena);
}

void text_pokes_free(struct text_pokes *pokes)
{
	idmap_free(&pokes->by_hash);
}
