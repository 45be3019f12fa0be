// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/blocks.h"

#include "intel-pt/flow/emulated.h"

#define PAGE_SLOT_BITS 7
#define PATCHED_REGIONS_MAX 100000

struct code_page {
	const struct binary *binary;
	u64 number;
	size_t start, end; /* of what could be read */
	u8 bytes[CODE_PAGE_SIZE + INSTRUCTION_SIZE_MAX];
};

static void forget_regions(struct blocks *blocks)
{
	blocks->region.size = blocks->region.roomy = 0;
	for (size_t i = 0; i < ARRAY_SIZE(blocks->recent); i++)
		blocks->recent[i].size = 0;
}

/* A region, and the stamps from which and until which it is so. */
struct patched_region {
	struct region region;
	unsigned int mode;
	struct stamp_range holds;
};

static void forget_blocks(struct blocks *blocks)
{
	idmap_free(&blocks->by_key);
	idmap_free(&blocks->patched);
	arena_free(&blocks->arena);
	forget_regions(blocks);
}

bool blocks_prepare(struct blocks *blocks)
{
	if (blocks->store && blocks->pages && !blocks->store->is_full)
		return true;
	forget_blocks(blocks);
	if (!blocks->pages)
		blocks->pages = calloc(BIT(PAGE_SLOT_BITS), sizeof(*blocks->pages));
	if (!block_store_renew(blocks->stores, &blocks->store))
		return false;
	blocks->missing = blocks->store->missing;
	return blocks->pages;
}

void blocks_free(struct blocks *blocks)
{
	forget_blocks(blocks);
	block_store_release(blocks->stores, blocks->store);
	free(blocks->pages);
}

bool blocks_enter(struct blocks *blocks, const struct context *context, unsigned int mode)
{
	bool is_change = !same_maps(context, &blocks->context) ||
			 context->patched != blocks->context.patched || blocks->mode != mode;

	blocks->context = *context;
	blocks->mode = mode;
	if (is_change)
		forget_regions(blocks);
	return is_change;
}

static const u8 *recorded_code(const struct mapping *mapping, u64 ip)
{
	return mapping && mapping->code ? mapping->code + (ip - mapping->start) : NULL;
}

/*
 * A block ends with its page, but for the instruction across the boundary. Files are mapped whole
 * pages at a time.
 */
static void measure_room(struct region *region)
{
	const u64 overhang = region->mapping && region->mapping->is_file && !(region->first >> 63)
				     ? 0
				     : INSTRUCTION_SIZE_MAX;
	const u64 size = region->size - MIN(overhang, region->size);

	region->roomy = size - MIN(size, (region->first + size - region->bias) % CODE_PAGE_SIZE);
}

static struct region find_region(struct blocks *blocks, u64 ip)
{
	const struct mapping_range range = context_find_code(&blocks->context, ip);
	const u8 *recorded = recorded_code(range.mapping, ip);
	struct region region = { ip, 1, ip, .mapping = range.mapping };

	if (range.mapping) {
		region.binary = range.mapping->binary;
		region.bias = range.mapping->bias;
	} else if (ip >> 63 && blocks->context.kernel) {
		region.binary = blocks->stores->kernel; /* kcore has more than the records name */
	}
	if (region.binary)
		region.image = block_store_image(blocks->stores, blocks->store,
						 recorded ? NULL : region.binary, blocks->mode,
						 &blocks->out_of_memory);
	if (!region.image)
		return region;

	/* Keys have room for only part of a position, so a region ends where that would wrap. */
	u64 position =
		zero_extend(recorded ? (uintptr_t)recorded : ip - region.bias, POSITION_BITS);
	u64 before = MIN(ip - range.first, position);
	u64 after = MIN(range.last - ip, BIT(POSITION_BITS) - 1 - position);

	region.first = ip - before;
	region.size = before + 1 + after;
	region.key_bias = ip - (region.image->number << POSITION_BITS | position);
	measure_room(&region);
	return region;
}

/* Each patch changes the kernel's maps, but a region holds until one is made inside it. */
static struct region find_patched_region(struct blocks *blocks, u64 ip)
{
	struct patched_region *known = idmap_get(&blocks->patched, ip);
	const u64 stamp = blocks->context.patched->since;

	if (likely(known && stamp >= known->holds.since && stamp < known->holds.until &&
		   known->mode == blocks->mode))
		return known->region;

	struct region region = find_region(blocks, ip);
	const u64 page = ip - ip % PATCH_PAGE_SIZE, first = MAX(region.first, page);

	if (!region.image)
		return region;
	region.size = MIN(region.size - (first - region.first), PATCH_PAGE_REACH - (first - page));
	region.first = first;
	measure_room(&region);
	if (!known && blocks->patched.count < PATCHED_REGIONS_MAX) {
		known = arena_alloc(&blocks->arena, sizeof(*known));
		blocks->out_of_memory |= !known || !idmap_put(&blocks->patched, ip, known);
	}
	if (known)
		*known = (struct patched_region){ region, blocks->mode,
						  patch_times_around(blocks->patch_times, first,
								     region.size, stamp) };
	return region;
}

