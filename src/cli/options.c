// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses a command line against option_table. It does not use getopt_long(), which has neither
 * perf's --no-NAME nor a way to keep an abbreviation's meaning when an option is added.
 */
#include "cli/options.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "cli/header.h"
#include "cli/help.h"
#include "cli/idle_options.h"
#include "cli/message.h"
#include "cli/option_table.h"
#include "cli/suggest.h"

#define DEFAULT_INPUT "perf.data"

/* Not an exit status: parsing goes on. */
#define CARRY_ON (-1)

#define usage_error(...) (message(__VA_ARGS__), EXIT_USAGE)

struct command_line {
	const struct command *command;
	struct options *options;
	char **next; /* the words that are left, up to a NULL */
};

static int out_of_memory(void)
{
	message("%s", strerror(ENOMEM));
	return EXIT_FAILED;
}

/* The option's help lists the formats that the command has. */
static int set_format(enum output_format *format, const struct option_spec *spec, const char *name)
{
	static const char *const names[] = { [FORMAT_TEXT] = "text",
					     [FORMAT_JSONL] = "jsonl",
					     [FORMAT_CSV] = "csv",
					     [FORMAT_PARQUET] = "parquet" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]) && strstr(spec->help, name)) {
			*format = (enum output_format)i;
			return CARRY_ON;
		}
	}
	return usage_error("--format is %s, not '%s'", spec->help, name);
}

static int set_number(struct options *options, const struct option_spec *spec, const char *text)
{
	unsigned int *number = (void *)((char *)options + spec->member);
	const int least = spec->kind == OPTION_NUMBER;
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < least || value > INT32_MAX)
		return usage_error("--%s needs a number from %d up, not '%s'", spec->name, least,
				   text);
	*number = (unsigned int)value;
	if (number == &options->max_stack) {
		options->no_frames = !value;
		options->max_stack = MAX(*number, 1);
	}
	return CARRY_ON;
}

static int add_to_list(struct option_list *list, const char *value)
{
	char *joined;

	if (!vec_push(&list->values, value) ||
	    asprintf(&joined, "%s%s%s", list->joined ?: "", list->joined ? "," : "", value) < 0)
		return out_of_memory();
	free(list->joined);
	list->joined = joined;
	return CARRY_ON;
}

static void list_free(struct option_list *list)
{
	vec_free(&list->values);
	free(list->joined);
	list->joined = NULL;
}

static int add_operand(struct command_line *line, const char *word)
{
	struct options *options = line->options;

	if (line->command->operands)
		return add_to_list(&options->operands, word);
	if (options->input)
		return usage_error("give one recording, not both '%s' and '%s'", options->input,
				   word);
	options->input = word;
	return CARRY_ON;
}

static int refuse_as_perfs(const struct command_line *line, const char *name, char letter,
			   const char *advice)
{
	const char short_form[] = { '-', letter, '/', '\0' };

	return usage_error("%s--%s is an option of perf %s that ptdump does not have%s%s",
			   letter ? short_form : "", name, line->command->name, advice ? "; " : "",
			   advice ?: "");
}

/* `value` is NULL if there is none. */
static int apply(struct command_line *line, const struct option_spec *spec, const char *value)
{
	struct options *options = line->options;
	void *member = (char *)options + spec->member;

	switch (spec->kind) {
	case OPTION_FLAG:
	case OPTION_CLEAR:
		*(bool *)member = spec->kind == OPTION_FLAG;
		break;
	case OPTION_TEXT:
		if (member == &options->input)
			return add_operand(line, value);
		if (member == &options->itrace)
			options->no_itrace = false;
		*(const char **)member = value ?: "";
		break;
	case OPTION_LIST:
		return add_to_list(member, value ?: "");
	case OPTION_NUMBER:
	case OPTION_NUMBER_OR_0:
		return set_number(options, spec, value ?: "");
	case OPTION_FORMAT:
		return set_format(member, spec, value ?: "");
	case OPTION_ACTION:
		if (!vec_push(&options->probe.actions,
			      (struct given_action){ (enum probe_verb)spec->member, value }))
			return out_of_memory();
		break;
	case OPTION_ALWAYS_IN_USE:
		if (spec->value_name && (!value || strcmp(value, spec->value_name) != 0))
			return usage_error("of perf's --%s, ptdump has only --%s %s%s", spec->name,
					   spec->name, spec->value_name,
					   strchrnul(spec->help, ';'));
		break;
	case OPTION_HELP:
		print_help(line->command);
		return EXIT_OK;
	case OPTION_OF_PERF:
		return refuse_as_perfs(line, spec->name, spec->letter, spec->help);
	}
	return CARRY_ON;
}

