// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "tracepoint/tracing_data.h"
#include "unit.h"

#define RECORDED "testdata/recorded/"
#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define COMMON FIELD("unsigned short common_type", 0, 2, 0) FIELD("int common_pid", 4, 4, 1) "\n"
#define BYTES(text) ((struct span){ (const u8 *)(text), sizeof(text) - 1 })
#define HEAD "\1\0\0\0\7\0\0\0" /* the common fields of a little-endian payload */

static struct span span_of(const struct buf *b)
{
	return (struct span){ (const u8 *)b->data, b->size };
}

static void read_file(const char *path, struct buf *out)
{
	struct error err;

	assert_int_equal(read_whole_file(path, 16 * MIB, out, &err), 0);
}

static const struct tracepoint *find(struct tracing_data *data, u64 id)
{
	const struct tracepoint *tp;
	struct error err;

	assert_int_equal(tracing_data_find(data, id, &tp, &err), 0);
	return tp;
}

static const struct tracepoint *add(struct tracing_data *data, const char *system, struct buf *text)
{
	struct error err;
	u64 id;

	assert_int_equal(tracing_data_add_format(data, system, span_of(text), &id, &err), 0);
	buf_free(text);
	return find(data, id);
}

static const struct tracepoint *add_file(struct tracing_data *data, const char *system,
					 const char *path)
{
	struct buf text = { 0 };

	read_file(path, &text);
	return add(data, system, &text);
}

static const struct tracepoint *define(struct tracing_data *data, const char *fields,
				       const char *print_fmt)
{
	struct buf text = { 0 };

	buf_printf(&text, "name: e\nID: 1\nformat:\n" COMMON "%s\nprint fmt: %s\n", fields,
		   print_fmt);
	return add(data, "test", &text);
}

static const char *find_symbol(UNUSED void *ctx, u64 address, u64 *offset)
{
	*offset = address & 0xff;
	return address >> 8 == 0x10 ? "known" : NULL;
}

static void expect_text(const struct tracepoint *tp, struct span payload, const char *expected)
{
	struct buf text = { 0 };

	tracepoint_print(tp, payload, &(struct symbol_resolver){ .find = find_symbol }, &text);
	assert_string_equal(buf_string(&text), expected);
	buf_free(&text);
}

/* A recording's tracing data, followed by the rest of the file. */
static struct span find_blob(const struct buf *file)
{
	const u8 *start = memmem(file->data, file->size, "\x17\x08\x44tracing", 10);

	assert_non_null(start);
	return (struct span){ start, file->size - (size_t)(start - (const u8 *)file->data) };
}

static struct tracing_data *parse(struct span blob)
{
	struct tracing_data *data;
	struct error err;

	assert_int_equal(tracing_data_parse(blob, 0, &data, &err), 0);
	return data;
}

/* The first sample of demo:work in uprobe-args.data, found by its first two fields. */
static struct span find_work_payload(const struct buf *file)
{
	u8 *ip = memmem(file->data, file->size, "\x60\x19\x40\0\0\0\0\0\3\0\0\0", 12);

	assert_non_null(ip);
	return (struct span){ ip - 8, load_le32(ip - 12) };
}

/* From uprobe-args.ftrace.txt, with the address as `print fmt` spells it. */
static const char work_text[] =
	"(401960) fd=3 name=\"alpha\" count=1000 delta=-5 flags=0xf0 id=100 level=0 low=0 high=20 "
	"letter='a' big=0x1122334455667700 label=\"beta\" vals={0,0,0,7} tag={'t','a','g','0'} "
	"names={\"alpha\",\"beta\",\"two words\",\"\"} comm=\"demo\" imm=42 bad=(fault)";

static const struct ptd_field *expect_field(const struct field_list *list, const char *name,
					    enum ptd_field_type type)
{
	const struct ptd_field *field = field_list_find(list, name);

	assert_non_null(field);
	assert_int_equal(field->type, type);
	return field;
}

