/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The head of a line is its thread, its time and its event's name. Within a second, the heads of
 * one event in one thread differ only in the fraction, so one is kept, copied and patched.
 */
#ifndef PTD_OUTPUT_LINE_HEADS_H
#define PTD_OUTPUT_LINE_HEADS_H

#include "event/event.h"

#define LINE_HEAD_SLOT_BITS 10
#define LINE_HEAD_STEP 96 /* text is copied in one or two steps of this size */

/* What can be written after a head without asking for more room. */
#define LINE_ROOM (BUF_RESERVE_MAX - 2 * LINE_HEAD_STEP)

/* What a head depends on, besides the event's thread, CPU and time. */
struct head_key {
	u64 subject; /* stands for the name, and all else that follows the time */
	u32 columns; /* they say whether there is a time */
};

#define HEAD_WITHOUT_NAME 0 /* a subject */

/* A zeroed cache is empty. */
struct line_heads {
	struct line_head {
		const struct task *task;
		u64 subject;
		u64 second; /* the time at which it began */
		u32 columns;
		s32 cpu, pid, tid;
		u32 size;
		u32 time_end;
		char text[2 * LINE_HEAD_STEP];
	} slots[1 << LINE_HEAD_SLOT_BITS];
	u64 origin; /* what times are counted from; see enum time_origin */
};

#define HEAD_HAS_NO_TIME 0

struct printer;

/* Appends a head. Returns the size that `out` had after the last digit of the time. */
typedef size_t render_head_fn(struct printer *printer, const struct ptd_event *event, u32 columns,
			      struct buf *out);

/* For line_head(), when it misses. */
char *line_head_render(struct line_heads *heads, struct head_key key, render_head_fn *render,
		       struct printer *printer, const struct ptd_event *event, struct buf *out);

static ALWAYS_INLINE struct line_head *line_head_slot(struct line_heads *heads,
						      const struct task *task, s32 cpu, u64 subject)
{
	u64 hash = ((uintptr_t)task * 9 + subject + (u32)cpu) * 0x9e3779b97f4a7c15;

	return &heads->slots[hash >> (64 - LINE_HEAD_SLOT_BITS)];
}

/* NULL if there is none. Its columns and ids are for the caller to check. */
static ALWAYS_INLINE const struct line_head *
line_head_find(struct line_heads *heads, const struct task *task, s32 cpu, u64 time, u64 subject)
{
	const struct line_head *head = line_head_slot(heads, task, cpu, subject);

	return likely(head->task == task && head->subject == subject && head->cpu == cpu &&
		      time - head->second < NSEC_PER_SEC)
		       ? head
		       : NULL;
}

/* Writes six or nine digits before `end`, and the colon there. */
static ALWAYS_INLINE void patch_fraction(char *end, u32 fraction, bool nanoseconds)
{
	u32 microseconds = fraction / 1000, milliseconds = fraction / 1000000;

	if (nanoseconds)
		end -= 3;
	put_three_digits(end - 6, milliseconds, ':');
	put_three_digits(end - 3, microseconds - 1000 * milliseconds, ':');
	if (nanoseconds)
		put_three_digits(end, fraction - 1000 * microseconds, ':');
}

/* Takes up to BUF_RESERVE_MAX bytes, of which it leaves LINE_ROOM. */
static ALWAYS_INLINE char *put_line_head(char *at, const struct line_head *head, u64 time,
					 bool nanoseconds)
{
	const size_t size = head->size, time_end = head->time_end;
	const u32 fraction = (u32)(time - head->second);

	memcpy(at, head->text, LINE_HEAD_STEP);
	if (size > LINE_HEAD_STEP)
		memcpy(at + LINE_HEAD_STEP, head->text + LINE_HEAD_STEP, LINE_HEAD_STEP);
	patch_fraction(at + time_end, fraction, nanoseconds);
	return at + size;
}

/* Starts a line. Returns where it goes on, with LINE_ROOM bytes of room, for buf_commit(). */
static ALWAYS_INLINE char *line_head(struct line_heads *heads, struct head_key key,
				     bool nanoseconds, render_head_fn *render,
				     struct printer *printer, const struct ptd_event *event,
				     struct buf *out)
{
	const struct line_head *head =
		line_head_find(heads, event->context->task, event->cpu, event->time, key.subject);

	if (unlikely(!head || head->columns != key.columns || head->pid != event->pid ||
		     head->tid != event->tid))
		return line_head_render(heads, key, render, printer, event, out);
	return put_line_head(buf_reserve(out, BUF_RESERVE_MAX), head, event->time, nanoseconds);
}

#endif