/* `value` is what was attached to the option, or NULL. Failing that, it may be the next word. */
static int take_option(struct command_line *line, const struct option_spec *spec, const char *value)
{
	const char *word = *line->next;
	const bool is_value = word && word[0] != '-';

	if (value && !spec->value_name && spec->kind != OPTION_OF_PERF)
		return usage_error("--%s=%s: that option takes no value", spec->name, value);
	if (value || !spec->value_name || option_value_is_optional(spec) ||
	    (spec->kind == OPTION_ALWAYS_IN_USE && !is_value))
		return apply(line, spec, value);
	if (spec->member == offsetof(struct options, stats) && !is_value)
		return usage_error(
			"--stats needs a named value; for perf's bare --stats, use ptdump info");
	if (line->command->bit == FOR_INJECT && !strcmp(line->next[-1], "-j") && !is_value)
		return usage_error(
			"-j needs a number of workers; perf's -j/--jit is not needed, as jitdump files are read directly");
	if (!word)
		return usage_error("%s needs a value", line->next[-1]);
	return apply(line, spec, *line->next++);
}

static const struct option_spec *option_named(const struct command *command, struct span name)
{
	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));)
		if (span_equals(name, spec->name))
			return spec;
	return NULL;
}

/* The option that `start` abbreviates. If there are several, `*other` is set too. */
static const struct option_spec *option_starting(const struct command *command, struct span start,
						 const struct option_spec **other)
{
	const struct option_spec *found = NULL;
	int best = 0;

	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));) {
		int rank = spec->kind == OPTION_OF_PERF
				   ? 1
				   : 2 + option_keeps_abbreviations(command, spec);

		if (strncmp(spec->name, (const char *)start.data, start.size) != 0 || rank < best)
			continue;
		if (rank > best) {
			found = spec;
			*other = NULL;
		} else if (spec->member != found->member || spec->kind != found->kind ||
			   spec->kind == OPTION_OF_PERF) {
			*other = spec;
		}
		best = rank;
	}
	return found;
}

static int refuse_unknown(const struct command *command, const char *word)
{
	struct suggestion suggestion = suggestion_for(word + 2);

	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));)
		if (spec->kind != OPTION_OF_PERF)
			suggestion_consider(&suggestion, spec->name);
	if (suggestion.best)
		return usage_error("%s has no option %s; did you mean --%s?", command->name, word,
				   suggestion.best);
	return usage_error("%s has no option %s; see ptdump %s --help", command->name, word,
			   command->name);
}

/* --no-NAME, where the table has only NAME. */
static int take_negation(struct command_line *line, const struct option_spec *spec,
			 const char *word)
{
	if (spec->kind != OPTION_FLAG || strchr(word, '='))
		return spec->kind == OPTION_OF_PERF || spec->kind == OPTION_ALWAYS_IN_USE
			       ? refuse_as_perfs(line, word + 2, 0, NULL)
			       : usage_error("%s: --%s cannot be turned off; leave it out", word,
					     spec->name);
	*(bool *)((char *)line->options + spec->member) = false;
	return CARRY_ON;
}

static int take_long_option(struct command_line *line, const char *word)
{
	const struct command *command = line->command;
	const char *equals = strchrnul(word, '=');
	const struct span name = { (const u8 *)word + 2, (size_t)(equals - word) - 2 };
	const struct option_spec *spec = option_named(command, name), *other = NULL;
	const struct option_spec *negated =
		strncmp(word, "--no-", 5)
			? NULL
			: option_named(command, (struct span){ name.data + 3, name.size - 3 });

	if (!spec && negated)
		return take_negation(line, negated, word);
	if (!spec && name.size)
		spec = option_starting(command, name, &other);
	if (!spec)
		return refuse_unknown(command, word);
	if (other)
		return usage_error("%s could be --%s or --%s; see ptdump %s --help", word,
				   spec->name, other->name, command->name);
	return take_option(line, spec, *equals ? equals + 1 : NULL);
}

