// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/stubs.h"

#include <pthread.h>

#include "intel-pt/hit.h"

#define JUMP_SIZE 5
#define FENCE_SIZE 3
#define READING_STEP (64 * KIB)
#define STUB_SIZE_MAX 256

struct stub_index {
	pthread_mutex_t lock;
	const struct aux_index *trace;
	struct trace_options options;
	struct packet_scan scan;
	struct aux_chunk chunk;
	u64 position; /* how far each queue has been read */
	bool is_complete;
	bool out_of_memory;
	struct idmap by_header; /* probes, by header_key() */
};

struct stub_index *stub_index_new(const struct aux_index *trace, const struct probe_set *probes)
{
	struct stub_index *index = calloc(1, sizeof(*index));

	if (!index)
		return NULL;
	pthread_mutex_init(&index->lock, NULL);
	index->trace = index->scan.trace = trace;
	index->options = (struct trace_options){ .words = true, .probes = probes };
	index->is_complete = !trace->config.fup_on_ptw;
	index->scan.options = &index->options;
	return index;
}

void stub_index_free(struct stub_index *index)
{
	if (!index)
		return;
	pthread_mutex_destroy(&index->lock);
	scan_free(&index->scan);
	aux_chunk_free(&index->chunk);
	idmap_free(&index->by_header);
	free(index);
}

/* A process never frees a stub, so an address means one probe for as long as it runs. */
static u64 header_key(const struct task *task, u64 ip)
{
	return (u64)(u32)task->pid << 42 ^ ip;
}

static bool note_headers(struct stub_index *index)
{
	const struct aux_chunk *chunk = &index->chunk;

	vec_for_each(item, &chunk->items) {
		if (item->kind != ITEM_WORD || !item->has_ip || !looks_like_header(item))
			continue;

		const struct probe *probe = header_probe(index->options.probes, item->word.payload);
		u64 key = header_key(chunk->spans.items[item->span].context.task, item->word.ip);

		if (probe && !idmap_get(&index->by_header, key) &&
		    !idmap_put(&index->by_header, key, (void *)probe))
			return false;
	}
	return true;
}

/* A failure to read is left for the scan of the same bytes to report. */
static void read_further(struct stub_index *index)
{
	struct error ignored;

	index->is_complete = true;
	vec_for_each(queue, &index->trace->queues) {
		if (index->position >= queue_size(*queue) || index->out_of_memory)
			continue;
		aux_chunk_reset(&index->chunk, *queue, index->position,
				index->position + READING_STEP);

		int result = scan_chunk(&index->scan, &index->chunk, &ignored);

		index->out_of_memory = result == PTD_E_NOMEM || (!result && !note_headers(index));
		index->is_complete &= result || index->out_of_memory;
	}
	index->position += READING_STEP;
}

/* The header comes first in a stub, or after a fence. A stub can start at any address. */
static const struct probe *known_probe(const struct stub_index *index, const struct task *task,
				       u64 ip, enum ptw_version version)
{
	for (u64 back = 0; back < STUB_SIZE_MAX; back++) {
		const u64 header = ip + FENCE_SIZE - back;
		const struct probe *probe = idmap_get(&index->by_header, header_key(task, header));

		for (const struct probe_site *site = probe ? probe->sites : NULL; site;
		     site = site->next)
			if (ip - (header - site->stubs[version].words[0].offset) <=
			    site->stubs[version].jump_back_offset)
				return probe;
	}
	return NULL;
}

/* A v1 stub is the longer, so it could be taken to hold the start of one that is not yet known. */
static const struct probe *find_probe(struct flow *flow, const struct task *task, u64 ip)
{
	struct stub_index *index = flow->options->stubs;
	const struct probe *probe;

	pthread_mutex_lock(&index->lock);
	while (!(probe = known_probe(index, task, ip, PTW_V2)) && !index->is_complete)
		read_further(index);
	if (!probe)
		probe = known_probe(index, task, ip, PTW_V1);
	flow->scan->out_of_memory |= index->out_of_memory;
	pthread_mutex_unlock(&index->lock);
	return probe;
}

/* Where only the first byte of a site is replaced, the next four say where its stub must be. */
static bool puns_to(struct blocks *blocks, u64 site, u64 ip)
{
	struct span code = blocks_code(blocks, site);

	return code.size >= JUMP_SIZE &&
	       ip - (site + JUMP_SIZE + (u64)(s32)load_le32(code.data + 1)) < STUB_SIZE_MAX;
}

static bool has_site(const struct probe *probe, const struct probe_site *wanted)
{
	const struct probe_site *site = probe->sites;

	while (site && site != wanted)
		site = site->next;
	return site;
}

/* The one site of the process that `ip` can belong to, or zero. NULL stands for any probe. */
static u64 only_site(struct blocks *blocks, const struct probe *probe, u64 ip)
{
	u64 found = 0, count = 0, address = 0;

	do {
		const struct mapping_range range = context_find(&blocks->context, address, false);
		const struct image *image = range.mapping && range.mapping->is_file
						    ? blocks_region(blocks, range.first)->image
						    : NULL;

		address = range.last + 1;
		for (size_t i = 0; image && i < image->sites.count; i++) {
			const struct probe_site *site = image->sites.items[i];
			const u64 at = site->def.offset + range.mapping->bias;

			if (at < range.first || at > range.last ||
			    (probe && !has_site(probe, site)))
				continue;
			if (puns_to(blocks, at, ip))
				return at;
			found = at;
			count++;
		}
	} while (address);
	return count == 1 ? found : 0;
}

bool may_be_stub(struct flow *flow, u64 ip)
{
	if (!flow->options->stubs || !ip || ip >> 63 || flow->in_guest)
		return false;

	const struct mapping *mapping = blocks_region(flow->blocks, ip)->mapping;

	return !mapping || (mapping->is_probe_stub && !blocks_code(flow->blocks, ip).size);
}

static struct stub_memo *memo_for(struct flow *flow, u64 ip)
{
	return &flow->stub_memos[(hash_u64(ip) >> 32) % ARRAY_SIZE(flow->stub_memos)];
}

void stub_remember(struct flow *flow, u64 ip, u64 site)
{
	*memo_for(flow, ip) = (struct stub_memo){ flow->blocks->context.user, ip, site };
}

u64 stub_site(struct flow *flow, u64 ip)
{
	const struct context *context = &flow->blocks->context;
	const struct stub_memo *memo = memo_for(flow, ip);

	if (!may_be_stub(flow, ip))
		return 0;
	if (memo->ip == ip && memo->maps == context->user)
		return memo->site;

	const struct probe *probe = find_probe(flow, context->task, ip);
	u64 site = probe || blocks_region(flow->blocks, ip)->mapping
			   ? only_site(flow->blocks, probe, ip)
			   : 0;

	stub_remember(flow, ip, site);
	return site;
}
