// SPDX-License-Identifier: GPL-2.0-only
/* The parts of ptdump probe that read or change tracefs. */
#include <fnmatch.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/probe_command.h"
#include "probe/install.h"
#include "probe/tracefs.h"

static int find_tracefs(struct probe_run *c)
{
	if (c->tracefs)
		return 0;
	c->tracefs = c->mount;
	return tracefs_find(c->mount, sizeof(c->mount), &c->err);
}

static int load_installed(struct probe_run *c, struct probe_set *set)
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

int probe_remove_matching(struct probe_run *c, const char *pattern)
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

static void print_record_command(struct probe_run *c)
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

int probe_install_resolved(struct probe_run *c)
{
	const struct resolver *r = &c->resolver;
	int result = find_tracefs(c);

	if (!result)
		result = probes_install(c->tracefs, r->defs.items, r->defs.count, &c->err);
	if (result)
		return result;
	vec_for_each(def, &r->defs)
		probe_print_definition(c, def);
	print_record_command(c);
	return 0;
}

int probe_list_and_save(struct probe_run *c)
{
	struct probe_set set = { 0 };
	const struct probe_action *list = probe_find_action(c, VERB_LIST);
	struct buf saved = { 0 };
	int result = load_installed(c, &set);

	vec_for_each(note, &set.skipped)
		message("%s", *note);
	vec_for_each(probe, &set.probes)
		if (list && matches(*probe, list->text ? list->text : "*"))
			for (const struct probe_site *site = (*probe)->sites; site;
			     site = site->next)
				probe_print_definition(c, &site->def);
	if (!result && c->save) {
		if (!set.probes.count)
			message("%s has no probes to save", c->tracefs);
		probe_set_save(&set, &saved);
		result = output_file_write(&c->saved_file, &saved, &c->err);
	}
	buf_free(&saved);
	probe_set_free(&set);
	return result;
}
