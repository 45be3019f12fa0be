// SPDX-License-Identifier: GPL-2.0-only
#include "dump/dump.h"

#include "base/escape.h"
#include "base/ordered_jobs.h"
#include "data/reader.h"
#include "dump/listing.h"
#include "pipeline/time_span.h"

/* A batch is full at any of these, which keeps its text within a core's cache, or nearly. */
#define BATCH_ITEMS 1024
#define BATCH_RECORD_BYTES (64 * KIB)
#define BATCH_TRACE_BYTES PACKET_RUN_MIN

/* Records that were selected sparsely must not keep much of the file in memory. */
#define BATCH_BLOCKS 4

#define BATCH_COPIES_SIZE (BATCH_TRACE_BYTES + PACKET_RUN_MAX + PACKET_SIZE_MAX)

struct dump_item {
	bool is_trace;
	union {
		struct ptd_record record;
		struct packet_run run;
	};
};

struct dump_batch {
	struct job job;
	struct listing listing;
	size_t item_count, block_count, record_bytes, copied;
	struct block *blocks[BATCH_BLOCKS];
	struct dump_item items[BATCH_ITEMS];
	u8 copies[BATCH_COPIES_SIZE]; /* of trace data, and of records that are in no block */
};

struct dump {
	const struct dump_options *options;
	struct recording *recording;
	struct reader reader;
	struct ordered_jobs jobs;
	struct dump_batch *batch; /* being filled */
	struct listing_style style;
	size_t file;	    /* that the style is for */
	struct arena paths; /* that styles point to */
	struct buf trace;   /* the bytes of a buffer that are in no batch yet */
};

static void format_batch(struct job *job, unsigned int worker UNUSED)
{
	struct dump_batch *batch = container_of(job, struct dump_batch, job);

	for (const struct dump_item *item = batch->items; item < batch->items + batch->item_count;
	     item++) {
		if (item->is_trace)
			list_packets(&batch->listing, &item->run);
		else
			list_record(&batch->listing, &item->record);
	}
}

static void empty_batch(struct dump_batch *batch)
{
	while (batch->block_count)
		block_drop(batch->blocks[--batch->block_count]);
	batch->item_count = batch->record_bytes = batch->copied = 0;
}

static int retire_batch(void *owner, struct job *job)
{
	const struct dump_options *options = ((struct dump *)owner)->options;
	struct dump_batch *batch = container_of(job, struct dump_batch, job);

	empty_batch(batch);
	return options->write(options->write_ctx, &batch->listing.text);
}

static void release_batch(void *owner UNUSED, struct job *job)
{
	struct dump_batch *batch = container_of(job, struct dump_batch, job);

	empty_batch(batch);
	listing_free(&batch->listing);
}

static int submit(struct dump *dump)
{
	if (!dump->batch->item_count && !dump->batch->listing.text.size)
		return 0;
	dump->batch->listing.style = dump->style;

	int result = ordered_jobs_submit(&dump->jobs);

	dump->batch = ordered_jobs_current(&dump->jobs);
	return result;
}

static int flush(void *ctx)
{
	struct dump *dump = ctx;
	int result = submit(dump);

	return result ? result : ordered_jobs_drain(&dump->jobs);
}

static int submit_if_full(struct dump *dump)
{
	const struct dump_batch *batch = dump->batch;

	if (likely(batch->item_count < BATCH_ITEMS && batch->record_bytes < BATCH_RECORD_BYTES &&
		   batch->copied < BATCH_TRACE_BYTES && batch->block_count < BATCH_BLOCKS))
		return 0;
	return submit(dump);
}

static const u8 *copy_into(struct dump_batch *batch, const u8 *bytes, size_t size)
{
	batch->copied += size;
	return memcpy(batch->copies + batch->copied - size, bytes, size);
}

static int add_record(struct dump *dump, const struct ptd_record *record)
{
	struct dump_batch *batch = dump->batch;
	struct dump_item *item = &batch->items[batch->item_count++];

	item->is_trace = false;
	item->record = *record;
	batch->record_bytes += record->size;
	if (!record->block)
		item->record.bytes = copy_into(batch, record->bytes, record->size);
	else if (!batch->block_count || batch->blocks[batch->block_count - 1] != record->block)
		batch->blocks[batch->block_count++] = block_hold(record->block);
	if (record->attr && (record->type == PTD_RECORD_SAMPLE || record->type == PTD_RECORD_READ))
		dump->recording->attrs.items[record->attr->index]->name_is_fixed = true;
	return submit_if_full(dump);
}

static int add_run(void *ctx, const struct packet_run *run)
{
	struct dump *dump = ctx;
	struct dump_batch *batch = dump->batch;
	struct dump_item *item = &batch->items[batch->item_count++];

	*item = (struct dump_item){ .is_trace = true, .run = *run };
	item->run.bytes.data = copy_into(batch, run->bytes.data, run->bytes.size);
	return submit_if_full(dump);
}

