// SPDX-License-Identifier: GPL-2.0-only
#include "data/pack.h"

#include <zstd.h>

#include "base/ordered_jobs.h"
#include "base/vec.h"
#include "data/encode.h"

#define COMPRESSION_ZSTD 1

/* Even if this much does not shrink, it fits one record. perf fails on one that yields nothing. */
#define PACK_INPUT_MAX (62 * KIB)

/* Frames of this size compress nearly as well as one stream. */
#define JOB_SIZE MIB

_Static_assert(ZSTD_COMPRESSBOUND(PACK_INPUT_MAX) <= RECORD_SIZE_MAX - RECORD_HEADER_SIZE,
	       "a flush may not fit in a record");

/* The next bytes of a job's input. Records make one COMPRESSED record, which is in its output. */
struct pack_part {
	enum pack_kind kind;
	u32 size, packed_size;
};

struct pack_job {
	struct job job;
	struct packer *packer;
	VEC(struct pack_part) parts;
	struct buf input, output;
	size_t records_size; /* of the input that is to be compressed */
};

struct packer {
	struct packer_options options;
	struct error *err;
	struct ordered_jobs jobs;
	struct pack_job *job; /* being filled */
	u64 total_in, total_out;
	ZSTD_CCtx *streams[WORKERS_MAX];
};

static bool compress_part(struct pack_job *job, ZSTD_CCtx *stream, struct pack_part *part,
			  const char *input, bool is_last)
{
	if (!buf_has_room(&job->output, RECORD_SIZE_MAX))
		return false;

	ZSTD_inBuffer in = { input, part->size, 0 };
	ZSTD_outBuffer out = { job->output.data + job->output.size, RECORD_SIZE_MAX,
			       RECORD_HEADER_SIZE };

	if (ZSTD_compressStream2(stream, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush))
		return false;
	encode_record_header(out.dst, PTD_RECORD_COMPRESSED, 0, out.pos, job->packer->options.swap);
	part->packed_size = (u32)out.pos;
	job->output.size += out.pos;
	return true;
}

static bool compress_parts(struct pack_job *job, ZSTD_CCtx *stream)
{
	const char *input = job->input.data;
	size_t left = job->records_size;

	ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, job->packer->options.level);
	/* zstd sizes its tables by this. At the highest levels they would take hundreds of MB. */
	ZSTD_CCtx_setPledgedSrcSize(stream, left);
	vec_for_each(part, &job->parts) {
		if (part->kind == PACK_RECORD) {
			left -= part->size;
			if (!compress_part(job, stream, part, input, !left))
				return false;
		}
		input += part->size;
	}
	return true;
}

/* Only a lack of memory can fail it. */
static void compress_job(struct job *base, unsigned int worker)
{
	struct pack_job *job = container_of(base, struct pack_job, job);
	ZSTD_CCtx **stream = &job->packer->streams[worker];

	if (!*stream)
		*stream = ZSTD_createCCtx();
	if (*stream && compress_parts(job, *stream))
		return;
	/* A context that has run out of memory is not fit for another frame. */
	ZSTD_freeCCtx(*stream);
	*stream = NULL;
	buf_fail(&job->output);
}

static int put_job(void *owner, struct job *base)
{
	struct pack_job *job = container_of(base, struct pack_job, job);
	struct packer *packer = owner;
	const u8 *input = (u8 *)job->input.data, *output = (u8 *)job->output.data;
	int result = job->output.failed ? error_nomem(packer->err) : 0;

	for (size_t i = 0; i < job->parts.count && !result; i++) {
		const struct pack_part *part = &job->parts.items[i];
		struct span bytes = { input, part->size };

		if (part->kind == PACK_RECORD) {
			bytes = (struct span){ output, part->packed_size };
			output += part->packed_size;
		}
		input += part->size;
		result = packer->options.put(packer->options.ctx, part->kind, bytes);
	}
	packer->total_in += job->records_size;
	packer->total_out += job->output.size;
	job->parts.count = job->input.size = job->output.size = job->records_size = 0;
	return result;
}

