/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the files of a binary are looked for; docs/symbols.md gives the order. */
#ifndef PTD_SYMBOLS_SEARCH_H
#define PTD_SYMBOLS_SEARCH_H

#include <limits.h>
#include <time.h>

#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/running.h"

/* A file's time, in the unit of `ended` below. */
static inline s64 nsec_of(struct timespec time)
{
	return (s64)time.tv_sec * (s64)NSEC_PER_SEC + time.tv_nsec;
}

#define DELETED " (deleted)" /* the kernel puts it after the path of a removed file */
#define PERF_MAP_PATH "/tmp/perf-%d.map"

/* The same for all binaries of a recording. Any pointer may be NULL. */
struct search_config {
	const char *symfs;
	const char *kallsyms;
	const char *kcore_dir;
	const char *vmlinux;
	const char *cache;
	const char *cache_root; /* `symfs`, if the cache lies inside it */
	const char *release;
	const char *machine;
	bool sees_recorded_files; /* it was made on this host, and there is no symfs */
	s64 ended; /* when the recording was last written, in ns since 1970; or zero */
	struct debuginfod *servers;
	atomic_bool *out_of_memory;
};

enum build_id_source {
	ID_OF_MAPPING,
	ID_OF_PATH,	   /* perf read it from the path when the recording ended */
	ID_ONE_OF_SEVERAL, /* that perf read from the path, in different containers */
};

/* The first mapping of a file that can run. Zeroed if there is none. */
struct code_mapping {
	u64 start;
	u64 size;
	u64 pgoff;
	u32 pid;
};

struct file_search {
	struct search_config config;
	const char *path;	  /* as recorded */
	struct build_id build_id; /* as recorded; removed once it proves to be another file's */
	enum build_id_source id_source;
	struct file_inode inode;
	struct code_mapping mapping;
	bool may_be_packed;
	const char *problem; /* the most telling reason so far why a file was no use */
	char process_root[PROCESS_ROOT_SIZE]; /* if the image was found there; else empty */
	char found[PATH_MAX];		      /* the file last opened; empty if it has no path */
};

enum debug_need {
	NEED_SYMBOLS, /* more than the image has */
	NEED_DWARF,
};

/* These return false, and leave ELF_FILE_NONE, if no file matches. */
bool search_image(struct file_search *search, struct elf_file *file);
bool search_vdso(struct file_search *search, struct elf_file *file);
bool search_vmlinux(struct file_search *search, struct elf_file *file);
bool search_debug_file(struct file_search *search, const struct elf_file *image,
		       enum debug_need need, struct elf_file *file);

/* The same where the image is missing. The file's segments get the offsets of the image's. */
bool search_debug_file_alone(struct file_search *search, enum debug_need need,
			     struct elf_file *file);

/* Gives the offset that `segment` has if it is what was mapped, with pages of any usual size. */
bool segment_fits_mapping(const struct elf_file *file, const struct segment *segment,
			  const struct code_mapping *mapping, u64 *offset);

/* A file that debug information names, by `path` or `id` or both. The other may be NULL. */
bool search_linked_file(struct file_search *search, const char *path, const struct build_id *id,
			struct elf_file *file);

/* The debug file of the program at `path` on this machine. False if there is none. */
bool open_local_debug_file(const char *path, const struct elf_file *image, struct elf_file *file);

/* Whether `path` and the recorded path lead to one file. */
bool search_is_recorded_file(struct file_search *search, const char *path);

/* These return a descriptor, or -1. */
int search_perf_map(struct file_search *search);
int search_cached_kallsyms(struct file_search *search);

#endif
