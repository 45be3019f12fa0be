// SPDX-License-Identifier: GPL-2.0-only
#include "events/emit.h"

#include "events/history.h"

#define MISC_EXACT_IP BIT(14)

static ALWAYS_INLINE int deliver(const struct emitter *emitter, const struct ptd_event *event)
{
	const struct event_sink *sink = emitter->run->sink;

	event->scratch->fields_of = NULL;
	return sink->event(sink->ctx, event, emitter->worker_number, emitter->out);
}

/* Loss belongs to no event that --event could name, but is still counted. */
static int deliver_trouble(const struct emitter *emitter, const struct ptd_event *event)
{
	const struct event_run *run = emitter->run;
	const struct probe *probe = event->kind == PTD_EVENT_LOST ? event->lost.probe.probe : NULL;

	return run->itrace.errors && catalog_wants_probe(&run->catalog, probe)
		       ? deliver(emitter, event)
		       : 0;
}

static int emit_incomplete_hit(const struct emitter *emitter, struct ptd_event *event,
			       const struct hit *hit, u64 ip)
{
	const struct probe *probe =
		hit ? header_probe(&emitter->run->catalog.probes, hit->words[0].payload) : NULL;

	emitter->worker->counts.incomplete_hits++;
	event->kind = PTD_EVENT_LOST;
	event->lost = (struct lost_event){ .reason = "incomplete-probe",
					   .ip = ip,
					   .probe = { hit, probe, false } };
	return deliver_trouble(emitter, event);
}

/* A definition that does not fit is that of another probe, which had the id at another time. */
static const struct probe *fitting_probe(const struct probe_set *probes, const struct hit *hit)
{
	const struct probe *probe = header_probe(probes, hit->words[0].payload);

	for (unsigned int i = 1; i < hit->count; i++)
		if (!argument_size_fits(probe, i - 1, hit->words[i].size))
			return NULL;
	return probe;
}

static struct probe_event examine_hit(const struct probe_set *probes, const struct hit *hit)
{
	const struct probe *probe = fitting_probe(probes, hit);

	return (struct probe_event){ hit, probe, hit_is_verified(hit, probe) };
}

static struct probe_event examine_plain_hit(const struct emitter *emitter,
					    const struct aux_item *header)
{
	struct event_scratch *scratch = &emitter->worker->scratch;
	const struct probe_event *known = known_verdict(scratch, header);

	hit_from_items(&scratch->hit, header);
	if (likely(known))
		return *known;

	const struct examined fresh = { header->word.payload, hit_shape(header),
					examine_hit(&emitter->run->catalog.probes, &scratch->hit) };

	*examined_slot(scratch, fresh.header, fresh.shape) = fresh;
	return fresh.verdict;
}

static ALWAYS_INLINE int emit_hit(const struct emitter *emitter, struct ptd_event *event,
				  struct probe_event examined)
{
	const struct catalog *catalog = &emitter->run->catalog;
	const struct probe *probe = examined.probe;
	const struct hit *hit = examined.hit;
	struct event_counts *counts = &emitter->worker->counts;

	if (unlikely(!probe))
		++*(probe_set_ptwrite(&catalog->probes, header_id(hit->words[0].payload))
			    ? &counts->misdefined_hits
			    : &counts->undefined_hits);
	if (!catalog_wants_probe(catalog, probe))
		return 0;
	event->kind = PTD_EVENT_PROBE;
	event->probe = examined;
	counts->hits++;
	counts->unverified_hits += !event->probe.verified;
	return deliver(emitter, event);
}

static ALWAYS_INLINE int emit_ptwrite(const struct emitter *emitter, struct ptd_event *event,
				      struct hit_word word, bool after_gap)
{
	if (!emitter->run->catalog.ptwrite_wanted)
		return 0;
	emitter->worker->counts.ptwrites++;
	emitter->worker->counts.suspect_ptwrites += after_gap;
	event->kind = PTD_EVENT_PTWRITE;
	event->ptwrite = (struct ptwrite_event){ word, after_gap };
	return deliver(emitter, event);
}

