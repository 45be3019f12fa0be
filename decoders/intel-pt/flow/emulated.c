// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/emulated.h"

#include "intel-pt/flow/engine.h"

#define MARKER "\x0f\x0bperf,ptwrite  "
#define MARKER_SIZE (sizeof(MARKER) - 1)
#define FUNCTION_SIZE_MAX 640

static bool follows_marker(struct blocks *blocks, u64 ip)
{
	const struct span code = blocks_code(blocks, ip - MARKER_SIZE);

	return code.size >= MARKER_SIZE && !memcmp(code.data, MARKER, MARKER_SIZE);
}

unsigned int emulated_bit_number(struct blocks *blocks, u64 ip)
{
	unsigned int number = 1;
	u64 at = ip;

	while (!follows_marker(blocks, at))
		if (ip - --at > FUNCTION_SIZE_MAX)
			return 0;
	while (at < ip) {
		const struct span code = blocks_code(blocks, at);

		if (!code.size)
			return 0;

		const struct instruction next =
			instruction_decode(code.data, code.size, blocks->mode);

		if (next.exit != EXIT_NEXT && next.exit != EXIT_CONDITIONAL)
			return 0;
		number += next.exit == EXIT_CONDITIONAL;
		at += next.size;
	}
	return at == ip && number <= PAYLOAD_BITS ? number : 0;
}

static bool continues(const struct aux_item *part, unsigned int first)
{
	return part->first_bit + part->bit_count == first;
}

void flow_report_bit(struct flow *flow, const struct code_block *block, u64 ip, bool taken)
{
	struct aux_chunk *chunk = flow->scan->chunk;
	const unsigned int bit = block->payload_bit - 1U;
	const size_t last = flow->last_bits - 1;
	struct aux_item *part;

	if (flow->last_bits && chunk->items.items[last].span == flow->model.span &&
	    continues(&chunk->items.items[last], bit)) {
		part = &chunk->items.items[last];
	} else {
		part = flow_add(flow, ITEM_BITS);
		if (!part)
			return;
		part->first_bit = (u8)bit;
		part->word.ip = ip;
		flow->last_bits = chunk->items.count;
		chunk->has_bits = true;
	}
	part->word.payload |= (u64)taken << (PAYLOAD_BITS - 1 - bit);
	part->bit_count++;
}

static void forget(struct partial_payloads *partials, u64 thread)
{
	free(idmap_remove(&partials->by_thread, thread));
}

static bool add_part(struct partial_payloads *partials, u64 thread, struct aux_item *part)
{
	struct aux_item *before = idmap_get(&partials->by_thread, thread);

	if (before && continues(before, part->first_bit)) {
		part->word.payload |= before->word.payload;
		part->word.ip = before->word.ip;
		part->bit_count += before->bit_count;
		part->first_bit = 0;
	}
	forget(partials, thread);
	if (part->first_bit || part->bit_count == PAYLOAD_BITS)
		return true;

	struct aux_item *copy = malloc(sizeof(*copy));

	if (!copy || !idmap_put(&partials->by_thread, thread, copy)) {
		free(copy);
		return false;
	}
	*copy = *part;
	return true;
}

bool payloads_stitch(struct partial_payloads *partials, struct aux_chunk *chunk,
		     const struct context_span *span)
{
	const u64 thread = (uintptr_t)span->thread;

	if (!chunk->has_bits && !idmap_get(&partials->by_thread, thread))
		return true;
	for (u32 i = span->first; i < context_span_end(chunk, span); i++) {
		struct aux_item *item = &chunk->items.items[i];

		if (item->kind == ITEM_GAP)
			forget(partials, thread);
		else if (item->kind == ITEM_BITS && !add_part(partials, thread, item))
			return false;
	}
	return true;
}

void payloads_free(struct partial_payloads *partials)
{
	idmap_for_each(slot, &partials->by_thread)
		free(slot->value);
	idmap_free(&partials->by_thread);
}
