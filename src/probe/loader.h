/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gathers the definition lines, ids and formats of one source, in any order, checks that they
 * agree, and then adds them to a probe set all at once.
 */
#ifndef PTD_PROBE_LOADER_H
#define PTD_PROBE_LOADER_H

#include "probe/format.h"

#define PROBE_FILE_LIMIT (64 * MIB)

struct pending_probe {
	struct probe probe;
	struct probe_site *last_site;
	struct probe_format format;
	size_t order;
};

struct probe_loader {
	struct probe_set *set;
	struct probe_parser parser;
	VEC(struct pending_probe *) pending;
	struct idmap by_name;
	size_t known_before; /* entries from earlier lists, which this list may repeat */

	bool is_live;	      /* the source is a mounted tracefs */
	struct idmap skipped; /* the hashes of skipped lines, as two lists can hold one */

	/* What is being read, for messages. */
	const char *origin;
	struct span text;
};

struct probe_loader loader_for(struct probe_set *set, struct error *err);

/* Sets the file whose lines the next calls are given. Fails if it is not text. */
int loader_read(struct probe_loader *l, const char *origin, struct span text);

/* Puts the origin and the line of l->parser.fault before the message of a PTD_E_ARGUMENT. */
int loader_locate(struct probe_loader *l, int result);

/* Adds an entry, which hides any earlier one of that name. NULL if memory ran out. */
struct pending_probe *loader_add(struct probe_loader *l, struct span group, struct span name);
struct pending_probe *loader_find(struct probe_loader *l, struct span group, struct span name);

/* The errors of these three have no file and line until loader_locate() adds them. */
int loader_add_line(struct probe_loader *l, struct span line);
int loader_set_id(struct probe_loader *l, struct pending_probe *entry, struct span text);
int loader_set_format(struct probe_loader *l, struct pending_probe *entry, struct span text);

/* Adds the pending probes to the set if `result` is zero, and frees the loader either way. */
int loader_finish(struct probe_loader *l, const char *origin, int result);

#endif
