/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With deferred call chains, the user part of a sample's chain comes in a later record, when its
 * thread returns to user space. The sample keeps its place in time if that is soon enough;
 * otherwise it is withdrawn from its buffer and delivered where the record is, as perf does.
 */
#ifndef PTD_PIPELINE_DEFERRED_H
#define PTD_PIPELINE_DEFERRED_H

#include "pipeline/record_source.h"

/* For the last entry of the buffer being filled. These return false if memory ran out. */
bool deferred_wait(struct record_source *records);
bool deferred_resolve(struct record_source *records, const struct ptd_record *chain);

/* Lets go of a buffer that has been held too long. */
bool deferred_withdraw(struct record_source *records, struct source_buffer *buffer);

/* Every sample that still waits goes without its user part. */
bool deferred_finish(struct record_source *records);
void deferred_free(struct record_source *records);

#endif
