// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/chunk_bytes.h"

#include <inttypes.h>

#include "intel-pt/clock.h"
#include "intel-pt/psb.h"

/* The hardware can be told to write a PSB as seldom as every 64 MB. */
#define SEGMENT_MAX (128 * MIB)

struct loading {
	struct chunk_bytes *input;
	const struct aux_index *trace;
	const struct aux_queue *queue;
	u64 start;
	size_t next_piece;
	size_t next_loss;
	struct error *err;
};

static bool add_part(struct chunk_bytes *input, const struct piece_row *piece, u64 skip, size_t at,
		     u8 gap)
{
	return vec_push(&input->parts, (struct chunk_part){ at, piece->aux_offset + skip,
							    piece->file_offset + skip, gap });
}

/* Adds a part for each loss in or just after the bytes that were last appended. */
static bool add_losses(struct loading *loading, const struct piece_row *piece, u64 skip,
		       size_t size)
{
	struct chunk_bytes *input = loading->input;
	u64 from = piece->aux_offset + skip;

	if (!loading->queue->losses.count)
		return true;
	loading->next_loss = spill_count_through(&input->losses, from, loading->next_loss);
	for (; loading->next_loss < loading->queue->losses.count; loading->next_loss++) {
		const struct loss_row *loss = spill_row(&input->losses, loading->next_loss);
		u64 into = loss->aux_offset - from;

		if (into > size)
			break;
		if (!add_part(input, piece, skip + into, input->bytes.count - size + into,
			      GAP_TRUNCATED))
			return false;
	}
	return true;
}

/* Appends up to `wanted` bytes; fewer only at the end of the queue. */
static int load_more(struct loading *loading, size_t wanted)
{
	struct chunk_bytes *input = loading->input;

	if (!vec_reserve(&input->bytes, wanted + PACKET_SIZE_MAX))
		return error_nomem(loading->err);
	while (wanted && loading->next_piece < loading->queue->pieces.count) {
		const struct piece_row *piece = spill_row(&input->pieces, loading->next_piece);
		u64 skip = MIN(loading->start + input->bytes.count - piece->position, piece->size);
		size_t at = input->bytes.count, size = (size_t)MIN(wanted, piece->size - skip);
		int result = piece_read(loading->trace, piece, skip, input->bytes.items + at, size,
					loading->err);

		if (result)
			return result;
		input->bytes.count += size;
		input->reference = MAX(input->reference, piece->reference);
		if (!add_part(input, piece, skip, at, skip ? GAP_NONE : piece->gap_before) ||
		    !add_losses(loading, piece, skip, size))
			return error_nomem(loading->err);
		loading->next_piece += skip + size == piece->size;
		wanted -= size;
	}
	memset(input->bytes.items + input->bytes.count, 0, PACKET_SIZE_MAX);
	if (input->pieces.failed || input->losses.failed)
		return spill_error(loading->err);
	return 0;
}

static bool is_at_end(const struct loading *loading)
{
	return loading->next_piece == loading->queue->pieces.count;
}

/* Sets `*found` to the first PSB from `from` on that starts before `limit`, or else to `limit`. */
static int load_through_psb(struct loading *loading, size_t from, size_t limit, size_t *found)
{
	struct chunk_bytes *input = loading->input;

	for (size_t step = 4 * KIB;; step = MIN(2 * step, MIB)) {
		const u8 *bytes = input->bytes.items;
		size_t size = input->bytes.count;
		const u8 *psb = from < size
					? psb_find(loading->trace->simd, bytes + from, bytes + size)
					: NULL;

		if (psb)
			from = (size_t)(psb - bytes);
		else if (size > from + PSB_SIZE)
			from = size - PSB_SIZE;
		if (from >= limit || is_at_end(loading) || (psb && from + PSB_GROUP_MAX <= size)) {
			*found = MIN(psb ? from : SIZE_MAX, limit);
			return 0;
		}

		int result = load_more(loading, step);

		if (result)
			return result;
	}
}

static struct loading start_loading(struct chunk_bytes *input, const struct aux_index *trace,
				    const struct aux_queue *queue, u64 start, struct error *err)
{
	input->bytes.count = input->parts.count = 0;
	input->reference = 0;
	spill_cursor_open(&input->pieces, &queue->pieces);
	spill_cursor_open(&input->losses, &queue->losses);

	size_t pieces_begun = spill_count_through(&input->pieces, start, 0);

	return (struct loading){ input, trace, queue, start, pieces_begun ? pieces_begun - 1 : 0,
				 0,	err };
}

int chunk_bytes_load(struct chunk_bytes *input, const struct aux_index *trace,
		     const struct aux_queue *queue, u64 start, u64 end, struct error *err)
{
	struct loading loading = start_loading(input, trace, queue, start, err);
	size_t size = (size_t)(end - start);
	int result = load_more(&loading, size + 2 * KIB);

	if (!result)
		result = load_through_psb(&loading, 0, size, &input->first_psb);
	input->has_psb = !result && input->first_psb < size;
	if (!input->has_psb)
		return result;
	result = load_through_psb(&loading, size, size + SEGMENT_MAX, &input->end);
	if (!result && input->end == size + SEGMENT_MAX && !is_at_end(&loading))
		return error_fail(err, PTD_E_LIMIT,
				  "%s: offset %#" PRIx64
				  ": no PSB follows within the limit of %zu MB",
				  trace->recording->name, input->parts.items[0].file_offset,
				  SEGMENT_MAX / MIB);
	input->end = MIN(input->end, input->bytes.count);
	return result;
}

void chunk_bytes_free(struct chunk_bytes *input)
{
	vec_free(&input->bytes);
	vec_free(&input->parts);
}

const struct chunk_part *chunk_part_at(const struct chunk_bytes *input, size_t at)
{
	size_t low = 0, high = input->parts.count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(input->parts.items[middle].at <= at ? &low : &high) = middle;
	}
	return &input->parts.items[low];
}

u64 chunk_bytes_file_offset(const struct chunk_bytes *input, const u8 *byte)
{
	size_t at = (size_t)(byte - input->bytes.items);
	const struct chunk_part *part = chunk_part_at(input, at);

	return part->file_offset + (at - part->at);
}

u64 chunk_bytes_aux_offset(const struct chunk_bytes *input, const u8 *byte)
{
	size_t at = (size_t)(byte - input->bytes.items);
	const struct chunk_part *part = chunk_part_at(input, at);

	return part->aux_offset + (at - part->at);
}

int psb_time(const struct aux_index *trace, const struct aux_queue *queue, u64 position, u64 *time,
	     struct error *err)
{
	struct chunk_bytes input = { 0 };
	struct loading loading = start_loading(&input, trace, queue, position, err);
	size_t psb;
	u64 tsc;
	int result = load_through_psb(&loading, 0, SEGMENT_MAX, &psb);
	const u8 *bytes = input.bytes.items;

	*time = UINT64_MAX;
	if (!result && psb < SEGMENT_MAX && psb_tsc(bytes + psb, bytes + input.bytes.count, &tsc))
		*time = time_from_tsc(&trace->config, tsc_extend(tsc, input.reference));
	chunk_bytes_free(&input);
	return result;
}
