// SPDX-License-Identifier: GPL-2.0-only
#include "data/unpack.h"

#include <zstd_errors.h>

#include "data/limits.h"

static struct span compressed_bytes(const struct ptd_record *record)
{
	struct cursor body = record_after(record, 0);
	u64 size = record->type == PTD_RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);

	return cursor_span(&body, size);
}

int unpacker_feed(struct unpacker *unpacker, const struct ptd_record *record, struct error *err)
{
	struct span bytes = compressed_bytes(record);

	if (!unpacker->stream) {
		unpacker->stream = ZSTD_createDStream();
		if (!unpacker->stream)
			return error_nomem(err);
		ZSTD_DCtx_setParameter(unpacker->stream, ZSTD_d_windowLogMax,
				       LIMIT_ZSTD_WINDOW_LOG);
	}
	if (unpacker->broken && bytes.size >= sizeof(u32) &&
	    load_le32(bytes.data) == ZSTD_MAGICNUMBER) {
		ZSTD_DCtx_reset(unpacker->stream, ZSTD_reset_session_only);
		unpacker->broken = false;
	}
	unpacker->input = (ZSTD_inBuffer){ bytes.data, bytes.size, 0 };
	unpacker->offset = record->offset;
	unpacker->expanded = 0;
	unpacker->has_more = !unpacker->broken;
	return 0;
}

static int fail(struct unpacker *unpacker, size_t status, struct error *err)
{
	unpacker->broken = true;
	unpacker->has_more = false;
	switch (ZSTD_getErrorCode(status)) {
	case ZSTD_error_memory_allocation:
		return error_nomem(err);
	case ZSTD_error_frameParameter_windowTooLarge:
		return error_fail(err, PTD_E_LIMIT, "the zstd window is past the limit of %zu MB",
				  ((size_t)1 << LIMIT_ZSTD_WINDOW_LOG) / MIB);
	default:
		return error_fail(err, PTD_E_DAMAGED, "%s", ZSTD_getErrorName(status));
	}
}

/* zstd does not tell what it wrote in a call that fails, so give it one block at a time. */
static size_t expand_step(struct unpacker *unpacker, ZSTD_outBuffer *output)
{
	ZSTD_inBuffer *input = &unpacker->input;
	ZSTD_inBuffer none = { 0 };
	size_t wanted = ZSTD_decompressStream(unpacker->stream, output, &none);

	if (output->pos || ZSTD_isError(wanted) || input->pos == input->size)
		return wanted;

	ZSTD_inBuffer block = { input->src, MIN(input->size, input->pos + MAX(wanted, 1)),
				input->pos };
	size_t status = ZSTD_decompressStream(unpacker->stream, output, &block);

	input->pos = block.pos;
	return status;
}

long unpacker_expand(struct unpacker *unpacker, u8 *data, size_t size, struct error *err)
{
	ZSTD_outBuffer output = { data, size, 0 };

	while (unpacker->has_more && !output.pos) {
		size_t status = expand_step(unpacker, &output);

		if (ZSTD_isError(status))
			return fail(unpacker, status, err);
		unpacker->has_more = output.pos || unpacker->input.pos < unpacker->input.size;
	}
	unpacker->expanded += output.pos;
	if (unpacker->expanded > LIMIT_ZSTD_EXPANSION)
		return error_fail(err, PTD_E_LIMIT,
				  "a compressed record expands past the limit of %zu MB",
				  LIMIT_ZSTD_EXPANSION / MIB);
	return (long)output.pos;
}

void unpacker_free(struct unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->stream);
	*unpacker = (struct unpacker){ 0 };
}
