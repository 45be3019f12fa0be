// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/scan_fast.h"

/* The first two bytes of a packet, as load_le16() gives them. */
#define OPCODE_BBP 0x6302
#define OPCODE_BEP 0x3302
#define OPCODE_PTW 0x1202
#define PTW_OPCODE_MASK 0x5fff
#define PTW_IS_8_BYTES 0x2000
#define PTW_HAS_FUP 0x8000

#define OPCODE_MTC 0x59
#define OPCODE_FUP_LOW_16 0x3d

/* What is taken in one step, without a look at the limit, ends within this many bytes. */
#define STEP_MAX 40

static const u8 *finish_pebs_record(struct scan *scan, const u8 *bep, u64 counters, u64 tsc)
{
	scan->pebs.counters = counters;
	scan->pebs.tsc = tsc;
	scan->at = bep;
	pebs_finish(scan);
	return bep + 2;
}

/* The commonest record: a basic block of three 8-byte items, and nothing else. */
static ALWAYS_INLINE const u8 *take_basic_record(struct scan *scan, const u8 *at)
{
	enum {
		FIRST_ITEM = 3,
		ITEM_SIZE = 9,
		ITEMS = 3,
		BEP = FIRST_ITEM + ITEMS * ITEM_SIZE
	};
	struct chunk *chunk = scan->chunk;
	const u8 *items = at + FIRST_ITEM;
	u64 values[ITEMS];

	if (at[2] != PEBS_BASIC || items[0] != 0x04 || items[ITEM_SIZE] != 0x0c ||
	    items[2 * ITEM_SIZE] != 0x14 || load_le16(at + BEP) != OPCODE_BEP ||
	    chunk->pebs_values.capacity - chunk->pebs_values.count < ITEMS)
		return at;

	struct pebs_value *out = chunk->pebs_values.items + chunk->pebs_values.count;

	chunk->pebs_values.count += ITEMS;
#pragma GCC unroll 3
	for (int id = 0; id < ITEMS; id++) {
		values[id] = load_le64(items + id * ITEM_SIZE + 1);
		out[id] = (struct pebs_value){ values[id], PEBS_BASIC, (u8)id, sizeof(u64) };
	}
	return finish_pebs_record(scan, at + BEP, values[PEBS_BASIC_COUNTERS],
				  values[PEBS_BASIC_TSC]);
}

/* Takes a record that has nothing but blocks in it, and no FUP after it. */
static const u8 *take_pebs_record(struct scan *scan, const u8 *start, const u8 *limit)
{
	struct chunk *chunk = scan->chunk;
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
	return finish_pebs_record(scan, at, basic[PEBS_BASIC_COUNTERS], basic[PEBS_BASIC_TSC]);
}

/* Takes words and the timing between them, while they belong to the current stint. */
static NOINLINE const u8 *take_words(struct scan *scan, const u8 *at, const u8 *limit)
{
	const struct trace_config *config = &scan->trace->config;
	const struct tsc_conversion conversion = config->conversion;
	const u8 *stint_end = scan->stint_end;
	const u64 stint_since = scan->stint_since, stint_length = scan->stint_length;
	const u32 stint = (u32)scan->chunk->stints.count - 1;
	struct items *items = &scan->chunk->items;
	struct clock clock = scan->clock;
	const u8 *cyc_end = scan->cyc_end;
	u64 floor = scan->time, last_ip = scan->last_ip;
	size_t count = items->count, room = scan->options->words ? items->capacity : 0;
	bool is_timed = config->timed && clock.tsc;

	while (at < limit) {
		if ((at[0] & 3) == 3) {
			bool is_long = at[0] & 4;

			if (unlikely(is_long && at[1] & 1))
				break;
			clock.cycles += (u64)(at[0] >> 3) | ((u64)at[1] << 4 & -(u64)is_long);
			cyc_end = at += 1 + is_long;
		}

		u16 opcode = load_le16(at);

		if ((opcode & PTW_OPCODE_MASK) != OPCODE_PTW) {
			if (at[0] != OPCODE_MTC)
				break;
			clock_mtc(&clock, at[1], cyc_end == at);
			at += 2;
			continue;
		}

		u64 time = is_timed ? tsc_convert(conversion, clock_now(&clock)) : 0;

		time = MAX(time, floor);
		if (unlikely(time - stint_since >= stint_length || at >= stint_end ||
			     count >= room))
			break;

		u8 size = opcode & PTW_IS_8_BYTES ? 8 : 4;
		const u8 *next = at + 2 + size;
		bool has_ip = opcode & PTW_HAS_FUP;

		if (has_ip && likely(*next == OPCODE_FUP_LOW_16)) {
			last_ip = (last_ip & ~(u64)UINT16_MAX) | load_le16(next + 1);
			next += 3;
		} else if (has_ip) {
			struct packet fup = packet_with_ip(next, PACKET_FUP);

			if ((*next & 0x1f) != 0x1d || fup.size == 1)
				break;
			last_ip = packet_ip(&fup, last_ip);
			next += fup.size;
		}
		items->items[count++] = (struct item){
			.time = config->timed ? time : scan->stamp,
			.word = { .payload = packet_bytes(at + 2, size),
				  .ip = has_ip ? last_ip : 0 },
			.stint = stint,
			.kind = ITEM_WORD,
			.size = size,
			.has_ip = has_ip,
		};
		floor = time;
		at = next;
	}
	items->count = count;
	scan->clock = clock;
	scan->cyc_end = cyc_end;
	scan->time = floor;
	scan->last_ip = last_ip;
	return at;
}

const u8 *scan_fast(struct scan *scan, const u8 *at, const u8 *limit)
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
			at = take_words(scan, at, limit);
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
