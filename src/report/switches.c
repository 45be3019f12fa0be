// SPDX-License-Identifier: GPL-2.0-only
#include "report/switches.h"

#include "calls/loss.h"
#include "event/off_cpu.h"
#include "session/loop.h"

/* Of prev_state. A thread that was preempted has none of these. */
#define STATE_INTERRUPTIBLE 0x1
#define STATE_UNINTERRUPTIBLE 0x2
#define STATE_ANY 0xff

struct switched_thread {
	struct spill_table outs;
	enum {
		THREAD_UNSEEN,
		THREAD_RUNNING,
		THREAD_WAITING
	} state;
	u64 since;
	u64 losses; /* how many there had been then */
};

/* The record that last switched threads on a CPU. */
struct last_switch {
	u64 position;
	struct switched_thread *left; /* NULL unless it ended a run */
	struct switched_thread *came; /* NULL unless it ended a wait */
};

struct switch_pass {
	struct switch_table *table;
	const struct event_setup *setup;
	struct idmap
		by_own_tid;  /* in a pid namespace, records and tracepoints number differently */
	struct idmap by_cpu; /* struct last_switch */
	u64 losses;
};

static const struct tracepoint *find_sched_switch(const struct event_setup *setup)
{
	vec_for_each(type, &setup->catalog.types) {
		const struct tracepoint *tracepoint = (*type)->tracepoint;

		if (tracepoint && !strcmp(tracepoint_system(tracepoint), "sched") &&
		    !strcmp(tracepoint_name(tracepoint), "sched_switch") &&
		    attr_samples((*type)->attr, PERF_SAMPLE_RAW))
			return tracepoint;
	}
	return NULL;
}

bool recording_has_sched_switch(const struct event_setup *setup)
{
	return find_sched_switch(setup);
}

bool recording_has_switch_records(const struct recording *recording)
{
	vec_for_each(attr, &recording->attrs)
		if ((*attr)->wire.flags & ATTR_CONTEXT_SWITCH)
			return true;
	return false;
}

static struct switched_thread *thread_for(struct switch_table *table, u32 tid)
{
	struct switched_thread *thread = idmap_get(&table->threads, tid);

	if (likely(thread))
		return thread;
	thread = arena_alloc(&table->arena, sizeof(*thread));
	if (!thread || !idmap_put(&table->threads, tid, thread))
		return NULL;
	thread->outs = SPILL_TABLE(&table->store, struct switch_out);
	return thread;
}

static u64 time_in_state(const struct switch_pass *pass, const struct switched_thread *thread,
			 u64 now)
{
	return thread->losses == pass->losses && now >= thread->since ? now - thread->since
								      : SWITCH_UNKNOWN;
}

static int switch_out(struct switch_pass *pass, struct switched_thread *thread, u64 time)
{
	if (!thread)
		return error_nomem(pass->setup->err);

	const struct switch_out out = {
		time,
		thread->state == THREAD_RUNNING ? time_in_state(pass, thread, time)
						: SWITCH_UNKNOWN,
		SWITCH_UNKNOWN,
	};

	thread->state = THREAD_WAITING;
	thread->since = time;
	thread->losses = pass->losses;
	return spill_table_append(&thread->outs, &out, pass->setup->err);
}

static int switch_in(struct switch_pass *pass, struct switched_thread *thread, u64 time)
{
	if (!thread)
		return error_nomem(pass->setup->err);

	struct switch_out *last = spill_table_last(&thread->outs);

	if (thread->state == THREAD_WAITING && last)
		last->waited = time_in_state(pass, thread, time);
	/* A SWITCH record repeats, a moment later, what the tracepoint has said. */
	if (thread->state != THREAD_RUNNING || thread->losses != pass->losses)
		thread->since = time;
	thread->state = THREAD_RUNNING;
	thread->losses = pass->losses;
	return 0;
}

/* Comes before the switch is applied. False if memory ran out. */
static bool note_switch(struct switch_pass *pass, const struct ptd_record *record, s32 cpu,
			struct switched_thread *left, struct switched_thread *came)
{
	struct last_switch *last = idmap_get(&pass->by_cpu, (u32)cpu);

	if (unlikely(!last)) {
		last = arena_alloc(&pass->table->arena, sizeof(*last));
		if (!last || !idmap_put(&pass->by_cpu, (u32)cpu, last))
			return false;
	}
	*last = (struct last_switch){ record_position(record), left,
				      came && came->state == THREAD_WAITING ? came : NULL };
	return true;
}

static int take_sample(void *ctx, const struct ptd_record *record)
{
	struct switch_pass *pass = ctx;
	struct switch_table *table = pass->table;
	const struct catalog *catalog = &pass->setup->catalog;
	struct sample sample;
	u64 prev, next;
	int result = 0;

	if (!table->tracepoint || !record_event_name(record) ||
	    record->attr->index >= catalog->types.count ||
	    catalog->types.items[record->attr->index]->tracepoint != table->tracepoint ||
	    !sample_parse(record, &sample) ||
	    !tracepoint_read(table->prev_pid, sample.raw, &prev) ||
	    !tracepoint_read(table->next_pid, sample.raw, &next))
		return 0;

	struct switched_thread *left = prev ? thread_for(table, (u32)prev) : NULL;
	struct switched_thread *came = next ? thread_for(table, (u32)next) : NULL;

	if (!note_switch(pass, record, sample.cpu, left, came) ||
	    (left && sample.tid > 0 && (u64)sample.tid != prev &&
	     !idmap_put(&pass->by_own_tid, (u32)sample.tid, left)))
		return error_nomem(pass->setup->err);
	if (prev)
		result = switch_out(pass, left, sample.time);
	return result || !next ? result : switch_in(pass, came, sample.time);
}

