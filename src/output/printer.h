/* SPDX-License-Identifier: GPL-2.0-only */
/* What one worker needs to turn events into text, JSON Lines or rows of a table. */
#ifndef PTD_OUTPUT_PRINTER_H
#define PTD_OUTPUT_PRINTER_H

#include "base/idmap.h"
#include "event/locate.h"
#include "output/columns.h"
#include "output/format.h"
#include "output/last_stack.h"
#include "output/line_heads.h"
#include "output/snippets.h"

#define LABEL_SIZE 56

/* Shared by all the workers of a run. */
struct print_options {
	enum output_format format;
	struct column_choice columns;
	size_t name_width; /* of the longest event name */
	size_t max_frames;
	u64 shown_records; /* as in struct event_request */
	bool nanoseconds;
	bool callchains;
	bool probes_only; /* the layout of `ptwrite`, which looks up no symbols */

	const struct fetch_set *fetches;
	const struct event_columns *table_columns; /* of CSV and Parquet */
};

struct label {
	char text[LABEL_SIZE];
	size_t size;
};

/* What stands before each value of a probe, in the format in use, and how the value is read. */
struct probe_labels {
	struct argument_label {
		struct label label;
		u64 mask;
		u64 sign_bit; /* zero unless it is signed */
		enum ptd_field_type type;
	} arguments[PTW_ARGS_MAX];
};

_Static_assert((PTW_ARGS_MAX + 1) * (LABEL_SIZE + DIGITS_MAX) <= LINE_ROOM,
	       "the values of a hit are written without a look at the room");

/* What the printers of a run have in common. It needs no freeing. */
struct shared_texts {
	struct snippet_stores snippets;
	_Atomic(u64) contexts_named;
};

#define SHARED_TEXTS_EMPTY ((struct shared_texts){ .snippets.lock = PTHREAD_MUTEX_INITIALIZER })

struct printer {
	const struct print_options *options;
	struct shared_texts *shared;
	void (*print_event)(struct printer *printer, const struct ptd_event *event,
			    struct buf *out);
	u64 seconds; /* those of the last time printed, plus one */
	struct label seconds_text;
	struct chosen_columns {
		const struct event_type *type;
		u64 parts;
		u64 columns;
	} chosen[64];
	struct idmap labels; /* by probe; for Parquet, the columns of each probe and field name */
	struct arena arena;
	struct buf cell; /* text that is still to be quoted */
	struct field_list fields;
	struct named_context {
		struct context context;
		u64 number; /* stands for its maps in the key of a snippet */
	} contexts[256];
	struct line_heads heads;
	struct last_stack last_stack;
	struct snippets snippets;
};

/* For the `owner` of a snippet, which is otherwise a pointer, and so a multiple of eight. */
enum snippet_kind {
	SNIPPET_THREAD,
	SNIPPET_NAME,
	SNIPPET_LOCATION,
	SNIPPET_BRANCH,
	SNIPPET_INSN,
	SNIPPET_FRAME,
};

static inline struct snippet_key thread_key(const struct ptd_event *event, u64 style)
{
	return (struct snippet_key){ (uintptr_t)event->context->task | SNIPPET_THREAD,
				     (u32)event->cpu | style << 32,
				     (u32)event->tid | (u64)(u32)event->pid << 32 };
}

static inline struct snippet_key name_key(const void *named, u64 style)
{
	return (struct snippet_key){ (uintptr_t)named | SNIPPET_NAME, style, 0 };
}

/* For an inlined function, which may be NULL, or a source file. */
static inline struct snippet_key source_name_key(const void *named)
{
	return (struct snippet_key){ SNIPPET_NAME, (uintptr_t)named, UINT64_MAX };
}

/* The maps that an address is looked up in stand for its symbol. */
static inline struct snippet_key address_key(const struct ptd_event *event, struct frame frame)
{
	const struct space_maps space = frame_maps(event->context, frame);

	return (struct snippet_key){ (uintptr_t)space.maps | SNIPPET_LOCATION, frame.address,
				     (uintptr_t)space.eventual };
}

/* A place with short names takes at most this much of the room of a line. */
#define PLACE_ROOM (LINE_ROOM / 2 - 8)

/* Whether its symbol and binary need no escapes, and leave room for two numbers and some keys. */
static ALWAYS_INLINE bool has_short_names(struct located place)
{
	return (place.symbol ? place.symbol->plain_length : 0U) + place.range->dso_length <=
	       PLACE_ROOM - NAME_STEP - 2 * DIGITS_MAX - 64;
}

static inline char *put_label(char *out, const struct label *label)
{
	memcpy(out, label->text, SNIPPET_STEP);
	if (unlikely(label->size > SNIPPET_STEP))
		memcpy(out + SNIPPET_STEP, label->text + SNIPPET_STEP, LABEL_SIZE - SNIPPET_STEP);
	return out + label->size;
}

const struct probe_labels *printer_make_labels(struct printer *printer,
					       const struct probe_event *event, const char *before,
					       const char *after);

/* Each is `before`, the argument's name, and `after`. NULL if memory ran out. */
static inline const struct probe_labels *printer_labels(struct printer *printer,
							const struct probe_event *event,
							const char *before, const char *after)
{
	const struct probe_labels *labels = idmap_get(&printer->labels, (uintptr_t)event->probe);

	return likely(labels) ? labels : printer_make_labels(printer, event, before, after);
}

/* Appends an event. Running out of memory shows in `out`. */
typedef void print_event_fn(struct printer *printer, const struct ptd_event *event,
			    struct buf *out);
/* Takes a zeroed printer. False if memory ran out, and then it holds nothing. */
bool printer_init(struct printer *printer, const struct print_options *options,
		  struct shared_texts *shared);

void printer_free(struct printer *printer);

#endif
