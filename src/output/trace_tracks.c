// SPDX-License-Identifier: GPL-2.0-only
#include "output/trace_tracks.h"

#include <stdio.h>

#include "output/json.h"

/* Linux has no ids as high. */
#define FIRST_MADE_UP_ID 5000000

struct track_key {
	enum {
		TRACK_PROCESS,
		TRACK_THREAD,
		TRACK_ALL_CPUS,
		TRACK_CPU
	} kind;
	s32 pid, tid;
	u32 process_births, births;
};

static bool claim_id(struct trace_tracks *tracks, struct trace_track *track, s32 wanted)
{
	const u64 space = track->process ? BIT(32) : 0;

	track->id = wanted;
	while (idmap_get(&tracks->taken_ids, space | (u32)track->id))
		track->id = FIRST_MADE_UP_ID + ++tracks->made_up_ids;
	return idmap_put(&tracks->taken_ids, space | (u32)track->id, track);
}

static struct trace_track *track_for(struct trace_tracks *tracks, struct track_key key,
				     struct trace_track *process, s32 wanted)
{
	const struct interned *known = string_table_add(&tracks->keys, &key, sizeof(key));

	if (!known || known->number > tracks->all.count)
		return NULL;
	if (known->number < tracks->all.count)
		return tracks->all.items[known->number];

	struct trace_track *track = arena_alloc(&tracks->arena, sizeof(*track));

	if (!track || !vec_push(&tracks->all, track))
		return NULL;
	track->process = process;
	if (!claim_id(tracks, track, wanted))
		return NULL;
	track->real_id = key.kind == TRACK_PROCESS  ? key.pid
			 : key.kind == TRACK_THREAD ? key.tid
						    : track->id;
	return track;
}

static struct trace_track *find_thread(struct trace_tracks *tracks, const struct task *task,
				       s32 pid, s32 tid)
{
	struct trace_track *process = track_for(
		tracks, (struct track_key){ TRACK_PROCESS, pid, 0, task->process_births, 0 }, NULL,
		pid);
	struct trace_track *thread =
		process ? track_for(tracks,
				    (struct track_key){ TRACK_THREAD, pid, tid,
							task->process_births, task->births },
				    process, tid == pid ? process->id : tid)
			: NULL;

	return thread && idmap_put(&tracks->by_task, (uintptr_t)task, thread) ? thread : NULL;
}

/* A thread has its last name. A process has its main thread's, or else its first one's. */
struct trace_track *track_of_thread(struct trace_tracks *tracks, const struct task *task, s32 pid,
				    s32 tid)
{
	struct trace_track *thread = idmap_get(&tracks->by_task, (uintptr_t)task);

	if (unlikely(!thread || thread->real_id != tid || thread->process->real_id != pid))
		thread = find_thread(tracks, task, pid, tid);
	if (!thread)
		return NULL;
	thread->name = task->comm;
	if (!thread->process->name || pid == tid)
		thread->process->name = task->comm;
	return thread;
}

struct trace_track *track_of_cpu(struct trace_tracks *tracks, s32 cpu)
{
	struct trace_track *all = track_for(tracks, (struct track_key){ .kind = TRACK_ALL_CPUS },
					    NULL, FIRST_MADE_UP_ID);
	struct trace_track *track =
		all ? track_for(tracks, (struct track_key){ .kind = TRACK_CPU, .tid = cpu }, all,
				2 * FIRST_MADE_UP_ID + cpu % FIRST_MADE_UP_ID)
		    : NULL;
	char name[sizeof("CPU -2147483648")];

	if (track && !track->name) {
		all->name = "CPUs";
		track->name = arena_copy(&tracks->arena, name,
					 (size_t)snprintf(name, sizeof(name), "CPU %d", cpu));
	}
	return track && track->name ? track : NULL;
}

void trace_tracks_describe(const struct trace_tracks *tracks, struct buf *out)
{
	struct buf name = { 0 };

	vec_for_each(each, &tracks->all) {
		const struct trace_track *track = *each;

		buf_puts(out, "{\"ph\":\"M\"");
		json_signed(out, "pid", (track->process ?: track)->id);
		json_signed(out, "tid", track->id);
		json_string(out, "name", track->process ? "thread_name" : "process_name");
		name.size = 0;
		buf_puts(&name, track->name ?: "");
		if (track->id != track->real_id)
			buf_printf(&name, " (%s %d)", track->process ? "tid" : "pid",
				   track->real_id);
		buf_puts(out, ",\"args\":{\"name\":");
		json_string_value(out, buf_string(&name));
		buf_puts(out, each == vec_last(&tracks->all) ? "}}\n" : "}},\n");
	}
	if (name.failed)
		buf_fail(out);
	buf_free(&name);
}

void trace_tracks_free(struct trace_tracks *tracks)
{
	vec_for_each(track, &tracks->all)
		vec_free(&(*track)->stack);
	string_table_free(&tracks->keys);
	vec_free(&tracks->all);
	idmap_free(&tracks->by_task);
	idmap_free(&tracks->taken_ids);
	arena_free(&tracks->arena);
}
