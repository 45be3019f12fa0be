/* SPDX-License-Identifier: GPL-2.0-only */
#include "machine.h"

#include "base/vec.h"

#define BOOT_TSC 0x5a31c400000
#define PROGRAM_SIZE 0x10000
#define PAGE 0x1000
#define EXTRA_MAPPINGS_START 0x7e0000000000
#define HAVE_CPU_WIDE_SWITCHES 3

static struct {
	const struct workload *workload;
	const struct event *main_event, *switch_event, *tracking_event;
	struct queue *queues;
	struct thread *threads;
	VEC(struct queue *) round; /* the queues that have something to write */
	u64 round_start;	   /* nothing new is earlier, which keeps rounds in order */
	u64 turns, started, exited;
} machine;

static struct thread idle;

u64 common_sample_type(void)
{
	return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
}

struct moment moment_of(const struct queue *q)
{
	return (struct moment){ perf_time(q->tracer.now), q->thread->pid, q->thread->tid,
				options.per_thread ? -1 : (int)q->index };
}

void end_kernel_record(struct queue *q, size_t start, const struct event *event)
{
	PUT(&q->records, u32, q->thread->pid, q->thread->tid);
	PUT(&q->records, u64, perf_time(q->tracer.now));
	if (event->attr.sample_type & PERF_SAMPLE_CPU)
		PUT(&q->records, u32, q->index, 0);
	PUT(&q->records, u64, event->first_id + q->index);
	record_end(&q->records, start);
	q->tracer.now += random_between(100, 200);
}

/* Starts a record whose body begins with a thread. */
static size_t begin_about(struct queue *q, u32 type, u16 misc, const struct thread *thread)
{
	size_t start = record_begin(&q->records, type, misc);

	PUT(&q->records, u32, thread->pid, thread->tid);
	return start;
}

void announce_mapping(struct queue *q, const char *path, u64 start, u64 size, u64 offset)
{
	size_t record = begin_about(q, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, q->thread);

	PUT(&q->records, u64, start, size, offset, 0, 0, 0);
	PUT(&q->records, u32, 5, 2); /* r-x, private */
	put_padded(&q->records, path);
	end_kernel_record(q, record, machine.tracking_event);
}

u64 program_address(const struct thread *thread)
{
	return 0x55d0c8a01000 + thread->process * (u64)0x4e58240000;
}

void announce_program(struct queue *q)
{
	char path[64];

	snprintf(path, sizeof(path), "/opt/demo/%s", machine.workload->comm);
	announce_mapping(q, path, program_address(q->thread), PROGRAM_SIZE, PAGE);
}

/* Spreads the mappings, so that they are not announced in the order of their addresses. */
static u64 extra_mapping_address(u64 index)
{
	return EXTRA_MAPPINGS_START + zero_extend(index * 0x9e3779, 24) * 2 * PAGE;
}

u64 random_code_address(const struct thread *thread)
{
	if (thread->process || !options.mappings)
		return program_address(thread) + random_between(0, PROGRAM_SIZE - 1);

	u64 start = extra_mapping_address(random_between(0, options.mappings - 1));

	return start + random_between(0, PAGE - 1);
}

static void announce_extra_mappings(struct queue *q)
{
	for (size_t i = 0; i < options.mappings; i++) {
		char path[64];

		snprintf(path, sizeof(path), "/opt/demo/plugin-%zu.so", i);
		announce_mapping(q, path, extra_mapping_address(i), PAGE, 0);
	}
}

static void announce_task(struct queue *q, u32 type, u32 parent)
{
	size_t start = record_begin(&q->records, type, 0);

	PUT(&q->records, u32, q->thread->pid, parent, q->thread->tid, parent);
	PUT(&q->records, u64, perf_time(q->tracer.now));
	end_kernel_record(q, start, machine.tracking_event);
}

static u32 parent_of(const struct thread *thread)
{
	return thread->tid == thread->pid ? FIRST_TID - 1 : thread->pid;
}

static void announce_thread(struct queue *q)
{
	const struct thread *thread = q->thread;
	bool leader = thread->tid == thread->pid;
	char name[32];

	announce_task(q, PERF_RECORD_FORK, parent_of(thread));
	if (leader)
		snprintf(name, sizeof(name), "%.15s", machine.workload->comm);
	else
		snprintf(name, sizeof(name), "worker-%u", thread->index);

	u16 misc = leader ? PERF_RECORD_MISC_COMM_EXEC : 0;
	size_t start = begin_about(q, PERF_RECORD_COMM, misc, thread);

	put_padded(&q->records, name);
	end_kernel_record(q, start, machine.tracking_event);
	if (leader)
		machine.workload->exec(q);
	if (!thread->index)
		announce_extra_mappings(q);
}

