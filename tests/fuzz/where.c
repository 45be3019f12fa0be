// SPDX-License-Identifier: GPL-2.0-only
/* What users type to choose events: a condition, or lists of names. */
#include <unistd.h>

#include "cli/message.h"
#include "harness.h"

#define X86 "testdata/recorded/x86_64/"

static const struct {
	const char *option, *recording;
} uses[] = {
	{ "--where", X86 "uprobe-types.data" },
	{ "--where", "testdata/synthetic/pebs-thread/perf.data" },
	{ "--event", X86 "breakpoint.data" },
	{ "--symbols", X86 "breakpoint.data" },
};

/* The text is one word whatever it holds, so run() cannot take it. */
static int list(const char *recording, const char *option, const char *text)
{
	const char *words[] = { "ptdump",  "script",	"-j1",	   "--format", "parquet",
				"-o",	   "/dev/null", "--symfs", "testdata", "-i",
				recording, option,	text,	   NULL };

	optind = 0;
	return ptdump_main(ARRAY_SIZE(words) - 1, (char **)words);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const size_t use = cursor_u8(&in) % ARRAY_SIZE(uses);
	const struct span rest = cursor_rest(&in);
	char *text = strndup(rest.size ? (const char *)rest.data : "", rest.size);

	/* That would read whatever file the fuzzer names. */
	if (!strstr(text, "file://")) {
		int status = list(uses[use].recording, uses[use].option, text);

		require(status == EXIT_OK || status == EXIT_USAGE);
	}
	free(text);
	return 0;
}
