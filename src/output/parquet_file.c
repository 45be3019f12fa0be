// SPDX-License-Identifier: GPL-2.0-only
#include "output/parquet_file.h"

#include "base/ordered_jobs.h"
#include "base/spill_buf.h"
#include "output/parquet_footer.h"

#define MAGIC "PAR1"
#define GROUP_ROWS_SIZE (8 * MIB) /* some 70,000 probe hits, or 20,000 samples with stacks */
#define ENCODERS_MAX 16

/* After PTD_E_LIMIT a command keeps what it has written, but past these limits that is no file. */
#define PAST_FORMAT_LIMIT PTD_E_FORMAT

struct group_job {
	struct job job;
	struct parquet_file *file;
	struct row_group group;
};

struct parquet_file {
	const struct table_options *options;
	struct error *err;
	struct ordered_jobs jobs;
	struct group_encoder *encoders[ENCODERS_MAX]; /* each made by its own thread */
	u64 size;
	u64 row_count;
	u64 group_count;
	u64 footer_max;
	struct spill_buf group_entries; /* for the footer, which grows with the file */
	struct buf bytes;
};

static void encode(struct job *job, unsigned int worker)
{
	struct group_job *own = container_of(job, struct group_job, job);
	const struct table_options *options = own->file->options;
	struct group_encoder **encoder = &own->file->encoders[worker];

	if (!*encoder)
		*encoder = group_encoder_new(options->columns, options->column_count);
	if (!own->group.summaries)
		own->group.summaries = calloc(options->column_count, sizeof(struct chunk_summary));
	if (*encoder && own->group.summaries)
		group_encode(*encoder, &own->group);
	else
		buf_fail(&own->group.chunks);
}

static int write_bytes(struct parquet_file *file, struct buf *bytes)
{
	file->size += bytes->size;
	return bytes->failed ? error_nomem(file->err)
			     : file->options->write(file->options->ctx, bytes);
}

static int check_footer(struct parquet_file *file, u64 size)
{
	if (size <= file->footer_max)
		return 0;
	return error_fail(file->err, PAST_FORMAT_LIMIT,
			  "a Parquet footer is limited to 2 GiB; write parts with --slice");
}

static int retire(void *owner, struct job *job)
{
	struct parquet_file *file = owner;
	struct row_group *group = &container_of(job, struct group_job, job)->group;

	if (group->chunks.failed)
		return error_nomem(file->err);
	footer_group_entry(&file->bytes, file->options, group, file->size);

	int result = file->bytes.failed ? error_nomem(file->err)
					: spill_buf_append(&file->group_entries, file->bytes.data,
							   file->bytes.size, file->err);

	file->row_count += group->row_count;
	file->group_count++;
	file->bytes.size = group->rows.size = 0;
	if (!result)
		result = check_footer(file, file->group_entries.size);
	return result ? result : write_bytes(file, &group->chunks);
}

static void release(void *owner UNUSED, struct job *job)
{
	struct row_group *group = &container_of(job, struct group_job, job)->group;

	buf_free(&group->rows);
	buf_free(&group->chunks);
	free(group->summaries);
}

int parquet_file_open(struct parquet_file **opened, const struct table_options *options,
		      struct error *err)
{
	struct parquet_file *file = *opened = calloc(1, sizeof(*file));
	unsigned int encoders = MIN(worker_count(options->jobs), ENCODERS_MAX);

	if (!file)
		return error_nomem(err);
	if (options->column_count > PARQUET_COLUMNS_MAX)
		return error_fail(
			err, PAST_FORMAT_LIMIT,
			"Parquet output is limited to %d columns; choose events with --event",
			PARQUET_COLUMNS_MAX);
	file->options = options;
	file->err = err;
	file->footer_max = INT32_MAX;
	file->jobs = (struct ordered_jobs){ pool_new(encoders), retire, file,
					    .batch_size = sizeof(struct group_job) };
	if (!file->jobs.pool || !ordered_jobs_init(&file->jobs, encoders, encode))
		return error_nomem(err);

	/* Groups are large, so there is just one for each encoder and one to fill. */
	file->jobs.count = MIN(file->jobs.count, encoders + 1);
	buf_puts(&file->bytes, MAGIC);
	return write_bytes(file, &file->bytes);
}

void parquet_file_limit_footer(struct parquet_file *file, u32 size)
{
	file->footer_max = MIN(file->footer_max, size);
}

int parquet_file_add(struct parquet_file *file, struct buf *rows)
{
	struct group_job *job = ordered_jobs_current(&file->jobs);

	job->file = file;
	buf_append(&job->group.rows, rows->data, rows->size);
	rows->size = 0;
	if (rows->failed || job->group.rows.failed)
		return error_nomem(file->err);
	return job->group.rows.size >= GROUP_ROWS_SIZE ? ordered_jobs_submit(&file->jobs) : 0;
}

static int copy_group_entries(struct parquet_file *file)
{
	struct buf *bytes = &file->bytes;
	int result = 0;

	for (u64 at = 0; at < file->group_entries.size && !result; at += SPILL_BUF_PAGE_SIZE) {
		size_t size = MIN(file->group_entries.size - at, SPILL_BUF_PAGE_SIZE);

		if (!buf_has_room(bytes, size))
			return error_nomem(file->err);
		result = spill_buf_read(&file->group_entries, bytes->data, size, at, file->err);
		bytes->size = size;
		if (!result)
			result = write_bytes(file, bytes);
	}
	return result;
}

static int write_footer(struct parquet_file *file)
{
	const u64 start = file->size;
	struct thrift footer = { &file->bytes, 0 };
	char size[sizeof(u32)];

	footer_start(&footer, file->options, file->row_count, file->group_count);

	int result = write_bytes(file, &file->bytes);

	if (!result)
		result = copy_group_entries(file);
	if (result)
		return result;
	footer_end(&footer, file->options);
	result = check_footer(file, file->size + file->bytes.size - start);
	if (result)
		return result;
	store_le32(size, (u32)(file->size + file->bytes.size - start));
	buf_append(&file->bytes, size, sizeof(size));
	buf_puts(&file->bytes, MAGIC);
	return write_bytes(file, &file->bytes);
}

int parquet_file_finish(struct parquet_file *file)
{
	const struct group_job *job = ordered_jobs_current(&file->jobs);
	int result = job->group.rows.size ? ordered_jobs_submit(&file->jobs) : 0;

	if (!result)
		result = ordered_jobs_drain(&file->jobs);
	return result ? result : write_footer(file);
}

void parquet_file_free(struct parquet_file *file)
{
	if (!file)
		return;
	pool_free(file->jobs.pool);
	ordered_jobs_free(&file->jobs, release);
	for (size_t i = 0; i < ENCODERS_MAX; i++)
		group_encoder_free(file->encoders[i]);
	spill_buf_free(&file->group_entries);
	buf_free(&file->bytes);
	free(file);
}
