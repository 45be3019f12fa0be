// SPDX-License-Identifier: GPL-2.0-only
/* The rules compiled from call frame information, against those that libdw computes. */
#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <stdio.h>

#include "base/file.h"
#include "symbols/dwarf/frame_table.h"
#include "unit.h"

static const struct value_rule *rule_for(const struct frame_rule *rule, int number)
{
	for (size_t i = 0; i < rule->count; i++)
		if (rule->changed[i].target == number)
			return &rule->changed[i];
	return NULL;
}

static void compare_register(const struct frame_rule *rule, Dwarf_Frame *frame, int number)
{
	const struct value_rule *ours = rule_for(rule, number);
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);

	bool is_at_cfa = ops == room && count && ops[0].atom == DW_OP_call_frame_cfa &&
			 ops[count - 1].atom != DW_OP_stack_value;

	assert_int_equal(ours && ours->source == VALUE_AT_CFA, is_at_cfa);
	if (is_at_cfa)
		assert_int_equal((u64)ours->offset, count > 1 ? ops[1].number : 0);
}

static void compare_rule(const struct frame_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;
	bool is_signal;

	assert_int_equal(dwarf_frame_info(frame, NULL, NULL, &is_signal), rule->return_register);
	assert_int_equal(is_signal, rule->is_signal);
	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	assert_int_equal(count == 1 && ops->atom == DW_OP_bregx,
			 rule->cfa.source == VALUE_REGISTER);
	if (rule->cfa.source == VALUE_REGISTER) {
		assert_int_equal(ops->number, rule->cfa.operand);
		assert_int_equal(ops->number2, (u64)rule->cfa.offset);
	}
	for (int number = 0; number < RULE_REGISTERS; number++)
		compare_register(rule, frame, number);
}

static void compare_file(const char *path, u64 step)
{
	struct dwarf_outcome outcome = { 0 };
	struct elf_section text;
	struct elf_file file;
	size_t compared = 0;

	elf_version(EV_CURRENT);
	elf_file_open(&file, open_regular(path));
	assert_true(elf_section_named(&file, ".text", &text));

	struct frame_table *table = frame_table_new(&file, SECTION_EH_FRAME, &outcome);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(file.elf);

	for (u64 at = text.header.sh_addr; at < text.header.sh_addr + text.header.sh_size;
	     at += step) {
		const struct frame_rule *rule = frame_table_find(table, at);
		Dwarf_Frame *frame = NULL;

		assert_int_equal(dwarf_cfi_addrframe(cfi, at, &frame) == 0, rule != NULL);
		if (rule)
			compare_rule(rule, frame);
		compared += rule != NULL;
		free(frame);
	}
	assert_true(compared > 100);
	assert_null(outcome.damaged_section);
	dwarf_cfi_end(cfi);
	frame_table_free(table);
	elf_file_close(&file);
}

TEST(of_the_c_library)
{
	Dl_info libc;

	assert_true(dladdr(stdout, &libc));
	compare_file(libc.dli_fname, 7);
}

TEST(of_other_architectures)
{
	compare_file("testdata/recorded/arm64/demo", 4);
	compare_file("testdata/recorded/s390x/demo", 2);
	compare_file("testdata/stacks/i386/symfs/opt/demo/frames", 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(of_the_c_library),
					    cmocka_unit_test(of_other_architectures) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
