// SPDX-License-Identifier: GPL-2.0-only
#include "events/timeline.h"

#include "base/heap.h"
#include "events/batch.h"
#include "events/seek.h"
#include "events/source.h"
#include "intel-pt/assembly.h"

/* A batch's text should still be in its core's cache when it is written. */
#define BATCH_ELEMENTS 2048
#define FLOW_BATCH_ELEMENTS 1024
#define LANE_QUOTA_MIN 128

/* Batches draw on this many parcels of a source. Those behind them only wait. */
#define OPEN_PARCELS 2

/* While a hit is open, everything after it waits. Past this many items, it waits in a spool. */
#define RESIDENT_ITEMS_MAX (24 * MIB / sizeof(struct item))

struct ready_lane {
	struct parcel *parcel;
	enum lane lane;
	size_t count;
};

struct timeline {
	struct event_run *run;
	struct feed feed;
	struct source *sources; /* the feed, then the queues */
	size_t source_count;
	struct heap_entry *live; /* the sources with more to give, by horizon */
	size_t live_count;
	struct heap_entry *stints; /* room for ordering them */
	struct assembly assembly;
	size_t fresh; /* elements that have come since the last release */
	size_t resident_items;
	u64 decoded_size; /* of the trace so far, counting what was skipped */
	struct spool spool;

	/* For the batch that is being filled. */
	VEC(struct ready_lane) lanes;
	struct source *blocked; /* whose closed parcels set its bound */
};

/* A place in the order of all elements. Those before it may be released. */
struct bound {
	u64 time;
	u64 rank;
	size_t index; /* within the lane that has that rank */
};

static bool bound_before(struct bound a, struct bound b)
{
	return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

static size_t element_count(const struct parcel *parcel)
{
	return parcel->chunk.items.count + parcel->chunk.pebs.count + parcel->entries.count;
}

static bool is_open(const struct source *source, const struct parcel *wanted)
{
	const struct parcel *parcel = source->first;

	for (int i = 0; i < OPEN_PARCELS && parcel; i++, parcel = parcel->next)
		if (parcel == wanted)
			return true;
	return false;
}

static int spool_items(struct timeline *timeline, struct parcel *parcel)
{
	struct items *items = &parcel->chunk.items;
	size_t count = items->count;

	parcel->spool_offset = timeline->spool.size;

	int result = spool_append(&timeline->spool, items->items, count * sizeof(struct item),
				  timeline->run->err);

	if (result)
		return result;
	vec_free(items);
	items->count = count;
	parcel->is_spooled = true;
	timeline->resident_items -= count;
	return 0;
}

static int fetch_items(struct timeline *timeline, struct parcel *parcel)
{
	struct items *items = &parcel->chunk.items;
	size_t count = items->count;

	items->count = 0;
	if (!vec_reserve(items, count))
		return error_nomem(timeline->run->err);
	items->count = count;
	parcel->is_spooled = false;
	timeline->resident_items += count;
	return spool_read(&timeline->spool, items->items, count * sizeof(struct item),
			  parcel->spool_offset, timeline->run->err);
}

/* Finds the source's next stint that has items. Returns 1, 0 if there is none, or a failure. */
static int next_stint(struct timeline *timeline, struct source *source, struct heap_entry *entry)
{
	for (struct parcel *parcel; (parcel = source->assembling);
	     source->assembling = parcel->next) {
		const struct chunk *chunk = &parcel->chunk;

		for (; parcel->stints_assembled < chunk->stints.count; parcel->stints_assembled++) {
			const struct stint *stint = &chunk->stints.items[parcel->stints_assembled];

			if (stint->first < stint_end(chunk, stint)) {
				*entry = (struct heap_entry){ stint->time, parcel->rank, source };
				return 1;
			}
		}
		if (timeline->resident_items > RESIDENT_ITEMS_MAX && chunk->items.count &&
		    !is_open(source, parcel)) {
			int result = spool_items(timeline, parcel);

			if (result)
				return result;
		}
	}
	return 0;
}

static int assemble_before(struct timeline *timeline, struct bound limit)
{
	struct heap_entry *heap = timeline->stints;
	size_t count = 0;

	for (size_t i = 0; i < timeline->source_count; i++) {
		int found = next_stint(timeline, &timeline->sources[i], &heap[count]);

		if (found < 0)
			return found;
		count += (size_t)found;
	}
	heap_build(heap, count);
	while (count && bound_before((struct bound){ heap->time, heap->rank, 0 }, limit)) {
		struct source *source = heap->value;
		struct parcel *parcel = source->assembling;

		if (!assembly_add(&timeline->assembly, &parcel->chunk,
				  &parcel->chunk.stints.items[parcel->stints_assembled++]))
			return error_nomem(timeline->run->err);

		int found = next_stint(timeline, source, heap);

		if (found < 0)
			return found;
		if (found)
			heap_sink(heap, count, 0);
		else
			heap_pop(heap, &count);
	}
	return 0;
}

/* How many elements of a lane, beyond those taken, come before `bound`. */
static size_t count_before(const struct timeline *timeline, const struct parcel *parcel,
			   enum lane lane, struct bound bound)
{
	struct lane_view view = parcel_lane(parcel, lane);
	const struct chunk *chunk = &parcel->chunk;
	u64 rank = parcel->rank + lane;
	size_t low = parcel->taken[lane], high = view.count;

	if (lane == LANE_ITEMS && timeline->run->trace_options.assemble &&
	    parcel->stints_assembled < chunk->stints.count)
		high = chunk->stints.items[parcel->stints_assembled].first;
	if (rank == bound.rank && bound.index)
		return bound.index - low;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (bound_before((struct bound){ lane_time(&view, middle), rank, 0 }, bound))
			low = middle + 1;
		else
			high = middle;
	}
	return low - parcel->taken[lane];
}

