// SPDX-License-Identifier: GPL-2.0-only
#include "dump/dump.h"

#include "base/escape.h"
#include "base/ordered_jobs.h"
#include "dump/listing.h"
#include "event/unmatched.h"
#include "pipeline/aux_decoders.h"
#include "pipeline/time_span.h"
#include "session/loop.h"

/* A batch is full at any of these, which keeps its text within a core's cache, or nearly. */
#define BATCH_ITEMS 1024
#define BATCH_RECORD_BYTES (64 * KIB)
#define BATCH_TRACE_BYTES PACKET_RUN_MIN

/* Records that were selected sparsely must not keep much of the file in memory. */
#define BATCH_BLOCKS 4

#define BATCH_COPIES_SIZE (BATCH_TRACE_BYTES + PACKET_RUN_MAX + PACKET_RUN_SLACK)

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
	struct error *err;
	struct record_loop loop;
	struct ordered_jobs jobs;
	struct dump_batch *batch; /* being filled */
	struct listing_style style;
	size_t file;	    /* that the style is for */
	struct arena paths; /* that styles point to */
	struct run_cutter cutter;
	bool write_failed;
};

static void format_batch(struct job *job, unsigned int worker UNUSED)
{
	struct dump_batch *batch = container_of(job, struct dump_batch, job);

	for (const struct dump_item *item = batch->items; item < batch->items + batch->item_count;
	     item++) {
		if (item->is_trace)
			list_run(&batch->listing, &item->run);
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
	struct dump *dump = owner;
	struct dump_batch *batch = container_of(job, struct dump_batch, job);
	int result = dump->options->write(dump->options->write_ctx, &batch->listing.text);

	empty_batch(batch);
	dump->write_failed |= result != 0;
	return result;
}

static void release_batch(void *owner UNUSED, struct job *job)
{
	struct dump_batch *batch = container_of(job, struct dump_batch, job);

	empty_batch(batch);
	listing_free(&batch->listing);
}

static int submit(struct dump *dump)
{
	if (!dump->batch->item_count && !dump->batch->listing.text.size &&
	    !dump->batch->listing.text.failed)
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
static bool learn_branch_counters(struct sampled_cpu *cpu, const struct recording *recording)
{
	struct field_list fields = { 0 };
	const struct ptd_field *caps = NULL;

	if (recording_feature_fields(recording, FEATURE_CPU_PMU_CAPS, &fields))
		caps = field_list_find(&fields, "caps");
	else if (recording_feature_fields(recording, FEATURE_PMU_CAPS, &fields) &&
		 fields.fields.items[0].count)
		caps = field_member(fields.fields.items[0].elements, "caps");
	cpu->branch_counters = capability(caps, "branch_counter_nr");
	cpu->branch_counter_width = capability(caps, "branch_counter_width");

	bool has_memory = !fields.failed;

	field_list_free(&fields);
	return has_memory;
}

/* Takes in what the recording has said about itself so far. Earlier records keep their style. */
static int update_style(struct dump *dump)
{
	const struct aux_kind *kind = aux_kind_of(trace_type(dump->recording));
	int result = submit(dump);

	dump->style.cpu.arch = dump->recording->arch;
	if (kind->decoder && !dump->style.dumper) {
		kind->decoder->read_config(&dump->options->selection->trace, dump->recording);
		dump->style.dumper = dump->cutter.dumper = kind->dumper;
	}
	return result;
}

static int update_cpu(struct dump *dump)
{
	int result = update_style(dump);

	return result || learn_branch_counters(&dump->style.cpu, dump->recording)
		       ? result
		       : error_nomem(dump->err);
}

static int enter_file(struct dump *dump, size_t index)
{
	const struct recording_file *file = &dump->recording->files.items[index];
	struct buf path = { 0 };
	int result = submit(dump);

	buf_text_string(&path, file->input.name);
	dump->file = index;
	dump->style.path = path.failed ? NULL : arena_copy(&dump->paths, path.data, path.size);
	buf_free(&path);
	if (!dump->style.path)
		return error_nomem(dump->err);
	if (dump->recording->container != CONTAINER_DIR)
		return result;
	dump->style.base_name = file->base_name;
	if (dump->style.format == FORMAT_TEXT)
		buf_printf(&dump->batch->listing.text, "# %s\n", dump->style.path);
	return result;
}

static bool is_selected(const struct dump *dump, const struct ptd_record *record)
{
	struct selection *selection = dump->options->selection;

	return !selection->is_restricted || selection_accepts(selection, record);
}

static int list_selected(void *ctx, const struct ptd_record *record)
{
	struct dump *dump = ctx;

	if (!is_selected(dump, record))
		return 0;

	int result = unlikely(record->file != dump->file) ? enter_file(dump, record->file) : 0;

	return result || dump->recording->container == CONTAINER_RAW ? result
								     : add_record(dump, record);
}

static int list_feature(void *dump, const struct ptd_record *record)
{
	u64 feature = record_get(record, feature, feat_id);
	int result = feature == FEATURE_CPU_PMU_CAPS || feature == FEATURE_PMU_CAPS
			     ? update_cpu(dump)
			     : update_style(dump);

	return result ? result : list_selected(dump, record);
}

static int list_trace_info(void *dump, const struct ptd_record *record)
{
	int result = update_style(dump);

	return result ? result : list_selected(dump, record);
}

static int list_piece(void *ctx, const struct ptd_record *record)
{
	return run_cutter_add(&((struct dump *)ctx)->cutter, record);
}

/* The data of a buffer whose packets are not shown is not even read. */
static int list_buffer(void *ctx, const struct ptd_record *record)
{
	struct dump *dump = ctx;

	dump->loop.trailing_data =
		style_shows_packets(&dump->style) && is_selected(dump, record) ? list_piece : NULL;
	return list_selected(dump, record);
}

static const struct ptd_tool dump_tool = {
	.feature = list_feature,
	.auxtrace_info = list_trace_info,
	.auxtrace = list_buffer,
	.other = list_selected,
	.idle = flush,
};

static int list_all(struct dump *dump)
{
	int result = update_cpu(dump);

	if (dump->style.format == FORMAT_CSV)
		list_columns(&dump->batch->listing.text, dump->style.hex);
	if (!result)
		result = record_loop_run(&dump->loop);
	if (!result)
		result = run_cutter_finish(&dump->cutter);

	/* What was read before a failure to read is still shown. */
	int flushed = dump->write_failed ? 0 : flush(dump);

	if (!result && !flushed)
		tell_unmatched_names(&dump->options->selection->filter, dump->recording, NULL);
	return flushed ? flushed : result;
}

int dump_recording(struct recording *recording, const struct dump_options *options,
		   struct error *err)
{
	unsigned int workers = worker_count(options->jobs);
	struct dump dump = {
		.options = options,
		.recording = recording,
		.err = err,
		.jobs = { .retire = retire_batch,
			  .owner = &dump,
			  .batch_size = sizeof(struct dump_batch) },
		.style = { .format = options->format, .hex = options->hex, .simd = simd_select() },
		.file = SIZE_MAX,
		.cutter = { .simd = simd_select(), .take = add_run, .ctx = &dump, .err = err },
	};
	int result = time_span_resolve(&options->selection->filter, recording, err);

	if (result)
		return result;
	result = record_loop_open(&dump.loop, recording, &dump_tool, &dump, err);
	dump.jobs.pool = pool_new(workers);
	if (!result && (!dump.jobs.pool || !ordered_jobs_init(&dump.jobs, workers, format_batch)))
		result = error_nomem(err);
	if (!result) {
		dump.batch = ordered_jobs_current(&dump.jobs);
		result = list_all(&dump);
	}
	pool_free(dump.jobs.pool);
	ordered_jobs_free(&dump.jobs, release_batch);
	record_loop_close(&dump.loop);
	arena_free(&dump.paths);
	buf_free(&dump.cutter.bytes);
	return result;
}