TEST(probe_matches_the_kernel)
{
	struct buf file = { 0 };
	struct field_list list = { 0 };

	read_file(RECORDED "x86_64/uprobe-args.data", &file);

	struct tracing_data *data = parse(find_blob(&file));
	struct span payload = find_work_payload(&file);
	const struct tracepoint *tp = find(data, load_le16(payload.data));
	u64 value;

	assert_string_equal(tracepoint_system(tp), "demo");
	assert_string_equal(tracepoint_name(tp), "work");
	assert_string_equal(tracepoint_field_name(tp, 1), "fd");
	expect_text(tp, payload, work_text);
	assert_true(tracepoint_read(tracepoint_find_field(tp, "common_pid"), payload, &value));
	assert_int_equal(value, 258);
	assert_false(tracepoint_read(tracepoint_find_field(tp, "vals"), payload, &value));

	tracepoint_fields(tp, payload, &list);
	assert_int_equal(expect_field(&list, "delta", PTD_FIELD_SIGNED)->value, -5);
	assert_int_equal(expect_field(&list, "flags", PTD_FIELD_HEX)->value, 0xf0);
	assert_int_equal(expect_field(&list, "high", PTD_FIELD_UNSIGNED)->value, 20);
	assert_int_equal(expect_field(&list, "letter", PTD_FIELD_CHAR)->value, 'a');
	assert_int_equal(expect_field(&list, "name", PTD_FIELD_STRING)->count, 5);
	assert_int_equal(expect_field(&list, "vals", PTD_FIELD_ARRAY)->elements[3].value, 7);
	assert_int_equal(expect_field(&list, "tag", PTD_FIELD_ARRAY)->elements[0].type,
			 PTD_FIELD_CHAR);
	assert_memory_equal(expect_field(&list, "names", PTD_FIELD_ARRAY)->elements[2].bytes,
			    "two words", 9);
	expect_field(&list, "bad", PTD_FIELD_NULL);

	field_list_clear(&list);
	tracepoint_fields(tp, (struct span){ payload.data, 30 }, &list);
	expect_field(&list, "fd", PTD_FIELD_SIGNED);
	expect_field(&list, "name", PTD_FIELD_NULL);
	expect_field(&list, "count", PTD_FIELD_NULL);
	expect_field(&list, "names", PTD_FIELD_NULL);
	field_list_free(&list);
	tracing_data_free(data);
	buf_free(&file);
}

TEST(other_byte_order_means_the_same)
{
	struct buf file = { 0 }, blob = { 0 }, payload = { 0 };

	read_file(RECORDED "x86_64/uprobe-args.data", &file);

	struct tracing_data *little = parse(find_blob(&file));
	struct span original = find_work_payload(&file);
	u64 id = load_le16(original.data);

	tracing_data_write(little, true, &blob);

	struct tracing_data *big = parse(span_of(&blob));

	assert_true(tracing_data_is_big_endian(big));
	buf_append(&payload, original.data, original.size);
	assert_null(tracepoint_swap(find(little, id), (u8 *)payload.data, payload.size));
	assert_memory_equal(payload.data + 16, "\0\0\0\3", 4);
	expect_text(find(big, id), span_of(&payload), work_text);
	assert_null(tracepoint_swap(find(big, id), (u8 *)payload.data, payload.size));
	assert_memory_equal(payload.data, original.data, original.size);
	assert_string_equal(tracepoint_swap(find(little, id), (u8 *)payload.data, 18), "fd");
	tracing_data_free(big);
	tracing_data_free(little);
	buf_free(&payload);
	buf_free(&blob);
	buf_free(&file);
}