/* One half of a context switch, which `self` reports. */
static void announce_switch(struct queue *q, struct thread *self, struct thread *other, u16 misc)
{
	q->thread = self;
	if (machine.switch_event)
		end_kernel_record(q, begin_about(q, PERF_RECORD_SWITCH_CPU_WIDE, misc, other),
				  machine.switch_event);
}

static void announce_trace(struct queue *q)
{
	size_t start = record_begin(&q->records, PERF_RECORD_AUX, 0);
	u64 position = tracer_position(&q->tracer);

	PUT(&q->records, u64, q->reported, position - q->reported,
	    q->truncated ? PERF_AUX_FLAG_TRUNCATED : 0);
	end_kernel_record(q, start, machine.main_event);
	q->reported = position;
}

static void finish_round(void)
{
	struct buf mark = { 0 };

	vec_for_each(entry, &machine.round)
		machine.round_start = MAX(machine.round_start, (*entry)->tracer.now);
	vec_for_each(entry, &machine.round) {
		struct queue *q = *entry;
		u64 offset = q->tracer.offset;

		output_records(&q->records);
		q->tracer.offset += q->tracer.bytes.size;
		if (q->tracer.bytes.size)
			output_auxtrace(&q->tracer.bytes, q->index, offset, machine.round_start);
		q->in_round = false;
		/* With many threads, buffers that were kept would add up to the file's size. */
		if (queue_count() > 256) {
			buf_free(&q->records);
			buf_free(&q->tracer.bytes);
		}
	}
	machine.round.count = 0;
	if (!options.no_rounds)
		record_end(&mark, record_begin(&mark, RECORD_FINISHED_ROUND, 0));
	output_records(&mark);
	buf_free(&mark);
}

