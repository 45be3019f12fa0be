/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a set of numbers is spread: its extremes, sum, percentiles and histogram.
 *
 * Up to DISTRIBUTION_EXACT_MAX numbers are kept. Past that they are counted in buckets, 128 to a
 * power of two, and a percentile is the least number in its bucket: under 0.8% off. All else stays
 * exact, and no result depends on the order in which numbers were added or sets were merged.
 */
#ifndef PTD_BASE_DISTRIBUTION_H
#define PTD_BASE_DISTRIBUTION_H

#include "base/buf.h"
#include "base/idmap.h"
#include "base/vec.h"

#define DISTRIBUTION_EXACT_MAX 100000

/* What the 64 bits of a number mean. */
enum __attribute__((packed)) number_kind {
	NUMBER_UNSIGNED,
	NUMBER_SIGNED,
	NUMBER_DOUBLE, /* finite */
};

/* Zero it, and set `kind`. */
struct distribution {
	enum number_kind kind;
	bool is_bucketed;
	u64 count;
	VEC(u64) keys;		 /* the numbers, in a form that sorts as unsigned */
	struct idmap magnitudes; /* the buckets, by histogram bin */
};

/* These return false if memory ran out. */
bool distribution_add(struct distribution *set, u64 number);

/* Leaves `part` empty, and ready for more numbers that are to join `whole`. */
bool distribution_merge(struct distribution *whole, struct distribution *part);

void distribution_free(struct distribution *set);

/* The numbers of one sign that lie between two powers of two. Zero has a bin of its own. */
struct histogram_bin {
	int index; /* neighbours differ by one */
	u64 count;
};

/* The least and the greatest number that the bin can hold. */
u64 histogram_bin_from(enum number_kind kind, int index);
u64 histogram_bin_to(enum number_kind kind, int index);

/* A zeroed summary is ready, and one may serve several sets in turn. */
struct distribution_summary {
	u64 min, max;
	u64 p50, p90, p99; /* by nearest rank */
	__int128 sum;	   /* of integers */
	double real_sum;   /* of any kind */
	double mean;
	VEC(struct histogram_bin) bins; /* those that are not empty, lowest first */
};

/* Of an empty set, all is zero. */
bool distribution_summarize(struct distribution *set, struct distribution_summary *summary);

/* The sum in decimal. That of integers is exact, and can pass 64 bits. */
void buf_distribution_sum(struct buf *out, enum number_kind kind,
			  const struct distribution_summary *summary);

#endif