TEST(blob_is_rewritten_as_perf_wrote_it_and_may_be_cut_anywhere)
{
	struct buf file = { 0 }, blob = { 0 };
	struct error err;
	bool kept_formats = false;
	u64 id = 0;

	read_file(RECORDED "s390x/sched.data", &file);

	struct tracing_data *data = parse(find_blob(&file));

	tracing_data_write(data, true, &blob);
	assert_memory_equal(blob.data, find_blob(&file).data, blob.size);
	while (!tracing_data_has(data, id))
		id++;
	tracing_data_free(data);
	for (size_t size = 0; size < blob.size; size += 7) {
		int rc = tracing_data_parse((struct span){ (u8 *)blob.data, size }, 0, &data, &err);

		assert_int_equal(rc, size < 20 ? PTD_E_FORMAT : PTD_E_DAMAGED);
		assert_non_null(strstr(err.message, "offset"));
		kept_formats = data && tracing_data_has(data, id);
		tracing_data_free(data);
	}
	assert_true(kept_formats);
	buf_free(&blob);
	buf_free(&file);
}

TEST(blob_from_nothing)
{
	struct tracing_data *data = tracing_data_new(false, 8);
	struct buf blob = { 0 };
	struct error err;
	u8 payload[] = HEAD "\x10";

	define(data, FIELD("const char * s", 8, 8, 0), "\"%s\", REC->s");
	assert_int_equal(tracing_data_add_placeholder(data, 5, "sched:gone", &err), 0);
	assert_int_equal(tracing_data_set_printk(data, BYTES("# x\n0x10 : \"idle\\n\"\n"), &err),
			 0);
	tracing_data_write(data, false, &blob);
	tracing_data_free(data);

	data = parse(span_of(&blob));
	expect_text(find(data, 1), BYTES(HEAD "\x10\0\0\0\0\0\0\0"), "idle");
	expect_text(find(data, 1), BYTES(HEAD "\x11\0\0\0\0\0\0\0"), "11");
	assert_string_equal(tracepoint_name(find(data, 5)), "gone");
	assert_string_equal(tracepoint_swap(find(data, 5), payload, sizeof(payload)), "raw");
	assert_false(tracing_data_has(data, 2));
	tracing_data_free(data);
	buf_free(&blob);
}

/* The first call in funcgraph/trace.txt took 178.694 us. */
TEST(function_graph)
{
	enum {
		PAGE_HEADER = 16,
		EVENT_HEADER = 4,
		EXIT_ID = 10,
		EXIT_SIZE = 40,
		MAX_DATA_TYPE = 28
	};
	struct tracing_data *data = tracing_data_new(false, 8);
	const struct tracepoint *tp =
		add_file(data, "ftrace", RECORDED "x86_64/formats/ftrace-funcgraph_exit.format");
	struct buf page = { 0 };
	u64 start, end;

	read_file(RECORDED "x86_64/funcgraph/cpu0.raw", &page);

	const u8 *event = (const u8 *)page.data + PAGE_HEADER;

	while ((*event & 31) > MAX_DATA_TYPE || load_le16(event + EVENT_HEADER) != EXIT_ID)
		event += EVENT_HEADER + 4 * ((*event & 31) > MAX_DATA_TYPE ? 1 : *event & 31);

	struct span payload = { event + EVENT_HEADER, EXIT_SIZE };

	assert_true(tracepoint_follows_print_fmt(tp));
	assert_true(tracepoint_read(tracepoint_find_field(tp, "calltime"), payload, &start));
	assert_true(tracepoint_read(tracepoint_find_field(tp, "rettime"), payload, &end));
	assert_int_equal(end - start, 178694);

	tp = define(data, FIELD("int depth", 8, 4, 1) FIELD("unsigned long args[]", 16, 0, 0), "");
	expect_text(tp, BYTES(HEAD "\2\0\0\0\0\0\0\0\0\0\0\0"), "depth=2 args={}");
	expect_text(tp, BYTES(HEAD "\2\0\0\0\0\0\0\0\5\0\0\0\0\0\0\0\0\0\0\0"), "depth=2 args={5}");
	tracing_data_free(data);
	buf_free(&page);
}

TEST(return_probe_follows_its_print_fmt)
{
	struct tracing_data *data = tracing_data_new(false, 8);

	expect_text(add_file(data, "demo", RECORDED "x86_64/formats/uprobe-ret_unnamed.format"),
		    BYTES(HEAD "\x60\x19\x40\0\0\0\0\0\x57\x13\x40\0\0\0\0\0\xd0\7\0\0\0\0\0\0"),
		    "(401960 <- 401357) arg1=0x7d0");
	tracing_data_free(data);
}

