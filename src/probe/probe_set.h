/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Probes by event id: from tracefs, a copy of it, or the text that `probe --save` writes and
 * `inject` embeds. A zeroed set is empty. Once loaded, any number of threads may read it.
 *
 * Loading again merges. An id that is already in the set keeps its probe, so load the most
 * trusted source first. A load that fails adds nothing.
 */
#ifndef PTD_PROBE_PROBE_SET_H
#define PTD_PROBE_PROBE_SET_H

#include "base/idmap.h"
#include "base/vec.h"
#include "probe/ptw_stub.h"

#define PROBE_NO_ID UINT32_MAX

struct ptw_arg {
	const char *name;
	enum ptd_field_type type; /* unsigned, signed, hex or char */
	u8 bits;		  /* what is left of the payload after truncation */
	u8 payload_size;	  /* 4 or 8; zero if no site is known, or the sites differ */
};

/* One definition line. An event may have several, with the same arguments. */
struct probe_site {
	struct probe_def def;		     /* target (the path), offset, nopace, multinop */
	struct ptw_stub stubs[PTW_VERSIONS]; /* of a ptwrite probe */
	const struct probe_site *next;
};

struct probe {
	u32 id;		      /* PROBE_NO_ID if only its definition is known */
	enum probe_kind kind; /* PROBE_UNKNOWN if only its format is known */
	const char *group;
	const char *name;
	const char *full_name; /* group:name */

	/* With the kernel's spacing. Can be NULL, but not for a probe from probe_set_ptwrite(). */
	const char *format;
	const struct probe_site *sites; /* a list; NULL if only the format is known */

	/* Zero unless it is a ptwrite probe, or has only a format and that could be one's. */
	unsigned int arg_count;
	struct ptw_arg args[PTW_ARGS_MAX];
};

struct probe_set {
	VEC(struct probe *) probes; /* by source, then by id */
	struct idmap by_id;
	VEC(const char *) skipped; /* for each line that was not understood, where it is and why */
	struct arena arena;
};

/*
 * `path` is a tracefs directory, a copy of any part of one, a saved file, or a file of classic
 * definition lines. PTD_E_IO if it cannot be read; PTD_E_ARGUMENT, with the file and line, for
 * bad contents. An empty directory adds nothing. Other tools define events too, so a line that a
 * kernel could have listed is skipped if it is not understood, unless it is a ptw: line in a copy.
 */
int probe_set_load(struct probe_set *set, const char *path, struct error *err);

/* The same from memory. `origin` names the text in messages. */
int probe_set_load_text(struct probe_set *set, struct span text, const char *origin,
			struct error *err);

/* From the mounted tracefs. PTD_E_ABSENT if there is none, PTD_E_IO without permission. */
int probe_set_load_live(struct probe_set *set, struct error *err);

/* Appends the versioned text: lines with no NUL. Two such texts, joined, are one too. */
void probe_set_save(const struct probe_set *set, struct buf *out);

void probe_set_free(struct probe_set *set);

static inline const struct probe *probe_set_by_id(const struct probe_set *set, u64 id)
{
	return idmap_get(&set->by_id, id);
}

/* The probe that a PTW header word with this id stands for. Never a classic probe. */
static inline const struct probe *probe_set_ptwrite(const struct probe_set *set, u64 id)
{
	const struct probe *probe = probe_set_by_id(set, id);

	return probe && probe->arg_count ? probe : NULL;
}

/* A linear search: look up once for each event, not for each sample. */
const struct probe *probe_set_by_name(const struct probe_set *set, const char *group,
				      const char *name);

#endif
