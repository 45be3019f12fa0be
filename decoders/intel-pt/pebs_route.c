// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/pebs_route.h"

#include "intel-pt/scan.h"

static void start_record(struct packet_scan *scan)
{
	scan->pebs.record = scan->chunk->pebs_values.count;
	scan->pebs.counters = scan->pebs.tsc = 0;
}

static const struct event_attr *find_only_event(const struct recording *recording)
{
	const struct event_attr *only = NULL;

	vec_for_each(attr, &recording->attrs) {
		if (!((*attr)->wire.flags & ATTR_AUX_OUTPUT))
			continue;
		if (only)
			return NULL;
		only = *attr;
	}
	return only;
}

void pebs_start_chunk(struct packet_scan *scan)
{
	struct pebs_router *router = &scan->pebs;

	if (!router->is_ready)
		router->only_event = find_only_event(scan->trace->recording);
	router->is_ready = true;
	router->rows_applied = SIZE_MAX;
	router->holds_for = 0;
	spill_cursor_open(&router->rows, &scan->chunk->queue->counters);
	start_record(scan);
}

void pebs_add(struct packet_scan *scan, const struct packet *bip)
{
	if (!scan->options->pebs)
		return;
	if (scan->block == PEBS_BASIC && bip->detail == PEBS_BASIC_COUNTERS)
		scan->pebs.counters = bip->payload;
	if (scan->block == PEBS_BASIC && bip->detail == PEBS_BASIC_TSC)
		scan->pebs.tsc = bip->payload;
	scan->out_of_memory |= !vec_push(
		&scan->chunk->pebs_values,
		(struct pebs_value){ bip->payload, scan->block, (u8)bip->detail, scan->item_size });
}

void pebs_abandon(struct packet_scan *scan)
{
	scan->chunk->broken_pebs_records += scan->chunk->pebs_values.count > scan->pebs.record;
	scan->chunk->pebs_values.count = scan->pebs.record;
	start_record(scan);
}

/* Brings the table to how it stood at `stamp`. */
static NOINLINE void wind_table(struct pebs_router *router, u64 stamp)
{
	const size_t replay = COUNTER_REFRESH_ROWS + 2 * COUNTER_SLOTS;
	size_t wanted = spill_count_through(&router->rows, stamp, router->rows_applied);

	if (wanted < router->rows_applied || wanted - router->rows_applied > replay) {
		memset(router->slots, 0, sizeof(router->slots));
		router->rows_applied = wanted > replay ? wanted - replay : 0;
	}
	for (; router->rows_applied < wanted; router->rows_applied++) {
		const struct counter_row *row = spill_row(&router->rows, router->rows_applied);

		router->slots[row->slot] = *row;
	}
	router->holds_since = stamp;
	router->holds_for = UINT64_MAX - stamp;
	if (wanted < router->rows.table->count)
		router->holds_for =
			((const struct counter_row *)spill_row(&router->rows, wanted))->stamp -
			stamp;
}

/* The only event's id on this queue's CPU or thread. perf lists an event's ids in that order. */
static NOINLINE u64 id_on_queue(const struct packet_scan *scan, const struct event_attr *attr)
{
	const struct aux_queue *queue = scan->chunk->queue;
	s32 tid = current_task(queue->thread)->tid;

	vec_for_each(id, &attr->ids) {
		const struct event_id *place = recording_find_id(scan->trace->recording, *id);

		if (place->idx >= 0 &&
		    (queue->cpu >= 0 ? place->cpu == queue->cpu : place->tid == tid))
			return *id;
	}
	if (attr->ids.count == scan->trace->queues.count)
		return attr->ids.items[queue->number];
	if (queue->cpu >= 0 && (size_t)queue->cpu < attr->ids.count)
		return attr->ids.items[queue->cpu];
	return attr->ids.count ? attr->ids.items[0] : 0;
}

static void route(struct packet_scan *scan, struct aux_item *item)
{
	struct pebs_router *router = &scan->pebs;

	if (item->counter != PEBS_NO_COUNTER && router->slots[item->counter].id) {
		item->pebs.id = router->slots[item->counter].id;
		item->pebs.attr_index = router->slots[item->counter].attr_index;
	} else if (router->only_event) {
		if (router->only_id_queue != scan->chunk->queue)
			router->only_id = id_on_queue(scan, router->only_event);
		router->only_id_queue = scan->chunk->queue;
		item->pebs.id = router->only_id;
		item->pebs.attr_index = router->only_event->index;
	} else {
		item->pebs.attr_index = PEBS_UNATTRIBUTED;
	}
}

bool pebs_finish(struct packet_scan *scan, u64 ip)
{
	const struct aux_index *trace = scan->trace;
	struct pebs_router *router = &scan->pebs;
	struct aux_chunk *chunk = scan->chunk;
	bool timed = trace->config.timed;

	if (!scan->options->pebs)
		return false;

	/* The record's own time is exact, where the trace's can lag by a whole time slice. */
	u64 time =
		timed && router->tsc ? time_from_tsc(&trace->config, router->tsc) : scan_now(scan);
	u64 counters = router->counters;

	do {
		struct aux_item *item =
			scan_add(scan, timed ? &chunk->pebs : &chunk->items, ITEM_PEBS, time);

		if (!item)
			return false;
		item->counter = counters ? (u8)lowest_bit(counters) : PEBS_NO_COUNTER;
		item->pebs.record = (u32)router->record;
		u64 stamp = aux_stamps_are_times(trace) ? time : scan->stamp;

		if (stamp - router->holds_since >= router->holds_for)
			wind_table(router, stamp);
		route(scan, item);
		counters &= counters - 1;
	} while (counters);

	scan->out_of_memory |=
		!vec_push(&chunk->pebs_values, (struct pebs_value){ ip, PEBS_END, 0, 0 });
	start_record(scan);
	return !scan->out_of_memory;
}

void pebs_set_ip(struct packet_scan *scan, u64 ip)
{
	vec_last(&scan->chunk->pebs_values)->value = ip;
}

static int compare_items(const void *a, const void *b)
{
	const struct aux_item *one = a, *other = b;

	if (one->time != other->time)
		return COMPARE(one->time, other->time);
	if (one->pebs.record != other->pebs.record)
		return COMPARE(one->pebs.record, other->pebs.record);
	return COMPARE(one->counter, other->counter);
}

void pebs_end_chunk(struct packet_scan *scan)
{
	struct aux_items *pebs = &scan->chunk->pebs;

	for (size_t i = 1; i < pebs->count; i++) {
		if (pebs->items[i].time < pebs->items[i - 1].time) {
			vec_sort(pebs, compare_items);
			return;
		}
	}
}
