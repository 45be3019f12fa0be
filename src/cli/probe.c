// SPDX-License-Identifier: GPL-2.0-only
#include "cli/probe.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/message.h"
#include "cli/suggest.h"
#include "probe/install.h"
#include "probe/request.h"
#include "probe/resolve.h"
#include "probe/tracefs.h"

static const char help[] =
	"usage: ptdump probe [OPTION...] [PROBE...]\n"
	"Write, check, install and save probe definitions.\n"
	"\n"
	"  -D, --definition PROBE  print the tracefs lines for a probe\n"
	"  -a, --add PROBE         install a probe, or a tracefs line (the default)\n"
	"  -d, --del [GROUP:]EVENT remove probes; * and ? are wildcards\n"
	"  -l, --list [PATTERN]    print the installed probes\n"
	"      --check LINE        validate a tracefs line and print it normalized\n"
	"      --save FILE         write ids, formats and definitions, for --probes\n"
	"\n"
	"  -x, --exec ELF          probe this program or library\n"
	"  -k, --vmlinux ELF       probe the kernel that this file describes\n"
	"      --ptwrite           make ptwrite probes (needs -x)\n"
	"      --arch NAME         whose registers a line names: x86_64, arm64 or s390x\n"
	"      --tracefs DIR       use this in place of the mounted tracefs\n"
	"  -o, --output FILE       write the results there\n"
	"\n"
	"PROBE is [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]...\n"
	"  PLACE  FUNCTION[@FILE][+OFFSET|:LINE|%return], FILE:LINE or 0xOFFSET\n"
	"  VALUE  var, ptr->member, arr[1], $params, $vars, $retval, %REG or +OFF(%REG)\n"
	"\n"
	"Examples:\n"
	"  ptdump probe -x ./app -D 'work count it->id name:string'\n"
	"  ptdump probe -x ./app --add 'work count' --add 'work%return $retval'\n"
	"  ptdump probe -x ./app --ptwrite --add 'work count' --save probes.txt\n"
	"  ptdump probe --check 'ptw:app/req ./app:0x1170 fd=%di:s32'\n"
	"  ptdump probe --del 'probe_app:*'\n";

enum {
	OPT_CHECK = 256,
	OPT_SAVE,
	OPT_PTWRITE,
	OPT_ARCH,
	OPT_TRACEFS,
};

static const struct option long_options[] = {
	{ "definition", required_argument, NULL, 'D' },
	{ "add", required_argument, NULL, 'a' },
	{ "del", required_argument, NULL, 'd' },
	{ "list", optional_argument, NULL, 'l' },
	{ "check", required_argument, NULL, OPT_CHECK },
	{ "save", required_argument, NULL, OPT_SAVE },
	{ "exec", required_argument, NULL, 'x' },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "ptwrite", no_argument, NULL, OPT_PTWRITE },
	{ "arch", required_argument, NULL, OPT_ARCH },
	{ "tracefs", required_argument, NULL, OPT_TRACEFS },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

/* One -D, --add, --del or --check. */
struct probe_action {
	int option;
	const char *text;
};

struct probe_command {
	VEC(struct probe_action) actions;
	const char *list; /* a pattern */
	const char *save;
	const char *output;
	const char *elf;
	const char *tracefs;
	bool is_kernel;
	bool wants_help;
	enum arch arch; /* from --arch */

	struct resolver resolver;
	struct error err;
	struct span faulty_text; /* that resolver.parser.fault is a part of */
	struct buf out;
	char mount[PATH_MAX];
};

#define usage_error(c, ...) error_fail(&(c)->err, PTD_E_ARGUMENT, __VA_ARGS__)

static int add_action(struct probe_command *c, int option, const char *text)
{
	return vec_push(&c->actions, (struct probe_action){ option, text }) ? 0
									    : error_nomem(&c->err);
}

static bool has_action(const struct probe_command *c, int option)
{
	vec_for_each(action, &c->actions)
		if (action->option == option)
			return true;
	return false;
}

static int refuse_option(struct probe_command *c, const char *word)
{
	struct suggestion suggestion = suggestion_for(word + strspn(word, "-"));

	for (const struct option *option = long_options; option->name && !optopt; option++)
		suggestion_consider(&suggestion, option->name);
	if (suggestion.best)
		return usage_error(c, "unknown option %s; did you mean --%s?", word,
				   suggestion.best);
	return usage_error(c, "unknown option %s: see ptdump probe --help", word);
}

