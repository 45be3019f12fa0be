// SPDX-License-Identifier: GPL-2.0-only
/* The command line of ptdump probe. */
#include <getopt.h>

#include "cli/probe_command.h"
#include "cli/suggest.h"

#define HELP_COLUMN 26

#define usage_error(c, ...) error_fail(&(c)->err, PTD_E_ARGUMENT, __VA_ARGS__)

/* clang-format off */
const struct probe_option probe_options[] = {
	{ "funcs", 'F', "[PATTERN]", "list the functions" },
	{ "vars", 'V', "PLACE", "list the variables that can be read there" },
	{ "line", 'L', "RANGE", "list the lines that can be probed" },
	{ "markers", PROBE_OPT_MARKERS, "[PATTERN]", "list the SDT markers" },
	{ "definition", 'D', "PROBE", "print the tracefs lines for a probe" },
	{ "add", 'a', "PROBE", "install a probe, or a tracefs line (the default)" },
	{ "del", 'd', "[GROUP:]EVENT", "remove probes; * and ? are wildcards" },
	{ "list", 'l', "[PATTERN]", "print the installed probes" },
	{ "check", PROBE_OPT_CHECK, "LINE", "validate a tracefs line and print it normalized" },
	{ "save", PROBE_OPT_SAVE, "FILE", "write ids, formats and definitions, for --probes" },
	{ "exec", 'x', "ELF", "probe this program or library" },
	{ "vmlinux", 'k', "ELF", "probe the kernel that this file describes" },
	{ "source", 's', "DIR", "look for the source files of -L there" },
	{ "ptwrite", PROBE_OPT_PTWRITE, NULL, "make ptwrite probes; in a list, say what they can take" },
	{ "arch", PROBE_OPT_ARCH, "NAME", "whose registers a line names: x86_64, arm64 or s390x" },
	{ "tracefs", PROBE_OPT_TRACEFS, "DIR", "use this in place of the mounted tracefs" },
	{ "output", 'o', "FILE", "write the results there" },
	{ "help", 'h', NULL, "print this help" },
	{ 0 },
};
/* clang-format on */

static const char syntax_help[] =
	"\n"
	"PROBE is [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]...\n"
	"  PLACE  FUNCTION[@FILE][+OFFSET|:LINE|%return], FILE:LINE, 0xOFFSET or %sdt_PROVIDER:NAME\n"
	"  VALUE  var, ptr->member, arr[1], $params, $vars, $retval, %REG or +OFF(%REG)\n"
	"RANGE is FUNCTION[@FILE] or FILE, then [:FIRST[-LAST|+COUNT]]\n"
	"\n"
	"Examples:\n"
	"  ptdump probe -x ./app -F 'wo*'\n"
	"  ptdump probe -x ./app -V work --ptwrite\n"
	"  ptdump probe -x ./app -D 'work count it->id name:string'\n"
	"  ptdump probe -x ./app --add 'work count' --add 'work%return $retval'\n"
	"  ptdump probe -x ./app --ptwrite --add 'work count' --save probes.txt\n"
	"  ptdump probe --check 'ptw:app/req ./app:0x1170 fd=%di:s32'\n"
	"  ptdump probe --del 'probe_app:*'\n";

static bool has_letter(const struct probe_option *option)
{
	return option->key < PROBE_OPT_CHECK;
}

static bool is_optional(const struct probe_option *option)
{
	return option->value && option->value[strlen(option->value) - 1] == ']';
}

void probe_print_help(struct buf *out)
{
	buf_puts(out, "usage: ptdump probe [OPTION...] [PROBE...]\n"
		      "Find what to probe; write, check, install and save probe definitions.\n\n");
	for (const struct probe_option *option = probe_options; option->name; option++) {
		size_t start = out->size;

		if (has_letter(option))
			buf_printf(out, "  -%c, ", option->key);
		else
			buf_puts(out, "      ");
		buf_printf(out, "--%s %s ", option->name, option->value ? option->value : "");
		buf_fill(out, ' ', HELP_COLUMN - MIN(out->size - start, HELP_COLUMN));
		buf_printf(out, "%s\n", option->help);
	}
	buf_puts(out, syntax_help);
}

