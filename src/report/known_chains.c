// SPDX-License-Identifier: GPL-2.0-only
#include "report/known_chains.h"

#define CHAINS_SIZE_MAX MIB

/* All that the rows depend on but the words of the chain. It has no padding. */
struct chain_key {
	const struct interned *prefix;
	const struct maps *user, *kernel, *eventual;
	u64 ip;
	u32 misc;
	u32 size;
};

struct known_chain {
	struct chain_rows rows;
	struct chain_key key;
	u8 words[];
};

/* Each word is multiplied on its own, so that a CPU can take several at once. */
static u64 chain_hash(const struct chain_key *key, const u8 *words)
{
	u64 hash = key->ip + (uintptr_t)key->prefix * 3 + (uintptr_t)key->user * 5;

	for (size_t at = 0; at < key->size; at += sizeof(u64))
		hash = (hash << 7 | hash >> 57) + hash_u64(load_u64(words + at, false));
	return hash;
}

static struct chain_rows *add_chain(struct known_chains *chains, u64 hash,
				    const struct chain_key *key, const u8 *words)
{
	const size_t size = sizeof(struct known_chain) + key->size;

	if (chains->size + chains->totals.count * sizeof(struct row *) > CHAINS_SIZE_MAX)
		return NULL;

	struct known_chain *chain = arena_alloc(&chains->arena, size);

	chains->size += size;
	if (!chain || !idmap_put(&chains->by_hash, hash, chain))
		return NULL;
	chain->key = *key;
	memcpy(chain->words, words, key->size);
	return &chain->rows;
}

struct chain_rows *known_chains_get(struct known_chains *chains, const struct interned *prefix,
				    const struct ptd_event *event)
{
	const struct context *context = event->context;
	const struct words words = event->sample.values->callchain;
	const struct chain_key key = { prefix,
				       context->user,
				       context->kernel,
				       context->eventual,
				       event->sample.values->ip,
				       event->sample.misc,
				       (u32)(words.count * sizeof(u64)) };

	if (!key.size)
		return NULL;

	const u64 hash = chain_hash(&key, words.bytes);
	struct known_chain *chain = idmap_get(&chains->by_hash, hash);

	if (unlikely(!chain))
		return add_chain(chains, hash, &key, words.bytes);
	return !memcmp(&chain->key, &key, sizeof(key)) &&
			       !memcmp(chain->words, words.bytes, key.size)
		       ? &chain->rows
		       : NULL;
}

void known_chains_free(struct known_chains *chains)
{
	idmap_free(&chains->by_hash);
	vec_free(&chains->totals);
	arena_free(&chains->arena);
	chains->size = 0;
}
