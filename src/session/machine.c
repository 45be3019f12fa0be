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

static const struct value_version *version_at(const struct versioned *versions, u64 stamp,
					      u64 *until)
{
	if (stamp >= versions->current.since || !versions->earlier.count)
		return &versions->current;

	const struct value_version *earlier = versions->earlier.items;
	size_t low = 0, high = versions->earlier.count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(earlier[middle].since <= stamp ? &low : &high) = middle;
	}
	if (until)
		*until = MIN(*until, high < versions->earlier.count ? earlier[high].since
								    : versions->current.since);
	return &earlier[low];
}

static const void *versioned_at(const struct versioned *versions, u64 stamp, u64 *until)
{
	return version_at(versions, stamp, until)->value;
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
	*task = (struct task){ pid, tid, process, 0, process->births, is_named };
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

	if (!thread || !task)
		return false;
	task->births = thread->births;
	return versioned_set(machine, &thread->tasks, stamp, task);
}

/* Makes the last change to the process's address space hold from `stamp` on. */
static bool publish(struct machine *machine, struct process *process, u64 stamp)
{
	return process->space.maps == process->maps.current.value ||
	       versioned_set(machine, &process->maps, stamp, process->space.maps);
}

static bool apply_comm(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	s32 pid = (s32)record_get(record, thread, pid);

	if (!set_task(machine, pid, (s32)record_get(record, thread, tid),
		      record_text(record, thread), stamp))
		return false;
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return true;

	struct process *process = process_for(machine, pid);

	if (process)
		process_maps_exec(&process->space);
	return process && publish(machine, process, stamp);
}

static bool apply_fork(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	s32 pid = (s32)record_get(record, fork, pid),
	    parent_pid = (s32)record_get(record, fork, ppid);
	s32 tid = (s32)record_get(record, fork, tid);
	struct thread *thread = machine_thread(machine, pid, tid);
	struct thread *parent =
		machine_thread(machine, parent_pid, (s32)record_get(record, fork, ptid));
	struct process *child = process_for(machine, pid), *from = process_for(machine, parent_pid);

	if (!parent || !thread || !child || !from)
		return false;
	if (!(record->misc & MISC_FORK_EXEC)) {
		thread->births++;
		child->births += child != from;
	}
	if (!set_task(machine, pid, tid, name_of(current_task(parent)), stamp))
		return false;
	if (child == from)
		return true;
	return process_maps_fork(&child->space, (u32)pid,
				 record->misc & MISC_FORK_EXEC ? NULL : &from->space,
				 &machine->arena) &&
	       publish(machine, child, stamp);
}

static bool publish_code(struct machine *machine, struct code_change change)
{
	return vec_push(&machine->code_changes, change) &&
	       publish(machine, &machine->patched_kernel, change.stamp);
}

static bool add_mapping(struct machine *machine, struct process *process,
			const struct mapped_file *file, struct binary *binary, u64 stamp)
{
	if (process == &machine->kernel && machine->keeps_history &&
	    !(process_maps_map(&machine->patched_kernel.space, file, binary, &machine->arena) &&
	      publish_code(machine, (struct code_change){ stamp, file->start, file->size })))
		return false;
	return process_maps_map(&process->space, file, binary, &machine->arena) &&
	       publish(machine, process, stamp);
}

/* NULL if the program that wrote it is gone. A child of a fork may write to its parent's file. */
static struct process *process_of_jit_code(const struct machine *machine,
					   const struct jit_source *source, u32 writer)
{
	struct process *child =
		writer == source->dump->pid ? NULL : idmap_get(&machine->processes, writer);

	if (child && child->space.jitdump == source->file)
		return child;
	return source->process->space.program == source->program ? source->process : NULL;
}

bool machine_place_jit_code(struct machine *machine, u64 time)
{
	struct jit_queue *queue = &machine->jit_queue;

	while (queue->sources.count && jit_queue_next_time(queue) <= time) {
		const struct jit_source *source;
		const struct jit_placement *code = jit_queue_pop(queue, &source);
		struct process *process = process_of_jit_code(machine, source, code->pid);

		if (!process)
			continue;

		struct binary *function = binaries_get_jit_function(source->file, code->function);

		if (!function ||
		    !process_maps_add_jitted(&process->space, function, code->address,
					     source->dump->functions.items[code->function].size,
					     &machine->arena) ||
		    !publish(machine, process, code->time))
			return false;
	}
	return true;
}

static bool announce_jitdump(struct machine *machine, const struct ptd_record *record,
			     struct process *process, struct binary *file)
{
	const struct jit_source source = { file, .process = process,
					   .program = process->space.program };

	if (process->space.jitdump == file)
		return true;
	process->space.jitdump = file;
	return jit_queue_add(&machine->jit_queue, source,
			     machine->order_is_unsure ? NULL : record->attr, &machine->arena) &&
	       machine_advance(machine, record_time(record));
}

