// SPDX-License-Identifier: GPL-2.0-only
#include "session/maps.h"

#include <string.h>

#define FAN_OUT 8
#define PENDING_MAX 8
#define DRAFT_NODES 128 /* enough for one change to a tree with 4^40 ranges */

/* In a leaf, a part of a mapping that is not hidden. Elsewhere, the extent of a child. */
struct maps_entry {
	u64 start;
	u64 end;
	const void *to;
};

/* Its entries are sorted and do not overlap. Only as many as it has are allocated. */
struct maps_node {
	u8 count;
	u8 height; /* zero in a leaf */
	bool is_draft;
	struct maps_entry entries[FAN_OUT];
};

struct maps {
	const struct mapping *newest; /* NULL unless it is a pending one */
	const struct maps *older;
	union {
		size_t pending;		      /* with `newest`: how many, counting it */
		const struct maps *top;	      /* else with `older`: an overlay */
		const struct maps_node *root; /* else */
	};
};

/* Nodes that the next change may replace, and so are not yet worth a place in the arena. */
struct draft_nodes {
	size_t count;
	struct maps_node nodes[DRAFT_NODES];
};

static ALWAYS_INLINE size_t entries_below(const struct maps_node *node, u64 address)
{
	size_t below = 0;

	/* No branch on the comparison, which cannot be predicted. */
	for (size_t i = 0; i < node->count; i++)
		below += node->entries[i].end <= address;
	return below;
}

/* Puts the entries into as few nodes as hold them, and describes those in `out`. */
static size_t make_nodes(struct draft_nodes *drafts, unsigned int height,
			 const struct maps_entry *entries, size_t count, struct maps_entry out[2])
{
	size_t made = 0;

	for (size_t taken; count; entries += taken, count -= taken) {
		struct maps_node *node = &drafts->nodes[drafts->count++];

		taken = count > FAN_OUT ? (count + 1) / 2 : count;
		node->count = (u8)taken;
		node->height = (u8)height;
		node->is_draft = true;
		memcpy(node->entries, entries, taken * sizeof(*entries));
		out[made++] = (struct maps_entry){ entries->start, entries[taken - 1].end, node };
	}
	return made;
}

/*
 * Copies `node` without what `range` covers, and with `range` itself if it has a mapping. Returns
 * the number of nodes that this makes: none, one or two.
 */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static size_t copy_with(struct draft_nodes *drafts, const struct maps_node *node,
			struct maps_entry range, struct maps_entry out[2])
{
	const struct maps_entry *old = node->entries;
	size_t first = entries_below(node, range.start), after = first;
	struct maps_entry entries[FAN_OUT + 2];

	while (after < node->count && old[after].start < range.end)
		after++;
	/* A range in the gap between two children goes to a neighbour. */
	if (node->height && first == after) {
		first -= first > 0;
		after = first + 1;
	}
	memcpy(entries, old, first * sizeof(*old));

	size_t count = first;

	if (node->height) {
		count += copy_with(drafts, old[first].to, range, entries + count);
		range.to = NULL;
		if (after - first > 1)
			count += copy_with(drafts, old[after - 1].to, range, entries + count);
	} else {
		if (first < after && old[first].start < range.start)
			entries[count++] =
				(struct maps_entry){ old[first].start, range.start, old[first].to };
		if (range.to)
			entries[count++] = range;
		if (first < after && old[after - 1].end > range.end)
			entries[count++] = (struct maps_entry){ range.end, old[after - 1].end,
								old[after - 1].to };
	}
	memcpy(entries + count, old + after, (node->count - after) * sizeof(*old));
	return make_nodes(drafts, node->height, entries, count + node->count - after, out);
}

static const struct maps_node *tree_with(struct draft_nodes *drafts, const struct maps_node *root,
					 const struct mapping *mapping)
{
	struct maps_entry made[2] = { { mapping->start, mapping->end, mapping } }, top[2] = { 0 };
	size_t count = root ? copy_with(drafts, root, made[0], made) : 1;

	if (root && count == 1)
		return made->to;
	make_nodes(drafts, root ? root->height + 1U : 0, made, count, top);
	return top->to;
}

