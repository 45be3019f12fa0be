// SPDX-License-Identifier: GPL-2.0-only
#include "probe/verdict.h"

#include "probe/site_check.h"

void verdict_on_site(const struct program *program, u64 address, struct buf *out)
{
	struct error reason;
	u64 offset;

	if (!program_has_code_at(program, address) ||
	    !elf_file_offset(&program->image, address, &offset)) {
		buf_puts(out, "no: it is not code");
		return;
	}
	switch (judge_ptwrite_site(program, offset, false, &reason)) {
	case SITE_REFUSED:
	case SITE_NEVER_FIRES:
		buf_printf(out, "no: %s", reason.message);
		break;
	case SITE_PUNNED:
		buf_puts(out, "yes");
		break;
	case SITE_FIVE_NOPS:
		buf_puts(out, "yes, best with %multinop");
		break;
	case SITE_NOP:
		buf_puts(out, "yes, a 5-byte NOP");
		break;
	}
}

void verdict_on_marker(const struct program *program, const struct sdt_marker *marker,
		       struct buf *out)
{
	if (marker->semaphore)
		buf_puts(out, "no: " SDT_SEMAPHORE_PROBLEM);
	else
		verdict_on_site(program, marker->address, out);
}

/* The value goes through the parser that its definition would, and so meets the same rules. */
void verdict_on_value(const struct variable_fetch *value, struct buf *out)
{
	struct arg_context context = { .kind = PROBE_PTWRITE };
	struct arena arena = { 0 };
	struct buf text = { 0 };
	struct error reason;
	struct probe_parser parser = { .arch = ARCH_X86, .arena = &arena, .err = &reason };
	struct probe_arg arg;

	buf_printf(&text, "%s%s%s", value->fetch, *value->type ? ":" : "", value->type);

	int result = text.failed ? PTD_E_NOMEM
				 : probe_arg_parse(&parser, span_of_buf(&text), &context, &arg);

	if (result == PTD_E_NOMEM)
		buf_fail(out);
	else if (result)
		buf_printf(out, "no: %s", reason.message);
	else if (ptwrite_arg_is_risky(&arg, &reason))
		buf_printf(out, "yes, but %s", reason.message);
	else
		buf_puts(out, "yes");
	buf_free(&text);
	arena_free(&arena);
}
