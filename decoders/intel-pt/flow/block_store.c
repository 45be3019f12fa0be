// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/block_store.h"

#include "event/instruction.h"

#define BLOCKS_MAX 400000 /* a block takes about 100 bytes */
#define IMAGES_MAX (BIT(64 - POSITION_BITS) - 2)

static void free_store(struct block_store *store)
{
	idmap_for_each(slot, &store->images)
		vec_free(&((struct image *)slot->value)->sites);
	idmap_free(&store->images);
	idmap_free(&store->by_key);
	idmap_free(&store->seams);
	arena_free(&store->arena);
	pthread_mutex_destroy(&store->lock);
	free(store);
}

static struct block_store *new_store(void)
{
	struct block_store *store = calloc(1, sizeof(*store));

	if (!store)
		return NULL;
	pthread_mutex_init(&store->lock, NULL);

	struct code_block *missing = store->missing = arena_alloc(&store->arena, sizeof(*missing));

	if (!missing) {
		free_store(store);
		return NULL;
	}
	*missing = (struct code_block){ NO_KEY, { missing, missing }, .exit = EXIT_MISSING };
	return store;
}

void block_store_release(struct block_stores *stores, struct block_store *store)
{
	if (!store)
		return;
	pthread_mutex_lock(&stores->lock);
	if (!--store->users) {
		stores->current = stores->current == store ? NULL : stores->current;
		free_store(store);
	}
	pthread_mutex_unlock(&stores->lock);
}

bool block_store_renew(struct block_stores *stores, struct block_store **store)
{
	block_store_release(stores, *store);
	pthread_mutex_lock(&stores->lock);
	if (!stores->current || stores->current->is_full)
		stores->current = new_store();
	*store = stores->current;
	if (*store)
		(*store)->users++;
	pthread_mutex_unlock(&stores->lock);
	return *store;
}

/* Finds the probes and the filters whose paths lead to the binary. False if memory ran out. */
static bool describe_image(struct image *image, struct binary *binary,
			   const struct block_stores *stores)
{
	const char *path = NULL;
	bool is_match = false;

	for (unsigned int i = 0; i < stores->filters.count; i++)
		if (stores->filters.ranges[i].file &&
		    binary_is_file(binary, stores->filters.ranges[i].file))
			image->filters |= 1U << i;
	vec_for_each(probe, &stores->probes->probes) {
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

const struct image *block_store_image(const struct block_stores *stores, struct block_store *store,
				      struct binary *binary, unsigned int mode, bool *out_of_memory)
{
	const u64 id = (uintptr_t)binary + mode / 16;

	pthread_mutex_lock(&store->lock);

	struct image *image = idmap_get(&store->images, id);

	if (!image && store->images.count < IMAGES_MAX) {
		image = arena_alloc(&store->arena, sizeof(*image));
		if (image && idmap_put(&store->images, id, image))
			image->number = store->images.count;
		else
			image = NULL;
		*out_of_memory |= !image || (binary && !describe_image(image, binary, stores));
		if (store->images.count >= IMAGES_MAX / 2)
			store->is_full = true;
	}
	pthread_mutex_unlock(&store->lock);
	return image;
}

struct code_block *block_store_get(struct block_store *store, const struct idmap *map, u64 key)
{
	pthread_mutex_lock(&store->lock);

	struct code_block *block = idmap_get(map, key);

	pthread_mutex_unlock(&store->lock);
	return block;
}

struct code_block *block_store_put(struct block_store *store, struct idmap *map, u64 key,
				   const struct code_block *block, const u8 *sizes)
{
	pthread_mutex_lock(&store->lock);

	struct code_block *copy = arena_alloc(&store->arena, sizeof(*copy) + block->count);

	if (copy) {
		*copy = *block;
		memcpy(copy->sizes, sizes, block->count);
	}
	if (copy && !idmap_put(map, key, copy))
		copy = NULL;
	if (++store->count >= BLOCKS_MAX)
		store->is_full = true;
	pthread_mutex_unlock(&store->lock);
	return copy;
}
