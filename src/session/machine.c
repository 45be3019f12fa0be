// SPDX-License-Identifier: GPL-2.0-only
#include "session/machine.h"

#include <stdio.h>
#include <sys/mman.h>

#define MISC_FORK_EXEC BIT(13) /* perf made the record up, and the maps follow on their own */
#define KSYMBOL_UNREGISTER 1

static bool versioned_set(const struct machine *machine, struct versioned *versions, u64 stamp,
			  const void *value)
{
	if (machine->keeps_history && stamp > versions->current.since &&
	    !vec_push(&versions->earlier, versions->current))
		return false;
	versions->current = (struct value_version){ MAX(stamp, versions->current.since), value };
	return true;
}

static const void *versioned_at(const struct versioned *versions, u64 stamp, u64 *until)
{
	if (stamp >= versions->current.since || !versions->earlier.count)
		return versions->current.value;

	const struct value_version *earlier = versions->earlier.items;
	size_t low = 0, high = versions->earlier.count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(earlier[middle].since <= stamp ? &low : &high) = middle;
	}
	if (until)
		*until = MIN(*until, high < versions->earlier.count ? earlier[high].since
								    : versions->current.since);
	return earlier[low].value;
}

static struct process *process_for(struct machine *machine, s32 pid)
{
	struct process *process = idmap_get(&machine->processes, (u32)pid);

	if (process)
		return process;
	process = arena_alloc(&machine->arena, sizeof(*process));
	return process && idmap_put(&machine->processes, (u32)pid, process) ? process : NULL;
}

/* With no `comm.data`, the task is unnamed. */
static struct task *new_task(struct machine *machine, s32 pid, s32 tid, struct span comm)
{
	char made_up[16] = "swapper";
	bool is_named = comm.data || !tid;

	if (!comm.data) {
		if (tid)
			snprintf(made_up, sizeof(made_up), ":%d", tid);
		comm = span_of_string(made_up, sizeof(made_up));
	}

	struct process *process = process_for(machine, pid == -1 ? tid : pid);
	struct task *task = arena_alloc(&machine->arena, sizeof(*task) + comm.size + 1);

	if (!process || !task)
		return NULL;
	*task = (struct task){ pid, tid, process, is_named };
	memcpy(task->comm, comm.data, comm.size);
	return task;
}

static struct span name_of(const struct task *task)
{
	return task->is_named ? (struct span){ (const u8 *)task->comm, strlen(task->comm) }
			      : (struct span){ 0 };
}

struct thread *machine_learn_thread(struct machine *machine, struct thread *thread, s32 pid,
				    s32 tid)
{
	struct task *task = new_task(machine, pid, tid,
				     thread ? name_of(current_task(thread)) : (struct span){ 0 });

	if (!thread)
		thread = arena_alloc(&machine->arena, sizeof(*thread));
	if (!task || !thread || !idmap_put(&machine->threads, (u32)tid, thread))
		return NULL;
	thread->tasks.current.value = task;
	return thread;
}

static bool set_task(struct machine *machine, s32 pid, s32 tid, struct span comm, u64 stamp)
{
	struct thread *thread = machine_thread(machine, pid, tid);
	struct task *task = new_task(machine, pid, tid, comm);

	return thread && task && versioned_set(machine, &thread->tasks, stamp, task);
}

static bool apply_fork(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	s32 pid = (s32)record_get(record, fork, pid),
	    parent_pid = (s32)record_get(record, fork, ppid);
	struct thread *parent =
		machine_thread(machine, parent_pid, (s32)record_get(record, fork, ptid));
	struct process *child = process_for(machine, pid), *from = process_for(machine, parent_pid);

	if (!parent || !child || !from ||
	    !set_task(machine, pid, (s32)record_get(record, fork, tid),
		      name_of(current_task(parent)), stamp))
		return false;
	if (child == from)
		return true;
	child->inherited = record->misc & MISC_FORK_EXEC ? NULL : from->maps.current.value;
	return versioned_set(machine, &child->maps, stamp, child->inherited);
}

static bool add_mapping(struct machine *machine, struct process *process,
			const struct mapped_file *file, struct binary *binary, u64 stamp)
{
	struct mapping *mapping = arena_alloc(&machine->arena, sizeof(*mapping));

	if (!mapping || !process)
		return false;
	*mapping = (struct mapping){
		.start = file->start,
		.end = file->size > UINT64_MAX - file->start ? UINT64_MAX
							     : file->start + file->size,
		.bias = binary ? binary_bias(binary, file->start, file->pgoff) : 0,
		.binary = binary,
		.is_file = file->name.size > 1 && file->name.data[0] == '/' &&
			   file->name.data[1] != '/',
		.is_probe_stub = span_equals(file->name, PTW_STUB_MAPPING),
	};
	if (mapping->start == mapping->end)
		return true;

	const struct maps *maps =
		maps_add(process->maps.current.value, process->inherited, mapping, &machine->arena);

	return maps && versioned_set(machine, &process->maps, stamp, maps);
}