static int emit_word(const struct emitter *emitter, struct ptd_event *event,
		     const struct aux_item *item)
{
	switch (item->role) {
	case WORD_HIT:
		return emit_hit(emitter, event, examine_plain_hit(emitter, item));
	case WORD_SPLIT_HIT:
		if (item->word.hit->state == HIT_COMPLETE)
			return emit_hit(emitter, event,
					examine_hit(&emitter->run->catalog.probes, item->word.hit));
		if (item->word.hit->state == HIT_FALSE)
			return emit_ptwrite(emitter, event, item->word.hit->words[0], false);
		return emit_incomplete_hit(emitter, event, item->word.hit,
					   item->word.hit->words[0].ip);
	case WORD_FRAGMENT:
		return emit_incomplete_hit(emitter, event, NULL, item->word.ip);
	case WORD_ARGUMENT:
		return 0;
	default:
		return emit_ptwrite(emitter, event,
				    (struct hit_word){ item->word.payload, item->word.ip,
						       item->size, item->has_ip },
				    item->role == WORD_SUSPECT);
	}
}

static ALWAYS_INLINE int emit_pebs(const struct emitter *emitter, struct ptd_event *event,
				   const struct aux_chunk *chunk, const struct aux_item *item)
{
	const struct event_run *run = emitter->run;
	const struct event_type *type = item->pebs.attr_index == PEBS_UNATTRIBUTED
						? NULL
						: run->pebs_types[item->pebs.attr_index];
	const u64 from_the_trace = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD;

	struct pebs_sample *pebs = &emitter->worker->scratch.pebs;
	struct sample *values = &pebs->sample;

	emitter->worker->counts.unattributed_pebs += !type;
	if (type ? !type->wanted : run->filter.events.names.count)
		return 0;
	emitter->worker->counts.pebs++;
	pebs_sample_build(pebs, &chunk->pebs_values.items[item->pebs.record],
			  type ? type->attr : NULL, type ? type->pebs_source : PEBS_SOURCE_NONE);
	if (!event->timed && pebs->tsc && run->trace.config.converts_tsc) {
		event->timed = true;
		event->time = time_from_tsc(&run->trace.config, pebs->tsc);
	}
	values->pid = event->pid;
	values->tid = event->tid;
	values->cpu = event->cpu;
	values->time = event->time;
	values->id = values->stream_id = item->pebs.id;
	event->kind = PTD_EVENT_PEBS;
	event->sample = (struct sample_event){
		.type = type,
		.values = values,
		.parts = type ? type->attr->wire.sample_type & (from_the_trace | PEBS_PARTS)
			      : PERF_SAMPLE_IP | pebs->recorded,
		.misc = MISC_EXACT_IP |
			(values->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		.hw_id = item->counter == PEBS_NO_COUNTER ? -1 : item->counter,
	};
	return deliver(emitter, event);
}

static ALWAYS_INLINE void make_branch(const struct event_run *run, struct ptd_event *event,
				      const struct aux_item *item)
{
	event->kind = PTD_EVENT_BRANCH;
	event->branch = (struct branch_event){
		.from = item->branch.from,
		.to = item->branch.to,
		.flags = item->flags,
		.return_to = item->branch.from + item->length,
		.type = &run->branch_type.type,
	};
}

/* The history needs all of the flow, whatever the filters accept. */
static int emit_with_history(const struct emitter *emitter, struct ptd_event *event,
			     const struct aux_chunk *chunk, const struct aux_item *item)
{
	const struct event_run *run = emitter->run;
	bool passes = event_passes(&run->filter, event);
	int result = 0;

	if (item->kind == ITEM_BRANCH) {
		make_branch(run, event, item);
		if (!history_add_branch(run->history, event))
			return error_nomem(run->err);
		return passes && item->flags & run->shown_branches ? deliver(emitter, event) : 0;
	}
	if (!history_add_run(run->history, event, chunk->queue, item))
		return error_nomem(run->err);
	while (!result && history_next_sample(run->history, event))
		if (passes && run->instruction_type.type.wanted)
			result = deliver(emitter, event);
	return result;
}

static int emit_power(const struct emitter *emitter, struct ptd_event *event,
		      const struct aux_item *item)
{
	if (item->packet == PACKET_PAD)
		return 0;
	event->kind = PTD_EVENT_POWER;
	event->power = power_event_of(item, &emitter->run->trace.config);
	return filter_accepts_event(&emitter->run->filter, ptd_event_name(event))
		       ? deliver(emitter, event)
		       : 0;
}

static int emit_item(const struct emitter *emitter, struct ptd_event *event,
		     const struct aux_chunk *chunk, const struct aux_item *item)
{
	struct event_counts *counts = &emitter->worker->counts;

	switch (item->kind) {
	case ITEM_WORD:
		return emit_word(emitter, event, item);
	case ITEM_PEBS:
		return emit_pebs(emitter, event, chunk, item);
	case ITEM_BRANCH:
		make_branch(emitter->run, event, item);
		return deliver(emitter, event);
	case ITEM_POWER:
		return emit_power(emitter, event, item);
	case ITEM_ERROR:
		counts->errors++;
		event->kind = PTD_EVENT_ERROR;
		event->error =
			(struct error_event){ item->code, item->error.offset, item->error.ip };
		return deliver_trouble(emitter, event);
	default:
		/* Undecodable trace has its error, and needs no second event. */
		if (item->reason == GAP_NONE || item->reason == GAP_UNDECODABLE)
			return 0;
		counts->gaps[item->reason]++;
		event->kind = PTD_EVENT_LOST;
		event->lost = (struct lost_event){ .reason = gap_reason_name(item->reason),
						   .gap = item->reason,
						   .ip = item->gap.ip };
		return deliver_trouble(emitter, event);
	}
}

/* Branches come in long rows from one thread. Moves `*next` past those up to `through`. */
static int emit_branches(const struct emitter *emitter, struct ptd_event *event,
			 const struct aux_item **next, const struct aux_item *end, u64 through)
{
	const struct event_sink *sink = emitter->run->sink;
	const struct aux_item *first = *next, *item = first;
	int result = 0;

	/* Another core may have decoded them. */
	while (++item < end && item->kind == ITEM_BRANCH && item->span == first->span &&
	       item->time <= through)
		prefetch_ahead(item, 48 * sizeof(*item));
	*next = item;
	make_branch(emitter->run, event, first);

	const struct branch_row row = { event, first, (size_t)(item - first) };

	if (sink->branches)
		return sink->branches(sink->ctx, &row, emitter->worker_number, emitter->out);
	for (item = first; item < *next && !result; item++)
		result = deliver(emitter, branch_row_event(&row, item));
	return result;
}

static ALWAYS_INLINE void place_event(const struct emitter *emitter, struct ptd_event *event,
				      const struct aux_chunk *chunk, const struct aux_item *item)
{
	const struct context *context = &chunk->spans.items[item->span].context;
	const struct task *task = context->task;
	bool timed = emitter->run->trace.config.timed;

	event->timed = timed;
	event->cpu = chunk->queue->cpu;
	event->pid = task->pid;
	event->tid = task->tid;
	event->time = timed ? item->time : 0;
	event->stamp = item->time;
	event->context = context;
	event->scratch = &emitter->worker->scratch;
}

static NOINLINE int emit_pebs_items(const struct emitter *emitter, struct lane_span *span,
				    u64 through)
{
	const struct aux_chunk *chunk = &span->buffer->chunk;
	const struct aux_item *item = chunk->pebs.items + span->next;
	struct ptd_event event;
	int result = 0;

	do {
		place_event(emitter, &event, chunk, item);
		if (event_passes(&emitter->run->filter, &event))
			result = emit_pebs(emitter, &event, chunk, item);
	} while (++span->next < span->end && (++item)->time <= through && !result);
	return result;
}

static NOINLINE int emit_items(const struct emitter *emitter, struct lane_span *span, u64 through)
{
	const struct event_run *run = emitter->run;
	const struct aux_chunk *chunk = &span->buffer->chunk;
	const struct aux_item *items = chunk->items.items;
	const bool takes_rows = emitter->takes_rows;
	const struct aux_item *item = items + span->next, *end = items + span->end;
	struct ptd_event event;
	int result = 0;

	while (item < end && item->time <= through && !result) {
		place_event(emitter, &event, chunk, item);
		if (item->kind == ITEM_BRANCH && !run->history && !run->filter.by_time &&
		    event_passes(&run->filter, &event)) {
			result = emit_branches(emitter, &event, &item, end, through);
			continue;
		}
		if (unlikely(run->history) && (item->kind == ITEM_BRANCH || item->kind == ITEM_RUN))
			result = emit_with_history(emitter, &event, chunk, item);
		else if (event_passes(&run->filter, &event))
			result = emit_item(emitter, &event, chunk, item);
		item += 1 + (starts_plain_hit(item) ? header_arguments(item->word.payload) : 0);
		if (takes_rows && item < end && starts_plain_hit(item))
			break;
	}
	span->next = (size_t)(item - items);
	return result;
}

static int emit_sample(const struct emitter *emitter, struct ptd_event *event,
		       const struct entry *entry)
{
	static const struct entry_extra no_extra;
	const struct entry_extra *extra = entry->extra ? entry->extra : &no_extra;
	struct sample *values = &emitter->worker->scratch.sample;

	sample_parse(&entry->record, values);
	if (extra->is_counter) {
		values->id = extra->id;
		values->period = extra->period;
	}
	event->pid = values->pid;
	event->tid = values->tid;
	event->cpu = values->cpu;
	event->time = values->time;
	if (extra->is_withdrawn || !event_passes(&emitter->run->filter, event))
		return 0;
	emitter->worker->counts.samples++;
	event->kind = PTD_EVENT_SAMPLE;
	event->sample = (struct sample_event){
		.type = entry->type,
		.values = values,
		.parts = entry->record.attr->wire.sample_type,
		.misc = entry->record.misc,
		.hw_id = -1,
		.deferred = extra->deferred,
		.cgroup = extra->cgroup,
		.record = &entry->record,
	};
	return deliver(emitter, event);
}

static int emit_record(const struct emitter *emitter, struct ptd_event *event,
		       const struct entry *entry)
{
	const struct ptd_record *record = &entry->record;
	const struct filter *filter = &emitter->run->filter;
	struct sample_id id = record_sample_id(record);

	event->pid = record_id_bytes(record, thread) ? id.pid : entry->context.task->pid;
	event->tid = record_id_bytes(record, thread) ? id.tid : entry->context.task->tid;
	event->cpu = id.cpu;
	event->time = id.time;
	if (!event_passes(filter, event))
		return 0;
	if (record->type != PTD_RECORD_LOST && record->type != PTD_RECORD_LOST_SAMPLES) {
		event->kind = PTD_EVENT_RECORD;
		event->record = record;
		return deliver(emitter, event);
	}
	event->kind = PTD_EVENT_LOST;
	event->lost = (struct lost_event){
		.reason = "samples",
		.count = record->type == PTD_RECORD_LOST ? record_get(record, lost, lost)
							 : record_get(record, lost_samples, lost),
		.record = record,
	};
	emitter->worker->counts.lost_samples += event->lost.count;
	return filter->events.names.count && !(emitter->run->request->records & BIT(record->type))
		       ? 0
		       : deliver(emitter, event);
}

static NOINLINE int emit_entries(const struct emitter *emitter, struct lane_span *span, u64 through)
{
	const struct entry *entries = span->buffer->entries.items;
	struct ptd_event event;
	int result = 0;

	event.scratch = &emitter->worker->scratch;
	for (; span->next < span->end && entries[span->next].time <= through && !result;
	     span->next++) {
		const struct entry *entry = &entries[span->next];

		/* Another core read the record, so it is not in this one's cache. */
		if (span->next + 4 < span->end) {
			__builtin_prefetch(entry[4].record.bytes);
			__builtin_prefetch(entry[4].record.bytes + 64);
		}
		event.context = &entry->context;
		event.stamp = entry->time;
		event.timed = record_id_bytes(&entry->record, time);
		result = entry->record.type == PTD_RECORD_SAMPLE
				 ? emit_sample(emitter, &event, entry)
				 : emit_record(emitter, &event, entry);
	}
	return result;
}

/* Whether the sink took any items. */
static bool offer_row(const struct emitter *emitter, struct lane_span *span, u64 through)
{
	const struct event_run *run = emitter->run;
	const struct aux_chunk *chunk = &span->buffer->chunk;
	const struct aux_item *items =
		span->lane == LANE_PEBS ? chunk->pebs.items : chunk->items.items;
	const struct item_row row = {
		chunk,		 items + span->next,	    items + span->end,	     through,
		run->pebs_types, &emitter->worker->scratch, &emitter->worker->counts
	};

	if (span->lane == LANE_ITEMS && !starts_plain_hit(row.first))
		return false;

	const struct aux_item *left =
		run->sink->row(run->sink->ctx, &row, emitter->worker_number, emitter->out);

	span->next = (size_t)(left - items);
	return left != row.first;
}

int emit_through(const struct emitter *emitter, struct lane_span *span, u64 through)
{
	if (span->lane == LANE_ENTRIES)
		return emit_entries(emitter, span, through);
	if (emitter->takes_rows && offer_row(emitter, span, through))
		return 0;
	return span->lane == LANE_PEBS ? emit_pebs_items(emitter, span, through)
				       : emit_items(emitter, span, through);
}
