/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every option of every command. The parser and --help read this table, and the manual page and
 * the completions are made from --help.
 */
#ifndef PTD_CLI_OPTION_TABLE_H
#define PTD_CLI_OPTION_TABLE_H

#include <string.h>

#include "cli/options.h"

enum option_kind {
	OPTION_FLAG,	      /* sets a bool. As in perf, --no-NAME clears it */
	OPTION_CLEAR,	      /* clears a bool */
	OPTION_TEXT,	      /* sets a string */
	OPTION_LIST,	      /* adds to a struct option_list */
	OPTION_NUMBER,	      /* sets an unsigned int, from 1 up */
	OPTION_NUMBER_OR_0,   /* the same, from 0 up */
	OPTION_FORMAT,	      /* sets an enum output_format */
	OPTION_ACTION,	      /* adds to `actions`; `member` is the enum probe_verb */
	OPTION_ALWAYS_IN_USE, /* asks for what ptdump does anyway. It takes just the named value */
	OPTION_HELP,
	OPTION_OF_PERF, /* perf has it and ptdump does not; `help` says what to use, or why */
};

struct option_spec {
	const char *name;
	char letter;
	enum option_kind kind;
	size_t member; /* its offset in struct options */
	unsigned int commands;
	const char *value_name; /* in brackets if it is optional, and so must follow a = */
	const char *help;	/* NULL for another spelling, which --help leaves out */
};

/* The command's next option: its first after NULL, and NULL after its last. */
const struct option_spec *option_after(const struct command *command,
				       const struct option_spec *spec);

/* `names` are long names with spaces between them. */
bool option_is_among(const struct option_spec *spec, const char *names);

/* Whether an abbreviation means this option even if it fits others too. */
bool option_keeps_abbreviations(const struct command *command, const struct option_spec *spec);

static inline bool option_value_is_optional(const struct option_spec *spec)
{
	return spec->value_name && spec->value_name[strlen(spec->value_name) - 1] == ']';
}

#endif