/* Its one locator has the size of a plain string's. */
TEST(array_of_one_string)
{
	struct tracing_data *data = tracing_data_new(false, 8);

	expect_text(
		define(data, FIELD("__data_loc char[][1] s", 8, 4, 1), "\"{%s}\", __get_str(s[0])"),
		BYTES(HEAD "\x0c\0\5\0beta\0"), "{beta}");
	expect_text(define(data, FIELD("__data_loc char[][1] s", 8, 4, 1), ""),
		    BYTES(HEAD "\x0c\0\5\0beta\0"), "s={beta}");
	tracing_data_free(data);
}

TEST(print_fmt_follows_c)
{
	static const char fields[] = FIELD("short n", 8, 2, 1) FIELD("unsigned short u", 10, 2, 0)
		FIELD("__rel_loc char[] s", 12, 4, 0)
			FIELD("__u8 ip[sizeof(struct in6_addr)]", 16, 16, 0)
				FIELD("__data_loc cpumask_t cpus", 32, 4, 0);
	static const char payload[] = HEAD "\xfb\xff\x0b\x10\x1c\0\4\0"
					   "\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\1"
					   "\x24\0\x08\0"
					   "\x1d\0\0\0\2\0\0\0"
					   "a\033c\0";
	static const char raw[] =
		"n=-5 u=4107 s=a\\x1bc ip={32,1,13,184,0,0,0,0,0,0,0,0,0,0,0,1} cpus={0,2,3,4,33}";
	static const char *const cases[][2] = {
		{ "\"%d %x %hhd %u%%\", REC->n, REC->n, REC->u, REC->u", "-5 fffb 11 4107%" },
		{ "\"%5d|%-5d|%05d|%+d\", REC->n, REC->n, REC->n, 3", "   -5|-5   |-0005|+3" },
		{ "\"%#x %#o %08X %.3u %*d\", 255, 8, 0xabc, 7, 3, 1",
		  "0xff 010 00000ABC 007   1" },
		{ "\"%d %d %d\", 1 + 2 * 3 - 4, 1 << 2 | 1, -7 / 2 + -7 % 2", "3 5 -4" },
		{ "\"%d %d %d\", REC->n < 0, REC->n < 0U, REC->n >> 1", "1 0 -3" },
		{ "\"%d %lu\", (u8)REC->n, (unsigned long)~REC->n", "251 4" },
		{ "\"%d %d\", REC->u / (REC->n + 5), REC->ip[REC->u]", "0 0" },
		{ "\"%d %x %zu\", (REC)->ent.pid, __fswab16(REC->u), sizeof(u32)", "7 b10 4" },
		{ "\"%s\", !REC->u ? \"a\" : REC->n == 1 ? \"b\" : \"c\" \"d\"", "cd" },
		{ "\"%s\", __print_flags(REC->u & 0xff, \"|\", {1, \"A\"}, {(1 << 1), \"B\"}, {X, \"C\"})",
		  "A|B|0x8" },
		{ "\"%s %s\", __print_symbolic(REC->n, {-5, \"EIO\"}), __print_symbolic(REC->u, {})",
		  "EIO 0x100b" },
		{ "\"%s %.1s %-3c|\", __get_rel_str(s), __get_rel_str(s), 'z'", "a\\x1bc a z  |" },
		{ "\"%s %s\", __print_hex(REC->ip, 2), __print_array(REC->ip, 2, 2)",
		  "20 01 288 47117" },
		{ "\"%pI4 %pI6c %pM\", REC->ip, REC->ip, REC->ip",
		  "32.1.13.184 2001:db8::1 20:01:0d:b8:00:00" },
		{ "\"%pU %3phC\", REC->ip, REC->ip",
		  "20010db8-0000-0000-0000-000000000001 20:01:0d" },
		{ "\"%s %s\", __get_cpumask(cpus), __get_bitmask(cpus)",
		  "0,2-4,33 00000002,0000001d" },
		{ "\"%ps %pS %ps %p\", REC->u, REC->u, 5, 0", "known known+0xb 0x5 (nil)" },
		{ "\"say \"%d\"\\n\", 1", "say \"1\"" },
		{ "\"%d\", kernel_function(REC->n)", raw },
		{ "\"%d\", REC->missing", raw },
		{ "\"%d %d\", REC->n", raw },
		{ "\"%d\", (REC->n", raw },
		{ "\"%n", raw },
	};
	struct tracing_data *data = tracing_data_new(false, 8);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(define(data, fields, cases[i][0]), BYTES(payload), cases[i][1]);
	tracing_data_free(data);
}

