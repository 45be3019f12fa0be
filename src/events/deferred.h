/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With deferred call chains, the user part of a sample's chain comes in a later record, when its
 * thread returns to user space. The sample keeps its place in time if that is soon enough;
 * otherwise it is withdrawn from its parcel and delivered where the record is, as perf does.
 */
#ifndef PTD_EVENTS_DEFERRED_H
#define PTD_EVENTS_DEFERRED_H

#include "events/feed.h"

/* For the last entry of the parcel being filled. These return false if memory ran out. */
bool deferred_wait(struct feed *feed);
bool deferred_resolve(struct feed *feed, const struct ptd_record *chain);

/* Lets go of a parcel that has been held too long. */
bool deferred_withdraw(struct feed *feed, struct parcel *parcel);

/* Every sample that still waits goes without its user part. */
bool deferred_finish(struct feed *feed);
void deferred_free(struct feed *feed);

#endif
