/* SPDX-License-Identifier: GPL-2.0-only */
/* synth writes large synthetic recordings. It shares no format code with ptdump. */
#include <stdlib.h>

#include "synth.h"

static const struct kind {
	const char *name;
	void (*write)(void);
	const char *help;
} kinds[] = {
	{ "probes", write_probes, "hits of six ptwrite probes, and the program's own PTWRITEs" },
	{ "pebs", write_pebs, "PEBS records of four events, through Intel PT" },
	{ "samples", write_samples, "ordinary samples with call chains" },
	{ "flow", write_flow,
	  "the branches of one run of PROGRAM, replayed as --threads processes" },
};

/* Each has one of `text`, `number`, `rate` and `flag`. */
static const struct setting {
	const char *name, *help;
	const char **text;
	u64 *number;
	double *rate;
	bool *flag;
} settings[] = {
	{ "-o", "the recording (perf.data); - is standard output", .text = &options.output },
	{ "--notes", "the folder for tracefs/ and the truth", .text = &options.notes },
	{ "--truth", "write truth.jsonl and words.txt there", .flag = &options.truth },
	{ "--pipe", "pipe format, as standard output always is", .flag = &options.pipe },
	{ "--size", "bytes, with K, M or G (1M); not for flow", .number = &options.size },
	{ "--seed", "of the random values (1)", .number = &options.seed },
	{ "--cpus", "(3)", .number = &options.cpus },
	{ "--threads", "(5)", .number = &options.threads },
	{ "--mappings", "further mappings in the first process", .number = &options.mappings },
	{ "--per-thread", "a buffer for each thread", .flag = &options.per_thread },
	{ "--no-rounds", "no FINISHED_ROUND", .flag = &options.no_rounds },
	{ "--no-mtc", "no MTC packets", .flag = &options.no_mtc },
	{ "--no-cyc", "probes: no CYC packets", .flag = &options.no_cyc },
	{ "--no-fup", "probes: no FUP after a word", .flag = &options.no_fup },
	{ "--preempt", "probes: share of hits that are preempted", .rate = &options.preempt },
	{ "--migrate", "probes: share that end on another CPU", .rate = &options.migrate },
	{ "--signal", "probes: share with a handler's hit inside", .rate = &options.signal },
	{ "--overflow", "probes: share that meet an overflow", .rate = &options.overflow },
	{ "--truncate", "probes: share that meet a full buffer", .rate = &options.truncate },
	{ "--steps", "flow: stop after this many instructions", .number = &options.steps },
	{ "--skip", "flow: microseconds to run unseen per 10,000 steps", .number = &options.skip },
	{ "--interrupt", "flow: share of branches that one precedes", .rate = &options.interrupt },
	{ "--long-tnt", "flow: up to 47 outcomes in a packet", .flag = &options.long_tnt },
	{ "--deferred-tips", "flow: a TIP waits for its TNT", .flag = &options.deferred_tips },
	{ "--no-retcomp", "flow: a TIP for every return", .flag = &options.no_retcomp },
};

static _Noreturn void usage(int status)
{
	FILE *out = status ? stderr : stdout;

	fputs("usage: synth KIND [OPTION...] [-- PROGRAM [ARG...]]\n\n", out);
	for (const struct kind *k = kinds; k < kinds + ARRAY_SIZE(kinds); k++)
		fprintf(out, "  %-22s%s\n", k->name, k->help);
	fputc('\n', out);
	for (const struct setting *s = settings; s < settings + ARRAY_SIZE(settings); s++) {
		const char *value = s->text ? "PATH" : s->number ? "N" : s->rate ? "RATE" : "";

		fprintf(out, "  %s %-*s%s\n", s->name, 21 - (int)strlen(s->name), value, s->help);
	}
	exit(status);
}

static bool parse_number(const char *text, u64 *number)
{
	static const char units[] = "KMG";
	char *end;

	*number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (unit)
		*number <<= 10 * (unit - units + 1);
	return *text >= '0' && *text <= '9' && !end[unit != NULL];
}

static bool parse_value(const struct setting *s, const char *text)
{
	char *end;

	if (s->number)
		return parse_number(text, s->number);
	if (s->text) {
		*s->text = text;
		return true;
	}
	*s->rate = strtod(text, &end);
	return end > text && !*end && *s->rate >= 0 && *s->rate <= 1;
}

/* Returns the next argument. */
static char **parse_option(char **arg)
{
	for (const struct setting *s = settings; s < settings + ARRAY_SIZE(settings); s++) {
		if (strcmp(*arg, s->name) != 0)
			continue;
		if (s->flag) {
			*s->flag = true;
			return arg + 1;
		}
		if (!arg[1] || !parse_value(s, arg[1]))
			die("%s needs a valid value", s->name);
		return arg + 2;
	}
	usage(strcmp(*arg, "--help") ? 2 : 0);
}

int main(int argc, char **argv)
{
	options = (struct options){
		.output = "perf.data", .size = MIB, .seed = 1, .cpus = 3, .threads = 5
	};
	if (argc < 2)
		usage(2);

	char **arg = argv + 1 + (argv[1][0] != '-');

	while (*arg && strcmp(*arg, "--") != 0)
		arg = parse_option(arg);
	options.program = *arg ? arg + 1 : arg;
	options.pipe |= !strcmp(options.output, "-");
	if (!options.cpus || !options.threads)
		die("there must be a CPU and a thread");
	if (options.truth && !options.notes)
		die("--truth needs --notes");

	for (const struct kind *k = kinds; k < kinds + ARRAY_SIZE(kinds); k++) {
		if (!strcmp(argv[1], k->name)) {
			k->write();
			return 0;
		}
	}
	usage(2);
}
