// SPDX-License-Identifier: GPL-2.0-only
#include "cli/help.h"

#include <stdio.h>

#include "cli/option_table.h"

#define HELP_COLUMN 30

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
				 : printf("      --%s", spec->name);

	if (option_value_is_optional(spec) && spec->kind == OPTION_TEXT)
		width += printf("[=%s", spec->value_name + 1);
	else if (spec->value_name)
		width += printf(" %s", spec->value_name);
	printf("%*s  %s\n", MAX(HELP_COLUMN - 1 - width, 0), "", spec->help);
}

void print_help(const struct command *command)
{
	printf("usage: ptdump %s [OPTIONS] %s\n\n%s.\n\nOptions:\n", command->name,
	       command->operands ?: "[FILE]", command->summary);
	for (const struct option_spec *spec = NULL; (spec = option_after(command, spec));)
		if (spec->help && spec->kind != OPTION_OF_PERF)
			print_option(spec);
	if (command->print_notes) {
		putchar('\n');
		command->print_notes();
	}
	printf("\nExamples:\n%s", command->examples);
}
