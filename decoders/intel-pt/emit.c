// SPDX-License-Identifier: GPL-2.0-only
/* Makes events of decoded items, and passes those that the filter accepts to the sink. */
#include "event/locate.h"
#include "intel-pt/power.h"
#include "intel-pt/state.h"

#define MISC_EXACT_IP BIT(14)

struct item_emitter {
	struct intel_pt *pt;
	struct intel_pt_worker *worker;
	struct emitter *to;
	bool takes_rows; /* the sink does, and only time can rule an item out */
};

/* Loss belongs to no event that --event could name, but is still counted. */
static int emit_loss(const struct item_emitter *emitter, const struct ptd_event *event)
{
	const struct aux_setup *setup = &emitter->pt->setup;
	const struct probe *probe = event->kind == PTD_EVENT_LOST ? event->lost.probe.probe : NULL;

	return setup->itrace->errors && catalog_wants_probe(setup->catalog, probe)
		       ? emit(emitter->to, event)
		       : 0;
}

static int emit_incomplete_hit(const struct item_emitter *emitter, struct ptd_event *event,
			       const struct hit *hit, u64 ip)
{
	const struct probe *probe =
		hit ? header_probe(&emitter->pt->setup.catalog->probes, hit->words[0].payload)
		    : NULL;

	emitter->to->counts.incomplete_hits++;
	event->kind = PTD_EVENT_LOST;
	event->lost = (struct lost_event){ .reason = "incomplete-probe",
					   .ip = ip,
					   .probe = { hit, probe, false } };
	return emit_loss(emitter, event);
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

static struct probe_event examine_plain_hit(const struct item_emitter *emitter,
					    const struct aux_item *header)
{
	struct intel_pt_worker *worker = emitter->worker;
	const struct probe_event *known = known_verdict(&worker->verdicts, header);

	hit_from_items(&worker->hit, header);
	if (likely(known))
		return *known;

	const struct hit_verdict fresh = { header->word.payload, hit_shape(header),
					   examine_hit(&emitter->pt->setup.catalog->probes,
						       &worker->hit) };

	*verdict_slot(&worker->verdicts, fresh.header, fresh.shape) = fresh;
	return fresh.event;
}

static ALWAYS_INLINE int emit_hit(const struct item_emitter *emitter, struct ptd_event *event,
				  struct probe_event examined)
{
	const struct catalog *catalog = emitter->pt->setup.catalog;
	const struct probe *probe = examined.probe;
	const struct hit *hit = examined.hit;
	struct event_counts *counts = &emitter->to->counts;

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
	return emit(emitter->to, event);
}

static ALWAYS_INLINE int emit_ptwrite(const struct item_emitter *emitter, struct ptd_event *event,
				      struct hit_word word, bool after_gap)
{
	if (!emitter->pt->setup.catalog->ptwrite_wanted)
		return 0;
	emitter->to->counts.ptwrites++;
	emitter->to->counts.suspect_ptwrites += after_gap;
	event->kind = PTD_EVENT_PTWRITE;
	event->ptwrite = (struct ptwrite_event){ word, after_gap };
	return emit(emitter->to, event);
}

static int emit_word(const struct item_emitter *emitter, struct ptd_event *event,
		     const struct aux_item *item)
{
	switch (item->role) {
	case WORD_HIT:
		return emit_hit(emitter, event, examine_plain_hit(emitter, item));
	case WORD_SPLIT_HIT:
		if (item->word.hit->state == HIT_COMPLETE)
			return emit_hit(
				emitter, event,
				examine_hit(&emitter->pt->setup.catalog->probes, item->word.hit));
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

static ALWAYS_INLINE int emit_pebs(const struct item_emitter *emitter, struct ptd_event *event,
				   const struct aux_chunk *chunk, const struct aux_item *item)
{
	const struct aux_setup *setup = &emitter->pt->setup;
	const struct event_type *type = item->pebs.attr_index == PEBS_UNATTRIBUTED
						? NULL
						: emitter->pt->pebs_types[item->pebs.attr_index];
	const u64 from_the_trace = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD;

	struct pebs_sample *pebs = &emitter->worker->pebs;
	struct sample *values = &pebs->sample;

	emitter->to->counts.unattributed_pebs += !type;
	if (type ? !type->wanted : setup->filter->events.names.count)
		return 0;
	emitter->to->counts.pebs++;
	pebs_sample_build(
		pebs, &chunk->pebs_values.items[item->pebs.record], type ? type->attr : NULL,
		type ? emitter->pt->pebs_sources[item->pebs.attr_index] : PEBS_SOURCE_NONE);
	if (!event->timed && pebs->tsc && setup->trace->config.converts_tsc) {
		event->timed = true;
		event->time = time_from_tsc(&setup->trace->config, pebs->tsc);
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
	event_tally_sample(event, values->ip, event->sample.misc);
	return emit(emitter->to, event);
}

static ALWAYS_INLINE void make_branch(const struct aux_setup *setup, struct ptd_event *event,
				      const struct aux_item *item)
{
	event->kind = PTD_EVENT_BRANCH;
	event->branch = (struct branch_event){
		.from = item->branch.from,
		.to = item->branch.to,
		.flags = item->flags,
		.return_to = item->branch.from + item->length,
		.type = &setup->catalog->branches.type,
	};
}

static int emit_power(const struct item_emitter *emitter, struct ptd_event *event,
		      const struct aux_chunk *chunk, const struct aux_item *item)
{
	if (item->packet == PACKET_PAD || item->packet == PACKET_EVD)
		return 0;
	event->kind = PTD_EVENT_POWER;
	event->power = power_event_of(chunk, item, &emitter->pt->options.config);
	return filter_accepts_event(emitter->pt->setup.filter, ptd_event_name(event))
		       ? emit(emitter->to, event)
		       : 0;
}

static int emit_item(const struct item_emitter *emitter, struct ptd_event *event,
		     const struct aux_chunk *chunk, const struct aux_item *item)
{
	struct event_counts *counts = &emitter->to->counts;

	switch (item->kind) {
	case ITEM_WORD:
		return emit_word(emitter, event, item);
	case ITEM_PEBS:
		return emit_pebs(emitter, event, chunk, item);
	case ITEM_POWER:
		return emit_power(emitter, event, chunk, item);
	case ITEM_TRANSACTION:
		make_flow_sample(event, &emitter->worker->transaction,
				 &emitter->pt->setup.catalog->transactions.type, item);
		return event->sample.type->wanted ? emit(emitter->to, event) : 0;
	case ITEM_BITS:
		if (item->bit_count < PAYLOAD_BITS)
			return 0;
		return emit_ptwrite(
			emitter, event,
			(struct hit_word){ item->word.payload, item->word.ip, 8, false }, false);
	case ITEM_ERROR:
		counts->errors++;
		event->kind = PTD_EVENT_ERROR;
		event->error =
			(struct error_event){ item->code, item->error.offset, item->error.ip };
		return emit_loss(emitter, event);
	default:
		/* Undecodable trace has its error, and needs no second event. */
		if (item->reason == GAP_NONE || item->reason == GAP_UNDECODABLE)
			return 0;
		counts->gaps[item->reason]++;
		event->kind = PTD_EVENT_LOST;
		event->lost = (struct lost_event){ .reason = gap_reason_name(item->reason),
						   .gap = item->reason,
						   .ip = item->gap.ip };
		return emit_loss(emitter, event);
	}
}

/* Branches come in long rows from one thread. Moves `*next` past those up to `through`. */
static int emit_branches(const struct item_emitter *emitter, struct ptd_event *event,
			 const struct aux_item **next, const struct aux_item *end, u64 through)
{
	const struct event_sink *sink = &emitter->to->sink;
	const struct aux_item *first = *next, *item = first;
	int result = 0;

	/* Another core may have decoded them. */
	while (++item < end && item->kind == ITEM_BRANCH && item->span == first->span &&
	       item->time <= through)
		prefetch_ahead(item, 48 * sizeof(*item));
	*next = item;
	make_branch(&emitter->pt->setup, event, first);

	const struct branch_row row = { event, first, (size_t)(item - first) };

	if (sink->branches)
		return sink->branches(emitter->to->state, &row, emitter->to->out);
	for (item = first; item < *next && !result; item++)
		result = emit(emitter->to, branch_row_event(&row, item));
	return result;
}

static ALWAYS_INLINE void place_event(const struct item_emitter *emitter, struct ptd_event *event,
				      const struct aux_chunk *chunk, const struct aux_item *item)
{
	const struct context *context = &chunk->spans.items[item->span].context;
	const struct task *task = context->task;
	bool timed = emitter->pt->setup.trace->config.timed;

	event->timed = timed;
	event->cpu = chunk->queue->cpu;
	event->pid = task->pid;
	event->tid = task->tid;
	event->time = timed ? item->time : 0;
	event->stamp = item->time;
	event->context = context;
	event->scratch = &emitter->to->scratch;
}

/* Takes the items that instructions and cycles are counted from, whether they pass or not. */
static int emit_counted(const struct item_emitter *emitter, struct ptd_event *event,
			const struct aux_queue *queue, const struct aux_item *item, bool passes)
{
	const struct aux_setup *setup = &emitter->pt->setup;
	struct instruction_sampler *sampler = &emitter->pt->sampler;

	if (item->kind == ITEM_RUN)
		return sampler_emit(sampler, queue, item, event, emitter->to);
	if (item->kind == ITEM_CYCLES) {
		ipc_add_cycles(&sampler->queues[queue->number].ipc, item);
		return 0;
	}

	const bool is_listed = setup->catalog->branches.type.wanted &&
			       item->flags & itrace_branch_flags(setup->itrace);

	make_branch(setup, event, item);
	event->branch.ipc = sampler_branch_ipc(sampler, queue, item->flags, is_listed);
	return setup->whole_flow || (is_listed && passes) ? emit(emitter->to, event) : 0;
}

static NOINLINE int emit_pebs_items(const struct item_emitter *emitter, struct aux_slice *items,
				    u64 through)
{
	struct ptd_event event;
	int result = 0;

	do {
		place_event(emitter, &event, items->chunk, items->next);
		if (event_passes(emitter->pt->setup.filter, &event))
			result = emit_pebs(emitter, &event, items->chunk, items->next);
		/* In a trace without times, other items share the list. */
	} while (++items->next < items->end && items->next->time <= through &&
		 items->next->kind == ITEM_PEBS && !result);
	return result;
}

static NOINLINE int emit_items(const struct item_emitter *emitter, struct aux_slice *items,
			       u64 through)
{
	const struct aux_setup *setup = &emitter->pt->setup;
	const struct aux_chunk *chunk = items->chunk;
	const struct aux_item *item = items->next, *end = items->end;
	const bool counts_cycles = emitter->pt->flow.ipc;
	struct ptd_event event;
	int result = 0;

	while (item < end && item->time <= through && !result) {
		place_event(emitter, &event, chunk, item);

		bool passes = event_passes(setup->filter, &event);

		if (item->kind == ITEM_BRANCH && !counts_cycles && (passes || setup->whole_flow)) {
			result = emit_branches(
				emitter, &event, &item, end,
				setup->whole_flow ? through
						  : MIN(through, filter_accepts_until(setup->filter,
										      item->time)));
			continue;
		}
		if (unlikely(item->kind == ITEM_RUN || item->kind == ITEM_CYCLES ||
			     (item->kind == ITEM_BRANCH && counts_cycles)))
			result = emit_counted(emitter, &event, chunk->queue, item, passes);
		else if (passes)
			result = emit_item(emitter, &event, chunk, item);
		item += 1 + (starts_plain_hit(item) ? header_arguments(item->word.payload) : 0);
		if (emitter->takes_rows && item < end && starts_plain_hit(item))
			break;
	}
	items->next = item;
	return result;
}

int intel_pt_emit(void *decoder, struct aux_slice *items, u64 through, struct emitter *to)
{
	struct intel_pt *pt = decoder;
	const struct filter *filter = pt->setup.filter;
	const struct item_emitter emitter = { pt, intel_pt_worker(pt, to->worker), to,
					      to->sink.row && pt->options.config.aux.timed &&
						      !filter->by_place };
	const struct aux_item *first = items->next;

	if (unlikely(!emitter.worker))
		return PTD_E_NOMEM;
	if (emitter.takes_rows && (first->kind == ITEM_PEBS || starts_plain_hit(first)) &&
	    (!filter->by_time || filter_accepts_time(filter, first->time))) {
		const u64 last = filter->by_time
					 ? MIN(through, filter_accepts_until(filter, first->time))
					 : through;
		const struct item_row row = { items->chunk,   first,
					      items->end,     last,
					      pt->pebs_types, &emitter.worker->verdicts,
					      &to->counts,    &to->scratch.ranges };

		items->next = to->sink.row(to->state, &row, to->out);
		if (items->next != first)
			return 0;
	}
	return first->kind == ITEM_PEBS ? emit_pebs_items(&emitter, items, through)
					: emit_items(&emitter, items, through);
}