struct probe_action *probe_find_action(const struct probe_command *c, int key)
{
	for (size_t i = c->actions.count; i--;)
		if (c->actions.items[i].key == key)
			return &c->actions.items[i];
	return NULL;
}

/* The text may have been pasted from a file, with its byte-order mark and line ending. */
static int set_text(struct probe_command *c, struct probe_action *action, const char *text)
{
	action->text = span_copy(c->resolver.parser.arena, span_trim_input(span_of(text)));
	return action->text ? 0 : error_nomem(&c->err);
}

static int add_action(struct probe_command *c, int key, const char *text)
{
	if (!vec_push(&c->actions, (struct probe_action){ .key = key }))
		return error_nomem(&c->err);
	return text ? set_text(c, vec_last(&c->actions), text) : 0;
}

static int refuse_option(struct probe_command *c, const char *word)
{
	struct suggestion suggestion = suggestion_for(word + strspn(word, "-"));

	for (const struct probe_option *option = probe_options; option->name && !optopt; option++)
		suggestion_consider(&suggestion, option->name);
	if (suggestion.best)
		return usage_error(c, "unknown option %s; did you mean --%s?", word,
				   suggestion.best);
	return usage_error(c, "unknown option %s: see ptdump probe --help", word);
}

static int take_option(struct probe_command *c, int key, const char *word)
{
	switch (key) {
	case 'x':
	case 'k':
		if (c->elf)
			return usage_error(c, "give only one -x or -k");
		c->elf = optarg;
		c->is_kernel = key == 'k';
		return 0;
	case 's':
		c->source_directory = optarg;
		return 0;
	case 'o':
		c->output = optarg;
		return 0;
	case 'h':
		c->wants_help = true;
		return 0;
	case PROBE_OPT_SAVE:
		c->save = optarg;
		return 0;
	case PROBE_OPT_PTWRITE:
		c->resolver.ptwrite = true;
		return 0;
	case PROBE_OPT_TRACEFS:
		c->tracefs = optarg;
		return 0;
	case PROBE_OPT_ARCH:
		c->arch = arch_from_name(optarg);
		if (!arch_has_probe_registers(c->arch))
			return usage_error(c, "--arch is x86_64, arm64 or s390x, not '%s'", optarg);
		return 0;
	case ':':
		return usage_error(c, "%s needs a value", word);
	case '?':
		return refuse_option(c, word);
	default:
		return add_action(c, key, optarg);
	}
}

static int take_options(struct probe_command *c, int argc, char **argv)
{
	struct option long_options[ARRAY_SIZE(probe_options)] = { 0 };
	char letters[2 * ARRAY_SIZE(probe_options)] = ":", *end = letters + 1;
	int key, result = 0;

	for (size_t i = 0; probe_options[i].name; i++) {
		const struct probe_option *option = &probe_options[i];
		int kind = is_optional(option) ? optional_argument
			   : option->value     ? required_argument
					       : no_argument;

		long_options[i] = (struct option){ option->name, kind, NULL, option->key };
		if (has_letter(option))
			*end++ = (char)option->key;
		if (has_letter(option) && kind == required_argument)
			*end++ = ':';
	}
	optind = 0;
	while (!result && (key = getopt_long(argc, argv, letters, long_options, NULL)) != -1)
		result = take_option(c, key, argv[optind - 1]);
	return result;
}

/* A word on its own is a list's pattern. It is a probe to add only if nothing else is asked for. */
static int take_words(struct probe_command *c, int count, char **words)
{
	int result = 0;

	vec_for_each(action, &c->actions)
		if (count == 1 && !action->text)
			return set_text(c, action, words[0]);
	vec_for_each(action, &c->actions)
		if (count && action->key != 'a')
			return usage_error(
				c, "unexpected '%s': put quotes around a probe and its arguments",
				words[0]);
	for (int i = 0; !result && i < count; i++)
		result = add_action(c, 'a', words[i]);
	return result;
}

int probe_parse_options(struct probe_command *c, int argc, char **argv)
{
	int result = take_options(c, argc, argv);

	if (!result)
		result = take_words(c, argc - optind, argv + optind);
	if (!result && !c->actions.count && !c->save && !c->wants_help)
		return usage_error(
			c,
			"give -F, -V, -L, --markers, -D, --add, --del, --list, --check or --save: see ptdump probe --help");
	return result;
}