static u16 cpu_mode(const struct ptd_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static bool apply_mmap(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	bool is_mmap2 = record->type == PTD_RECORD_MMAP2;
	struct span id = record_build_id(record);
	struct mapped_file file = {
		.name = is_mmap2 ? record_text(record, mmap2) : record_text(record, mmap),
		.build_id = build_id_from_bytes(id.data, id.size),
		.start = record_get(record, mmap, start),
		.size = record_get(record, mmap, len),
		.pgoff = record_get(record, mmap, pgoff),
		.pid = record_get(record, mmap, pid),
		.kernel = cpu_mode(record) == PERF_RECORD_MISC_KERNEL,
		.executable = is_mmap2 ? record_get(record, mmap2, prot) & PROT_EXEC
				       : !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};

	if (cpu_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL)
		return true;

	struct binary *binary = binaries_get(machine->binaries, &file);

	/* Where the kernel hid its addresses from perf, its mapping is empty and stands for all. */
	if (file.kernel && !file.start && !file.size)
		file.size = UINT64_MAX;
	return binary &&
	       add_mapping(machine,
			   file.kernel ? &machine->kernel : process_for(machine, (s32)file.pid),
			   &file, binary, stamp);
}

static bool apply_ksymbol(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	const struct mapped_file symbol = {
		.name = record_text(record, ksymbol),
		.start = record_get(record, ksymbol, addr),
		.size = record_get(record, ksymbol, len),
		.kernel = true,
		.executable = true,
	};

	if (record_get(record, ksymbol, flags) & KSYMBOL_UNREGISTER)
		return add_mapping(machine, &machine->kernel, &symbol, NULL, stamp);

	struct binary *binary = binaries_get_ksymbol(machine->binaries, &symbol);

	return binary && add_mapping(machine, &machine->kernel, &symbol, binary, stamp);
}

static bool apply_cgroup(struct machine *machine, const struct ptd_record *record)
{
	struct span path = record_text(record, cgroup);
	char *copy = arena_copy(&machine->arena, path.data, path.size);

	return copy && idmap_put(&machine->cgroups, record_get(record, cgroup, id), copy);
}

static bool apply_build_id(struct machine *machine, const struct ptd_record *record)
{
	struct span bytes = record_build_id(record);
	struct build_id id = build_id_from_bytes(bytes.data, bytes.size);

	return cpu_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL ||
	       binaries_declare(machine->binaries, record_text(record, build_id), &id,
				cpu_mode(record) == PERF_RECORD_MISC_KERNEL);
}

/* A thread outlives its EXIT here, since samples and trace from its last moments follow that. */
int machine_apply(struct machine *machine, const struct ptd_record *record, u64 stamp,
		  struct error *err)
{
	bool has_memory = true;

	switch (record->type) {
	case PTD_RECORD_COMM:
		has_memory = set_task(machine, (s32)record_get(record, thread, pid),
				      (s32)record_get(record, thread, tid),
				      record_text(record, thread), stamp);
		break;
	case PTD_RECORD_FORK:
		has_memory = apply_fork(machine, record, stamp);
		break;
	case PTD_RECORD_MMAP:
	case PTD_RECORD_MMAP2:
		has_memory = apply_mmap(machine, record, stamp);
		break;
	case PTD_RECORD_KSYMBOL:
		has_memory = apply_ksymbol(machine, record, stamp);
		break;
	case PTD_RECORD_CGROUP:
		has_memory = apply_cgroup(machine, record);
		break;
	case PTD_RECORD_BUILD_ID:
		has_memory = apply_build_id(machine, record);
		break;
	default:
		break;
	}
	return has_memory ? 0 : error_nomem(err);
}

struct context machine_context(const struct machine *machine, const struct thread *thread,
			       u64 stamp, u64 *until)
{
	const struct task *task = versioned_at(&thread->tasks, stamp, until);
	const struct versioned *maps = &task->process->maps;

	return (struct context){
		.task = task,
		.user = versioned_at(maps, stamp, until),
		.kernel = versioned_at(&machine->kernel.maps, stamp, until),
		.eventual = machine->order_is_unsure ? maps->current.value : NULL,
	};
}

struct mapping_range context_find(const struct context *context, u64 address, bool in_kernel)
{
	struct mapping_range range =
		maps_find(in_kernel ? context->kernel : context->user, address);

	if (!range.mapping && !in_kernel && context->eventual) {
		struct mapping_range later = maps_find(context->eventual, address);

		range = (struct mapping_range){ later.mapping, MAX(range.first, later.first),
						MIN(range.last, later.last) };
	}
	if (range.mapping && !range.mapping->binary)
		range.mapping = NULL;
	return range;
}

void machine_free(struct machine *machine)
{
	idmap_for_each(slot, &machine->threads)
		vec_free(&((struct thread *)slot->value)->tasks.earlier);
	idmap_for_each(slot, &machine->processes)
		vec_free(&((struct process *)slot->value)->maps.earlier);
	vec_free(&machine->kernel.maps.earlier);
	idmap_free(&machine->threads);
	idmap_free(&machine->processes);
	idmap_free(&machine->cgroups);
	arena_free(&machine->arena);
}
