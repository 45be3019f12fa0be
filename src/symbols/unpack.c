// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/unpack.h"

#define ZLIB_CONST
#include <errno.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"

#define XZ_MEMORY_MAX (128 * MIB) /* twice what xz -9 needs */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct unpacked_file {
	int fd;
	size_t size;
	int error;
	u8 block[32 * KIB];
};

/* Appends the first `size` bytes of the block. False on failure. */
static bool write_block(struct unpacked_file *out, size_t size)
{
	out->size += size;
	if (out->size > UNPACKED_MAX)
		out->error = EFBIG;
	else if (!write_all(out->fd, out->block, size))
		out->error = errno;
	return !out->error;
}

/* Each of these returns zero or an errno. */
typedef int unpacker_fn(struct span packed, struct unpacked_file *out);

static int unpack_xz(struct span packed, struct unpacked_file *out)
{
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	lzma_ret result = lzma_stream_decoder(&stream, XZ_MEMORY_MAX, 0);

	while (result == LZMA_OK && !out->error) {
		stream.next_out = out->block;
		stream.avail_out = sizeof(out->block);
		result = lzma_code(&stream, LZMA_FINISH);
		write_block(out, sizeof(out->block) - stream.avail_out);
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		return ENOMEM;
	return result == LZMA_STREAM_END ? 0 : EILSEQ;
}

static int unpack_gzip(struct span packed, struct unpacked_file *out)
{
	z_stream stream = { .next_in = packed.data, .avail_in = (uInt)packed.size };
	int result = inflateInit2(&stream, GZIP_WINDOW_BITS);

	while (result == Z_OK && !out->error) {
		stream.next_out = out->block;
		stream.avail_out = sizeof(out->block);
		result = inflate(&stream, Z_NO_FLUSH);
		write_block(out, sizeof(out->block) - stream.avail_out);
	}
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		return ENOMEM;
	return result == Z_STREAM_END ? 0 : EILSEQ;
}

static int unpack_zstd(struct span packed, struct unpacked_file *out)
{
	ZSTD_inBuffer in = { packed.data, packed.size, 0 };
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_outBuffer block;
	size_t result;

	if (!stream)
		return ENOMEM;
	do {
		block = (ZSTD_outBuffer){ out->block, sizeof(out->block), 0 };
		result = ZSTD_decompressStream(stream, &block, &in);
	} while (!ZSTD_isError(result) && write_block(out, block.pos) && result &&
		 (block.pos || in.pos < in.size));
	ZSTD_freeDStream(stream);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return ENOMEM;
	return result ? EILSEQ : 0;
}

static unpacker_fn *unpacker_for(const u8 magic[PACKED_MAGIC_SIZE])
{
	if (!memcmp(magic, "\3757zX", PACKED_MAGIC_SIZE))
		return unpack_xz;
	if (!memcmp(magic, "\37\213\10", strlen("\37\213\10")))
		return unpack_gzip;
	return load_le32(magic) == ZSTD_MAGICNUMBER ? unpack_zstd : NULL;
}

bool is_packed(const u8 magic[PACKED_MAGIC_SIZE])
{
	return unpacker_for(magic);
}

int unpack_to_file(struct span packed)
{
	unpacker_fn *unpack = packed.size >= PACKED_MAGIC_SIZE ? unpacker_for(packed.data) : NULL;

	if (!unpack) {
		errno = EILSEQ;
		return -1;
	}

	struct unpacked_file out = { .fd = memfd_create("unpacked", MFD_CLOEXEC) };

	if (out.fd < 0)
		return -1;

	int error = unpack(packed, &out);

	if (!error && !out.error)
		return out.fd;
	close(out.fd);
	errno = out.error ?: error;
	return -1;
}
