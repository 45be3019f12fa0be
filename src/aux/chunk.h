/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A chunk is the part of a queue from the first synchronization point (PSB) at or after `start` to
 * the first at or after `end`, decoded into compact items. It depends on the file alone, so any
 * worker can make it.
 */
#ifndef PTD_AUX_CHUNK_H
#define PTD_AUX_CHUNK_H

#include "aux/index.h"
#include "event/hit.h"

enum item_kind {
	ITEM_WORD, /* a PTW packet */
	ITEM_GAP,
	ITEM_ERROR,
	ITEM_PEBS,
	ITEM_BRANCH,
	ITEM_RUN, /* of instructions */
	ITEM_POWER,
	ITEM_TRANSACTION, /* has the `ip` and `mode` of a run */
	ITEM_CYCLES,
	ITEM_BITS, /* of an emulated PTWRITE, in `word` */
	ITEM_STEP, /* only while the libipt engine works on the chunk */
};

/* What probe assembly made of a word. */
enum word_role {
	WORD_OWN,	/* the program's own PTWRITE */
	WORD_SUSPECT,	/* the same, unless it is the rest of a hit whose head was lost */
	WORD_HIT,	/* a header; its arguments are the next items */
	WORD_SPLIT_HIT, /* a header; `hit` has the rest */
	WORD_ARGUMENT,
	WORD_FRAGMENT, /* the first surviving word of a hit whose head was lost */
};

#define PEBS_END 32 /* for a block: the value is the address at which the record was written */
#define PEBS_NO_COUNTER UINT8_MAX
#define PEBS_UNATTRIBUTED UINT32_MAX

struct aux_item {
	u64 time; /* for a trace without times, the stamp that orders it */
	union {
		struct {
			u64 payload;
			union {
				u64 ip;
				struct hit *hit;
			};
		} word;
		struct {
			u64 until; /* when the trace resumed */
			u64 ip;
		} gap;
		struct {
			u64 offset; /* in the file */
			u64 ip;
		} error;
		struct {
			u64 id;
			u32 record; /* where its values start */
			u32 attr_index;
		} pebs;
		struct {
			u64 from;
			u64 to;
		} branch;
		struct {
			u64 ip;
			u32 count;
			bool has_packet; /* its last instruction is a branch that needed one */
		} run;
		struct {
			u64 count;
			bool is_exact;
			bool is_ahead; /* they run up to the next branch that needs a packet */
		} cycles;
		struct {
			u64 payload;
			u64 ip;
		} power;
	};
	u32 span;
	u8 kind;
	union {
		u8 role;    /* of a word */
		u8 reason;  /* of a gap; GAP_NONE only tells assembly that words may be missing */
		u8 code;    /* of an error */
		u8 counter; /* of a PEBS record */
		u8 length;  /* of a branch's instruction */
		u8 mode;    /* of a run */
		u8 packet;  /* of a power event */
		u8 first_bit;
	};
	union {
		struct {
			u8 size; /* of a word */
			bool has_ip;
		};
		u16 flags; /* of a branch */
		u8 detail; /* of a power event's packet */
		u8 bit_count;
		u8 tsx; /* of a transaction: enum tsx_step */
	};
};

/* An item of a PEBS record. A record ends with one whose `block` is PEBS_END. */
struct pebs_value {
	u64 value;
	u8 block;
	u8 id;
	u8 size;
};

/* Consecutive items from one thread, with the same name and maps. */
struct context_span {
	struct context context;
	const struct thread *thread;
	u64 time;      /* of its first item */
	u32 first;     /* in `items` */
	u32 unsettled; /* the first that the worker could not assemble on its own */
	bool in_guest; /* then `context` has no maps */
};

struct aux_items {
	struct aux_item *items;
	size_t count;
	size_t capacity;
};

struct aux_chunk {
	const struct aux_queue *queue;
	u64 start;
	u64 end;

	struct aux_items items;
	struct aux_items pebs; /* apart, because PEBS records have times of their own */
	VEC(struct pebs_value) pebs_values;
	VEC(struct context_span) spans;
	struct arena hits;

	bool is_empty; /* no PSB lies in it */
	u64 start_time;
	u64 end_time;	   /* later chunks of the queue have no item before this */
	u64 skipped_bytes; /* for want of a PSB */
	u64 broken_pebs_records;
	u8 last_ratio; /* in a CBR item, or zero */
	bool has_bits; /* an ITEM_BITS */

	/* If its branches were too many for one chunk: the state that decodes the rest. */
	void *rest;
};

/* Past the last item of a span. */
static inline u32 context_span_end(const struct aux_chunk *chunk, const struct context_span *span)
{
	return span == vec_last(&chunk->spans) ? (u32)chunk->items.count : span[1].first;
}

/* Empties a chunk for another part of a queue, and keeps its memory. */
void aux_chunk_reset(struct aux_chunk *chunk, const struct aux_queue *queue, u64 start, u64 end);
void aux_chunk_free(struct aux_chunk *chunk);

#endif
