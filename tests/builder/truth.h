/* SPDX-License-Identifier: GPL-2.0-only */
/* What really happened, for --truth: lines that are collected in any order and written by time. */
#ifndef PTD_BUILDER_TRUTH_H
#define PTD_BUILDER_TRUTH_H

#include "synth.h"

struct moment {
	u64 time; /* nanoseconds */
	u32 pid, tid;
	int cpu; /* -1 in a per-thread recording */
};

/* Starts an object of truth.jsonl. The caller appends its further keys, each after a comma. */
struct buf *truth_object(const char *kind, struct moment when);

/* A line of words.txt. */
void truth_word(struct moment when, u8 size, u64 ip, u64 payload);

void truth_write(void);

#endif
