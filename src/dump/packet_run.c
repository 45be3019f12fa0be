// SPDX-License-Identifier: GPL-2.0-only
#include "dump/packet_run.h"

/*
 * Even a listing that is out of step falls in at the end of a PSB: no other packet is long enough
 * to cover it, and its bytes alone read as packets of one byte, the last of which closes any
 * block. That fails only if more of the pattern, or padding, follows.
 */
static const u8 *end_of_next_psb(const u8 *from, const u8 *end, const struct simd *simd)
{
	const u8 *psb = simd->find_pair_run(from, end, PSB_FIRST_BYTE, PSB_SECOND_BYTE);

	if (!psb || !psb[PSB_SIZE] ||
	    (psb[PSB_SIZE] == PSB_FIRST_BYTE && psb[PSB_SIZE + 1] == PSB_SECOND_BYTE))
		return NULL;
	return psb + PSB_SIZE;
}

/* Takes a run off the front of `rest`, which has PACKET_RUN_MAX bytes or more. */
static struct packet_run split(struct packet_run *rest, const struct simd *simd)
{
	const u8 *start = rest->bytes.data, *end = start + rest->bytes.size;
	const u8 *cut = end_of_next_psb(start + PACKET_RUN_MIN, start + 2 * PACKET_RUN_MIN, simd);
	struct packet_run front = *rest;

	if (cut)
		rest->item_size = 0;
	else
		for (cut = start; cut < start + PACKET_RUN_MIN;)
			cut += packet_at(cut, end, &rest->item_size).size;
	front.bytes.size = (size_t)(cut - start);
	rest->bytes = (struct span){ cut, (size_t)(end - cut) };
	rest->offset += front.bytes.size;
	return front;
}

/* The contents of `scratch` once `bytes` are added, with the slack that decoding needs. */
static struct span append(struct buf *scratch, struct span bytes)
{
	buf_append(scratch, bytes.data, bytes.size);
	buf_fill(scratch, 0, PACKET_SIZE_MAX);
	if (scratch->failed)
		return (struct span){ 0 };
	scratch->size -= PACKET_SIZE_MAX;
	return buf_span(scratch);
}

struct packet_run packet_run_copy(struct buf *scratch, struct span bytes)
{
	scratch->size = 0;
	return (struct packet_run){ .bytes = append(scratch, bytes) };
}

int read_packet_runs(struct reader *reader, const struct simd *simd, struct buf *scratch,
		     packet_run_fn *fn, void *ctx)
{
	struct packet_run rest = { 0 };
	struct span piece;
	int result;

	while ((result = reader_trailer(reader, &piece)) > 0) {
		if (rest.bytes.size)
			memmove(scratch->data, rest.bytes.data, rest.bytes.size);
		scratch->size = rest.bytes.size;
		rest.bytes = append(scratch, piece);
		if (scratch->failed)
			return error_nomem(reader->err);
		while (rest.bytes.size >= PACKET_RUN_MAX) {
			struct packet_run front = split(&rest, simd);

			result = fn(ctx, &front);
			if (result)
				return result;
		}
	}
	return result || !rest.bytes.size ? result : fn(ctx, &rest);
}