static int take_option(struct probe_command *c, int option, const char *word)
{
	switch (option) {
	case 'x':
	case 'k':
		if (c->elf)
			return usage_error(c, "give only one -x or -k");
		c->elf = optarg;
		c->is_kernel = option == 'k';
		return 0;
	case 'l':
		c->list = optarg ? optarg : "*";
		return 0;
	case 'o':
		c->output = optarg;
		return 0;
	case 'h':
		c->wants_help = true;
		return 0;
	case OPT_SAVE:
		c->save = optarg;
		return 0;
	case OPT_PTWRITE:
		c->resolver.ptwrite = true;
		return 0;
	case OPT_TRACEFS:
		c->tracefs = optarg;
		return 0;
	case OPT_ARCH:
		c->arch = arch_from_name(optarg);
		if (!arch_has_probe_registers(c->arch))
			return usage_error(c, "--arch is x86_64, arm64 or s390x, not '%s'", optarg);
		return 0;
	case ':':
		return usage_error(c, "%s needs a value", word);
	case '?':
		return refuse_option(c, word);
	default:
		return add_action(c, option, optarg);
	}
}

static int parse_options(struct probe_command *c, int argc, char **argv)
{
	int option, result = 0;

	optind = 0;
	while (!result &&
	       (option = getopt_long(argc, argv, ":D:a:d:lx:k:o:h", long_options, NULL)) != -1)
		result = take_option(c, option, argv[optind - 1]);
	if (c->list && optind == argc - 1)
		c->list = argv[optind++];

	/* A word on its own must never install anything when the user only asked to look. */
	bool only_looks = c->list || has_action(c, 'D') || has_action(c, OPT_CHECK);

	if (!result && optind < argc && (only_looks || has_action(c, 'd')))
		return usage_error(c,
				   "unexpected '%s': put quotes around a probe and its arguments",
				   argv[optind]);
	while (!result && optind < argc)
		result = add_action(c, 'a', argv[optind++]);
	if (!result && !c->actions.count && !c->list && !c->save && !c->wants_help)
		return usage_error(
			c,
			"give -D, --add, --del, --list, --check or --save: see ptdump probe --help");
	return result;
}

/* A ptwrite probe is for x86-64 wherever its line is checked. */
static enum arch arch_for(const struct probe_command *c, struct span line)
{
	enum arch arch = c->resolver.program ? c->resolver.program->arch : c->arch;
	struct utsname host;

	if (!c->resolver.program && arch == ARCH_UNKNOWN && !span_take_prefix(&line, "ptw") &&
	    !uname(&host))
		arch = arch_from_name(host.machine);
	return arch_has_probe_registers(arch) ? arch : ARCH_UNKNOWN;
}

static int resolve(struct probe_command *c, const struct probe_action *action)
{
	struct resolver *r = &c->resolver;
	struct span text = span_trim(span_of(action->text));
	bool is_line = action->option == OPT_CHECK || is_definition_line(text);

	r->parser.arch = arch_for(c, text);
	r->installing = action->option == 'a';

	int result = is_line ? resolve_line(r, text) : resolve_request(r, text);

	if (result)
		c->faulty_text = text;
	else if (is_line && r->ptwrite && vec_last(&r->defs)->kind != PROBE_PTWRITE)
		return usage_error(c, "with --ptwrite, a tracefs line must start with ptw:");
	return result;
}

static void print_definition(struct probe_command *c, const struct probe_def *def)
{
	struct buf line = { 0 };

	probe_def_print(&line, def);
	buf_escape_text(&c->out, line.data, line.size);
	buf_putc(&c->out, '\n');
	c->out.failed |= line.failed;
	buf_free(&line);
}

static int print_definitions(struct probe_command *c)
{
	vec_for_each(action, &c->actions) {
		int result = action->option == 'D' || action->option == OPT_CHECK
				     ? resolve(c, action)
				     : 0;

		if (result)
			return result;
	}
	vec_for_each(def, &c->resolver.defs)
		print_definition(c, def);
	c->resolver.defs.count = 0;
	return 0;
}

static int find_tracefs(struct probe_command *c)
{
	if (c->tracefs)
		return 0;
	c->tracefs = c->mount;
	return tracefs_find(c->mount, sizeof(c->mount), &c->err);
}

static int load_installed(struct probe_command *c, struct probe_set *set)
{
	int result = find_tracefs(c);

	return result ? result : probe_set_load(set, c->tracefs, &c->err);
}

static bool matches(const struct probe *probe, const char *pattern)
{
	char with_colon[PATH_MAX];

	snprintf(with_colon, sizeof(with_colon), "%s", pattern);

	char *separator = strpbrk(with_colon, ":/");

	if (separator)
		*separator = ':';
	return probe->sites && !fnmatch(with_colon, separator ? probe->full_name : probe->name, 0);
}

static int remove_probes(struct probe_command *c, const char *pattern)
{
	struct probe_set set = { 0 };
	int result = load_installed(c, &set);
	bool found = false;

	vec_for_each(probe, &set.probes) {
		if (result || !matches(*probe, pattern))
			continue;
		found = true;
		result = probe_uninstall(c->tracefs, *probe, &c->err);
		if (!result)
			message("removed %s", (*probe)->full_name);
	}
	probe_set_free(&set);
	return result || found ? result
			       : error_fail(&c->err, PTD_E_ABSENT, "no probe matches %s", pattern);
}