static u16 cpu_mode(const struct ptd_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static struct file_inode inode_of(const struct ptd_record *record)
{
	if (record->type != PTD_RECORD_MMAP2 || record->misc & MISC_MMAP_BUILD_ID)
		return (struct file_inode){ 0 };
	return (struct file_inode){ record_get(record, mmap2, maj), record_get(record, mmap2, min),
				    record_get(record, mmap2, ino),
				    record_get(record, mmap2, ino_generation) };
}

static bool apply_mmap(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	bool is_mmap2 = record->type == PTD_RECORD_MMAP2;
	struct span id = record_build_id(record);
	struct mapped_file file = {
		.name = is_mmap2 ? record_text(record, mmap2) : record_text(record, mmap),
		.build_id = build_id_from_bytes(id.data, id.size),
		.inode = inode_of(record),
		.start = record_get(record, mmap, start),
		.size = record_get(record, mmap, len),
		.pgoff = record_get(record, mmap, pgoff),
		.pid = record_get(record, mmap, pid),
		.shared = is_mmap2 && record_get(record, mmap2, flags) & MAP_SHARED,
		.kernel = cpu_mode(record) == PERF_RECORD_MISC_KERNEL,
		.executable = is_mmap2 ? record_get(record, mmap2, prot) & PROT_EXEC
				       : !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};

	if (cpu_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL)
		return true;

	struct binary *binary = binaries_get(machine->binaries, &file);
	struct process *process =
		file.kernel ? &machine->kernel : process_for(machine, (s32)file.pid);

	/* Where the kernel hid its addresses from perf, its mapping is empty and stands for all. */
	if (file.kernel && !file.start && !file.size)
		file.size = UINT64_MAX;
	if (!binary || !process || !add_mapping(machine, process, &file, binary, stamp))
		return false;
	return file.kernel || !file.executable || !is_jitdump_name(file.name) ||
	       announce_jitdump(machine, record, process, binary);
}

/* Only a trace needs the kernel's code. */
static bool apply_text_poke(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	const struct code_change change = { stamp, record_get(record, text_poke, addr),
					    MAX(record_get(record, text_poke, old_len),
						record_get(record, text_poke, new_len)) };

	return !machine->keeps_history ||
	       (text_poke_apply(&machine->pokes, record, &machine->patched_kernel.space,
				binaries_kernel(machine->binaries), &machine->arena) &&
		publish_code(machine, change));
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
static bool apply(struct machine *machine, const struct ptd_record *record, u64 stamp)
{
	switch (record->type) {
	case PTD_RECORD_COMM:
		return apply_comm(machine, record, stamp);
	case PTD_RECORD_FORK:
		return apply_fork(machine, record, stamp);
	case PTD_RECORD_MMAP:
	case PTD_RECORD_MMAP2:
		return apply_mmap(machine, record, stamp);
	case PTD_RECORD_KSYMBOL:
		return apply_ksymbol(machine, record, stamp);
	case PTD_RECORD_TEXT_POKE:
		return apply_text_poke(machine, record, stamp);
	case PTD_RECORD_CGROUP:
		return apply_cgroup(machine, record);
	case PTD_RECORD_BUILD_ID:
		return apply_build_id(machine, record);
	case PTD_RECORD_TIME_CONV:
		jit_queue_note_time_conv(&machine->jit_queue, record);
		return true;
	default:
		return true;
	}
}

int machine_apply(struct machine *machine, const struct ptd_record *record, u64 stamp,
		  struct error *err)
{
	return machine_advance(machine, record_time(record)) && apply(machine, record, stamp)
		       ? 0
		       : error_nomem(err);
}

struct context machine_context(const struct machine *machine, const struct thread *thread,
			       u64 stamp, u64 *until)
{
	const struct task *task = versioned_at(&thread->tasks, stamp, until);
	const struct versioned *maps = &task->process->maps;
	/* Versions stay where they are only once no more are added. */
	bool is_patched = machine->is_frozen && machine->pokes.by_hash.count;

	return (struct context){
		.task = task,
		.user = versioned_at(maps, stamp, until),
		.kernel = versioned_at(&machine->kernel.maps, stamp, until),
		.eventual = machine->order_is_unsure ? maps->current.value : NULL,
		.patched =
			is_patched ? version_at(&machine->patched_kernel.maps, stamp, until) : NULL,
		.unpatched = machine->pokes.unpatched,
	};
}

static struct mapping_range narrowed(struct mapping_range range, struct mapping_range to)
{
	return (struct mapping_range){ range.mapping, MAX(range.first, to.first),
				       MIN(range.last, to.last) };
}

/* `range` has no code of its own, so any poke there is still to come. */
static struct mapping_range find_unpatched(const struct context *context, u64 address,
					   struct mapping_range range)
{
	struct mapping_range old = maps_find(context->unpatched, address);
	bool applies =
		old.mapping && (!range.mapping || range.mapping->binary == old.mapping->binary);

	return applies ? narrowed(old, range) : narrowed(range, old);
}

struct mapping_range context_find(const struct context *context, u64 address, bool in_kernel)
{
	struct mapping_range range =
		maps_find(in_kernel ? context->kernel : context->user, address);

	if (!in_kernel && !range.mapping && context->eventual)
		range = narrowed(maps_find(context->eventual, address), range);
	if (range.mapping && !range.mapping->binary)
		range.mapping = NULL;
	return range;
}

struct mapping_range context_find_code(const struct context *context, u64 address)
{
	if (!(address >> 63) || !context->patched)
		return context_find(context, address, address >> 63);

	struct mapping_range range = maps_find(context->patched->value, address);

	if (!range.mapping || !range.mapping->code)
		range = find_unpatched(context, address, range);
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
	vec_free(&machine->patched_kernel.maps.earlier);
	vec_free(&machine->code_changes);
	text_pokes_free(&machine->pokes);
	jit_queue_free(&machine->jit_queue);
	idmap_free(&machine->threads);
	idmap_free(&machine->processes);
	idmap_free(&machine->cgroups);
	arena_free(&machine->arena);
}