TEST(long_is_the_kernels)
{
	struct tracing_data *data = tracing_data_new(true, 4);

	expect_text(
		define(data, FIELD("long n", 8, 4, 1), "\"%ld %lx\", REC->n, (unsigned long)-1"),
		BYTES(HEAD "\xff\xff\xff\xfe"), "-2 ffffffff");
	tracing_data_free(data);
}

TEST(deep_nesting_is_refused)
{
	static const char *const pieces[] = { "(", "-", "REC->common_pid + ", "1 ? 1 : " };
	struct tracing_data *data = tracing_data_new(false, 8);

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		struct buf text = { 0 };

		buf_puts(&text, "\"%d\", ");
		for (int n = 0; n < 10000; n++)
			buf_puts(&text, pieces[i]);
		buf_puts(&text, "1");
		assert_false(tracepoint_follows_print_fmt(define(data, "", buf_string(&text))));
		buf_free(&text);
	}
	tracing_data_free(data);
}

/* Returns whether the format compiled. What it prints must be safe for a terminal. */
static bool try_format(struct span text)
{
	struct tracing_data *data = tracing_data_new(false, 8);
	const struct tracepoint *tp = NULL;
	struct buf out = { 0 };
	struct error err;
	u8 payload[128];
	u64 id;

	if (!tracing_data_add_format(data, "demo", text, &id, &err) &&
	    !tracing_data_find(data, id, &tp, &err)) {
		for (size_t i = 0; i < sizeof(payload); i++)
			payload[i] = (u8)(i % 2 ? 0 : i / 2);
		tracepoint_print(tp, (struct span){ payload, sizeof(payload) }, NULL, &out);
		tracepoint_swap(tp, payload, sizeof(payload));
		assert_null(strchr(buf_string(&out), '\033'));
	}
	buf_free(&out);
	tracing_data_free(data);
	return tp;
}

TEST(damaged_formats_are_survived)
{
	static const char replacements[] = "\033[(;*9 \"%";
	struct buf text = { 0 };
	size_t compiled = 0;

	read_file(RECORDED "x86_64/formats/uprobe-arrays.format", &text);
	for (size_t i = 0; i < text.size; i++) {
		char original = text.data[i];

		compiled += try_format((struct span){ (u8 *)text.data, i });
		text.data[i] = replacements[i % sizeof(replacements)];
		compiled += try_format(span_of(&text));
		text.data[i] = original;
	}
	assert_in_range(compiled, 1, 2 * text.size - 1);
	buf_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(probe_matches_the_kernel),
		cmocka_unit_test(other_byte_order_means_the_same),
		cmocka_unit_test(blob_is_rewritten_as_perf_wrote_it_and_may_be_cut_anywhere),
		cmocka_unit_test(blob_from_nothing),
		cmocka_unit_test(function_graph),
		cmocka_unit_test(return_probe_follows_its_print_fmt),
		cmocka_unit_test(array_of_one_string),
		cmocka_unit_test(print_fmt_follows_c),
		cmocka_unit_test(long_is_the_kernels),
		cmocka_unit_test(deep_nesting_is_refused),
		cmocka_unit_test(damaged_formats_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
