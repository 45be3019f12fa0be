/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording of ordinary samples with call chains. */
#include "machine.h"

#define PERIOD 250000

static const struct event *clock_event;

static void add_events(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD,
		.sample_type = common_sample_type() | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_CALLCHAIN,
	};

	clock_event = output_add_event("cpu-clock:u", attr);
}

static void take_sample(struct queue *q)
{
	struct buf *b = &q->records;
	size_t start = record_begin(b, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	u64 ip = random_code_address(q->thread), callers = random_between(4, 40);

	PUT(b, u64, clock_event->first_id + q->index, ip);
	PUT(b, u32, q->thread->pid, q->thread->tid);
	PUT(b, u64, perf_time(q->tracer.now));
	PUT(b, u32, q->index % (u32)options.cpus, 0);
	PUT(b, u64, PERIOD, 2 + callers, PERF_CONTEXT_USER, ip);
	while (callers--)
		PUT(b, u64, random_code_address(q->thread));
	record_end(b, start);
	if (options.truth) {
		b = truth_object("sample", moment_of(q));
		buf_puts(b, ",\"ip\":");
		buf_unsigned(b, ip);
	}
}

static bool run(struct queue *q, bool ending)
{
	for (u64 count = ending ? 0 : random_between(1, 8); count; count--) {
		q->tracer.now += random_between(PERIOD, 2 * PERIOD);
		take_sample(q);
	}
	return ending;
}

void write_samples(void)
{
	static const struct workload workload = {
		.comm = "server",
		.watermark = 128 * KIB,
		.process_interval = 5,
		.add_events = add_events,
		.exec = announce_program,
		.run = run,
	};

	machine_record(&workload);
}
