// SPDX-License-Identifier: GPL-2.0-only
#include "event/off_cpu.h"

u64 off_cpu_unpack(struct sample *sample, u64 parts)
{
	struct cursor in = cursor_over(sample->raw.data, sample->raw.size, sample->swap);
	s32 pid = (s32)cursor_u32(&in), tid = (s32)cursor_u32(&in);
	u64 period = cursor_u64(&in), depth = cursor_u64(&in);
	const struct words chain = { cursor_take_array(&in, depth, sizeof(u64)), depth };
	u64 cgroup = cursor_u64(&in);

	if (in.overran)
		return parts;
	sample->pid = pid;
	sample->tid = tid;
	sample->period = period;
	sample->callchain = chain;
	sample->cgroup = cgroup;
	sample->ip = 0;
	for (u64 i = 0; i < depth && !sample->ip; i++)
		if (word_at(chain, i, sample->swap) < PERF_CONTEXT_MAX)
			sample->ip = word_at(chain, i, sample->swap);
	/* The registers and the stack dump, if any, are the other thread's. */
	return (parts | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
		PERF_SAMPLE_CALLCHAIN) &
	       ~(u64)(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR);
}

struct sample_id off_cpu_sample_id(const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);
	struct sample sample;

	if (!sample_parse(record, &sample))
		return id;
	off_cpu_unpack(&sample, 0);
	id.pid = sample.pid;
	id.tid = sample.tid;
	return id;
}