/* Lists the lanes that have elements before `*bound`, and lowers it to keep closed parcels out. */
static int list_lanes(struct timeline *timeline, struct bound *bound)
{
	timeline->lanes.count = 0;
	timeline->blocked = NULL;
	for (struct source *source = timeline->sources;
	     source < timeline->sources + timeline->source_count; source++) {
		struct parcel *parcel = source->first;

		for (int i = 0; i < OPEN_PARCELS && parcel; i++, parcel = parcel->next) {
			int result = parcel->is_spooled ? fetch_items(timeline, parcel) : 0;

			if (result)
				return result;
			for (enum lane lane = 0; lane < LANES; lane++) {
				size_t count = count_before(timeline, parcel, lane, *bound);

				if (count && !vec_push(&timeline->lanes,
						       (struct ready_lane){ parcel, lane, count }))
					return error_nomem(timeline->run->err);
			}
		}
		if (parcel &&
		    bound_before((struct bound){ parcel->first_time, parcel->rank, 0 }, *bound)) {
			*bound = (struct bound){ parcel->first_time, parcel->rank, 0 };
			timeline->blocked = source;
		}
	}
	return 0;
}

/* Lowers the bound until no lane gives more than its share of a batch. */
static struct bound limit_batch(const struct timeline *timeline, struct bound bound)
{
	size_t size = timeline->run->shown_branches ? FLOW_BATCH_ELEMENTS : BATCH_ELEMENTS;
	size_t total = 0;

	vec_for_each(ready, &timeline->lanes)
		total += ready->count;
	if (total <= 2 * size)
		return bound;

	size_t quota = MAX(size / timeline->lanes.count, LANE_QUOTA_MIN);

	vec_for_each(ready, &timeline->lanes) {
		struct lane_view view = parcel_lane(ready->parcel, ready->lane);
		size_t index = ready->parcel->taken[ready->lane] + quota;

		if (ready->count <= quota)
			continue;

		struct bound own = { lane_time(&view, index), ready->parcel->rank + ready->lane,
				     index };

		if (bound_before(own, bound))
			bound = own;
	}
	return bound;
}

static void drop_spent_parcels(struct timeline *timeline, struct source *source)
{
	for (struct parcel *parcel; (parcel = source->first); source_shift(source)) {
		if (parcel->taken[LANE_ITEMS] + parcel->taken[LANE_PEBS] +
			    parcel->taken[LANE_ENTRIES] <
		    element_count(parcel))
			break;
		timeline->resident_items -= parcel->chunk.items.count;
	}
}

