/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording of PEBS records in Intel PT, whose events get new counters at every turn. */
#include <inttypes.h>

#include "machine.h"

#define GENERAL_COUNTERS 6
#define INSTRUCTIONS_COUNTER 32

static struct pebs_event {
	const char *name;
	u32 type;
	u64 config;
	const struct event *event;
	u64 counter; /* in this turn */
} events[] = {
	{ "cycles/aux-output/uppp", .config = PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions/aux-output/uppp", .config = PERF_COUNT_HW_INSTRUCTIONS },
	{ "mem-loads/aux-output/uppp", .type = PERF_TYPE_RAW, .config = 0x5d0 },
	{ "branch-misses/aux-output/uppp", .config = PERF_COUNT_HW_BRANCH_MISSES },
};

#define for_each_event(e) for (struct pebs_event *e = events; e < events + ARRAY_SIZE(events); e++)

static void add_events(void)
{
	for_each_event(e) {
		struct perf_event_attr attr = {
			.type = e->type,
			.config = e->config,
			.sample_period = 10007,
			.sample_type = common_sample_type(),
			.precise_ip = 3,
			.aux_output = 1,
		};

		e->event = output_add_event(e->name, attr);
	}
}

static void assign_counters(struct queue *q)
{
	u64 taken = 0;

	for_each_event(e) {
		e->counter = INSTRUCTIONS_COUNTER;
		if (e->config != PERF_COUNT_HW_INSTRUCTIONS) {
			do
				e->counter = random_between(0, GENERAL_COUNTERS - 1);
			while (taken & BIT(e->counter));
			taken |= BIT(e->counter);
		}
		size_t start = record_begin(&q->records, RECORD_AUX_OUTPUT_HW_ID, 0);

		PUT(&q->records, u64, e->counter);
		end_kernel_record(q, start, e->event);
	}
}

static void tell_truth(const struct queue *q, u64 ip, u64 counters)
{
	static u64 record;

	for (; counters; counters &= counters - 1) {
		const struct pebs_event *e = events;

		while (e->counter != lowest_bit(counters))
			e++;
		buf_printf(truth_object("pebs", moment_of(q)),
			   ",\"event\":\"%s\",\"id\":%" PRIu64 ",\"counter\":%" PRIu64
			   ",\"record\":%" PRIu64 ",\"ip\":%" PRIu64,
			   e->name, e->event->first_id + q->index, e->counter, record, ip);
	}
	record++;
}

static void take_record(struct queue *q)
{
	u64 ip = random_code_address(q->thread);
	u64 counters = BIT(events[random_between(0, ARRAY_SIZE(events) - 1)].counter);

	for_each_event(e)
		counters |= chance(0.1) ? BIT(e->counter) : 0;
	tracer_advance(&q->tracer, random_between(100, 1100));
	if (tracer_psb_is_due(&q->tracer))
		tracer_psb(&q->tracer, 0);
	tracer_pebs(&q->tracer, ip, counters);
	if (options.truth)
		tell_truth(q, ip, counters);
}

static bool run(struct queue *q, bool ending)
{
	for (u64 count = ending ? 0 : random_between(1, 59); count; count--)
		take_record(q);
	return ending;
}

void write_pebs(void)
{
	static const struct workload workload = {
		.comm = "solver",
		.pt_config = PT_ON,
		.watermark = 8 * KIB,
		.add_events = add_events,
		.exec = announce_program,
		.schedule = assign_counters,
		.run = run,
	};

	machine_record(&workload);
}
