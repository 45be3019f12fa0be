// SPDX-License-Identifier: GPL-2.0-only
#include "cli/probe.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/escape.h"
#include "cli/message.h"
#include "cli/probe_command.h"
#include "probe/request.h"

/* A ptwrite probe is for x86-64 wherever its line is checked. */
static enum arch arch_for(const struct probe_run *c, struct span line)
{
	enum arch arch = c->resolver.program ? c->resolver.program->arch : c->arch;
	struct utsname host;

	if (!c->resolver.program && arch == ARCH_UNKNOWN && !span_take_prefix(&line, "ptw") &&
	    !uname(&host))
		arch = arch_from_name(host.machine);
	return arch_has_probe_registers(arch) ? arch : ARCH_UNKNOWN;
}

static int resolve(struct probe_run *c, const struct probe_action *action)
{
	struct resolver *r = &c->resolver;
	struct span text = span_of(action->text);
	bool is_line = action->verb == VERB_CHECK || is_definition_line(text);

	r->parser.arch = arch_for(c, text);
	r->installing = action->verb == VERB_ADD;

	int result = is_line ? resolve_line(r, text) : resolve_request(r, text);

	if (result)
		c->faulty_text = text;
	else if (is_line && r->ptwrite && vec_last(&r->defs)->kind != PROBE_PTWRITE)
		return error_fail(&c->err, PTD_E_ARGUMENT,
				  "with --ptwrite, a tracefs line must start with ptw:");
	return result;
}

void probe_print_definition(struct probe_run *c, const struct probe_def *def)
{
	struct buf line = { 0 };

	probe_def_print(&line, def);
	buf_escape_text(&c->out, line.data, line.size);
	buf_putc(&c->out, '\n');
	c->out.failed |= line.failed;
	buf_free(&line);
}

static int show_list(struct probe_run *c, const struct probe_action *action)
{
	static int (*const lists[])(struct probe_run * c, const char *text) = {
		[VERB_FUNCS] = probe_show_functions,
		[VERB_VARS] = probe_show_variables,
		[VERB_LINE] = probe_show_lines,
		[VERB_MARKERS] = probe_show_markers,
	};

	if (action->verb >= ARRAY_SIZE(lists))
		return 0;
	if (!c->elf)
		return error_fail(&c->err, PTD_E_ARGUMENT,
				  "-F, -V, -L and --markers need -x FILE or -k VMLINUX");
	if (c->resolver.ptwrite && (c->is_kernel || !program_is_x86_64(c->resolver.program)))
		return error_fail(&c->err, PTD_E_ARGUMENT,
				  "ptwrite probes are for x86-64 user programs, which %s is not",
				  c->elf);
	c->resolver.parser.fault = (struct span){ 0 };

	int result = lists[action->verb](c, action->text);

	if (result && action->text)
		c->faulty_text = span_of(action->text);
	return program_check_memory(c->resolver.program, result, &c->err);
}

/* Serves the options that only look. */
static int print_definitions(struct probe_run *c)
{
	vec_for_each(action, &c->actions) {
		int result = action->verb == VERB_DEFINITION || action->verb == VERB_CHECK
				     ? resolve(c, action)
				     : show_list(c, action);

		if (result)
			return result;
	}
	vec_for_each(def, &c->resolver.defs)
		probe_print_definition(c, def);
	c->resolver.defs.count = 0;
	return 0;
}

/* Nothing changes unless every probe resolves; removals go first, so that one can be replaced. */
static int change_probes(struct probe_run *c)
{
	int result = 0;

	vec_for_each(action, &c->actions)
		if (!result && action->verb == VERB_ADD)
			result = resolve(c, action);
	vec_for_each(action, &c->actions)
		if (!result && action->verb == VERB_DEL)
			result = probe_remove_matching(c, action->text);
	return result || !c->resolver.defs.count ? result : probe_install_resolved(c);
}

/* A list of names needs it only to know which of a pattern's scopes are inline namespaces. */
static bool needs_dwarf(const struct probe_run *c)
{
	vec_for_each(action, &c->actions)
		if ((action->verb != VERB_FUNCS && action->verb != VERB_MARKERS) ||
		    (action->text && strstr(action->text, "::")))
			return true;
	return false;
}

static int run(struct probe_run *c)
{
	struct program program;
	int result = c->elf ? program_open(&program, c->elf, c->is_kernel, &c->err) : 0;

	if (result)
		return result;
	if (c->elf && needs_dwarf(c))
		program_load_dwarf(&program);
	c->resolver.program = c->elf ? &program : NULL;
	result = print_definitions(c);
	if (!result)
		result = change_probes(c);
	if (!result && (probe_find_action(c, VERB_LIST) || c->save))
		result = probe_list_and_save(c);
	if (result == PTD_E_ARGUMENT && c->resolver.parser.unknown_function &&
	    !probe_suggest_functions(c, c->resolver.parser.unknown_function))
		result = error_nomem(&c->err);
	c->resolver.program = NULL;
	if (c->elf)
		program_close(&program);
	return result;
}

/* The files are opened first, so that no probe changes if one cannot be written. */
static int run_with_outputs(struct probe_run *c, const char *output)
{
	output_file_init(&c->saved_file, c->save);
	output_file_init(&c->out_file, output);

	int result = output_file_open(&c->saved_file, MODE_OF_TEXT, &c->err);

	if (!result)
		result = output_file_open(&c->out_file, MODE_OF_TEXT, &c->err);
	if (!result)
		result = run(c);
	if (!result)
		result = output_file_write(&c->out_file, &c->out, &c->err);
	result = output_file_close(&c->saved_file, result, &c->err);
	return output_file_close(&c->out_file, result, &c->err);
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

static int run_probe(const struct options *options)
{
	struct arena arena = { 0 };
	struct probe_run c = {
		.resolver = { .parser = { .arena = &arena, .err = &c.err },
			      .notifier = { .fn = print_notice } },
	};
	int result = probe_take_options(&c, options);

	if (!result)
		result = run_with_outputs(&c, options->output);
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

static void print_syntax(void)
{
	puts("PROBE is [[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE]]...\n"
	     "  PLACE  FUNCTION[@FILE][+OFFSET|:LINE|%return], FILE:LINE, 0xOFFSET\n"
	     "         or %sdt_PROVIDER:NAME\n"
	     "  VALUE  var, ptr->member, arr[1], $params, $vars, $retval, %REG or +OFF(%REG)\n"
	     "RANGE is FUNCTION[@FILE] or FILE, then [:FIRST[-LAST|+COUNT]]");
}

const struct command probe_command_spec = {
	.name = "probe",
	.bit = FOR_PROBE,
	.summary = "Find what to probe; write, check, install and save probe definitions",
	.operands = "[PROBE...]",
	.print_notes = print_syntax,
	.examples = "  ptdump probe -x ./app -F 'wo*'\n"
		    "  ptdump probe -x ./app -V work --ptwrite\n"
		    "  ptdump probe -x ./app -D 'work count it->id name:string'\n"
		    "  ptdump probe -x ./app --add 'work count' --add 'work%return $retval'\n"
		    "  ptdump probe -x ./app --ptwrite --add 'work count' --save probes.txt\n"
		    "  ptdump probe --check 'ptw:app/req ./app:0x1170 fd=%di:s32'\n"
		    "  ptdump probe --del 'probe_app:*'\n",
	.run = run_probe,
};
