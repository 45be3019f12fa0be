// SPDX-License-Identifier: GPL-2.0-only
#include "aux/queues.h"

#include <inttypes.h>

#include "data/limits.h"

void aux_index_free(struct aux_index *trace)
{
	vec_for_each(each, &trace->queues) {
		struct aux_queue *queue = *each;

		spill_table_free(&queue->pieces);
		spill_table_free(&queue->losses);
		spill_table_free(&queue->marks);
		spill_table_free(&queue->sched_rows);
		spill_table_free(&queue->counters);
		free(queue->slots);
		free(queue);
	}
	vec_free(&trace->queues);
	idmap_free(&trace->by_idx);
	idmap_free(&trace->by_place);
	idmap_free(&trace->by_id_position);
	spool_close(&trace->store.spool);
	spool_close(&trace->spool);
}

static int new_queue(struct aux_index *trace, s32 cpu, s32 tid, struct aux_queue **made,
		     struct error *err)
{
	if (trace->queues.count >= LIMIT_TRACE_QUEUES)
		return error_fail(err, PTD_E_LIMIT,
				  "%s: more traced CPUs or threads than the limit of %d",
				  trace->recording->name, LIMIT_TRACE_QUEUES);

	struct thread *thread = machine_thread(trace->machine, -1, cpu < 0 ? tid : -1);
	struct aux_queue *queue =
		thread && vec_reserve(&trace->queues, 1) ? malloc(sizeof(*queue)) : NULL;

	if (!queue)
		return error_nomem(err);
	*queue = (struct aux_queue){
		.cpu = cpu,
		.thread = thread,
		.pieces = SPILL_TABLE(&trace->store, struct piece_row),
		.losses = SPILL_TABLE(&trace->store, struct loss_row),
		.marks = SPILL_TABLE(&trace->store, struct mark_row),
		.sched_rows = SPILL_TABLE(&trace->store, struct sched_row),
		.counters = SPILL_TABLE(&trace->store, struct counter_row),
	};
	*made = trace->queues.items[trace->queues.count++] = queue;
	return 0;
}

int learn_queue(struct aux_index *trace, s32 idx, s32 cpu, s32 tid, struct aux_queue **queue,
		struct error *err)
{
	u64 place = place_key(cpu, tid);

	*queue = idmap_get(&trace->by_place, place);
	if (!*queue) {
		int result = new_queue(trace, MAX(cpu, -1), tid, queue, err);

		if (result)
			return result;
		if (!idmap_put(&trace->by_place, place, *queue))
			return error_nomem(err);
	}
	if (idx != NO_IDX && !idmap_put(&trace->by_idx, (u32)idx, *queue))
		return error_nomem(err);
	return 0;
}

const struct aux_queue *aux_queue_at(const struct aux_index *trace, s32 cpu, s32 tid)
{
	return idmap_get(&trace->by_place, place_key(cpu, tid));
}

const struct aux_queue *aux_queue_of(const struct aux_index *trace, const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);
	struct queue_name name = name_of_queue(trace, record, &id);
	const struct aux_queue *queue = queue_by_idx(trace, name.idx);

	return queue ? queue : aux_queue_at(trace, name.cpu, name.tid);
}

int piece_read(const struct aux_index *trace, const struct piece_row *piece, u64 skip, void *data,
	       size_t size, struct error *err)
{
	u64 offset = piece->file_offset + skip;

	if (piece->file == PIECE_IN_SPOOL)
		return spool_read(&trace->spool, data, size, offset, err);

	struct input *input = &trace->recording->files.items[piece->file].input;
	ssize_t got = input_read_fully(input, data, size, offset, err);

	if (got >= 0 && (size_t)got < size)
		return error_fail(err, PTD_E_IO,
				  "%s: offset %#" PRIx64
				  ": the file shrank while it was being read",
				  input->name, offset + (u64)got);
	return got < 0 ? (int)got : 0;
}
