// SPDX-License-Identifier: GPL-2.0-only
/* Intel PT packets and their side band, through to probe hits, PEBS records and branches. */
#include "harness.h"

#define PROBES " --probes testdata/synthetic/ptw-hard/tracefs/"
#define CODE \
	" --symfs testdata/synthetic/flow-stub/symfs --probes testdata/synthetic/flow-stub/tracefs"

static const char *const commands[] = {
	"ptwrite" PROBES,
	"ptwrite --format jsonl --slice 2/2" PROBES,
	"ptwrite --format csv --words" PROBES,
	"ptwrite --raw" PROBES,
	"dump --raw --format jsonl",
	"script -F +iregs,+brstack,+addr" CODE,
	"script --format jsonl --fetch %di" CODE,
	"script --format csv --time 20%-70%" CODE,
	"script --itrace=bewop" CODE,
	"script --itrace=cre --engine libipt --format jsonl" CODE,
	"script --itrace=i100igle --format csv" CODE,
	"script --itrace=qbi1us" CODE,
	"calls --itrace=cr" CODE,
	"export --itrace=crwo" CODE,
	"export --itrace=cr --to folded" CODE,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const char *command = choose(&in, commands);

	put_file("in", cursor_rest(&in));
	run_listing(command, "@in");
	return 0;
}
