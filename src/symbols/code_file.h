/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that holds a binary's code, readable by many threads at once. */
#ifndef PTD_SYMBOLS_CODE_FILE_H
#define PTD_SYMBOLS_CODE_FILE_H

#include <stdatomic.h>
#include <sys/stat.h>

#include "symbols/elf_file.h"

/* A zeroed one has no bytes. */
struct code_file {
	char *path;
	int fd; /* -1 if each read has to open `path` */
	dev_t device;
	ino_t inode;
	u64 size;
	bool by_address;
	u64 shift;
	struct segment *segments;
	size_t segment_count;
};

/*
 * Positions are file offsets until segments are set. `kept` counts the descriptors that stay
 * open, of which there is a limit. False on failure.
 */
bool code_file_open(struct code_file *code, const struct elf_file *file, const char *path,
		    atomic_uint *kept);

/* Makes positions addresses, `shift` bytes above those of `file`, which loses its segments. */
void code_file_take_segments(struct code_file *code, struct elf_file *file, u64 shift);

size_t code_file_read(const struct code_file *code, u64 position, void *bytes, size_t size);
void code_file_close(struct code_file *code);

#endif
