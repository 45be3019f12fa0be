// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/blocks.h"

#define POSITION_BITS 48
#define IMAGES_MAX (BIT(64 - POSITION_BITS) - 2)
#define NO_KEY UINT64_MAX
#define PAGE_SLOT_BITS 7

struct code_page {
	const struct binary *binary;
	u64 number;
	size_t start, end; /* of what could be read */
	u8 bytes[CODE_PAGE_SIZE + INSTRUCTION_SIZE_MAX];
};

static void forget_regions(struct blocks *blocks)
{
	blocks->region.size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(blocks->recent); i++)
		blocks->recent[i].size = 0;
}

static void forget_blocks(struct blocks *blocks)
{
	idmap_for_each(slot, &blocks->images)
		vec_free(&((struct image *)slot->value)->sites);
	idmap_free(&blocks->images);
	idmap_free(&blocks->by_key);
	arena_free(&blocks->arena);
	forget_regions(blocks);
	blocks->missing = NULL;
}

bool blocks_prepare(struct blocks *blocks, size_t limit)
{
	if (blocks->missing && blocks->by_key.count <= limit &&
	    blocks->images.count < IMAGES_MAX / 2)
		return true;
	forget_blocks(blocks);
	if (!blocks->pages)
		blocks->pages = calloc(BIT(PAGE_SLOT_BITS), sizeof(*blocks->pages));

	struct code_block *missing = arena_alloc(&blocks->arena, sizeof(*missing));

	if (!blocks->pages || !missing)
		return false;
	*missing = (struct code_block){ NO_KEY, { missing, missing }, .exit = EXIT_MISSING };
	blocks->missing = missing;
	return true;
}

void blocks_free(struct blocks *blocks)
{
	forget_blocks(blocks);
	free(blocks->pages);
}

bool blocks_enter(struct blocks *blocks, const struct context *context, unsigned int mode)
{
	bool is_change = !same_maps(context, &blocks->context) || blocks->mode != mode;

	blocks->context = *context;
	blocks->mode = mode;
	if (is_change)
		forget_regions(blocks);
	return is_change;
}

static bool add_sites(struct image *image, const struct probe_set *probes)
{
	vec_for_each(probe, &probes->probes)
		for (const struct probe_site *site = (*probe)->sites; site; site = site->next)
			if ((*probe)->arg_count && site_is_in(site, image->binary) &&
			    !vec_push(&image->sites, site))
				return false;
	return true;
}

static const struct image *image_of(struct blocks *blocks, struct binary *binary)
{
	u64 id = (uintptr_t)binary + blocks->mode / 16;
	struct image *image = idmap_get(&blocks->images, id);

	if (image || blocks->images.count == IMAGES_MAX)
		return image;
	image = arena_alloc(&blocks->arena, sizeof(*image));
	if (!image || !idmap_put(&blocks->images, id, image)) {
		blocks->out_of_memory = true;
		return NULL;
	}
	*image = (struct image){ .binary = binary, .number = blocks->images.count };
	blocks->out_of_memory |= !add_sites(image, blocks->probes);
	return image;
}

static struct region find_region(struct blocks *blocks, u64 ip)
{
	struct mapping_range range = context_find(&blocks->context, ip, ip >> 63);
	const struct image *image = range.mapping ? image_of(blocks, range.mapping->binary) : NULL;

	if (!image)
		return (struct region){ .first = ip, .size = 1, .key_bias = ip };

	/* Keys have room for only part of a position, so a region ends where that would wrap. */
	u64 position = zero_extend(ip - range.mapping->bias, POSITION_BITS);
	u64 before = MIN(ip - range.first, position);
	u64 after = MIN(range.last - ip, BIT(POSITION_BITS) - 1 - position);

	return (struct region){ ip - before, before + 1 + after,
				ip - (image->number << POSITION_BITS | position), range.mapping,
				image };
}

const struct region *blocks_region(struct blocks *blocks, u64 ip)
{
	struct region *region = &blocks->region;

	if (ip - region->first < region->size)
		return region;
	for (size_t i = 0; i < ARRAY_SIZE(blocks->recent); i++) {
		if (ip - blocks->recent[i].first < blocks->recent[i].size) {
			*region = blocks->recent[i];
			return region;
		}
	}
	*region = find_region(blocks, ip);
	blocks->recent[blocks->next_recent++ % ARRAY_SIZE(blocks->recent)] = *region;
	return region;
}