const struct region *blocks_region(struct blocks *blocks, u64 ip)
{
	struct region *region = &blocks->region;

	if (ip - region->first < region->size)
		return region;
	if (ip >> 63 && blocks->context.patched) {
		*region = find_patched_region(blocks, ip);
		return region;
	}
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

/* The bytes from `ip` on, as far as they are in one page and one region. */
static struct span region_code(struct blocks *blocks, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);
	const u8 *recorded = recorded_code(region->mapping, ip);
	const size_t left = (size_t)(region->size - (ip - region->first));

	if (!region->image || recorded)
		return (struct span){ recorded, region->image ? left : 0 };

	struct binary *binary = region->binary;
	u64 position = ip - region->bias;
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
	return (struct span){ page->bytes + into,
			      page->end > into ? MIN(page->end - into, left) : 0 };
}

struct span blocks_code(struct blocks *blocks, u64 ip)
{
	struct span code = region_code(blocks, ip);
	size_t size = 0;

	if (!code.size || code.size > INSTRUCTION_SIZE_MAX)
		return code;
	for (; code.size && size <= INSTRUCTION_SIZE_MAX; code = region_code(blocks, ip + size)) {
		code.size = MIN(code.size, sizeof(blocks->seam) - size);
		memcpy(blocks->seam + size, code.data, code.size);
		size += code.size;
	}
	return (struct span){ blocks->seam, size };
}

static bool has_site(const struct image *image, u64 position)
{
	vec_for_each(site, &image->sites)
		if ((*site)->def.offset == position)
			return true;
	return false;
}

static struct code_block block_of(const struct blocks *blocks, struct instruction last, u32 size,
				  u8 count)
{
	return (struct code_block){
		.key = NO_KEY,
		.next = { blocks->missing, blocks->missing },
		.distance = { (s32)size, (s32)(size + (u32)last.displacement) },
		.last = (u16)(size - last.size),
		.flags = last.flags,
		.exit = last.exit,
		.pushes = last.pushes,
		.count = count,
	};
}

/* A patch can replace part of an instruction, which then belongs to no one image. */
static struct code_block *find_seam(struct blocks *blocks, u64 ip)
{
	const struct span code = blocks_code(blocks, ip);
	const struct instruction only = instruction_decode(code.data, code.size, blocks->mode);
	struct block_store *store = blocks->store;

	if (only.exit == EXIT_MISSING)
		return NULL;

	const u64 key = hash_bytes(code.data, only.size) + blocks->mode;
	const struct code_block fresh = block_of(blocks, only, only.size, 1);
	struct code_block *block = block_store_get(store, &store->seams, key);

	if (!block)
		block = block_store_put(store, &store->seams, key, &fresh, &only.size);
	blocks->out_of_memory |= !block;
	return block;
}

/* A block stops at the end of a page or a region, and before the site of a probe. Or NULL. */
static struct code_block *decode_block(struct blocks *blocks, u64 ip)
{
	const struct span code = region_code(blocks, ip);
	const struct region region = blocks->region;
	const u64 position = ip - region.bias;
	struct instruction last = { .exit = EXIT_NEXT };
	u8 sizes[BLOCK_INSTRUCTIONS_MAX], count = 0;
	size_t size = 0;

	while (last.exit == EXIT_NEXT && count < BLOCK_INSTRUCTIONS_MAX && size < code.size &&
	       position % CODE_PAGE_SIZE + size < CODE_PAGE_SIZE &&
	       !(size && has_site(region.image, position + size))) {
		struct instruction next =
			instruction_decode(code.data + size, code.size - size, blocks->mode);

		if (next.exit == EXIT_MISSING)
			break;
		last = next;
		size += sizes[count++] = next.size;
	}
	if (!count)
		return code.size && code.size < INSTRUCTION_SIZE_MAX ? find_seam(blocks, ip) : NULL;

	struct code_block fresh = block_of(blocks, last, (u32)size, count);

	fresh.key = ip - region.key_bias;
	/* Where the file has the jump to the stub, it is followed like any other. */
	fresh.is_site =
		has_site(region.image, position) && !(count == 1 && last.exit == EXIT_DIRECT);
	if (last.exit == EXIT_CONDITIONAL && !last.displacement)
		fresh.payload_bit = emulated_bit_number(blocks, ip + fresh.last) & 0x7f;

	struct code_block *block =
		block_store_put(blocks->store, &blocks->store->by_key, fresh.key, &fresh, sizes);

	blocks->out_of_memory |= !block;
	return block;
}

/* `ip` is in the current region, which has code. */
static NOINLINE struct code_block *fetch_block(struct blocks *blocks, u64 ip, u64 key)
{
	struct code_block *block = block_store_get(blocks->store, &blocks->store->by_key, key);

	if (!block || !block_fits(block, &blocks->region, ip))
		block = decode_block(blocks, ip);
	if (block && block->key == key)
		blocks->out_of_memory |= !idmap_put(&blocks->by_key, key, block);
	return block ? block : blocks->missing;
}

struct code_block *blocks_find(struct blocks *blocks, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);

	if (!region->image)
		return blocks->missing;

	const u64 key = ip - region->key_bias;
	struct code_block *block = idmap_get(&blocks->by_key, key);

	return likely(block && block_fits(block, region, ip)) ? block
							      : fetch_block(blocks, ip, key);
}

struct code_block *blocks_find_again(struct blocks *blocks, struct code_block *guess, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);

	return guess->key == ip - region->key_bias && block_fits(guess, region, ip)
		       ? guess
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
