/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary's ELF files, for readers of more than its symbols. Any thread may call these. */
#ifndef PTD_SYMBOLS_BINARY_ELF_H
#define PTD_SYMBOLS_BINARY_ELF_H

#include <limits.h>

#include "symbols/binaries.h"
#include "symbols/elf_file.h"

/* The files have the recorded build id. `.elf` is NULL in one that is missing. */
struct binary_elf {
	struct elf_file image;	   /* the program, library, vDSO or vmlinux */
	struct elf_file debug;	   /* its separate debug file */
	u64 shift;		   /* how far above its addresses a vmlinux was loaded */
	u64 debug_shift;	   /* added to an address in `image`, gives the one in `debug` */
	bool by_address;	   /* positions are addresses, and not file offsets */
	char image_path[PATH_MAX]; /* empty if the file has none */
	char debug_path[PATH_MAX];
};

/*
 * Each call opens handles of its own, since libelf's are not for sharing between threads. False,
 * with nothing to close, if there is neither file. Looking for a debug file may mean a download.
 */
bool binary_elf_open(struct binary *binary, bool with_debug, struct binary_elf *files);
void binary_elf_close(struct binary_elf *files);

/*
 * A file that debug information names: a .dwo, a .dwp or what dwz split off. `path`, or `id`, may
 * be NULL. A relative path starts beside `beside`, which is one of the paths in struct binary_elf,
 * or NULL for the recorded path. False if there is no such file with that id.
 */
bool binary_open_linked(struct binary *binary, const char *path, const char *beside,
			const struct build_id *id, struct elf_file *file);

struct jit_unwinding {
	struct span eh_frame;
	u64 position; /* at which it is addressed */
	bool swap;
};

/* False unless it is a function from a jitdump that has these. They live as long as the set. */
bool binary_jit_unwinding(struct binary *binary, struct jit_unwinding *unwinding);
bool binary_jit_line(struct binary *binary, u64 position, const char **file, u32 *line);

/* Whether it is anonymous code, from a jitdump or not. */
bool binary_is_jit(const struct binary *binary);

/* The first member of what src/symbols/dwarf/ keeps about a binary. */
struct binary_extension {
	void (*free)(struct binary_extension *extension); /* called when the set is freed */
};

/*
 * The first call runs `create`, which may use any function of the binary but this one. Later calls
 * take no lock. NULL if `create` returned that, which means that memory ran out.
 */
struct binary_extension *binary_extension(struct binary *binary,
					  struct binary_extension *(*create)(struct binary *));

#endif