/* Damage has put a source's first parcel later than those behind it. Let it go out of order. */
static int unblock(struct timeline *timeline, struct source *source)
{
	struct parcel *parcel = source->first;
	struct chunk *chunk = &parcel->chunk;
	int result = 0;

	for (; timeline->run->trace_options.assemble &&
	       parcel->stints_assembled < chunk->stints.count;
	     parcel->stints_assembled++)
		if (!assembly_add(&timeline->assembly, chunk,
				  &chunk->stints.items[parcel->stints_assembled]))
			return error_nomem(timeline->run->err);
	assembly_waits_since(&timeline->assembly, UINT64_MAX);
	for (enum lane lane = 0; lane < LANES && !result; lane++)
		if (parcel->taken[lane] < parcel_lane(parcel, lane).count)
			result = batch_take(timeline->run, parcel, lane,
					    parcel_lane(parcel, lane).count - parcel->taken[lane]);
	return result;
}

/* Fills one batch with elements before `limit`. Returns 1, 0 if there were none, or a failure. */
static int fill_batch(struct timeline *timeline, struct bound limit)
{
	int result = list_lanes(timeline, &limit);
	bool is_empty = true;

	limit = limit_batch(timeline, limit);
	vec_for_each(ready, &timeline->lanes) {
		size_t count =
			result ? 0 : count_before(timeline, ready->parcel, ready->lane, limit);

		if (count)
			result = batch_take(timeline->run, ready->parcel, ready->lane, count);
		is_empty &= !count;
	}
	if (!result && is_empty && timeline->blocked)
		result = unblock(timeline, timeline->blocked);
	return result ? result : !is_empty || timeline->blocked;
}

/* Sends off everything that nothing still to come can precede. Lowers `*limit` to what that was. */
static int release(struct timeline *timeline, struct bound *limit)
{
	int result = timeline->run->trace_options.assemble ? assemble_before(timeline, *limit) : 0;
	u64 now = timeline->live_count ? MIN(limit->time, UINT64_MAX - 1) : UINT64_MAX;
	u64 waits_since = assembly_waits_since(&timeline->assembly, now);

	if (timeline->assembly.oldest && waits_since <= limit->time)
		*limit = (struct bound){ waits_since, 0, 0 };
	timeline->fresh = 0;
	while (!result && (result = fill_batch(timeline, *limit)) > 0) {
		for (size_t i = 0; i < timeline->source_count; i++)
			drop_spent_parcels(timeline, &timeline->sources[i]);
		result = conveyor_submit(&timeline->run->conveyor);
	}
	return result;
}

static int receive_records(void *ctx, struct parcel *parcel)
{
	struct timeline *timeline = ctx;

	if (!parcel->entries.count) {
		parcel_drop(parcel);
		return 0;
	}
	timeline->sources[0].horizon = vec_last(&parcel->entries)->time;
	timeline->fresh += BATCH_ELEMENTS;
	source_append(&timeline->sources[0], parcel);
	return 0;
}

static void tell_progress(struct timeline *timeline, const struct source *source)
{
	const struct event_run *run = timeline->run;

	timeline->decoded_size += source->chunk_size;
	if (run->recording->progress)
		run->recording->progress(PROGRESS_DECODING, timeline->decoded_size,
					 run->trace.size);
}

/* Gets more from the source that the others are waiting for. */
static int advance(struct timeline *timeline)
{
	struct source *source = timeline->live->value;
	u64 rank = source->next_rank;
	int result = source->queue ? source_receive(source, timeline->run)
				   : feed_advance(&timeline->feed);

	if (source->queue)
		tell_progress(timeline, source);
	if (source->queue && source->next_rank != rank) {
		timeline->fresh += element_count(source->last);
		timeline->resident_items += source->last->chunk.items.count;
	}
	*timeline->live = (struct heap_entry){ source->horizon, source->next_rank, source };
	if (source->queue ? source->ordered_count : !timeline->feed.is_done)
		heap_sink(timeline->live, timeline->live_count, 0);
	else
		heap_pop(timeline->live, &timeline->live_count);
	return result;
}

