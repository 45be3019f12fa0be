/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of ptdump probe share. */
#ifndef PTD_CLI_PROBE_COMMAND_H
#define PTD_CLI_PROBE_COMMAND_H

#include "cli/options.h"
#include "cli/output_file.h"
#include "probe/resolve.h"

/* One option that may be repeated, such as -D, --add or -V. */
struct probe_action {
	enum probe_verb verb;
	const char *text; /* without a byte-order mark or surrounding space; NULL if left out */
};

struct probe_run {
	VEC(struct probe_action) actions;
	const char *save;
	const char *elf;
	const char *source_directory;
	const char *tracefs;
	bool is_kernel;
	bool no_demangle;
	enum arch arch; /* from --arch */

	struct resolver resolver;
	struct error err;
	struct span faulty_text; /* that resolver.parser.fault is a part of */
	struct buf out;
	struct output_file saved_file, out_file;
	char mount[PATH_MAX];
};

/* probe_options.c */
int probe_take_options(struct probe_run *c, const struct options *options);

/* The last action of that kind, or NULL. */
struct probe_action *probe_find_action(const struct probe_run *c, enum probe_verb verb);

/* probe.c */
void probe_print_definition(struct probe_run *c, const struct probe_def *def);

/* probe_tracefs.c: --add, --del, and --list with --save */
int probe_install_resolved(struct probe_run *c);
int probe_remove_matching(struct probe_run *c, const char *pattern);
int probe_list_and_save(struct probe_run *c);

/* probe_names.c: -F and --markers. A NULL pattern is the default. */
int probe_show_functions(struct probe_run *c, const char *pattern);
int probe_show_markers(struct probe_run *c, const char *pattern);

/* Adds the program's nearest function names to c->err. False if memory ran out. */
bool probe_suggest_functions(struct probe_run *c, const char *unknown);

/* probe_source.c: -V and -L */
int probe_show_variables(struct probe_run *c, const char *place);
int probe_show_lines(struct probe_run *c, const char *range);

#endif
