// SPDX-License-Identifier: GPL-2.0-only
#include "data/pack.h"

#include <stdlib.h>

#include "data/encode.h"

#define COMPRESSION_ZSTD 1

_Static_assert(ZSTD_COMPRESSBOUND(PACK_INPUT_MAX) <= RECORD_SIZE_MAX - RECORD_HEADER_SIZE,
	       "a flush may not fit in a record");

int packer_new(struct packer **packer, int level, bool swap, struct error *err)
{
	if (level < 1 || level > ZSTD_maxCLevel())
		return error_fail(err, PTD_E_ARGUMENT, "the compression level is 1 to %d, not %d",
				  ZSTD_maxCLevel(), level);
	*packer = calloc(1, sizeof(**packer));
	if (!*packer || !((*packer)->stream = ZSTD_createCCtx()))
		return error_nomem(err);
	(*packer)->level = level;
	(*packer)->swap = swap;
	ZSTD_CCtx_setParameter((*packer)->stream, ZSTD_c_compressionLevel, level);
	return 0;
}

void packer_free(struct packer *packer)
{
	if (packer)
		ZSTD_freeCCtx(packer->stream);
	free(packer);
}

int packer_flush(struct packer *packer, struct span *record, struct error *err)
{
	ZSTD_inBuffer in = { packer->input, packer->size, 0 };
	ZSTD_outBuffer out = { packer->record, sizeof(packer->record), RECORD_HEADER_SIZE };
	size_t left = ZSTD_compressStream2(packer->stream, &out, &in, ZSTD_e_flush);

	if (left)
		return error_fail(err, PTD_E_NOMEM, "cannot compress: %s", ZSTD_getErrorName(left));
	encode_record_header(packer->record, PTD_RECORD_COMPRESSED, 0, out.pos, packer->swap);
	packer->total_in += packer->size;
	packer->total_out += out.pos;
	packer->size = 0;
	*record = (struct span){ packer->record, out.pos };
	return 0;
}

void packer_describe(const struct packer *packer, struct buf *feature)
{
	const struct encoder e = { feature, packer->swap };
	u64 out = packer->total_out;

	encode_u32(&e, 0); /* the version */
	encode_u32(&e, COMPRESSION_ZSTD);
	encode_u32(&e, (u32)packer->level);
	encode_u32(&e, out ? (u32)((packer->total_in + out / 2) / out) : 0);
	encode_u32(&e, 2 * PACK_INPUT_MAX); /* the room that perf makes for expanding a record */
}
