// SPDX-License-Identifier: GPL-2.0-only
#include "dump/packet_run.h"

#include <ptdump/record.h>

/* The contents of `scratch` once `bytes` are added, with the slack that decoding needs. */
static struct span append(struct buf *scratch, struct span bytes)
{
	buf_append(scratch, bytes.data, bytes.size);
	buf_fill(scratch, 0, PACKET_RUN_SLACK);
	if (scratch->failed)
		return (struct span){ 0 };
	scratch->size -= PACKET_RUN_SLACK;
	return buf_span(scratch);
}

struct packet_run packet_run_copy(struct buf *scratch, struct span bytes)
{
	scratch->size = 0;
	return (struct packet_run){ .bytes = append(scratch, bytes) };
}

int run_cutter_finish(struct run_cutter *cutter)
{
	int result = cutter->rest.bytes.size ? cutter->take(cutter->ctx, &cutter->rest) : 0;

	cutter->rest = (struct packet_run){ 0 };
	cutter->received = 0;
	return result;
}

int run_cutter_add(struct run_cutter *cutter, const struct ptd_record *record)
{
	struct packet_run *rest = &cutter->rest;
	struct span piece;
	int result = 0;

	if (record->type != PTD_RECORD_AUXTRACE)
		return 0;
	piece.data = ptd_record_trailing_data(record, &piece.size);
	if (rest->bytes.size)
		memmove(cutter->bytes.data, rest->bytes.data, rest->bytes.size);
	cutter->bytes.size = rest->bytes.size;
	cutter->received += piece.size;
	rest->bytes = append(&cutter->bytes, piece);
	if (cutter->bytes.failed)
		return error_nomem(cutter->err);
	while (!result && rest->bytes.size >= PACKET_RUN_MAX) {
		struct packet_run run = *rest;

		run.bytes.size =
			cutter->dumper->measure_run(rest->bytes, &rest->state, cutter->simd);
		rest->bytes.data += run.bytes.size;
		rest->bytes.size -= run.bytes.size;
		rest->offset += run.bytes.size;
		result = cutter->take(cutter->ctx, &run);
	}
	return result || cutter->received < record->trailer_size ? result
								 : run_cutter_finish(cutter);
}