static struct switched_thread *thread_of_record(struct switch_pass *pass, u32 tid)
{
	return idmap_get(&pass->by_own_tid, tid) ?: thread_for(pass->table, tid);
}

static int take_switch(void *ctx, const struct ptd_record *record)
{
	struct switch_pass *pass = ctx;
	struct sample_id id = record_sample_id(record);

	if (id.tid <= 0 || !time_is_real(id.time))
		return 0;

	struct switched_thread *thread = thread_of_record(pass, (u32)id.tid);
	const bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const bool ends_run = is_out && !pass->table->tracepoint;

	if (!thread ||
	    !note_switch(pass, record, id.cpu, ends_run ? thread : NULL, is_out ? NULL : thread))
		return error_nomem(pass->setup->err);
	if (!is_out)
		return switch_in(pass, thread, id.time);
	if (ends_run)
		return switch_out(pass, thread, id.time);
	/* The tracepoint missed this switch, as it does those before perf has enabled it. */
	if (thread->state == THREAD_RUNNING)
		thread->state = THREAD_UNSEEN;
	return 0;
}

/* A new thread does not end the last wait of the one that had its tid. */
static int take_fork(void *ctx, const struct ptd_record *record)
{
	struct switch_pass *pass = ctx;
	u32 tid = record_get(record, fork, tid);
	struct switched_thread *thread = idmap_get(&pass->table->threads, tid);

	if (!idmap_remove(&pass->by_own_tid, tid) && thread && time_is_real(record_time(record)))
		thread->state = THREAD_UNSEEN;
	return 0;
}

static int take_loss(void *ctx, const struct ptd_record *record)
{
	struct switch_pass *pass = ctx;
	const struct last_switch *last =
		idmap_get(&pass->by_cpu, (u32)record_sample_id(record).cpu);

	pass->losses++;
	if (!last || !is_first_after_loss(last->position, record))
		return 0;
	if (last->left)
		((struct switch_out *)spill_table_last(&last->left->outs))->ran = SWITCH_UNKNOWN;
	if (last->came)
		((struct switch_out *)spill_table_last(&last->came->outs))->waited = SWITCH_UNKNOWN;
	return 0;
}

int switch_table_read(struct switch_table *table, struct event_setup *setup)
{
	static const struct ptd_tool tool = {
		.order = PTD_ORDER_TIME,
		.sample = take_sample,
		.context_switch = take_switch,
		.switch_cpu_wide = take_switch,
		.fork = take_fork,
		.lost = take_loss,
	};
	struct switch_pass pass = { .table = table, .setup = setup };
	int result = recording_spool(setup->recording, setup->err);

	table->tracepoint = find_sched_switch(setup);
	if (table->tracepoint) {
		table->prev_pid = tracepoint_find_field(table->tracepoint, "prev_pid");
		table->prev_state = tracepoint_find_field(table->tracepoint, "prev_state");
		table->next_pid = tracepoint_find_field(table->tracepoint, "next_pid");
	}
	if (!result)
		result = tool_run(setup->recording, &tool, &pass, setup->err);
	idmap_free(&pass.by_own_tid);
	idmap_free(&pass.by_cpu);
	return result;
}

void switch_table_free(struct switch_table *table)
{
	idmap_for_each(slot, &table->threads)
		spill_table_free(&((struct switched_thread *)slot->value)->outs);
	idmap_free(&table->threads);
	spool_close(&table->store.spool);
	arena_free(&table->arena);
}

/* Zero if the event is no switch, or it is the idle task that leaves. */
static u32 leaving_thread(const struct switch_table *table, const struct ptd_event *event)
{
	u64 tid = 0;

	if (event->kind == PTD_EVENT_RECORD && !table->tracepoint)
		return (event->record->type == PTD_RECORD_SWITCH ||
			event->record->type == PTD_RECORD_SWITCH_CPU_WIDE) &&
				       event->record->misc & PERF_RECORD_MISC_SWITCH_OUT
			       ? (u32)MAX(event->tid, 0)
			       : 0;
	if (event->kind == PTD_EVENT_SAMPLE && table->tracepoint && event->sample.type &&
	    event->sample.type->tracepoint == table->tracepoint)
		tracepoint_read(table->prev_pid, event->sample.values->raw, &tid);
	return (u32)tid;
}

bool switch_table_covers(const struct switch_table *table, const struct ptd_event *event)
{
	return leaving_thread(table, event);
}

struct switch_out switch_table_find(const struct switch_table *table, const struct ptd_event *event,
				    struct spill_cursor *cursor)
{
	const struct switched_thread *thread =
		idmap_get(&table->threads, leaving_thread(table, event));
	const struct switch_out unknown = { event->time, SWITCH_UNKNOWN, SWITCH_UNKNOWN };

	if (!thread)
		return unknown;
	if (cursor->table != &thread->outs)
		spill_cursor_open(cursor, &thread->outs);

	size_t count = spill_count_through(cursor, event->time, 0);
	const struct switch_out *out = count ? spill_row(cursor, count - 1) : &unknown;

	return out->time == event->time ? *out : unknown;
}

const char *switch_reason(const struct switch_table *table, const struct ptd_event *event)
{
	u64 state = STATE_ANY & ~(STATE_INTERRUPTIBLE | STATE_UNINTERRUPTIBLE);

	if (event->kind != PTD_EVENT_RECORD)
		tracepoint_read(table->prev_state, event->sample.values->raw, &state);
	else if (event->record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		state = 0;
	if (state & STATE_INTERRUPTIBLE)
		return "sleeping";
	if (state & STATE_UNINTERRUPTIBLE)
		return "blocked";
	return state & STATE_ANY ? "waiting" : "runnable";
}
