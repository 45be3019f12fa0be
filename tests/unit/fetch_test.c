// SPDX-License-Identifier: GPL-2.0-only
#include "probe/fetch.h"
#include "unit.h"

#define STACK 0x7ffc1000

/* clang-format off */
static const u8 stack[] = {
	0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88,
	0x18, 0x10, 0xfc, 0x7f, 0, 0, 0, 0,	/* points to "hi" */
	0, 0, 0x40, 0, 0, 0, 0, 0,		/* points outside */
	'h', 'i', 0, 0xff, 0xfe, 0xff, 'n', 'o',
};
/* clang-format on */

static void set_register(struct fetch_state *state, enum arch arch, const char *name, u64 value)
{
	int bit = register_by_name(arch, span_of(name))->sample_bit;

	state->present |= BIT(bit);
	state->registers[bit] = value;
}

static struct fetch_state state_with_stack(enum arch arch, const char *stack_pointer)
{
	struct fetch_state state = {
		.abi = REGS_ABI_64,
		.stack = { stack, sizeof(stack) },
		.stack_address = STACK,
		.swap = HOST_IS_BIG_ENDIAN,
	};

	set_register(&state, arch, stack_pointer, STACK);
	return state;
}

static void describe(struct buf *out, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_NULL:
		buf_puts(out, "null");
		break;
	case PTD_FIELD_HEX:
		buf_0x(out, field->value);
		break;
	case PTD_FIELD_CHAR:
		buf_printf(out, "'%c'", (char)field->value);
		break;
	case PTD_FIELD_STRING:
		buf_printf(out, "\"%.*s\"", (int)field->count, field->bytes);
		break;
	case PTD_FIELD_ARRAY:
		for (u32 i = 0; i < field->count; i++) {
			buf_putc(out, i ? ',' : '{');
			describe(out, &field->elements[i]);
		}
		buf_putc(out, '}');
		break;
	default:
		buf_signed(out, (s64)field->value);
	}
}

static void assert_fetches(enum arch arch, const struct fetch_state *state, const char *text,
			   const char *expected)
{
	struct fetch_set set = { 0 };
	struct field_list list = { 0 };
	struct buf actual = { 0 };
	struct error err;

	if (fetch_set_add(&set, arch, text, &err))
		fail_msg("%s", err.message);
	fetch_set_evaluate(&set, state, &list);
	vec_for_each(field, &list.fields) {
		buf_putc(&actual, ' ');
		describe(&actual, field);
	}
	assert_string_equal(buf_string(&actual) + 1, expected);
	buf_free(&actual);
	field_list_free(&list);
	fetch_set_free(&set);
}

TEST(types_cut_and_extend_a_register)
{
	struct fetch_state s = { .comm = "demo" };

	set_register(&s, ARCH_X86, "dx", 0x1ffffff61);
	assert_fetches(ARCH_X86, &s, "%dx %dx:s32 %dx:u16 %dx:x8 %dx:char %dx:b3@4/8 $arg3:s8",
		       "0x1ffffff61 -159 65377 0x61 'a' 6 97");
	assert_fetches(ARCH_X86, &s, "\\-2:s16 \\0x2a $comm \\\"text\"",
		       "-2 0x2a \"demo\" \"text\"");
}

TEST(what_was_not_recorded_is_null)
{
	struct fetch_state nothing = { 0 }, s = state_with_stack(ARCH_X86, "sp");

	assert_fetches(ARCH_X86, &nothing,
		       "%di $stack $stack0 $arg1 $arg7 $retval $comm @0 %orig_ax",
		       "null null null null null null null null null");
	assert_fetches(ARCH_X86, &s, "-1(%sp):u8 +25(%sp) $stack4 +0($stack2) +30(%sp):string",
		       "null null null null null");
	assert_fetches(ARCH_X86, &s, "+32(%sp):u8[2] +31(%sp):char[2]", "null {'o',null}");
}

TEST(memory_is_read_from_the_stack_dump)
{
	struct fetch_state s = state_with_stack(ARCH_X86, "sp");

	assert_fetches(ARCH_X86, &s, "$stack0 +1(%sp):x16 +4(+8($stack)):s16 @0x7ffc1001:x8 $arg7",
		       "0x8877665544332211 0x3322 -2 0x22 0x7ffc1018");
	assert_fetches(ARCH_X86, &s, "+0($stack1):string +8(%sp):string[2] +0(%sp):x16[2]",
		       "\"hi\" {\"hi\",null} {0x2211,0x4433}");
}

