/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that samples made from a trace belong to, where the recording has none for them. */
#ifndef PTD_INJECT_MADE_EVENTS_H
#define PTD_INJECT_MADE_EVENTS_H

#include "events/event.h"
#include "inject/description.h"

/* The common fields, the address and the arguments of a probe's tracepoint. */
#define PROBE_PAYLOAD_MAX (16 + PTW_ARGS_MAX * sizeof(u64))

enum made_kind {
	MADE_BRANCHES,
	MADE_PTWRITE,
	MADE_UNATTRIBUTED_PEBS,
	MADE_KINDS,
};

struct made_event {
	struct event_attr attr;
	u64 id;

	/* Of a probe, with the types that they have in its payload. */
	unsigned int arg_count;
	struct ptw_arg args[PTW_ARGS_MAX];
};

/* Zero it and set the first two members. */
struct made_events {
	struct description *description;
	const struct trace *trace;

	const struct made_event *by_kind[MADE_KINDS];
	struct idmap by_probe;
	struct idmap by_type;
	u64 last_id;
	u32 spare_tracepoints; /* the ids that have been tried */
	struct arena arena;
};

/* These find an event, or add it to the description. */
int made_event_of_kind(struct made_events *events, enum made_kind kind,
		       const struct made_event **event);
int made_event_of_flow(struct made_events *events, const struct sample_event *sample,
		       const struct made_event **event);
int made_event_of_probe(struct made_events *events, const struct probe *probe,
			const struct made_event **event);
int made_event_of_hit(struct made_events *events, const struct probe_event *hit,
		      const struct made_event **event);

/* Lays out a hit as its event's format says, and returns the size. */
size_t made_event_payload(const struct made_event *made, const struct ptd_event *hit, bool swap,
			  u8 payload[PROBE_PAYLOAD_MAX]);

void made_events_free(struct made_events *events);

#endif
