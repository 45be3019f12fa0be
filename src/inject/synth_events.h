/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that samples made from a trace belong to, where the recording has none for them.
 * Any worker can make one. It gets its id when it is declared, in the order of the output.
 */
#ifndef PTD_INJECT_SYNTH_EVENTS_H
#define PTD_INJECT_SYNTH_EVENTS_H

#include <pthread.h>

#include "aux/index.h"
#include "event/event.h"
#include "inject/description.h"

enum synth_kind {
	SYNTH_KIND_BRANCHES,
	SYNTH_KIND_PTWRITE,
	SYNTH_KIND_UNATTRIBUTED_PEBS,
};

struct synth_event {
	struct event_attr attr;
	const char *name;    /* NULL for the one that perf would give it */
	struct probe format; /* of a probe, with the types that the arguments have in its payload */

	u16 tracepoint; /* of a probe; set before `id` */
	_Atomic u64 id; /* zero until it is declared */
};

/* Zero it and set the first three members. */
struct synth_events {
	struct description *description;
	const struct aux_index *trace;
	pthread_mutex_t lock; /* over the next two */
	struct idmap by_key;
	struct arena arena;

	u64 last_id;
	u32 spare_tracepoints; /* the ids that have been tried */
};

/* One thread's way to the events. Zero it and set `events`. */
struct synth_finder {
	struct synth_events *events;
	struct idmap found;
};

/* These find an event or make it. NULL if memory ran out. */
struct synth_event *synth_event_of_kind(struct synth_finder *finder, enum synth_kind kind);
struct synth_event *synth_event_of_flow(struct synth_finder *finder,
					const struct sample_event *sample);
struct synth_event *synth_event_of_probe(struct synth_finder *finder, const struct probe *probe);
struct synth_event *synth_event_of_hit(struct synth_finder *finder, const struct probe_event *hit);

/* Adds it to the description, unless it is there. NULL is a failure. For the writing thread. */
int synth_event_declare(struct synth_events *events, struct synth_event *event);

void synth_events_free(struct synth_events *events);

#endif