static const struct option_spec *option_with_letter(const struct command *command, char letter)
{
	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));)
		if (spec->letter == letter)
			return spec;
	return NULL;
}

static int take_letters(struct command_line *line, const char *letters)
{
	const char *name = line->command->name;
	int status = CARRY_ON;

	for (; *letters && status == CARRY_ON; letters++) {
		const struct option_spec *spec = option_with_letter(line->command, *letters);

		if (!spec)
			return usage_error("%s has no option -%c; see ptdump %s --help", name,
					   *letters, name);
		if (spec->value_name && !option_value_is_optional(spec))
			return take_option(line, spec, letters[1] ? letters + 1 : NULL);
		status = apply(line, spec, NULL);
	}
	return status;
}

static int parse(struct command_line *line)
{
	bool takes_options = true;
	int status = CARRY_ON;

	while (status == CARRY_ON && *line->next) {
		const char *word = *line->next++;

		if (!takes_options || word[0] != '-' || !word[1])
			status = add_operand(line, word);
		else if (!strcmp(word, "--"))
			takes_options = false;
		else if (word[1] == '-')
			status = take_long_option(line, word);
		else
			status = take_letters(line, word + 1);
	}
	return status;
}

/* A pipe cannot be looked into without waiting, so any pipe counts. */
static bool stdin_may_be_recording(void)
{
	struct stat status;
	char magic[8];

	if (fstat(STDIN_FILENO, &status))
		return false;
	return S_ISFIFO(status.st_mode) ||
	       (S_ISREG(status.st_mode) &&
		pread(STDIN_FILENO, magic, sizeof(magic), 0) == sizeof(magic) &&
		(!memcmp(magic, "PERFILE2", sizeof(magic)) ||
		 !memcmp(magic, "2ELIFREP", sizeof(magic))));
}

/* perf prefers the pipe, but a script whose standard input is an idle pipe would then hang. */
static const char *default_input(void)
{
	struct stat status;

	if (!stdin_may_be_recording())
		return DEFAULT_INPUT;
	if (lstat(DEFAULT_INPUT, &status) && errno == ENOENT)
		return "-";
	message("reading ./" DEFAULT_INPUT
		", not standard input; give -i - to read that, or -i " DEFAULT_INPUT
		" to silence this");
	return DEFAULT_INPUT;
}

/* Checks the circumstances that can be read straight from the options. */
static bool refuses_an_option(const struct options *options)
{
	const bool is_csv = options->format == FORMAT_CSV;

	if (refuse_idle_options(options, IF_NOT_TEXT, options->format != FORMAT_TEXT) ||
	    refuse_idle_options(options, IF_NO_PAIRS, !options->pairs.joined) ||
	    refuse_idle_options(options, IF_NO_ITRACE, !options->itrace))
		return true;
	warn_of_idle_options(options, IF_TABLE, is_csv || options->format == FORMAT_PARQUET);
	warn_of_idle_options(options, IF_CSV, is_csv);
	warn_of_idle_options(options, IF_NO_HEADER, !options->header && !options->header_only);
	warn_of_idle_options(options, IF_TRACE_UNREAD, options->no_itrace);
	warn_of_idle_options(options, IF_RAW, options->raw);
	warn_of_idle_options(options, IF_TREE, options->callers || options->callees);
	return false;
}

int options_run(const struct command *command, char **arguments)
{
	struct options options = { .command = command };
	int status = parse(&(struct command_line){ command, &options, arguments });

	if (status == CARRY_ON && refuses_an_option(&options))
		status = EXIT_USAGE;
	if (status == CARRY_ON && !options.input && !command->operands)
		options.input = default_input();
	if (status == CARRY_ON)
		status = options.header_only ? run_header_only(&options) : command->run(&options);
	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));)
		if (spec->kind == OPTION_LIST)
			list_free((void *)((char *)&options + spec->member));
	list_free(&options.operands);
	vec_free(&options.probe.actions);
	return status;
}
