/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that samples made from a trace belong to, where the recording has none for them. */
#ifndef PTD_INJECT_SYNTH_EVENTS_H
#define PTD_INJECT_SYNTH_EVENTS_H

#include "aux/index.h"
#include "event/event.h"
#include "inject/description.h"

/* The common fields, the address and the arguments of a probe's tracepoint. */
#define PROBE_PAYLOAD_MAX (16 + PTW_ARGS_MAX * sizeof(u64))

enum synth_kind {
	SYNTH_KIND_BRANCHES,
	SYNTH_KIND_PTWRITE,
	SYNTH_KIND_UNATTRIBUTED_PEBS,
	SYNTH_KINDS,
};

struct synth_event {
	struct event_attr attr;
	u64 id;

	/* Of a probe, with the types that they have in its payload. */
	unsigned int arg_count;
	struct ptw_arg args[PTW_ARGS_MAX];
};

/* Zero it and set the first two members. */
struct synth_events {
	struct description *description;
	const struct aux_index *trace;

	const struct synth_event *by_kind[SYNTH_KINDS];
	struct idmap by_probe;
	struct idmap by_type;
	u64 last_id;
	u32 spare_tracepoints; /* the ids that have been tried */
	struct arena arena;
};

/* These find an event, or add it to the description. */
int synth_event_of_kind(struct synth_events *events, enum synth_kind kind,
			const struct synth_event **event);
int synth_event_of_flow(struct synth_events *events, const struct sample_event *sample,
			const struct synth_event **event);
int synth_event_of_probe(struct synth_events *events, const struct probe *probe,
			 const struct synth_event **event);
int synth_event_of_hit(struct synth_events *events, const struct probe_event *hit,
		       const struct synth_event **event);

/* Lays out a hit as its event's format says, and returns the size. */
size_t synth_event_payload(const struct synth_event *made, const struct ptd_event *hit, bool swap,
			   u8 payload[PROBE_PAYLOAD_MAX]);

void synth_events_free(struct synth_events *events);

#endif
