/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The named values of an event: the built-in ones of the table here, and its fields. A name is
 * resolved once (see scope.h) into a reference, which any thread then reads for each event.
 */
#ifndef PTD_VALUES_VALUE_H
#define PTD_VALUES_VALUE_H

#include "event/event.h"

enum value_id {
	/* Of every event. */
	VALUE_KIND,
	VALUE_TIME,
	VALUE_CPU,
	VALUE_PID,
	VALUE_TID,
	VALUE_COMM,
	VALUE_EVENT,

	VALUE_ID,
	VALUE_HW_ID,
	VALUE_PERIOD,

	/* An address and what is there. Each of the three groups has this order. */
	VALUE_IP,
	VALUE_SYM,
	VALUE_SYMOFF,
	VALUE_DSO,
	VALUE_SRCLINE,
	VALUE_SRCFILE,

	VALUE_FROM,
	VALUE_FROM_SYM,
	VALUE_FROM_SYMOFF,
	VALUE_FROM_DSO,
	VALUE_FROM_SRCLINE,
	VALUE_FROM_SRCFILE,

	VALUE_TO,
	VALUE_TO_SYM,
	VALUE_TO_SYMOFF,
	VALUE_TO_DSO,
	VALUE_TO_SRCLINE,
	VALUE_TO_SRCFILE,

	/* Members of a sample, in the order of its JSON. */
	VALUE_ADDR,
	VALUE_WEIGHT,
	VALUE_INS_LAT,
	VALUE_RETIRE_LAT,
	VALUE_DATA_SRC,
	VALUE_TRANSACTION,
	VALUE_PHYS_ADDR,
	VALUE_DATA_PAGE_SIZE,
	VALUE_CODE_PAGE_SIZE,
	VALUE_CGROUP,

	VALUE_ADDR_SYM,
	VALUE_ADDR_DSO,
	VALUE_CACHELINE,

	/* In the order of enum data_source_part. */
	VALUE_MEM_OP,
	VALUE_MEM_LEVEL,
	VALUE_MEM_SNOOP,
	VALUE_MEM_TLB,
	VALUE_MEM_LOCK,
	VALUE_MEM_BLOCKED,

	/* Of an entry of a branch stack. */
	VALUE_MISPRED,
	VALUE_IN_TX,
	VALUE_ABORT,
	VALUE_CYCLES,

	/* Of one or two kinds of event only. */
	VALUE_FLAGS,
	VALUE_TSX,
	VALUE_PROBE_ID,
	VALUE_VERIFIED,
	VALUE_AFTER_GAP,
	VALUE_REASON,
	VALUE_MESSAGE,
	VALUE_OFFSET,
	VALUE_RAW,

	/* What a record has in `misc`. */
	VALUE_DIRECTION,
	VALUE_PREEMPT,
	VALUE_EXEC,

	BUILTIN_VALUES,

	VALUE_FIELD = BUILTIN_VALUES, /* of a probe, a tracepoint or a fetch argument */
	VALUE_RETURN_FIELD,
	VALUE_COMMON_FIELD, /* of a tracepoint, such as common_flags */
	VALUE_EXTRA,	    /* one that the caller supplied */
};

enum value_flag {
	VALUE_BEFORE_FIELDS = 1 << 0, /* a field of the same name is only `fields.NAME` */
	VALUE_LASTS = 1 << 1, /* its text ends with a NUL, and stays in place for the whole run */
	VALUE_OF_FRAME = 1 << 2,  /* it depends on nothing but the event's address and maps */
	VALUE_OF_BRANCH = 1 << 3, /* a sample has one for each entry of its branch stack */
	VALUE_DERIVED = 1 << 4,	  /* computed from another, so that no listing shows it */
	VALUE_NANOSECONDS = 1 << 5,
	VALUE_OR_RETURNED = 1 << 6, /* of a call: the exit's field, if the entry lacks it */
};

/* What values are read from. Only `event` is required. */
struct value_subject {
	const struct ptd_event *event;
	size_t branch; /* the entry of a sample's branch stack; 0 is the newest */

	/* For a call: structs, of which `fields` takes the place of the event's own. */
	const struct ptd_field *fields, *return_fields;
	const void *extra; /* for the readers of extra values */
};

struct value_def;

/* `value` has its name and type. False if the subject lacks it. */
typedef bool value_read_fn(const struct value_def *def, const struct value_subject *subject,
			   struct ptd_field *value);

/* A row of the table. For an extra value, the first four members are enough. */
struct value_def {
	const char *name;
	enum ptd_field_type type;
	value_read_fn *read;
	u32 flags; /* enum value_flag */
	u32 kinds; /* BIT() of each kind of event that can have it */
	u64 parts; /* a sample needs one of these sample_type bits, if there are any */
};

