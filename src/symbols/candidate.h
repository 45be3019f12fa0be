/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens and judges the files that a search tries. Each failure may set the search's problem. */
#ifndef PTD_SYMBOLS_CANDIDATE_H
#define PTD_SYMBOLS_CANDIDATE_H

#include "symbols/search.h"

#define DEBUG_DIR "/usr/lib/debug"

/* These return a descriptor, or -1. The path stays inside `root`, unless that is NULL. */
PRINTF(3) int candidate_at(struct file_search *search, const char *root, const char *format, ...);

#define candidate_in_symfs(search, ...) candidate_at(search, (search)->config.symfs, __VA_ARGS__)

/* DIR/.build-id/ab/cdef...SUFFIX */
int candidate_by_id(struct file_search *search, const char *root, const char *dir,
		    const struct build_id *id, const char *suffix);
int candidate_in_cache(struct file_search *search, const struct build_id *id, const char *suffix);
int candidate_from_server(struct file_search *search, const struct build_id *id,
			  enum debuginfod_file which);

/* Takes `fd`, which may be -1, unless `id` says that it is another build. */
bool candidate_accept(struct file_search *search, int fd, const struct build_id *id,
		      struct elf_file *file);

/* Closes `file`, and returns false. `problem` may be NULL. */
bool candidate_refuse(struct file_search *search, struct elf_file *file, const char *problem);

/* The length of the recorded path without DELETED. */
int search_undeleted_length(const struct file_search *search);

#endif