static u32 capability(const struct ptd_field *caps, const char *name)
{
	for (size_t i = 0; caps && i < caps->count; i++) {
		const struct ptd_field *value = field_member(&caps->elements[i], "value");
		char digits[16] = "";

		if (!span_equals(field_span(field_member(&caps->elements[i], "name")), name))
			continue;
		memcpy(digits, value->bytes, MIN(value->count, sizeof(digits) - 1));
		return (u32)strtoul(digits, NULL, 10);
	}
	return 0;
}

/* A hybrid machine lists capabilities by PMU. Like perf, go by the first. */
static void learn_branch_counters(struct listing_style *style, const struct recording *recording)
{
	struct field_list fields = { 0 };
	const struct ptd_field *caps = NULL;

	if (recording_feature_fields(recording, FEATURE_CPU_PMU_CAPS, &fields))
		caps = field_list_find(&fields, "caps");
	else if (recording_feature_fields(recording, FEATURE_PMU_CAPS, &fields) &&
		 fields.fields.items[0].count)
		caps = field_member(fields.fields.items[0].elements, "caps");
	style->branch_counters = capability(caps, "branch_counter_nr");
	style->branch_counter_width = capability(caps, "branch_counter_width");
	field_list_free(&fields);
}

/* Takes in what the recording has said about itself so far. */
static int update_style(struct dump *dump, const struct ptd_record *news)
{
	bool is_feature = news && news->type == PTD_RECORD_FEATURE && !news->malformed;
	u64 feature = is_feature ? record_get(news, feature, feat_id) : 0;
	int result = submit(dump);

	dump->style.arch = dump->recording->arch;
	if (!is_feature && !dump->style.intel_pt)
		dump->style.intel_pt =
			intel_pt_config_read(&dump->options->selection->trace, dump->recording);
	if (!news || feature == FEATURE_CPU_PMU_CAPS || feature == FEATURE_PMU_CAPS)
		learn_branch_counters(&dump->style, dump->recording);
	return result;
}

static int enter_file(struct dump *dump, size_t index)
{
	const struct recording_file *file = &dump->recording->files.items[index];
	struct buf path = { 0 };
	int result = submit(dump);

	buf_text_string(&path, file->input.name);
	dump->file = index;
	dump->style.path = arena_copy(&dump->paths, path.data, path.size);
	buf_free(&path);
	if (!dump->style.path)
		return error_nomem(dump->reader.err);
	if (dump->recording->container != CONTAINER_DIR)
		return result;
	dump->style.base_name = file->base_name;
	if (dump->style.format == FORMAT_TEXT)
		buf_printf(&dump->batch->listing.text, "# %s\n", dump->style.path);
	return result;
}

static int take(struct dump *dump, const struct ptd_record *record)
{
	struct selection *selection = dump->options->selection;
	int result = 0;

	if (unlikely(record->type == PTD_RECORD_FEATURE ||
		     record->type == PTD_RECORD_AUXTRACE_INFO))
		result = update_style(dump, record);
	if (result || (selection->is_restricted && !selection_accepts(selection, record)))
		return result;
	if (unlikely(record->file != dump->file))
		result = enter_file(dump, record->file);
	if (!result && dump->recording->container != CONTAINER_RAW)
		result = add_record(dump, record);
	if (!result && record->type == PTD_RECORD_AUXTRACE && style_shows_packets(&dump->style))
		result = read_packet_runs(&dump->reader, dump->style.simd, &dump->trace, add_run,
					  dump);
	return result;
}

static int list_all(struct dump *dump)
{
	struct ptd_record record;
	int result = update_style(dump, NULL), status = 0;

	if (dump->style.format == FORMAT_CSV)
		list_columns(&dump->batch->listing.text, dump->style.hex);
	while (!result && (status = reader_next(&dump->reader, &record)) > 0)
		result = take(dump, &record);
	/* What was read before a failure to read is still shown. */
	if (!result)
		result = flush(dump);
	return result ? result : status;
}

int dump_recording(struct recording *recording, const struct dump_options *options,
		   struct error *err)
{
	unsigned int workers = worker_count(options->jobs);
	struct dump dump = {
		.options = options,
		.recording = recording,
		.jobs = { .retire = retire_batch,
			  .owner = &dump,
			  .batch_size = sizeof(struct dump_batch) },
		.style = { .format = options->format, .hex = options->hex, .simd = simd_select() },
		.file = SIZE_MAX,
	};
	int result = time_span_resolve(&options->selection->filter, recording, err);

	if (result)
		return result;
	result = reader_open(&dump.reader, recording, err);
	dump.reader.idle = flush;
	dump.reader.idle_ctx = &dump;
	dump.jobs.pool = pool_new(workers);
	if (!result && (!dump.jobs.pool || !ordered_jobs_init(&dump.jobs, workers, format_batch)))
		result = error_nomem(err);
	if (!result) {
		dump.batch = ordered_jobs_current(&dump.jobs);
		result = list_all(&dump);
	}
	pool_free(dump.jobs.pool);
	ordered_jobs_free(&dump.jobs, release_batch);
	reader_close(&dump.reader);
	arena_free(&dump.paths);
	buf_free(&dump.trace);
	return result;
}
