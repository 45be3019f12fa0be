/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gathers the definition lines, ids and formats of one source, in any order, checks that they
 * agree, and then adds them to a probe set all at once.
 */
#ifndef PTD_PROBE_LOADER_H
#define PTD_PROBE_LOADER_H

#include "probe/format.h"

#define PROBE_FILE_LIMIT (64 * MIB)

struct draft {
	struct probe probe;
	struct probe_site *last_site;
	struct probe_format format;
	size_t order;
};

struct loader {
	struct probe_set *set;
	struct probe_parser parser;
	VEC(struct draft *) drafts;
	struct idmap by_name;
	size_t known_before; /* drafts that came from another list, which this one may repeat */

	/* What is being read, for messages. */
	const char *origin;
	struct span text;
};

struct loader loader_for(struct probe_set *set, struct error *err);

/* Says what the spans given to the next calls are parts of. Refuses what is not text. */
int loader_read(struct loader *l, const char *origin, struct span text);

/* Puts the origin and the line of l->parser.fault before the message of a PTD_E_ARGUMENT. */
int loader_locate(struct loader *l, int result);

/* A new draft, which from now on is the one with that name. NULL if memory ran out. */
struct draft *loader_add(struct loader *l, struct span group, struct span name);
struct draft *loader_find(struct loader *l, struct span group, struct span name);

/* These return unlocated errors. */
int loader_add_line(struct loader *l, struct span line);
int loader_set_id(struct loader *l, struct draft *draft, struct span text);
int loader_set_format(struct loader *l, struct draft *draft, struct span text);

/* Commits the drafts if `result` is zero, and frees the loader either way. */
int loader_finish(struct loader *l, const char *origin, int result);

#endif
