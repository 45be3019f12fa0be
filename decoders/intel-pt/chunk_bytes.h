/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a chunk, gathered from a queue's pieces, with the places where data is missing. */
#ifndef PTD_INTEL_PT_CHUNK_BYTES_H
#define PTD_INTEL_PT_CHUNK_BYTES_H

#include "aux/index.h"

/* Part of a piece, from `at` in the chunk's bytes up to the next part. */
struct chunk_part {
	size_t at;
	u64 aux_offset;
	u64 file_offset;
	u8 gap_before; /* an enum gap_reason */
};

/* A zeroed one is ready, and can be loaded again and again. */
struct chunk_bytes {
	VEC(u8) bytes; /* PACKET_SIZE_MAX zeros follow them */
	VEC(struct chunk_part) parts;
	u64 reference;
	size_t first_psb;
	size_t end; /* the next chunk's first PSB, whose group follows; or the queue's end */
	bool has_psb;
	struct spill_cursor pieces, losses;
};

/* Loads from position `start` of the queue through to the first PSB at or after `end`. */
int chunk_bytes_load(struct chunk_bytes *input, const struct aux_index *trace,
		     const struct aux_queue *queue, u64 start, u64 end, struct error *err);
void chunk_bytes_free(struct chunk_bytes *input);

/* The part that holds byte `at`. */
const struct chunk_part *chunk_part_at(const struct chunk_bytes *input, size_t at);

/* Where one of its bytes is in the file, and in the stream that AUX records count. */
u64 chunk_bytes_file_offset(const struct chunk_bytes *input, const u8 *byte);
u64 chunk_bytes_aux_offset(const struct chunk_bytes *input, const u8 *byte);

/* As an aux_decoder's `sync_time`. */
int psb_time(const struct aux_index *trace, const struct aux_queue *queue, u64 position, u64 *time,
	     struct error *err);

#endif
