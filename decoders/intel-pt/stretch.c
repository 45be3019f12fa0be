// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/stretch.h"

#include <inttypes.h>

#include "intel-pt/clock.h"
#include "intel-pt/psb.h"

/* The hardware can be told to write a PSB as seldom as every 64 MB. */
#define SEGMENT_MAX (128 * MIB)

struct loading {
	struct stretch *stretch;
	const struct trace *trace;
	const struct trace_queue *queue;
	u64 start;
	size_t next_piece;
	size_t next_loss;
	struct error *err;
};

static bool add_part(struct stretch *stretch, const struct piece_row *piece, u64 skip, size_t at,
		     u8 gap)
{
	return vec_push(&stretch->parts, (struct stretch_part){ at, piece->aux_offset + skip,
								piece->file_offset + skip, gap });
}

/* Adds a part for each loss in or just after the bytes that were last appended. */
static bool add_losses(struct loading *loading, const struct piece_row *piece, u64 skip,
		       size_t size)
{
	struct stretch *stretch = loading->stretch;
	u64 from = piece->aux_offset + skip;

	if (!loading->queue->losses.count)
		return true;
	loading->next_loss = ledger_count_through(&stretch->losses, from, loading->next_loss);
	for (; loading->next_loss < loading->queue->losses.count; loading->next_loss++) {
		const struct loss_row *loss = ledger_row(&stretch->losses, loading->next_loss);
		u64 into = loss->aux_offset - from;

		if (into > size)
			break;
		if (!add_part(stretch, piece, skip + into, stretch->bytes.count - size + into,
			      GAP_TRUNCATED))
			return false;
	}
	return true;
}

/* Appends up to `wanted` bytes; fewer only at the end of the queue. */
static int load_more(struct loading *loading, size_t wanted)
{
	struct stretch *stretch = loading->stretch;

	if (!vec_reserve(&stretch->bytes, wanted + PACKET_SIZE_MAX))
		return error_nomem(loading->err);
	while (wanted && loading->next_piece < loading->queue->pieces.count) {
		const struct piece_row *piece = ledger_row(&stretch->pieces, loading->next_piece);
		u64 skip =
			MIN(loading->start + stretch->bytes.count - piece->position, piece->size);
		size_t at = stretch->bytes.count, size = (size_t)MIN(wanted, piece->size - skip);
		int result = piece_read(loading->trace, piece, skip, stretch->bytes.items + at,
					size, loading->err);

		if (result)
			return result;
		stretch->bytes.count += size;
		stretch->reference = MAX(stretch->reference, piece->reference);
		if (!add_part(stretch, piece, skip, at, skip ? GAP_NONE : piece->gap_before) ||
		    !add_losses(loading, piece, skip, size))
			return error_nomem(loading->err);
		loading->next_piece += skip + size == piece->size;
		wanted -= size;
	}
	memset(stretch->bytes.items + stretch->bytes.count, 0, PACKET_SIZE_MAX);
	if (stretch->pieces.failed || stretch->losses.failed)
		return ledger_error(loading->err);
	return 0;
}

static bool is_at_end(const struct loading *loading)
{
	return loading->next_piece == loading->queue->pieces.count;
}

/* Sets `*found` to the first PSB from `from` on that starts before `limit`, or else to `limit`. */
static int load_through_psb(struct loading *loading, size_t from, size_t limit, size_t *found)
{
	struct stretch *stretch = loading->stretch;

	for (size_t step = 4 * KIB;; step = MIN(2 * step, MIB)) {
		const u8 *bytes = stretch->bytes.items;
		size_t size = stretch->bytes.count;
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

static struct loading start_loading(struct stretch *stretch, const struct trace *trace,
				    const struct trace_queue *queue, u64 start, struct error *err)
{
	stretch->bytes.count = stretch->parts.count = 0;
	stretch->reference = 0;
	ledger_open(&stretch->pieces, &queue->pieces);
	ledger_open(&stretch->losses, &queue->losses);

	size_t pieces_begun = ledger_count_through(&stretch->pieces, start, 0);

	return (struct loading){ stretch, trace, queue, start, pieces_begun ? pieces_begun - 1 : 0,
				 0,	  err };
}

int stretch_load(struct stretch *stretch, const struct trace *trace,
		 const struct trace_queue *queue, u64 start, u64 end, struct error *err)
{
	struct loading loading = start_loading(stretch, trace, queue, start, err);
	size_t size = (size_t)(end - start);
	int result = load_more(&loading, size + 2 * KIB);

	if (!result)
		result = load_through_psb(&loading, 0, size, &stretch->first_psb);
	stretch->has_psb = !result && stretch->first_psb < size;
	if (!stretch->has_psb)
		return result;
	result = load_through_psb(&loading, size, size + SEGMENT_MAX, &stretch->end);
	if (!result && stretch->end == size + SEGMENT_MAX && !is_at_end(&loading))
		return error_fail(err, PTD_E_LIMIT,
				  "%s: offset %#" PRIx64
				  ": no PSB follows within the limit of %zu MB",
				  trace->recording->name, stretch->parts.items[0].file_offset,
				  SEGMENT_MAX / MIB);
	stretch->end = MIN(stretch->end, stretch->bytes.count);
	return result;
}

void stretch_free(struct stretch *stretch)
{
	vec_free(&stretch->bytes);
	vec_free(&stretch->parts);
}

const struct stretch_part *stretch_part_at(const struct stretch *stretch, size_t at)
{
	size_t low = 0, high = stretch->parts.count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(stretch->parts.items[middle].at <= at ? &low : &high) = middle;
	}
	return &stretch->parts.items[low];
}

u64 stretch_file_offset(const struct stretch *stretch, const u8 *byte)
{
	size_t at = (size_t)(byte - stretch->bytes.items);
	const struct stretch_part *part = stretch_part_at(stretch, at);

	return part->file_offset + (at - part->at);
}

u64 stretch_aux_offset(const struct stretch *stretch, const u8 *byte)
{
	size_t at = (size_t)(byte - stretch->bytes.items);
	const struct stretch_part *part = stretch_part_at(stretch, at);

	return part->aux_offset + (at - part->at);
}

int queue_time_at(struct stretch *scratch, const struct trace *trace,
		  const struct trace_queue *queue, u64 position, u64 *time, struct error *err)
{
	struct loading loading = start_loading(scratch, trace, queue, position, err);
	size_t psb;
	u64 tsc;
	int result = load_through_psb(&loading, 0, SEGMENT_MAX, &psb);
	const u8 *bytes = scratch->bytes.items;

	*time = UINT64_MAX;
	if (!result && psb < SEGMENT_MAX &&
	    psb_tsc(bytes + psb, bytes + scratch->bytes.count, &tsc))
		*time = time_from_tsc(&trace->config, tsc_extend(tsc, scratch->reference));
	return result;
}
