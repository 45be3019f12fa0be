// SPDX-License-Identifier: GPL-2.0-only
#include "session/loop.h"

#include "data/record_run.h"

#define SLOT(type, member) [PTD_RECORD_##type] = offsetof(struct ptd_tool, member)

static const u16 slots[RECORD_TYPES] = {
	SLOT(MMAP, mmap),
	SLOT(LOST, lost),
	SLOT(COMM, comm),
	SLOT(EXIT, exit),
	SLOT(THROTTLE, throttle),
	SLOT(UNTHROTTLE, unthrottle),
	SLOT(FORK, fork),
	SLOT(READ, read),
	SLOT(SAMPLE, sample),
	SLOT(MMAP2, mmap2),
	SLOT(AUX, aux),
	SLOT(ITRACE_START, itrace_start),
	SLOT(LOST_SAMPLES, lost_samples),
	SLOT(SWITCH, context_switch),
	SLOT(SWITCH_CPU_WIDE, switch_cpu_wide),
	SLOT(NAMESPACES, namespaces),
	SLOT(KSYMBOL, ksymbol),
	SLOT(BPF_EVENT, bpf_event),
	SLOT(CGROUP, cgroup),
	SLOT(TEXT_POKE, text_poke),
	SLOT(AUX_OUTPUT_HW_ID, aux_output_hw_id),
	SLOT(CALLCHAIN_DEFERRED, callchain_deferred),
	SLOT(ATTR, attr),
	SLOT(EVENT_TYPE, event_type),
	SLOT(TRACING_DATA, tracing_data),
	SLOT(BUILD_ID, build_id),
	SLOT(FINISHED_ROUND, finished_round),
	SLOT(ID_INDEX, id_index),
	SLOT(AUXTRACE_INFO, auxtrace_info),
	SLOT(AUXTRACE, auxtrace),
	SLOT(AUXTRACE_ERROR, auxtrace_error),
	SLOT(THREAD_MAP, thread_map),
	SLOT(CPU_MAP, cpu_map),
	SLOT(STAT_CONFIG, stat_config),
	SLOT(STAT, stat),
	SLOT(STAT_ROUND, stat_round),
	SLOT(EVENT_UPDATE, event_update),
	SLOT(TIME_CONV, time_conv),
	SLOT(FEATURE, feature),
	SLOT(COMPRESSED, compressed),
	SLOT(FINISHED_INIT, finished_init),
	SLOT(COMPRESSED2, compressed2),
	SLOT(BPF_METADATA, bpf_metadata),
	SLOT(SCHEDSTAT_CPU, schedstat_cpu),
	SLOT(SCHEDSTAT_DOMAIN, schedstat_domain),
};

int record_loop_open(struct record_loop *loop, struct recording *recording,
		     const struct ptd_tool *tool, void *ctx, struct error *err)
{
	*loop = (struct record_loop){
		.every = tool->every,
		.unknown = tool->unknown ? tool->unknown : tool->other,
		.trailing_data = tool->trailing_data,
		.ctx = ctx,
		.by_time = tool->order == PTD_ORDER_TIME,
	};
	for (u32 type = 0; type < RECORD_TYPES; type++) {
		ptd_record_fn *own = loop->unknown;

		if (slots[type])
			memcpy(&own, (const char *)tool + slots[type], sizeof(own));
		loop->by_type[type] = own ? own : tool->other;
	}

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
	       !(result = loop->trailing_data(loop->ctx, &loop->record)))
		;
	loop->piece = (struct span){ 0 };
	return result;
}

static ALWAYS_INLINE int dispatch(struct record_loop *loop)
{
	const struct ptd_record *record = &loop->record;
	ptd_record_fn *callback = likely(record->type < RECORD_TYPES && !record->malformed)
					  ? loop->by_type[record->type]
					  : loop->unknown;

	loop->has_fields = false;

	int result = loop->every ? loop->every(loop->ctx, record) : 0;

	if (!result && callback)
		result = callback(loop->ctx, record);
	if (unlikely(record->trailer_size) && loop->trailing_data && !result)
		result = dispatch_trailer(loop);
	return result;
}

static int dispatch_samples(struct record_loop *loop)
{
	struct sample_runs samples;
	int result;

	do
		result = order_take_samples(&loop->order, *loop->samples_until, &samples);
	while (!result && samples.count && !(result = loop->samples(loop->ctx, samples)));
	return result;
}

int record_loop_run(struct record_loop *loop)
{
	bool repeats = loop->is_put_back;
	int result;

	loop->is_put_back = false;
	do {
		if (likely(!repeats)) {
			if (loop->samples && (result = dispatch_samples(loop)))
				break;
			result = loop->by_time ? order_next(&loop->order, &loop->record)
					       : reader_next(&loop->order.reader, &loop->record);
			if (result <= 0)
				break;
		}
		repeats = false;
		result = dispatch(loop);
	} while (!result);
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
