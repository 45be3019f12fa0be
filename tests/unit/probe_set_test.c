// SPDX-License-Identifier: GPL-2.0-only
#include "probe/probe_set.h"
#include "unit.h"

#define REQ_LINE "ptw:demo/req /usr/bin/app:0x1170 fd=%di:s32 +8(%si):x32\n"
#define REQ_FORMAT                                                                     \
	"name: req\nID: 1730\nformat:\n"                                               \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"                   \
	"\tfield:unsigned long __probe_ip;\toffset:8;\tsize:8;\tsigned:0;\n"           \
	"\tfield:s32 fd;\toffset:16;\tsize:4;\tsigned:1;\n"                            \
	"\tfield:u32 arg2;\toffset:20;\tsize:4;\tsigned:0;\n\n"                        \
	"print fmt: \"(%lx) fd=%d arg2=0x%x\", REC->__probe_ip, REC->fd, REC->arg2\n"
#define SAVED(events) "ptdump-probes 1\n" events "end\n"

static void load(struct probe_set *set, const char *text)
{
	struct error err;

	if (probe_set_load_text(set, span_of(text), "text", &err))
		fail_msg("%s", err.message);
}

static void assert_is_req(const struct probe *probe)
{
	assert_non_null(probe);
	assert_string_equal(probe->full_name, "demo:req");
	assert_string_equal(probe->format, REQ_FORMAT);
	assert_int_equal(probe->arg_count, 2);
	assert_string_equal(probe->args[0].name, "fd");
	assert_int_equal(probe->args[0].type, PTD_FIELD_SIGNED);
	assert_string_equal(probe->args[1].name, "arg2");
	assert_int_equal(probe->args[1].type, PTD_FIELD_HEX);
	assert_int_equal(probe->args[1].bits, 32);
}

TEST(a_definition_gives_the_format_and_the_stub)
{
	struct probe_set set = { 0 };

	load(&set, SAVED("event demo/req 1730\n" REQ_LINE));

	const struct probe *probe = probe_set_ptwrite(&set, 1730);

	assert_is_req(probe);
	assert_int_equal(probe->args[0].payload_size, 8);
	assert_int_equal(probe->args[1].payload_size, 4);

	const struct ptw_stub *v1 = &probe->sites->stubs[PTW_V1],
			      *v2 = &probe->sites->stubs[PTW_V2];

	assert_int_equal(v2->words[0].offset, 3);
	assert_int_equal(v2->words[1].offset, 15);
	assert_int_equal(v2->words[2].offset, 23);
	assert_int_equal(v2->displaced_offset, 31);
	assert_int_equal(v2->jump_back_offset, 47);
	assert_int_equal(v1->words[2].fixup_offset, 33);
	assert_int_equal(v1->displaced_offset, 41);
	probe_set_free(&set);
}

TEST(memory_reads_grow_by_rex_and_sib_bytes)
{
	static const u8 lengths[] = { 9, 9, 9, 10, 10, 9, 10, 9, 5 };
	struct probe_set set = { 0 };

	load(&set, SAVED("event a/b 1\nptw:a/b /x:0%nopace +0(%di) +0(%r8):u32 +0(%r12):u32 "
			 "+0(%r12) $stack1:u32 $stack1 \\1:u8 $stack\n"));

	const struct ptw_stub *stub = &probe_set_ptwrite(&set, 1)->sites->stubs[PTW_V2];

	for (unsigned int i = 0, offset = 0; i < ARRAY_SIZE(lengths); offset += lengths[i++]) {
		assert_int_equal(stub->words[i].length, lengths[i]);
		assert_int_equal(stub->words[i].offset, offset);
	}
	probe_set_free(&set);
}

TEST(a_format_alone_gives_the_types)
{
	struct probe_set set = { 0 };

	load(&set, SAVED("event demo/req\n" REQ_FORMAT));
	assert_is_req(probe_set_ptwrite(&set, 1730));
	assert_int_equal(probe_set_ptwrite(&set, 1730)->args[1].payload_size, 0);
	probe_set_free(&set);
}

TEST(a_classic_probe_is_not_a_ptwrite_probe)
{
	struct probe_set set = { 0 };

	load(&set, SAVED("event demo/req 1730\np:demo/req /a:0x1 fd=%di:s32 %si:x32\n" REQ_FORMAT));
	load(&set, "f vfs_read%return $retval v=this_cpu_read(@x)\n");
	assert_null(probe_set_ptwrite(&set, 1730));
	assert_int_equal(probe_set_by_id(&set, 1730)->kind, PROBE_UPROBE);
	assert_int_equal(probe_set_by_name(&set, "fprobes", "vfs_read__exit")->kind, PROBE_FPROBE);
	probe_set_free(&set);
}

TEST(the_first_source_wins_a_merge)
{
	struct probe_set set = { 0 };

	load(&set, SAVED("event demo/req 1730\n" REQ_LINE));
	load(&set,
	     SAVED("event a/b 1730\nptw:a/b /x:0 %di\n") SAVED("event a/c 5\nptw:a/c /x:8 %di\n"));
	assert_is_req(probe_set_ptwrite(&set, 1730));
	assert_string_equal(probe_set_ptwrite(&set, 5)->name, "c");
	probe_set_free(&set);
}

TEST(a_failed_load_names_the_line_and_adds_nothing)
{
	struct probe_set set = { 0 };
	struct error err;
	const char *text = SAVED("event demo/req 1730\n" REQ_LINE "\r\nptw:a/b /x:0 %rdi\n");

	assert_int_equal(probe_set_load_text(&set, span_of(text), "text", &err), PTD_E_ARGUMENT);
	assert_string_equal(err.message, "text:5: there is no register %rdi: write %di");
	assert_int_equal(set.probes.count, 0);
	probe_set_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_definition_gives_the_format_and_the_stub),
		cmocka_unit_test(memory_reads_grow_by_rex_and_sib_bytes),
		cmocka_unit_test(a_format_alone_gives_the_types),
		cmocka_unit_test(a_classic_probe_is_not_a_ptwrite_probe),
		cmocka_unit_test(the_first_source_wins_a_merge),
		cmocka_unit_test(a_failed_load_names_the_line_and_adds_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