TEST(each_architecture_has_its_convention)
{
	struct fetch_state arm = state_with_stack(ARCH_ARM64, "sp");
	struct fetch_state s390 = state_with_stack(ARCH_S390, "r15");
	struct fetch_state x86_32 = state_with_stack(ARCH_X86, "sp");

	set_register(&arm, ARCH_ARM64, "x0", 0xb400000000000000 + STACK);
	set_register(&arm, ARCH_ARM64, "lr", 7);
	assert_fetches(ARCH_ARM64, &arm, "+0($arg1):x8 +1($retval):x8 $arg9:x8 %x30",
		       "0x11 0x22 0x11 0x7");
	s390.swap = !HOST_IS_BIG_ENDIAN;
	set_register(&s390, ARCH_S390, "r2", 5);
	assert_fetches(ARCH_S390, &s390, "$arg1 +0(%r15):x16 $stack0:x16", "0x5 0x1122 0x7788");
	x86_32.abi = REGS_ABI_32;
	assert_fetches(ARCH_X86, &x86_32, "$arg1 +0($stack2):string", "0x88776655 \"hi\"");
}

TEST(what_can_never_work_is_refused)
{
	static const char *const refused[] = {
		"",
		"%r2",
		"count",
		"@jiffies",
		"@+0x10",
		"%x0:string",
		"a=%x0 a=%x1",
		"%x0:symstr",
		"+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(+0(%x0)))))))))))))))",
	};

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		struct fetch_set set = { 0 };
		struct error err;

		assert_int_equal(fetch_set_add(&set, ARCH_ARM64, refused[i], &err), PTD_E_ARGUMENT);
		fetch_set_free(&set);
	}
}

static void assert_numbers(const char *arch, const char *name, const int expected[4])
{
	const struct ptd_register *reg = ptd_register_by_name(arch, name);

	for (int i = PTD_REGISTER_DWARF; i <= PTD_REGISTER_PEBS_ITEM; i++) {
		assert_int_equal(ptd_register_number(reg, i), expected[i]);
		if (expected[i] >= 0)
			assert_ptr_equal(ptd_register_by_number(arch, i, expected[i]), reg);
	}
}

TEST(the_numberings_differ)
{
	assert_numbers("x86_64", "%dx", (int[]){ 1, 96, 3, 4 });
	assert_numbers("x86_64", "r12", (int[]){ 12, 24, 20, 14 });
	assert_numbers("x86_64", "flags", (int[]){ 49, 144, 9, 0 });
	assert_numbers("aarch64", "%lr", (int[]){ 30, 240, 30, PTD_E_ABSENT });
	assert_numbers("arm64", "pc", (int[]){ PTD_E_ABSENT, 256, 32, PTD_E_ABSENT });
	assert_null(ptd_register_by_name("x86_64", "rdi"));
	assert_null(ptd_register_by_number("vax", PTD_REGISTER_SAMPLE_BIT, 0));
}

TEST(sample_bits_depend_on_the_abi)
{
	assert_string_equal(register_in_sample(ARCH_X86, REGS_ABI_64, 35)->perf_name, "XMM1");
	assert_string_equal(register_in_sample(ARCH_X86, REGS_ABI_SIMD, 35)->name, "r27");
	assert_string_equal(register_in_sample(ARCH_X86, REGS_ABI_64, 24)->perf_name, "unknown");
	assert_string_equal(register_in_sample(ARCH_UNKNOWN, REGS_ABI_64, 7)->name, "reg7");
	assert_int_equal(fprobe_valid_registers(ARCH_X86), BIT(7) | BIT(8));
	assert_int_equal(fprobe_valid_registers(ARCH_ARM64), BIT(29) | BIT(31) | BIT(32));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(types_cut_and_extend_a_register),
		cmocka_unit_test(what_was_not_recorded_is_null),
		cmocka_unit_test(memory_is_read_from_the_stack_dump),
		cmocka_unit_test(each_architecture_has_its_convention),
		cmocka_unit_test(what_can_never_work_is_refused),
		cmocka_unit_test(the_numberings_differ),
		cmocka_unit_test(sample_bits_depend_on_the_abi),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