/* Moves the drafts that `node` leads to into the arena. NULL if memory ran out. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static const struct maps_node *keep_drafts(const struct maps_node *node, struct arena *arena)
{
	if (!node->is_draft)
		return node;

	size_t size = offsetof(struct maps_node, entries) + node->count * sizeof(*node->entries);
	struct maps_node *kept = arena_alloc(arena, size);

	if (!kept)
		return NULL;
	memcpy(kept, node, size);
	kept->is_draft = false;
	for (size_t i = 0; kept->height && i < kept->count; i++) {
		kept->entries[i].to = keep_drafts(kept->entries[i].to, arena);
		if (!kept->entries[i].to)
			return NULL;
	}
	return kept;
}

/* The tree with every pending mapping in it. NULL if memory ran out. */
static const struct maps_node *merge_pending(const struct maps *maps, struct arena *arena)
{
	const struct mapping *pending[PENDING_MAX];
	struct draft_nodes drafts;
	size_t count = 0;

	for (; maps && maps->newest; maps = maps->older)
		pending[count++] = maps->newest;

	const struct maps_node *root = maps ? maps->root : NULL;

	drafts.count = 0;
	while (count--) {
		root = tree_with(&drafts, root, pending[count]);

		/* A change copies two paths, and may split the nodes of one and add a root. */
		bool has_room = drafts.count + 3 * (root->height + 1UL) < DRAFT_NODES;

		if (count && has_room)
			continue;
		root = keep_drafts(root, arena);
		if (!root)
			return NULL;
		drafts.count = 0;
	}
	return root;
}

bool maps_add(const struct maps **maps, const struct mapping *mapping, struct arena *arena)
{
	if (mapping->start == mapping->end)
		return true;

	const struct maps *older = *maps;
	struct maps *added = arena_alloc(arena, sizeof(*added));

	if (!added)
		return false;
	*added = (struct maps){ mapping, older,
				.pending = older && older->newest ? older->pending + 1 : 1 };
	if (added->pending == PENDING_MAX) {
		const struct maps_node *root = merge_pending(added, arena);

		if (!root)
			return false;
		*added = (struct maps){ .root = root };
	}
	*maps = added;
	return true;
}

const struct maps *maps_overlay(const struct maps *top, const struct maps *bottom,
				struct arena *arena)
{
	struct maps *both = bottom ? arena_alloc(arena, sizeof(*both)) : NULL;

	if (both)
		*both = (struct maps){ .older = bottom, .top = top };
	return bottom ? both : top;
}

/* Narrows `range`, which holds `address`. */
static ALWAYS_INLINE struct mapping_range find_within(const struct maps *maps, u64 address,
						      struct mapping_range range)
{
	range.mapping = NULL;
	for (; maps && maps->newest; maps = maps->older) {
		const struct mapping *mapping = maps->newest;

		if (address - mapping->start < mapping->end - mapping->start)
			return (struct mapping_range){ mapping, MAX(range.first, mapping->start),
						       MIN(range.last, mapping->end - 1) };
		range.first = MAX(range.first, mapping->end <= address ? mapping->end : 0);
		range.last =
			MIN(range.last, (mapping->start - 1) | -(u64)(mapping->start < address));
	}
	for (const struct maps_node *node = maps ? maps->root : NULL; node;) {
		size_t below = entries_below(node, address);
		const struct maps_entry *entry = node->entries + below;

		if (below == node->count || entry->start > address) {
			if (below)
				range.first = MAX(range.first, entry[-1].end);
			if (below < node->count)
				range.last = MIN(range.last, entry->start - 1);
			break;
		}
		if (!node->height)
			return (struct mapping_range){ entry->to, MAX(range.first, entry->start),
						       MIN(range.last, entry->end - 1) };
		node = entry->to;
		/* In a large tree a node is in no cache, and its lines would be fetched in turn. */
		for (size_t at = CACHE_LINE; at < sizeof(*node); at += CACHE_LINE)
			prefetch_ahead(node, at);
	}
	return range;
}

struct mapping_range maps_find(const struct maps *maps, u64 address)
{
	struct mapping_range range = { .last = UINT64_MAX };

	if (unlikely(maps && !maps->newest && maps->older)) {
		range = find_within(maps->top, address, range);
		if (range.mapping && range.mapping->binary)
			return range;
		maps = maps->older;
	}
	return find_within(maps, address, range);
}
