// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/scan_fast.h"

/* The first two bytes of a packet, as load_le16() gives them. */
#define OPCODE_BBP 0x6302
#define OPCODE_BEP 0x3302
#define OPCODE_PTW 0x1202
#define PTW_OPCODE_MASK 0x5fff
#define PTW_SIZE_MIN 6

/* In a PTW's second byte. The shift leaves the bit for 8 bytes lowest. */
#define PTW_FORM_SHIFT 5
#define PTW_HAS_FUP 0x80

#define OPCODE_MTC 0x59
#define OPCODE_FUP_LOW_16 0x3d
#define FUP_FORM_STEP 0x20 /* from there to the form with 32 bits */

_Static_assert(offsetof(struct aux_item, has_ip) == offsetof(struct aux_item, kind) + 3 &&
		       offsetof(struct aux_item, size) == offsetof(struct aux_item, kind) + 2,
	       "take_word() writes these in one piece");

/* What is taken in one step, without a look at the limit, ends within this many bytes. */
#define STEP_MAX 40

/* As pebs_finish(), if the span and the table hold, and name every counter. Else false. */
static ALWAYS_INLINE bool route_at_once(struct packet_scan *scan, u64 ip, u64 counters, u64 tsc)
{
	struct pebs_router *router = &scan->pebs;
	struct aux_chunk *chunk = scan->chunk;
	const u64 time = time_from_tsc(&scan->trace->config, tsc);
	const size_t record = chunk->pebs_values.count;

	if (unlikely(!tsc || !counters || !scan->trace->records_timed ||
		     !scan_span_holds(scan, time) ||
		     time - router->holds_since >= router->holds_for ||
		     chunk->pebs.capacity - chunk->pebs.count < COUNTER_SLOTS ||
		     record == chunk->pebs_values.capacity))
		return false;

	struct aux_item *item = chunk->pebs.items + chunk->pebs.count;
	const u32 span = (u32)chunk->spans.count - 1;

	do {
		const struct counter_row *owner = &router->slots[lowest_bit(counters)];

		if (unlikely(!owner->id))
			return false;
		*item++ = (struct aux_item){ .time = time,
					     .pebs = { owner->id, (u32)record, owner->attr_index },
					     .span = span,
					     .kind = ITEM_PEBS,
					     .counter = (u8)lowest_bit(counters) };
	} while (counters &= counters - 1);
	chunk->pebs.count = (size_t)(item - chunk->pebs.items);
	chunk->pebs_values.items[record] = (struct pebs_value){ ip, PEBS_END, 0, 0 };
	router->record = chunk->pebs_values.count = record + 1;
	return true;
}

/*
 * The commonest record: a basic block of three 8-byte items, and nothing else. Once it is routed
 * and timed, only its address is left to keep, and the value that ends a record can hold that.
 */
static ALWAYS_INLINE const u8 *take_basic_record(struct packet_scan *scan, const u8 *at)
{
	enum {
		FIRST_ITEM = 3,
		ITEM_SIZE = 9,
		BEP = FIRST_ITEM + 3 * ITEM_SIZE
	};
	const u8 *items = at + FIRST_ITEM;
	u64 ip = load_le64(items + PEBS_BASIC_IP * ITEM_SIZE + 1);
	u64 counters = load_le64(items + PEBS_BASIC_COUNTERS * ITEM_SIZE + 1);
	u64 tsc = load_le64(items + PEBS_BASIC_TSC * ITEM_SIZE + 1);

	if (at[2] != PEBS_BASIC || items[0] != 0x04 || items[ITEM_SIZE] != 0x0c ||
	    items[2 * ITEM_SIZE] != 0x14 || load_le16(at + BEP) != OPCODE_BEP ||
	    !scan->trace->config.timed)
		return at;
	scan->at = at + BEP;
	if (!route_at_once(scan, ip, counters, tsc)) {
		scan->pebs.counters = counters;
		scan->pebs.tsc = tsc;
		pebs_finish(scan, ip);
	}
	return at + BEP + 2;
}

/* Takes a record that has nothing but blocks in it, and no FUP after it. */
static const u8 *take_pebs_record(struct packet_scan *scan, const u8 *start, const u8 *limit)
{
	struct aux_chunk *chunk = scan->chunk;
	const u8 *at = start;
	size_t count = chunk->pebs_values.count;
	u64 basic[PEBS_BASIC_TSC + 2] = { 0 }; /* the last takes the items of no interest */

	while (at < limit && load_le16(at) == OPCODE_BBP) {
		u8 block = at[2] & 0x1f, size = at[2] & 0x80 ? 4 : 8;

		for (at += 3; at < limit && (*at & 7) == 4; at += 1 + size) {
			u64 value = packet_bytes(at + 1, size);
			u8 id = *at >> 3;

			if (count == chunk->pebs_values.capacity)
				return start;
			chunk->pebs_values.items[count++] =
				(struct pebs_value){ value, block, id, size };
			basic[block == PEBS_BASIC && id <= PEBS_BASIC_TSC ? id
									  : PEBS_BASIC_TSC + 1] =
				value;
		}
	}
	if (at >= limit || load_le16(at) != OPCODE_BEP)
		return start;
	chunk->pebs_values.count = count;
	scan->pebs.counters = basic[PEBS_BASIC_COUNTERS];
	scan->pebs.tsc = basic[PEBS_BASIC_TSC];
	scan->at = at;
	pebs_finish(scan, scan->last_ip);
	return at + 2;
}

