// SPDX-License-Identifier: GPL-2.0-only
#include "cli/perf_commands.h"

#include <string.h>

#include "base/span.h"

#define RECORD_FIRST "record with perf, and use "
#define NOTHING "ptdump has nothing like it, so use perf"

static const struct {
	const char *name;
	const char *advice;
} perf_commands[] = {
	{ "annotate", "the nearest is ptdump report --sort srcline" },
	{ "archive", "the nearest is ptdump buildid-list, which names the binaries to copy" },
	{ "bench", NOTHING },
	{ "buildid-cache", "the nearest is ptdump buildid-list; ptdump only reads the cache" },
	{ "c2c", "the nearest is ptdump report --sort mem,addr" },
	{ "check", "the nearest is ptdump --version" },
	{ "config", NOTHING },
	{ "daemon", NOTHING },
	{ "data", "the nearest is ptdump script --format jsonl" },
	{ "diff", "the nearest is ptdump report --baseline FILE" },
	{ "ftrace", RECORD_FIRST "ptdump calls" },
	{ "iostat", NOTHING },
	{ "kallsyms", "the nearest is ptdump probe -k VMLINUX -F" },
	{ "kmem", "the nearest is ptdump report --sort call_site --weight bytes_alloc" },
	{ "kvm", "the nearest is ptdump calls --pair kvm:kvm_exit,kvm:kvm_entry" },
	{ "kwork", "the nearest is ptdump calls --pair ENTRY,EXIT" },
	{ "list", "the nearest is ptdump evlist, for the events of a recording" },
	{ "lock", "the nearest is ptdump calls --pair lock:contention_begin,lock:contention_end" },
	{ "mem", "the nearest is ptdump report --sort mem" },
	{ "record", RECORD_FIRST "ptdump report or ptdump script" },
	{ "sched", "the nearest is ptdump report --off-cpu" },
	{ "stat", "the nearest is ptdump info, which counts a recording's samples" },
	{ "test", NOTHING },
	{ "timechart", "the nearest is ptdump export --to trace-json" },
	{ "top", RECORD_FIRST "ptdump report" },
	{ "trace", "record raw_syscalls with perf, and use ptdump calls" },
};

const char *perf_command_advice(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++)
		if (!strcmp(name, perf_commands[i].name))
			return perf_commands[i].advice;
	return NULL;
}

bool is_option_of_perf_itself(const char *word)
{
	static const char *const options[] = { "--buildid-dir", "--debug",     "--debug-file",
					       "--debugfs-dir", "--exec-path", "--html-path",
					       "--list-cmds",	"--list-opts", "--paginate" };
	struct span rest = span_of(word), name = span_take_until(&rest, "=");

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (span_equals(name, options[i]))
			return true;
	return false;
}
