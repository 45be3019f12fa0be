// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/blocks.h"

#include "intel-pt/flow/emulated.h"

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
	idmap_free(&blocks->seams);
	arena_free(&blocks->arena);
	forget_regions(blocks);
	blocks->missing = NULL;
	blocks->decoded = 0;
}

bool blocks_prepare(struct blocks *blocks)
{
	if (blocks->missing && blocks->decoded <= blocks->options->count_max &&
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

/* Finds the probes and the filters whose paths lead to the binary. False if memory ran out. */
static bool describe_image(struct image *image, struct binary *binary,
			   const struct block_options *options)
{
	const char *path = NULL;
	bool is_match = false;

	for (unsigned int i = 0; i < options->filters.count; i++)
		if (options->filters.ranges[i].file &&
		    binary_is_file(binary, options->filters.ranges[i].file))
			image->filters |= 1U << i;
	vec_for_each(probe, &options->probes->probes) {
		for (const struct probe_site *site = (*probe)->sites; site; site = site->next) {
			if (!(*probe)->arg_count || !site->def.target)
				continue;
			if (!path || strcmp(path, site->def.target) != 0)
				is_match = binary_is_file(binary, site->def.target);
			path = site->def.target;
			if (is_match && !vec_push(&image->sites, site))
				return false;
		}
	}
	return true;
}

/* `binary` is NULL for code from the recording. */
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
	*image = (struct image){ .number = blocks->images.count };
	blocks->out_of_memory |= binary && !describe_image(image, binary, blocks->options);
	return image;
}

static const u8 *recorded_code(const struct mapping *mapping, u64 ip)
{
	return mapping && mapping->code ? mapping->code + (ip - mapping->start) : NULL;
}

static struct region find_region(struct blocks *blocks, u64 ip)
{
	const struct mapping_range range = context_find(&blocks->context, ip, ip >> 63);
	const u8 *recorded = recorded_code(range.mapping, ip);
	struct region region = { ip, 1, ip, .mapping = range.mapping };

	if (range.mapping) {
		region.binary = range.mapping->binary;
		region.bias = range.mapping->bias;
	} else if (ip >> 63 && blocks->context.kernel) {
		region.binary = blocks->options->kernel; /* kcore has more than the records name */
	}
	region.image = region.binary ? image_of(blocks, recorded ? NULL : region.binary) : NULL;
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
	return region;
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

static struct code_block *add_block(struct blocks *blocks, struct idmap *map, u64 key,
				    struct instruction last, const u8 *sizes, u8 count)
{
	struct code_block *block = arena_alloc(&blocks->arena, sizeof(*block) + count);
	u32 size = 0;

	if (!block || !idmap_put(map, key, block)) {
		blocks->out_of_memory = true;
		return NULL;
	}
	for (u8 i = 0; i < count; i++)
		size += sizes[i];
	*block = (struct code_block){
		.key = map == &blocks->by_key ? key : NO_KEY,
		.next = { blocks->missing, blocks->missing },
		.distance = { (s32)size, (s32)(size + (u32)last.displacement) },
		.last = (u16)(size - last.size),
		.flags = last.flags,
		.exit = last.exit,
		.pushes = last.pushes,
		.count = count,
	};
	memcpy(block->sizes, sizes, count);
	blocks->decoded++;
	return block;
}

/* A patch can replace part of an instruction, which then belongs to no one image. */
static struct code_block *find_seam(struct blocks *blocks, u64 ip)
{
	const struct span code = blocks_code(blocks, ip);
	const struct instruction only = instruction_decode(code.data, code.size, blocks->mode);

	if (only.exit == EXIT_MISSING)
		return NULL;

	const u64 key = hash_bytes(code.data, only.size) + blocks->mode;
	struct code_block *block = idmap_get(&blocks->seams, key);

	return block ? block : add_block(blocks, &blocks->seams, key, only, &only.size, 1);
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

	struct code_block *block =
		add_block(blocks, &blocks->by_key, ip - region.key_bias, last, sizes, count);

	if (!block)
		return NULL;
	/* Where the file has the jump to the stub, it is followed like any other. */
	block->is_site =
		has_site(region.image, position) && !(count == 1 && last.exit == EXIT_DIRECT);
	if (last.exit == EXIT_CONDITIONAL && !last.displacement)
		block->payload_bit = emulated_bit_number(blocks, ip + block->last) & 0x7f;
	return block;
}

struct code_block *blocks_find(struct blocks *blocks, u64 ip)
{
	const struct region *region = blocks_region(blocks, ip);

	if (!region->image)
		return blocks->missing;

	struct code_block *block = idmap_get(&blocks->by_key, ip - region->key_bias);

	if (unlikely(!block || !block_fits(block, region, ip)))
		block = decode_block(blocks, ip);
	return likely(block) ? block : blocks->missing;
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