static void print_record_command(struct probe_command *c)
{
	const struct probe_def *ptwrite = NULL, *previous = NULL;

	buf_puts(&c->out, "\nRecord with:\n  perf record");
	vec_for_each(def, &c->resolver.defs) {
		if (def->kind == PROBE_PTWRITE)
			ptwrite = def;
		else if (!previous || strcmp(def->event, previous->event) != 0 ||
			 strcmp(def->group, previous->group) != 0)
			buf_printf(&c->out, " -e %s:%s", def->group, def->event);
		previous = def;
	}
	buf_puts(&c->out,
		 ptwrite ? " -e intel_pt/ptw=1,fup_on_ptw=1/u -- COMMAND\n" : " -- COMMAND\n");
	if (ptwrite && !c->save)
		buf_puts(&c->out, "To decode it later or elsewhere, keep the definitions:\n"
				  "  ptdump probe --save probes.txt\n");
}

static int install(struct probe_command *c)
{
	const struct resolver *r = &c->resolver;
	int result = find_tracefs(c);

	if (!result)
		result = probes_install(c->tracefs, r->defs.items, r->defs.count, &c->err);
	if (result)
		return result;
	vec_for_each(def, &r->defs)
		print_definition(c, def);
	print_record_command(c);
	return 0;
}

/* Nothing changes unless every probe resolves; removals go first, so that one can be replaced. */
static int change_probes(struct probe_command *c)
{
	int result = 0;

	vec_for_each(action, &c->actions)
		if (!result && action->option == 'a')
			result = resolve(c, action);
	vec_for_each(action, &c->actions)
		if (!result && action->option == 'd')
			result = remove_probes(c, action->text);
	return result || !c->resolver.defs.count ? result : install(c);
}

static int write_out(struct probe_command *c, const char *path, const struct buf *text)
{
	if (text->failed)
		return error_nomem(&c->err);

	bool is_stdout = !path || !strcmp(path, "-");
	int fd = is_stdout ? STDOUT_FILENO
			   : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int result = 0;

	if (fd < 0 || !write_all(fd, text->data, text->size))
		result = error_errno(&c->err, "cannot write %s", is_stdout ? "the output" : path);
	if (fd >= 0 && !is_stdout && close(fd) && !result)
		result = error_errno(&c->err, "cannot write %s", path);
	return result;
}

static int report_probes(struct probe_command *c)
{
	struct probe_set set = { 0 };
	struct buf saved = { 0 };
	int result = load_installed(c, &set);

	vec_for_each(probe, &set.probes)
		if (c->list && matches(*probe, c->list))
			for (const struct probe_site *site = (*probe)->sites; site;
			     site = site->next)
				print_definition(c, &site->def);
	if (!result && c->save) {
		if (!set.probes.count)
			message("%s has no probes to save", c->tracefs);
		probe_set_save(&set, &saved);
		result = write_out(c, c->save, &saved);
	}
	buf_free(&saved);
	probe_set_free(&set);
	return result;
}

static int run(struct probe_command *c)
{
	struct program program;
	int result = c->elf ? program_open(&program, c->elf, c->is_kernel, &c->err) : 0;

	if (result)
		return result;
	c->resolver.program = c->elf ? &program : NULL;
	result = print_definitions(c);
	if (!result)
		result = change_probes(c);
	if (!result && (c->list || c->save))
		result = report_probes(c);
	c->resolver.program = NULL;
	if (c->elf)
		program_close(&program);
	return result;
}

/* Repeats the text, with carets under the part to blame. */
static void point_at_fault(struct span text, struct span fault)
{
	struct buf lines = { 0 };
	size_t before = (size_t)(fault.data - text.data);

	buf_puts(&lines, "  ");
	buf_escape_text(&lines, text.data, before);

	size_t column = lines.size;

	buf_escape_text(&lines, fault.data, text.size - before);
	buf_putc(&lines, '\n');
	buf_fill(&lines, ' ', column);
	buf_fill(&lines, '^', MAX(fault.size, 1));
	fprintf(stderr, "%s\n", buf_string(&lines));
	buf_free(&lines);
}

int cmd_probe(int argc, char **argv)
{
	struct arena arena = { 0 };
	struct probe_command c = {
		.resolver = { .parser = { .arena = &arena, .err = &c.err },
			      .notifier = { .fn = print_notice } },
	};
	int result = parse_options(&c, argc, argv);

	if (!result && c.wants_help)
		buf_puts(&c.out, help);
	else if (!result)
		result = run(&c);
	if (!result)
		result = write_out(&c, c.output, &c.out);
	if (result)
		message("%s", c.err.message);
	if (result == PTD_E_ARGUMENT && c.faulty_text.size && c.resolver.parser.fault.data)
		point_at_fault(c.faulty_text, c.resolver.parser.fault);
	buf_free(&c.out);
	vec_free(&c.resolver.defs);
	vec_free(&c.actions);
	arena_free(&arena);
	return exit_status_for(result);
}