static void switch_in(struct queue *q, struct thread *thread)
{
	if (!q->in_round)
		need_memory(vec_push(&machine.round, q));
	q->in_round = true;
	q->tracer.now = MAX(q->tracer.now, MAX(thread->ready_at, machine.round_start));

	announce_switch(q, &idle, thread,
			PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	q->thread = thread;
	if (machine.workload->pt_config && thread->last_queue != q) {
		end_kernel_record(q, begin_about(q, PERF_RECORD_ITRACE_START, 0, thread),
				  machine.main_event);
		q->tracer.psb_due = 0;
	}
	if (machine.workload->schedule)
		machine.workload->schedule(q);
	/* The kernel starts a task's events before it writes the switch-in record. */
	if (machine.workload->pt_config)
		tracer_enable(&q->tracer);
	announce_switch(q, thread, &idle, 0);
	thread->last_queue = q;
	thread->placement = ON_ANY_CPU;
}

static void switch_out(struct queue *q)
{
	struct thread *thread = q->thread;

	if (machine.workload->pt_config)
		announce_trace(q);
	if (thread->exited)
		announce_task(q, PERF_RECORD_EXIT, parent_of(thread));
	announce_switch(q, thread, &idle, PERF_RECORD_MISC_SWITCH_OUT);
	announce_switch(q, &idle, thread, 0);
	thread->ready_at = q->tracer.now;
}

/* The kernel's own time, which also keeps a coarse clock from blurring who ran. */
static void run_kernel(struct queue *q)
{
	u64 ticks = random_between(3 * TSC_PER_MTC, 6 * TSC_PER_MTC);

	if (machine.workload->pt_config && !q->truncated)
		tracer_advance(&q->tracer, ticks);
	else
		q->tracer.now += ticks;
}

static void take_turn(struct queue *q, struct thread *thread, bool ending)
{
	const struct workload *workload = machine.workload;

	switch_in(q, thread);
	run_kernel(q);
	thread->exited = workload->run(q, ending);
	machine.exited += thread->exited;
	run_kernel(q);
	if (q->truncated)
		q->tracer.psb_due = 0;
	else
		tracer_disable(&q->tracer);
	switch_out(q);

	size_t filled = workload->pt_config ? q->tracer.bytes.size : q->records.size;

	if (filled >= workload->watermark || q->truncated)
		finish_round();
	q->truncated = false;
}

static struct queue *place(const struct thread *thread, struct queue *offered)
{
	if (options.per_thread)
		return &machine.queues[thread->index];
	if (thread->placement == ON_SAME_CPU)
		return thread->last_queue;
	if (thread->placement == ON_OTHER_CPU && offered == thread->last_queue)
		return &machine.queues[(offered->index + 1) % options.cpus];
	return offered;
}

/* Each thread runs once before any runs again. Then one that is not busy elsewhere is preferred. */
static struct thread *pick_thread(const struct queue *q)
{
	if (machine.started < options.threads)
		return &machine.threads[machine.started++];

	for (int tries = 1;; tries++) {
		struct thread *thread = &machine.threads[random_between(0, options.threads - 1)];

		if (!thread->exited && (tries > 3 || thread->ready_at <= q->tracer.now))
			return thread;
	}
}

static struct queue *next_queue(void)
{
	return &machine.queues[machine.turns++ % queue_count()];
}

static void run_threads(void)
{
	while (output_size() < options.size && machine.exited < options.threads) {
		struct queue *offered = next_queue();
		struct thread *thread = pick_thread(offered);

		take_turn(place(thread, offered), thread, false);
	}
	/* Backwards, so that a process outlives its threads. */
	for (size_t i = options.threads; i-- > 0;) {
		struct thread *thread = &machine.threads[i];

		while (!thread->exited)
			take_turn(place(thread, next_queue()), thread, true);
	}
	finish_round();
}

static void create_threads(void)
{
	u32 interval = machine.workload->process_interval;

	machine.round_start = BOOT_TSC;
	for (u32 i = 0; i < options.threads; i++) {
		struct thread *thread = &machine.threads[i];
		struct queue *q = &machine.queues[options.per_thread ? i : 0];

		*thread = (struct thread){ .index = i, .pid = FIRST_TID, .tid = FIRST_TID + i };
		if (interval && i % interval == interval - 1) {
			thread->process = interval == 1 ? i : 1;
			thread->pid += interval == 1 ? i : interval - 1;
		}
		q->thread = thread;
		q->tracer.now = machine.round_start;
		announce_thread(q);
		output_records(&q->records);
		machine.round_start = q->tracer.now;
	}
}

static void add_events(u64 pt_config)
{
	struct perf_event_attr attr = {
		.type = PT_PMU_TYPE,
		.config = pt_config,
		.sample_period = 1,
		.sample_type = common_sample_type() | (options.per_thread ? 0 : PERF_SAMPLE_CPU),
	};

	if (pt_config)
		machine.main_event = output_add_event("intel_pt//u", attr);
	if (machine.workload->add_events)
		machine.workload->add_events();

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	if (pt_config && !options.per_thread) {
		attr.context_switch = 1;
		machine.switch_event = output_add_event("dummy:u", attr);
		attr.context_switch = 0;
	}
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	machine.tracking_event = output_add_event("dummy:u", attr);
}

static void describe_trace(struct buf *b)
{
	size_t start = record_begin(b, RECORD_AUXTRACE_INFO, 0);

	PUT(b, u32, 1, 0); /* Intel PT */
	PUT(b, u64, PT_PMU_TYPE, TIME_SHIFT, TIME_MULT, TIME_ZERO, true, PT_TSC, PT_NORETCOMP);
	PUT(b, u64, options.per_thread ? 0 : HAVE_CPU_WIDE_SWITCHES, false, !options.per_thread);
	PUT(b, u64, PT_MTC, 0xf << PT_MTC_PERIOD_SHIFT, TSC_PER_CTC, 1, PT_CYC, TSC_RATIO);
	PUT(b, u64, 0, false); /* no address filter, no event trace */
	record_end(b, start);
	output_records(b);
}

void machine_record(const struct workload *workload)
{
	u64 pt_config = workload->pt_config ? workload->pt_config | PT_TSC : 0;

	if (pt_config && !options.no_mtc)
		pt_config |= PT_MTC | MTC_PERIOD << PT_MTC_PERIOD_SHIFT;
	machine.workload = workload;
	machine.threads = allocate_zeroed(options.threads, sizeof(struct thread));
	machine.queues = allocate_zeroed(queue_count(), sizeof(struct queue));
	for (u32 i = 0; i < queue_count(); i++)
		machine.queues[i] = (struct queue){ .index = i, .tracer.config = pt_config };

	add_events(pt_config);
	output_open();
	if (pt_config)
		describe_trace(&machine.queues[0].records);
	create_threads();
	run_threads();
	output_close();
	if (options.truth)
		truth_write();

	for (u32 i = 0; i < queue_count(); i++) {
		buf_free(&machine.queues[i].records);
		buf_free(&machine.queues[i].tracer.bytes);
	}
	vec_free(&machine.round);
	free(machine.queues);
	free(machine.threads);
}
