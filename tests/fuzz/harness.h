/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the fuzz targets share. Most run the command itself, inside the fuzzer's process, so they
 * reach whatever a user can. The first bytes of an input choose the command line.
 */
#ifndef PTD_FUZZ_HARNESS_H
#define PTD_FUZZ_HARNESS_H

#include <stdlib.h>

#include "base/buf.h"
#include "base/cursor.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The command's main(), which the build renames. */
int ptdump_main(int argc, char **argv);

#define require(condition) ((condition) ? (void)0 : fail(#condition))
_Noreturn void fail(const char *what);

/* One of `choices`, by the next byte of a cursor. Add at the end, so that findings keep theirs. */
#define choose(in, choices) ((choices)[cursor_u8(in) % ARRAY_SIZE(choices)])

static inline struct span cursor_rest(struct cursor *in)
{
	size_t size = cursor_left(in);

	return (struct span){ cursor_take(in, size), size };
}

/* Files in the scratch folder. */
void put_file(const char *name, struct span content);
void get_file(const char *name, struct buf *content);

/* Makes a pipe standard input. What does not fit in it is left out. */
void put_stream(struct span content);

/* Returns the exit status. Spaces separate the words; @NAME is in the scratch folder. */
PRINTF(1) int run(const char *format, ...);

/* Runs a command that lists something, and checks that its output is what its format promises. */
void run_listing(const char *command, const char *input);

/* Valid UTF-8, with no control characters but tabs and newlines. */
bool is_safe_text(struct span text);

#endif
