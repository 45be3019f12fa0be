/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An open recording: its files, and what it says about itself. A file says that in its header,
 * a pipe in records, which the reader hands to recording_absorb() as it meets them.
 */
#ifndef PTD_DATA_RECORDING_H
#define PTD_DATA_RECORDING_H

#include "base/arch.h"
#include "base/idmap.h"
#include "base/progress.h"
#include "data/damage.h"
#include "data/feature.h"
#include "data/input.h"
#include "data/record.h"

enum container {
	CONTAINER_FILE,
	CONTAINER_PIPE,
	CONTAINER_DIR,
	CONTAINER_RAW
};

struct recording_file {
	struct input input;
	const char *base_name; /* within a directory recording */
	u64 data_start;
	u64 data_end; /* UINT64_MAX where the records run to the end of the input */
};

/* What a sample id stands for. `idx`, `cpu` and `tid` come from ID_INDEX, or are -1. */
struct event_id {
	struct event_attr *attr;
	u32 position; /* among the ids of `attr` */
	s32 idx;
	s32 cpu;
	s32 tid;
};

struct recording {
	enum container container;
	bool swap;
	bool unfinished; /* perf never came back to write the data size */
	const char *name;
	const char *directory; /* of a directory recording */
	VEC(struct recording_file) files;

	VEC(struct event_attr *) attrs;
	struct idmap ids; /* to struct event_id */
	bool layouts_differ;
	bool has_branch_counters;
	u64 late_names; /* how often an attr has got a `late_name` */

	/* `data` is set for a feature that is present, even if empty. */
	struct span features[FEATURE_BITS];
	size_t features_size;
	struct span auxtrace_info; /* the body of that record, once it has been read */
	struct buf split_record;   /* simpleperf spreads a large record over several */

	/* From the features. Strings are "" when absent. */
	const char *hostname;
	const char *os_release;
	const char *arch_name;
	const char *cpuid;
	enum arch arch;
	u32 cpu_count;

	/* How far any reader has come, so that a second pass repeats no message. */
	u64 records_read;
	bool read_to_end;

	progress_fn *progress; /* or NULL */
	struct damage_log damage;
	struct arena arena; /* holds all of the above that does not own its memory */
};

/* These take a zeroed recording, with its notifier set. Close it whatever they return. */
int recording_open(struct recording *recording, const char *path, bool raw, struct error *err);
int recording_open_fd(struct recording *recording, int fd, const char *name, bool raw,
		      struct error *err);
void recording_close(struct recording *recording);

static inline bool recording_is_big_endian(const struct recording *recording)
{
	return recording->swap != HOST_IS_BIG_ENDIAN;
}

/* The byte order of the recorded machine's memory, which a converted recording does not share. */
bool recording_memory_is_big_endian(const struct recording *recording);

static inline bool recording_is_streamed(const struct recording *recording)
{
	return !recording->files.items[0].input.seekable;
}

static inline const char *recording_file_name(const struct recording *recording, size_t file)
{
	return recording->files.items[file].input.name;
}

static ALWAYS_INLINE const struct event_id *recording_find_id(const struct recording *recording,
							      u64 id)
{
	return idmap_get(&recording->ids, id);
}

/* Whether the samples of any event have one of these parts. */
static inline bool recording_samples(const struct recording *recording, u64 parts)
{
	vec_for_each(attr, &recording->attrs)
		if (attr_samples(*attr, parts))
			return true;
	return false;
}

/* Whether a file at `path`, existing or not, would be part of a directory recording to perf. */
bool recording_claims_path(const struct recording *recording, const char *path);

/* Makes a streamed recording seekable, if no more than its prelude has been read. */
int recording_spool(struct recording *recording, struct error *err);

/* Lists the fields of a feature. False if it is absent or does not have perf's layout. */
bool recording_feature_fields(const struct recording *recording, enum feature feature,
			      struct field_list *fields);

/* Renames an event or, if records that bear its name are under way, sets its `late_name`. */
int recording_name_event(struct recording *recording, struct event_attr *attr, struct span name,
			 struct error *err);

/* For the code that reads headers and records. */
int recording_add_attr(struct recording *recording, struct span raw, struct span ids,
		       struct error *err);
int recording_set_feature(struct recording *recording, enum feature feature, struct span content,
			  struct error *err);
int recording_name_by_config(struct recording *recording, u64 config, struct span name,
			     struct error *err);

/* Takes in what a record says about the recording. `trailer` is TRACING_DATA's payload. */
int recording_absorb(struct recording *recording, const struct ptd_record *record,
		     struct span trailer, struct error *err);

#endif
