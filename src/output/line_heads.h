/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The head of a line is its thread, its time and its event's name. Within a second, the heads of
 * one event in one thread differ only in the fraction, so one is kept, copied and patched.
 */
#ifndef PTD_OUTPUT_LINE_HEADS_H
#define PTD_OUTPUT_LINE_HEADS_H

#include "events/event.h"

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

/* How the time ends: with six or nine digits, and then a character. */
struct head_clock {
	bool nanoseconds;
	char after;
};

/* A zeroed cache is empty. It serves one output format. */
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
};

#define HEAD_HAS_NO_TIME 0
#define HEAD_IS_UNIQUE SIZE_MAX /* so it is not to be kept */

struct printer;

/* Appends a head. Returns the size that `out` had after the last digit of the time. */
typedef size_t render_head_fn(struct printer *printer, const struct ptd_event *event, u32 columns,
			      struct buf *out);

/* For line_head(), when it misses. */
char *line_head_render(struct line_head *head, struct head_key key, render_head_fn *render,
		       struct printer *printer, const struct ptd_event *event, struct buf *out);

static ALWAYS_INLINE void patch_fraction(char *end, u32 fraction, struct head_clock clock)
{
	u32 microseconds = fraction / 1000, milliseconds = fraction / 1000000;

	if (clock.nanoseconds)
		end -= 3;
	put_three_digits(end - 6, milliseconds, clock.after);
	put_three_digits(end - 3, microseconds - 1000 * milliseconds, clock.after);
	if (clock.nanoseconds)
		put_three_digits(end, fraction - 1000 * microseconds, clock.after);
}

/* Starts a line. Returns where it goes on, with LINE_ROOM bytes of room, for buf_commit(). */
static ALWAYS_INLINE char *line_head(struct line_heads *heads, struct head_key key,
				     struct head_clock clock, render_head_fn *render,
				     struct printer *printer, const struct ptd_event *event,
				     struct buf *out)
{
	const struct task *task = event->context->task;
	u64 hash = ((uintptr_t)task * 9 + key.subject + (u32)event->cpu) * 0x9e3779b97f4a7c15;
	struct line_head *head = &heads->slots[hash >> (64 - LINE_HEAD_SLOT_BITS)];
	u64 fraction = event->time - head->second;

	if (unlikely(head->task != task || head->subject != key.subject ||
		     fraction >= NSEC_PER_SEC || head->columns != key.columns ||
		     head->cpu != event->cpu || head->pid != event->pid || head->tid != event->tid))
		return line_head_render(head, key, render, printer, event, out);

	const size_t size = head->size, time_end = head->time_end;
	char *at = buf_reserve(out, BUF_RESERVE_MAX);

	memcpy(at, head->text, LINE_HEAD_STEP);
	if (size > LINE_HEAD_STEP)
		memcpy(at + LINE_HEAD_STEP, head->text + LINE_HEAD_STEP, LINE_HEAD_STEP);
	patch_fraction(at + time_end, (u32)fraction, clock);
	return at + size;
}

#endif