static void read_page(struct code_page *page, struct binary *binary, size_t start)
{
	size_t size = binary_read_code(binary, page->number * CODE_PAGE_SIZE + start,
				       page->bytes + start, sizeof(page->bytes) - start);

	page->start = start;
	page->end = start + size;
}

struct span blocks_code(struct blocks *blocks, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);

	if (!region->image)
		return (struct span){ 0 };

	struct binary *binary = region->image->binary;
	u64 position = ip - region->mapping->bias;
	size_t into = position % CODE_PAGE_SIZE;
	struct code_page *page = &blocks->pages[hash_u64((position - into) ^ (uintptr_t)binary) >>
						(64 - PAGE_SLOT_BITS)];

	if (page->binary != binary || page->number != position / CODE_PAGE_SIZE ||
	    into < page->start || into >= page->end) {
		page->binary = binary;
		page->number = position / CODE_PAGE_SIZE;
		read_page(page, binary, 0);
		/* A segment of kcore or vmlinux need not start with a page. */
		if (page->end <= into)
			read_page(page, binary, into);
	}
	return (struct span){ page->bytes + into, page->end > into ? page->end - into : 0 };
}

static bool has_site(const struct image *image, u64 position)
{
	vec_for_each(site, &image->sites)
		if ((*site)->def.offset == position)
			return true;
	return false;
}

/* A block stops at the end of a page, as a mapping may, and before the site of a probe. */
static struct code_block *decode_block(struct blocks *blocks, u64 ip)
{
	const struct span code = blocks_code(blocks, ip);
	const struct image *image = blocks->region.image;
	const u64 position = ip - blocks->region.mapping->bias;
	struct instruction last = { .exit = EXIT_NEXT };
	u8 sizes[BLOCK_INSTRUCTIONS_MAX], count = 0;
	size_t size = 0;

	while (last.exit == EXIT_NEXT && count < BLOCK_INSTRUCTIONS_MAX && size < code.size &&
	       position % CODE_PAGE_SIZE + size < CODE_PAGE_SIZE &&
	       !(size && has_site(image, position + size))) {
		struct instruction next =
			instruction_decode(code.data + size, code.size - size, blocks->mode);

		if (next.exit == EXIT_MISSING)
			break;
		last = next;
		size += sizes[count++] = next.size;
	}
	if (!count)
		return blocks->missing;

	struct code_block *block = arena_alloc(&blocks->arena, sizeof(*block) + count);

	if (!block || !idmap_put(&blocks->by_key, ip - blocks->region.key_bias, block)) {
		blocks->out_of_memory = true;
		return blocks->missing;
	}
	*block = (struct code_block){
		.key = ip - blocks->region.key_bias,
		.next = { blocks->missing, blocks->missing },
		.distance = { (s32)size, (s32)((u32)size + (u32)last.displacement) },
		.last = (u16)(size - last.size),
		.flags = last.flags,
		.exit = last.exit,
		.pushes = last.pushes,
		/* Where the file has the jump to the stub, it is followed like any other. */
		.is_site = has_site(image, position) && !(count == 1 && last.exit == EXIT_DIRECT),
		.count = count,
	};
	memcpy(block->sizes, sizes, count);
	return block;
}

struct code_block *blocks_find(struct blocks *blocks, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);

	if (!region->image)
		return blocks->missing;

	struct code_block *block = idmap_get(&blocks->by_key, ip - region->key_bias);

	return likely(block) ? block : decode_block(blocks, ip);
}

struct code_block *blocks_find_again(struct blocks *blocks, struct code_block *guess, u64 ip)
{
	return guess->key == ip - blocks_region(blocks, ip)->key_bias ? guess
								      : blocks_find(blocks, ip);
}

u64 blocks_skip(struct blocks *blocks, u64 ip, u64 count)
{
	while (count) {
		const struct code_block *block = blocks_find(blocks, ip);

		if (block->exit == EXIT_MISSING)
			break;
		for (unsigned int i = 0; i < block->count && count; i++, count--)
			ip += block->sizes[i];
	}
	return ip;
}
