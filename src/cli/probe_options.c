// SPDX-License-Identifier: GPL-2.0-only
/* From the options of ptdump probe to the actions that they ask for. */
#include "cli/idle_options.h"
#include "cli/probe_command.h"

#define usage_error(c, ...) error_fail(&(c)->err, PTD_E_ARGUMENT, __VA_ARGS__)

struct probe_action *probe_find_action(const struct probe_run *c, enum probe_verb verb)
{
	for (size_t i = c->actions.count; i--;)
		if (c->actions.items[i].verb == verb)
			return &c->actions.items[i];
	return NULL;
}

/* The text may have been pasted from a file, with its byte-order mark and line ending. */
static int set_text(struct probe_run *c, struct probe_action *action, const char *text)
{
	action->text = span_copy(c->resolver.parser.arena, span_trim_input(span_of(text)));
	return action->text ? 0 : error_nomem(&c->err);
}

static int add_action(struct probe_run *c, enum probe_verb verb, const char *text)
{
	if (!vec_push(&c->actions, (struct probe_action){ .verb = verb }))
		return error_nomem(&c->err);
	return text ? set_text(c, vec_last(&c->actions), text) : 0;
}

/* A word on its own is a list's pattern. It is a probe to add only if nothing else is asked for. */
static int take_words(struct probe_run *c, const char *const *words, size_t count)
{
	int result = 0;

	vec_for_each(action, &c->actions)
		if (count == 1 && !action->text)
			return set_text(c, action, words[0]);
	vec_for_each(action, &c->actions)
		if (count && action->verb != VERB_ADD)
			return usage_error(
				c, "unexpected '%s': put quotes around a probe and its arguments",
				words[0]);
	for (size_t i = 0; !result && i < count; i++)
		result = add_action(c, VERB_ADD, words[i]);
	return result;
}

static void warn_of_idle(const struct probe_run *c, const struct options *options)
{
	const bool uses_tracefs = c->save || probe_find_action(c, VERB_ADD) ||
				  probe_find_action(c, VERB_DEL) || probe_find_action(c, VERB_LIST);

	warn_of_idle_options(options, IF_NO_SOURCE_LISTED, !probe_find_action(c, VERB_LINE));
	warn_of_idle_options(options, IF_NO_FUNCTIONS_LISTED, !probe_find_action(c, VERB_FUNCS));
	warn_of_idle_options(options, IF_ELF_GIVEN, c->elf);
	warn_of_idle_options(options, IF_TRACEFS_UNUSED, !uses_tracefs);
}

int probe_take_options(struct probe_run *c, const struct options *options)
{
	const struct probe_arguments *given = &options->probe;
	int result = 0;

	if (given->programs.values.count + given->kernels.values.count > 1)
		return usage_error(c, "give only one -x or -k");
	c->is_kernel = given->kernels.values.count;
	c->elf = c->is_kernel ? given->kernels.joined : given->programs.joined;
	c->no_demangle = options->no_demangle;
	c->save = given->save;
	c->source_directory = given->source;
	c->tracefs = given->tracefs;
	c->resolver.ptwrite = given->ptwrite;
	c->arch = given->arch ? arch_from_name(given->arch) : ARCH_UNKNOWN;
	if (given->arch && !arch_has_probe_registers(c->arch))
		return usage_error(c, "--arch is x86_64, arm64 or s390x, not '%s'", given->arch);
	vec_for_each(action, &given->actions)
		if (!result)
			result = add_action(c, action->verb, action->value);
	if (!result)
		result = take_words(c, options->operands.values.items,
				    options->operands.values.count);
	if (!result && !c->actions.count && !c->save)
		return usage_error(c,
				   "give -F, -V, -L, --markers, -D, --add, --del, --list, --check "
				   "or --save: see ptdump probe --help");
	if (!result)
		warn_of_idle(c, options);
	return result;
}
