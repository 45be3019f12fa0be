// SPDX-License-Identifier: GPL-2.0-only
#include "session/loop.h"

#include "data/reader_inline.h"

int record_loop_open(struct record_loop *loop, struct recording *recording,
		     const struct ptd_tool *tool, void *ctx, struct error *err)
{
	*loop = (struct record_loop){
		.trailing_data = tool->trailing_data,
		.by_time = tool->order == PTD_ORDER_TIME,
	};
	tool_bind(&loop->tool, tool, ctx);

	int result = order_open(&loop->order, recording, err);

	loop->order.reader.idle = tool->idle;
	loop->order.reader.idle_ctx = ctx;
	return result;
}

void record_loop_close(struct record_loop *loop)
{
	field_list_free(&loop->fields);
	order_close(&loop->order);
}

static NOINLINE int dispatch_trailer(struct record_loop *loop)
{
	int result;

	while ((result = reader_trailer(&loop->order.reader, &loop->piece)) > 0 &&
	       !(result = loop->trailing_data(loop->tool.ctx, &loop->record)))
		;
	loop->piece = (struct span){ 0 };
	return result;
}

static ALWAYS_INLINE int dispatch(struct record_loop *loop)
{
	const struct ptd_record *record = &loop->record;

	loop->has_fields = false;

	int result = tool_pass(&loop->tool, record);

	if (unlikely(record->trailer_size) && loop->trailing_data && !result)
		result = dispatch_trailer(loop);
	return result;
}

static int dispatch_samples(struct record_loop *loop)
{
	struct sample_runs samples;
	int result;

	do
		result = order_take_samples(&loop->order, loop->samples_until, &samples);
	while (!result && samples.count && !(result = loop->samples(loop->tool.ctx, samples)));
	return result;
}

/* Returns 1 with the next record, 0 at the end, or a failure. */
static ALWAYS_INLINE int next_record(struct record_loop *loop)
{
	struct reader *reader = &loop->order.reader;

	if (loop->by_time)
		return order_next(&loop->order, &loop->record);
	return reader_next_side_band(reader, &loop->record) ? 1
							    : reader_next(reader, &loop->record);
}

int record_loop_run(struct record_loop *loop)
{
	int result = 0;

	if (loop->is_put_back) {
		loop->is_put_back = false;
		result = dispatch(loop);
	}
	while (!result) {
		if (loop->samples && (result = dispatch_samples(loop)))
			break;
		result = next_record(loop);
		if (result <= 0)
			break;
		result = dispatch(loop);
	}
	return result;
}

int tool_run(struct recording *recording, const struct ptd_tool *tool, void *ctx, struct error *err)
{
	struct record_loop loop;
	int result = record_loop_open(&loop, recording, tool, ctx, err);

	if (!result)
		result = record_loop_run(&loop);
	record_loop_close(&loop);
	return result;
}

static int check_prelude(void *ctx UNUSED, const struct ptd_record *record)
{
	/* perf describes the recording before the threads that it found, which can be very many. */
	const u64 threads_read_max = 4 * MIB;

	return record->type == PTD_RECORD_SAMPLE || record->type == PTD_RECORD_AUXTRACE ||
			       record->type == PTD_RECORD_FINISHED_INIT ||
			       record->offset >
				       (record_is_from_kernel(record) ? 1 : 16) * threads_read_max
		       ? LOOP_STOPPED
		       : 0;
}

int recording_read_prelude(struct recording *recording, struct error *err)
{
	static const struct ptd_tool tool = { .every = check_prelude };
	struct record_loop loop;
	int result = record_loop_open(&loop, recording, &tool, NULL, err);

	if (!result) {
		recording->files.items[0].input.keeping = true;
		result = record_loop_run(&loop);
	}
	record_loop_close(&loop);
	return MIN(result, 0);
}