/* Many queues get small chunks, so that together they take no more memory than a few. */
static u64 chunk_size(const struct event_run *run)
{
	u64 size =
		run->flow_options.branches || run->flow_options.instructions ? 8 * KIB : 32 * KIB;

	while (size > 4 * KIB && size * run->trace.queues.count > MIB)
		size /= 2;
	return size;
}

/* A hit can move between CPUs, so its words are needed from all of them. */
static bool is_needed(const struct event_run *run, const struct trace_queue *queue)
{
	bool follows_threads = run->trace_options.assemble && run->trace.config.ptwrite;

	return queue_size(queue) &&
	       (follows_threads || run->history || filter_accepts_cpu(&run->filter, queue->cpu));
}

static int add_queues(struct timeline *timeline)
{
	struct event_run *run = timeline->run;
	u64 start_time = seek_time(run);
	int result = 0;

	for (size_t i = 0; i < run->trace.queues.count && !result; i++) {
		const struct trace_queue *queue = run->trace.queues.items[i];

		if (!is_needed(run, queue))
			continue;

		struct source *source = &timeline->sources[timeline->source_count++];

		*source = source_new(queue, i + 1);
		source->chunk_size = chunk_size(run);
		source->ordered_max = run->worker_count == 1
					      ? 1
					      : 1 + 3 * run->worker_count / run->trace.queues.count;
		result = seek_queue(run, queue, start_time, source->chunk_size, &source->position);
	}
	for (size_t i = 1; i < timeline->source_count && !result; i++) {
		struct source *source = &timeline->sources[i];

		timeline->decoded_size += source->position;
		result = source_order_ahead(source, run);
		if (source->ordered_count)
			timeline->live[timeline->live_count++] =
				(struct heap_entry){ 0, source->next_rank, source };
	}
	return result;
}

static int merge_sources(struct timeline *timeline)
{
	struct event_run *run = timeline->run;
	size_t worth_releasing = MAX(BATCH_ELEMENTS / 2, 32 * timeline->source_count);
	struct bound limit;

	do {
		int result = 0;

		while (!result && timeline->live_count && timeline->fresh < worth_releasing)
			result = advance(timeline);
		limit = timeline->live_count
				? (struct bound){ timeline->live->time, timeline->live->rank, 0 }
				: (struct bound){ UINT64_MAX, UINT64_MAX, 0 };
		if (!result)
			result = release(timeline, &limit);
		if (result)
			return result;
	} while (timeline->live_count &&
		 !(run->trace.config.timed && limit.time > run->filter.window.last));
	return conveyor_drain(&run->conveyor);
}

int timeline_run(struct event_run *run)
{
	size_t room = 1 + run->trace.queues.count;
	struct timeline timeline = {
		.run = run,
		.feed = { .run = run, .deliver = receive_records, .ctx = &timeline },
		.sources = calloc(room, sizeof(struct source)),
		.live = calloc(room, sizeof(struct heap_entry)),
		.stints = calloc(room, sizeof(struct heap_entry)),
		.assembly = { .trace = &run->trace, .probes = &run->catalog.probes },
	};
	int result = timeline.sources && timeline.live && timeline.stints ? batches_start(run)
									  : error_nomem(run->err);

	if (!result) {
		timeline.sources[timeline.source_count++] = source_new(NULL, 0);
		result = feed_open(&timeline.feed);
		timeline.feed.order.reader.progress = NULL;
	}
	if (!result && run->has_records)
		timeline.live[timeline.live_count++] =
			(struct heap_entry){ .value = timeline.sources };
	if (!result)
		result = add_queues(&timeline);
	if (!result)
		result = merge_sources(&timeline);

	batches_stop(run);
	for (size_t i = 0; i < timeline.source_count; i++)
		source_close(&timeline.sources[i]);
	feed_close(&timeline.feed);
	assembly_free(&timeline.assembly);
	spool_close(&timeline.spool);
	vec_free(&timeline.lanes);
	free(timeline.sources);
	free(timeline.live);
	free(timeline.stints);
	return result;
}