static void release_job(void *owner UNUSED, struct job *base)
{
	struct pack_job *job = container_of(base, struct pack_job, job);

	vec_free(&job->parts);
	buf_free(&job->input);
	buf_free(&job->output);
}

int packer_new(struct packer **made, const struct packer_options *options, struct error *err)
{
	if (options->level < 1 || options->level > ZSTD_maxCLevel())
		return error_fail(err, PTD_E_ARGUMENT, "the compression level is 1 to %d, not %d",
				  ZSTD_maxCLevel(), options->level);

	struct packer *packer = *made = calloc(1, sizeof(*packer));

	if (!packer)
		return error_nomem(err);
	packer->options = *options;
	packer->err = err;
	packer->jobs = (struct ordered_jobs){ .pool = pool_new(options->workers),
					      .retire = put_job,
					      .owner = packer,
					      .batch_size = sizeof(struct pack_job) };
	/* Jobs are large and take equally long, so half the usual ring keeps the workers busy. */
	if (!packer->jobs.pool ||
	    !ordered_jobs_init(&packer->jobs, options->workers / 2 + 1, compress_job))
		return error_nomem(err);
	packer->job = ordered_jobs_current(&packer->jobs);
	return 0;
}

void packer_free(struct packer *packer)
{
	if (!packer)
		return;
	pool_free(packer->jobs.pool);
	ordered_jobs_free(&packer->jobs, release_job);
	for (unsigned int i = 0; i < packer->options.workers; i++)
		ZSTD_freeCCtx(packer->streams[i]);
	free(packer);
}

static int submit(struct packer *packer)
{
	if (!packer->job->parts.count)
		return 0;
	packer->job->packer = packer;

	int result = ordered_jobs_submit(&packer->jobs);

	packer->job = ordered_jobs_current(&packer->jobs);
	return result;
}

static int add_part(struct packer *packer, enum pack_kind kind, struct span bytes)
{
	struct pack_job *job = packer->job;

	if (kind == PACK_RECORD && job->parts.count && vec_last(&job->parts)->kind == kind &&
	    vec_last(&job->parts)->size + bytes.size <= PACK_INPUT_MAX)
		vec_last(&job->parts)->size += (u32)bytes.size;
	else if (!vec_push(&job->parts, (struct pack_part){ kind, (u32)bytes.size, 0 }))
		return error_nomem(packer->err);
	job->records_size += kind == PACK_RECORD ? bytes.size : 0;
	buf_append(&job->input, bytes.data, bytes.size);
	if (job->input.failed)
		return error_nomem(packer->err);
	return job->input.size < JOB_SIZE ? 0 : submit(packer);
}

int packer_add(struct packer *packer, enum pack_kind kind, struct span bytes)
{
	int result = 0;

	/* Only the very largest records are split between two compressed ones. */
	for (size_t done = 0, step; done < bytes.size && !result; done += step) {
		step = MIN(bytes.size - done, kind == PACK_PLAIN
						      ? JOB_SIZE - packer->job->input.size
						      : PACK_INPUT_MAX);
		result = add_part(packer, kind, (struct span){ bytes.data + done, step });
	}
	return result;
}

int packer_flush(struct packer *packer)
{
	int result = submit(packer);

	return result ? result : ordered_jobs_drain(&packer->jobs);
}

void packer_describe(const struct packer *packer, struct buf *feature)
{
	const struct encoder e = { feature, packer->options.swap };
	u64 out = packer->total_out;

	encode_u32(&e, 0); /* the version */
	encode_u32(&e, COMPRESSION_ZSTD);
	encode_u32(&e, (u32)packer->options.level);
	encode_u32(&e, out ? (u32)((packer->total_in + out / 2) / out) : 0);
	encode_u32(&e, 2 * PACK_INPUT_MAX); /* the room that perf makes for expanding a record */
}