#define SAMPLE_KINDS \
	((u32)(BIT(PTD_EVENT_SAMPLE) | BIT(PTD_EVENT_PEBS) | BIT(PTD_EVENT_INSTRUCTION)))

extern const struct value_def builtin_values[BUILTIN_VALUES];

/* A resolved name. It owns nothing, and borrows the text that it was resolved from. */
struct value_ref {
	const char *name; /* as it was typed */
	enum value_id id;
	const struct value_def *def; /* NULL for a field */
	const char *field;	     /* a field's name, without its prefix */
	/* If set, a field that these casts make an enum is read as its number. */
	const struct field_casts *numbered;
	u32 element; /* for NAME[N], N plus one */
	u32 flags;   /* enum value_flag */
	u32 types;   /* BIT() of each type that it can have: events may differ in a field's */
	u8 bits;     /* of an integer: its greatest width */
};

#define INTEGER_TYPES                                                           \
	(BIT(PTD_FIELD_UNSIGNED) | BIT(PTD_FIELD_SIGNED) | BIT(PTD_FIELD_HEX) | \
	 BIT(PTD_FIELD_CHAR) | BIT(PTD_FIELD_BOOL))

#define NUMBER_TYPES (INTEGER_TYPES | BIT(PTD_FIELD_FLOAT))

static inline struct value_ref ref_to(const struct value_def *def, enum value_id id)
{
	return (struct value_ref){ .name = def->name,
				   .id = id,
				   .def = def,
				   .flags = def->flags,
				   .types = (u32)BIT(def->type),
				   .bits = (id >= VALUE_CPU && id <= VALUE_TID) || id == VALUE_HW_ID
						   ? 32
						   : 64 };
}

static inline struct value_ref builtin_ref(enum value_id id)
{
	return ref_to(&builtin_values[id], id);
}

/*
 * False, with `*value` null, if the subject lacks it. Text lasts as long as the event, or longer
 * with VALUE_LASTS. Running out of memory shows in the event's scratch, which ends the run.
 */
bool value_read(const struct value_ref *ref, const struct value_subject *subject,
		struct ptd_field *value);

/* The same for an event alone. */
static inline struct ptd_field event_value(const struct value_ref *ref,
					   const struct ptd_event *event)
{
	struct ptd_field value;

	value_read(ref, &(const struct value_subject){ .event = event }, &value);
	return value;
}

/* In place: copying a field just after setting its members one by one stalls the CPU. */
static ALWAYS_INLINE void field_start(struct ptd_field *value, const struct value_def *def)
{
	value->name = def->name;
	value->type = def->type;
	value->count = 0;
}

static ALWAYS_INLINE bool event_can_have(const struct ptd_event *event, const struct value_def *def)
{
	return def->kinds >> event->kind & 1 &&
	       (!def->parts || !event_is_sample(event) || event->sample.parts & def->parts);
}

/* For the formats, which need no reference. False, with `*value` undefined, if it is lacking. */
static ALWAYS_INLINE bool builtin_read(enum value_id id, const struct ptd_event *event,
				       struct ptd_field *value)
{
	const struct value_def *def = &builtin_values[id];

	if (!event_can_have(event, def))
		return false;
	field_start(value, def);
	return def->read(def, &(const struct value_subject){ .event = event }, value);
}

/* Null if the event lacks it. */
static inline struct ptd_field event_builtin(enum value_id id, const struct ptd_event *event)
{
	struct ptd_field value;

	return builtin_read(id, event, &value) ? value : field_null(builtin_values[id].name);
}

/* The named value `event`, or NULL. */
static inline const char *event_or_record_name(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_RECORD ? ptd_record_type_name(event->record->type)
					       : ptd_event_name(event);
}

/* The period of a PEBS record is that of its event. */
static inline bool sample_has_period(const struct ptd_event *event)
{
	return event->sample.type || event->kind == PTD_EVENT_SAMPLE;
}

/* Whether it has `ip`. A sample's can be zero. */
static inline bool event_has_ip(const struct ptd_event *event)
{
	if (!event_is_sample(event))
		return ptd_event_ip(event);
	return event->sample.parts & PERF_SAMPLE_IP || event->kind == PTD_EVENT_PEBS;
}

/* How many entries VALUE_OF_BRANCH values can be read for: one for a branch itself. */
static inline size_t event_branch_count(const struct ptd_event *event)
{
	if (event_is_sample(event) && event->sample.parts & PERF_SAMPLE_BRANCH_STACK)
		return event->sample.values->branches.count;
	return event->kind == PTD_EVENT_BRANCH;
}

/* By its name or by one of perf's sort keys. BUILTIN_VALUES if there is none. */
enum value_id builtin_value_named(const char *name);

/* The named value `kind`. */
const char *event_kind_name(enum ptd_event_kind kind);

#endif