/* Sizes come at random, so tables stand in for branches. In one struct they take one register. */
static const struct {
	struct word_form {
		u64 mask;
		u8 tail[8]; /* of an item: kind, role, size and has_ip */
	} words[8];
	u64 ip_masks[2];
	u32 cyc_masks[2]; /* for the second byte */
} forms = {
	.words = {
		[0] = { UINT32_MAX, { ITEM_WORD, WORD_OWN, 4, false } },
		[1] = { UINT64_MAX, { ITEM_WORD, WORD_OWN, 8, false } },
		[4] = { UINT32_MAX, { ITEM_WORD, WORD_OWN, 4, true } },
		[5] = { UINT64_MAX, { ITEM_WORD, WORD_OWN, 8, true } },
	},
	.ip_masks = { UINT16_MAX, UINT32_MAX },
	.cyc_masks = { 0, 0xfe0 },
};

/* Returns what follows the FUP, or NULL if none is there. */
static NOINLINE const u8 *take_wide_fup(struct packet_scan *scan, const u8 *at)
{
	struct packet fup = packet_with_ip(at, PACKET_FUP);

	if ((*at & 0x1f) != 0x1d || fup.size == 1)
		return NULL;
	scan->last_ip = packet_ip(&fup, scan->last_ip);
	return at + fup.size;
}

/* Returns what follows the word and its FUP, or NULL if the FUP is not there. */
static ALWAYS_INLINE const u8 *take_word(struct packet_scan *scan, struct aux_item *item,
					 const u8 *at)
{
	const size_t flags = at[1];
	const struct word_form *form = &forms.words[flags >> PTW_FORM_SHIFT];
	const u8 *next = at + PTW_SIZE_MIN + (flags >> (PTW_FORM_SHIFT - 2) & 4);

	item->word.payload = load_le64(at + 2) & form->mask;
	memcpy((u8 *)item + offsetof(struct aux_item, kind), form->tail, 4);
	if (!(flags & PTW_HAS_FUP)) {
		item->word.ip = 0;
		return next;
	}

	const size_t fup = *next;

	if (likely(((fup - OPCODE_FUP_LOW_16) & ~(size_t)FUP_FORM_STEP) == 0)) {
		scan->last_ip ^= (scan->last_ip ^ load_le32(next + 1)) & forms.ip_masks[fup >> 6];
		next += 3 + 2 * (fup >> 6);
	} else {
		next = take_wide_fup(scan, next);
	}
	item->word.ip = scan->last_ip;
	return next;
}

/* Takes words and the timing between them, while they belong to the current span. */
static ALWAYS_INLINE const u8 *take_words(struct packet_scan *scan, const u8 *at, const u8 *limit,
					  bool is_timed)
{
	struct aux_items *items = &scan->chunk->items;
	size_t room = scan->options->words ? items->capacity - items->count : 0;

	/* The plain loop makes room, and starts a span when the current one is over. */
	if (!room || at >= scan->span_end || scan->time < scan->span_since)
		return at;

	const struct aux_config *config = &scan->trace->config;
	const u64 span_until = scan->span_since + scan->span_length;
	const u32 span = (u32)scan->chunk->spans.count - 1;
	struct aux_item *item = items->items + items->count;

	limit = at + MIN((size_t)(MIN(limit, scan->span_end) - at), room * PTW_SIZE_MIN);
	while (at < limit) {
		const u32 cyc = load_le16(at);

		if ((cyc & 3) == 3) {
			size_t is_long = cyc >> 2 & 1;

			if (unlikely((cyc & 0x104) == 0x104))
				break;
			scan->clock.cycles +=
				(cyc >> 3 & 0x1f) | (cyc >> 4 & forms.cyc_masks[is_long]);
			scan->cyc_end = at += 1 + is_long;
		}
		if ((load_le16(at) & PTW_OPCODE_MASK) != OPCODE_PTW) {
			if (at[0] != OPCODE_MTC)
				break;
			clock_mtc(&scan->clock, at[1], scan->cyc_end == at);
			at += 2;
			continue;
		}

		u64 now = is_timed ? time_from_tsc(config, clock_now(&scan->clock)) : 0;

		now = MAX(now, scan->time);

		const u8 *next = now < span_until && at < limit ? take_word(scan, item, at) : NULL;

		if (unlikely(!next))
			break;
		item->time = is_timed ? now : scan->stamp;
		item->span = span;
		item++;
		scan->time = now;
		at = next;
	}
	scan->chunk->items.count = (size_t)(item - scan->chunk->items.items);
	return at;
}

static NOINLINE const u8 *take_any_words(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	if (!scan->trace->config.timed)
		return take_words(scan, at, limit, false);
	return scan->clock.tsc ? take_words(scan, at, limit, true) : at;
}

const u8 *scan_fast(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	if (limit - at <= STEP_MAX || !scan->last_ip_is_known)
		return at;
	limit -= STEP_MAX;
	for (const u8 *start = NULL; at != start && at < limit;) {
		start = at;
		if (at[0] == OPCODE_MTC) {
			clock_mtc(&scan->clock, at[1], scan->cyc_end == at);
			at += 2;
		} else if (load_le16(at) != OPCODE_BBP) {
			at = take_any_words(scan, at, limit);
			if (load_le16(at) != OPCODE_BBP)
				break;
		} else if (scan->options->pebs) {
			at = take_basic_record(scan, at);
			if (at == start)
				at = take_pebs_record(scan, at, limit);
		}
	}
	return at;
}
