// SPDX-License-Identifier: GPL-2.0-only
/* Probe definitions: a line, a saved file, or fetch arguments. What is printed must parse. */
#include "harness.h"
#include "probe/fetch.h"
#include "probe/probe_set.h"

static const enum arch arches[] = { ARCH_X86, ARCH_ARM64, ARCH_UNKNOWN, ARCH_S390 };

static void try_line(enum arch arch, struct span line)
{
	struct arena arena = { 0 };
	struct error err;
	struct probe_parser parser = { .arch = arch, .arena = &arena, .err = &err };
	struct buf printed = { 0 };
	struct probe_def def, again;

	if (!probe_def_parse(&parser, line, &def)) {
		probe_def_print(&printed, &def);
		/* Default names and types make a line longer than a kernel takes from a user. */
		parser.listed = true;
		require(!probe_def_parse(&parser, buf_span(&printed), &again));
		require(probe_def_same_event(&def, &again));
	}
	buf_free(&printed);
	arena_free(&arena);
}

static void try_file(struct span text)
{
	struct probe_set set = { 0 }, again = { 0 };
	struct buf saved = { 0 };
	struct error err;

	if (!probe_set_load_text(&set, text, "input", &err)) {
		probe_set_save(&set, &saved);
		require(!probe_set_load_text(&again, buf_span(&saved), "saved", &err));
		require(again.probes.count == set.probes.count);
	}
	buf_free(&saved);
	probe_set_free(&again);
	probe_set_free(&set);
}

static void try_fetches(enum arch arch, struct span text)
{
	char *arguments = strndup((const char *)text.data, text.size);
	struct fetch_state state = { .abi = 2, .present = UINT64_MAX, .stack = text, .comm = "c" };
	struct field_list fields = { 0 };
	struct fetch_set set = { 0 };
	struct error err;

	/* The stack starts at address zero, so these point into it. */
	for (size_t i = 0; i < ARRAY_SIZE(state.registers); i++)
		state.registers[i] = i;
	if (!fetch_set_add(&set, arch, arguments, &err))
		fetch_set_evaluate(&set, &state, &fields);
	field_list_free(&fields);
	fetch_set_free(&set);
	free(arguments);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	enum arch arch = choose(&in, arches);
	struct span text = cursor_rest(&in);

	if (!text.size)
		return 0;
	try_line(arch, text);
	try_file(text);
	try_fetches(arch, text);
	return 0;
}
