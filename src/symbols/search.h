/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the files of a binary are looked for; docs/symbols.md gives the order. */
#ifndef PTD_SYMBOLS_SEARCH_H
#define PTD_SYMBOLS_SEARCH_H

#include <limits.h>

#include "symbols/elf_file.h"

/* The same for all binaries of a recording. Any may be NULL. */
struct search_paths {
	const char *symfs;
	const char *kallsyms;
	const char *kcore_dir;
	const char *cache;
	const char *cache_root; /* `symfs`, if the cache lies inside it */
	const char *release;
	const char *machine;
};

struct search {
	struct search_paths paths;
	const char *path;	  /* as recorded */
	struct build_id build_id; /* as recorded */
	const char *problem;	  /* the most telling reason so far why a file was no use */
	char found[PATH_MAX];	  /* the file last opened; empty if it has no path */
};

/* These return false if no file matches. Otherwise the caller closes it. */
bool search_image(struct search *search, struct elf_file *file);
bool search_vdso(struct search *search, struct elf_file *file);
bool search_vmlinux(struct search *search, struct elf_file *file);
bool search_kcore(struct search *search, struct elf_file *file);
bool search_debug_file(struct search *search, const struct elf_file *image, struct elf_file *file);

/* The debug file of the program at `path` on this machine. False if there is none. */
bool open_local_debug_file(const char *path, const struct elf_file *image, struct elf_file *file);

enum kallsyms_source {
	KALLSYMS_GIVEN,
	KALLSYMS_KCORE_DIR,
	KALLSYMS_RUNNING,
	KALLSYMS_CACHE,
	KALLSYMS_SOURCES,
};

/* These return a descriptor, or -1. */
int search_kallsyms(struct search *search, enum kallsyms_source source);
int search_perf_map(struct search *search);

#endif
