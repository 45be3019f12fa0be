// SPDX-License-Identifier: GPL-2.0-only
/* Whatever inject makes of a recording, damaged or not, must read back without damage. */
#include "cli/message.h"
#include "harness.h"

#define UNWOUND " --convert-callchain --symfs testdata/stacks/frames/symfs"

static const char *const forms[] = {
	"--container file",
	"--container pipe",
	("--container file" UNWOUND),
	("--container pipe" UNWOUND),
};

static const char *const changes[] = {
	"--decompress",
	"-z",
	"--byte-order big",
	"--byte-order little -z",
	"--probes testdata/synthetic/flow-stub/tracefs",
	"--time 20%-70%",
	"--cpu 0",
	"--itrace=wo --strip --symfs testdata/synthetic/flow-stub/symfs",
	"--itrace=bi100igl --symfs testdata/synthetic/flow-stub/symfs",
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const char *change = choose(&in, changes);
	const char *form = choose(&in, forms);

	put_file("in", cursor_rest(&in));

	int status = run("inject -j1 @in -o @copy %s %s", form, change);

	if (status == EXIT_OK || status == EXIT_DAMAGED)
		require(run("info @copy -o @out") == EXIT_OK);
	return 0;
}
