// SPDX-License-Identifier: GPL-2.0-only
/* Addresses, sizes and build ids of the demo programs are from nm and readelf. */
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/binaries.h"
#include "symbols/demangle.h"

#define RECORDED "testdata/recorded"
#define PIE RECORDED "/x86_64/demo-pie"
#define PIE_ID "\x66\xcc\xd1\x3a\xa9\xd6\x14\x8b\xbd\x74\xcf\x60\xcb\x3c\xef\x68\xc1\xad\x65\xe5"
#define PIE_LEAF 0x1920

static char scratch[] = "/tmp/ptdump-symbols-XXXXXX";

static const char *in_scratch(const char *name)
{
	static char path[256];

	snprintf(path, sizeof(path), "%s/%s", scratch, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

static const char *write_file(const char *name, const void *bytes, size_t size)
{
	int fd = creat(in_scratch(name), 0600);

	assert_true(write_all(fd, bytes, size));
	close(fd);
	return in_scratch(name);
}

static const char *write_text(const char *name, const char *text)
{
	return write_file(name, text, strlen(text));
}

static void copy_file(const char *from, const char *name, size_t size)
{
	struct buf bytes = { 0 };
	struct error err;

	assert_int_equal(read_whole_file(from, MIB, &bytes, &err), 0);
	write_file(name, bytes.data, MIN(size, bytes.size));
	buf_free(&bytes);
}

static struct binaries *under(const char *symfs)
{
	return binaries_new(&(struct binaries_options){ .symfs = symfs });
}

static struct binary *map(struct binaries *set, const char *name, struct mapped_file file)
{
	file.name = (struct span){ (const u8 *)name, strlen(name) };
	return binaries_get(set, &file);
}

static struct binary *get(struct binaries *set, const char *name)
{
	return map(set, name, (struct mapped_file){ .executable = true });
}

static const char *name_at(struct binary *binary, u64 position)
{
	static char text[256];
	const struct symbol *symbol = binary_find_symbol(binary, position).symbol;

	if (!symbol)
		return "?";
	assert_int_equal(symbol->length, strlen(symbol->name));
	snprintf(text, sizeof(text), "%s+%x", symbol->name,
		 (unsigned int)(position - symbol->start));
	return text;
}

static void note_problem(void *ctx, const struct binary_problem *problem)
{
	char id[BUILD_ID_TEXT_SIZE];

	buf_printf(ctx, "%s(%s): %s\n", problem->name, build_id_text(&problem->build_id, id),
		   problem->reason);
}

/* Also frees the set. */
static void finish(struct binaries *set, const char *expected_problems)
{
	struct buf text = { 0 };

	assert_true(binaries_list_problems(set, note_problem, &text));
	assert_string_equal(buf_string(&text), expected_problems);
	buf_free(&text);
	binaries_free(set);
}

TEST(elf_files_of_three_machines)
{
	static const struct {
		const char *file;
		u64 offset;
		const char *name;
	} cases[] = {
		{ "/x86_64/demo-pie", 0x1945, "leaf+25" },
		{ "/x86_64/demo-pie", 0x1946, "?" },
		{ "/x86_64/demo-pie", 0x1016, "_init+16" },
		{ "/x86_64/demo-pie", 0x1017, "?" }, /* .init ends there */
		{ "/x86_64/demo-pie", 0x1026, ".plt+6" },
		{ "/x86_64/demo-pie", 0x1030, "unshare@plt+0" },
		{ "/x86_64/demo-pie", 0x1190, "__cxa_finalize@plt+0" },
		{ "/arm64/demo", 0x1370, "leaf+0" },
		{ "/arm64/demo", 0x9e4, "_setjmp@plt+4" },
		{ "/s390x/demo", 0xc54, "main+4" },
		{ "/s390x/demo", 0x1450, "_start+8" },
		{ "/s390x/demo", 0x9d0, "read@plt+0" },
	};
	struct binaries *set = under(RECORDED);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(name_at(get(set, cases[i].file), cases[i].offset),
				    cases[i].name);

	struct symbol_range range = binary_find_symbol(get(set, "/arm64/demo"), 0x1380);

	assert_int_equal(range.first, 0x1370);
	assert_int_equal(range.last, 0x13af);
	finish(set, "");
}

TEST(other_builds_are_refused_and_listed_once)
{
	struct binaries *set = under(RECORDED "/x86_64");
	struct mapped_file right = { .build_id = build_id_from_bytes(PIE_ID, 20) };
	struct mapped_file wrong = { .build_id = build_id_from_bytes("\xab\xcd", 2) };
	struct binary *declared_later = get(set, "/demo-pie");

	assert_true(binaries_declare(set, span_of_string("/demo-pie", 10), &wrong.build_id, false));
	assert_string_equal(name_at(get(set, "/gone"), 0), "?");
	assert_string_equal(name_at(declared_later, PIE_LEAF), "?");
	assert_string_equal(name_at(map(set, "/demo-pie", wrong), PIE_LEAF), "?");
	assert_string_equal(name_at(map(set, "/demo-pie", right), PIE_LEAF), "leaf+0");
	assert_non_null(get(set, "/never-asked-for"));
	finish(set, "/demo-pie(abcd): the file has another build id\n/gone(): not found\n");
}

TEST(padded_build_ids_match)
{
	struct build_id padded = build_id_from_bytes((u8[20]){ 1, 2 }, 20);
	struct build_id exact = build_id_from_bytes("\1\2", 2);
	struct build_id longer = build_id_from_bytes("\1\2\3", 3);

	assert_true(build_id_equal(&padded, &exact));
	assert_false(build_id_equal(&longer, &exact));
}

TEST(the_cache_has_what_is_gone)
{
	struct mapped_file file = { .build_id = build_id_from_bytes(PIE_ID, 20) };

	copy_file(PIE, "cached/.debug/opt/a/id/elf", MIB);
	assert_int_equal(
		symlink("../../opt/a/id", in_scratch("cached/.debug/.build-id/66/"
						     "ccd13aa9d6148bbd74cf60cb3cef68c1ad65e5")),
		0);

	struct binaries *set = under(in_scratch("cached"));

	assert_string_equal(name_at(map(set, "/opt/a", file), PIE_LEAF), "leaf+0");
	finish(set, "");
}

TEST(symbols_of_stripped_files)
{
	struct binaries *set = under("testdata/symbols");

	assert_string_equal(name_at(get(set, "/linked"), PIE_LEAF), "leaf+0");
	assert_string_equal(name_at(get(set, "/linked"), 0x1030), "unshare@plt+0");
	assert_string_equal(name_at(get(set, "/linked-without-id"), PIE_LEAF), "leaf+0");
	assert_string_equal(name_at(get(set, "/debugdata"), PIE_LEAF), "leaf+0");
	finish(set, "");

	copy_file("testdata/symbols/linked", "split/a", MIB);
	copy_file("testdata/symbols/linked-without-id", "split/b", MIB);
	copy_file(RECORDED "/x86_64/demo", "split/full.debug", MIB);
	copy_file("testdata/symbols/full.debug",
		  "split/usr/lib/debug/.build-id/66/ccd13aa9d6148bbd74cf60cb3cef68c1ad65e5.debug",
		  MIB);
	set = under(in_scratch("split"));
	assert_string_equal(name_at(get(set, "/a"), PIE_LEAF), "leaf+0");
	assert_string_equal(name_at(get(set, "/b"), PIE_LEAF), "?");
	finish(set, "");
}

TEST(paths_stay_in_symfs)
{
	copy_file(PIE, "outside", MIB);
	copy_file(PIE, "root/bin/inside", MIB);
	assert_int_equal(symlink("../outside", in_scratch("root/up")), 0);
	assert_int_equal(symlink(scratch, in_scratch("root/host")), 0);
	assert_int_equal(symlink("/bin", in_scratch("root/usr/bin")), 0);
	assert_int_equal(symlink("loop", in_scratch("root/loop")), 0);
	assert_int_equal(mkfifo(in_scratch("root/fifo"), 0600), 0);

	struct binaries *set = under(in_scratch("root"));
	const char *refused[] = { "/../outside", "/up", "/host/outside", "/loop", "/fifo" };

	assert_string_equal(name_at(get(set, "/../usr/./bin/inside"), PIE_LEAF), "leaf+0");
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_string_equal(name_at(get(set, refused[i]), PIE_LEAF), "?");
	finish(set, "/../outside(): not found\n/fifo(): empty, or not a regular file\n"
		    "/host/outside(): not found\n/loop(): cannot be opened\n/up(): not found\n");
}

static const char kallsyms[] = "1000 T _text\n"
			       "1100 T __first_alias\n"
			       "1100 t last_alias\n"
			       "1200 r not_code\n"
			       "1300 T last\n"
			       "9040 t second\t[nf_nat]\n"
			       "9000 t first\t[nf_nat]";

static struct binaries *with_kallsyms(const char *text, u64 text_address)
{
	struct binaries *set =
		binaries_new(&(struct binaries_options){ .kallsyms = write_text("syms", text) });

	map(set, "[kernel.kallsyms]_text",
	    (struct mapped_file){ .kernel = true, .pgoff = text_address });
	return set;
}

static struct binary *get_module(struct binaries *set)
{
	return map(set, "/no/nf-nat.ko.xz",
		   (struct mapped_file){ .kernel = true, .start = 0x9000, .size = 0x1000 });
}

TEST(kernel_and_modules)
{
	struct binaries *set = with_kallsyms(kallsyms, 0x1000);
	struct mapped_file bpf = { .name = span_of_string("bpf_prog", 9), .start = 64, .size = 8 };

	assert_string_equal(name_at(binaries_kernel(set), 0x1250), "last_alias+150");
	assert_string_equal(name_at(binaries_kernel(set), 0x2fff), "last+1cff");
	assert_string_equal(name_at(binaries_kernel(set), 0x3000), "?");
	assert_string_equal(name_at(get_module(set), 0x903f), "first+3f");
	assert_string_equal(name_at(get_module(set), 0x9040), "second+0");
	assert_string_equal(binary_name(get_module(set)), "[nf_nat]");
	assert_string_equal(name_at(binaries_get_ksymbol(set, &bpf), 71), "bpf_prog+7");
	finish(set, "");
}

TEST(kallsyms_of_another_boot)
{
	struct binaries *set = with_kallsyms(kallsyms, 0x5000);

	assert_string_equal(name_at(binaries_kernel(set), 0x5301), "last+1");
	assert_string_equal(name_at(get_module(set), 0x9000), "?");
	finish(set, "[nf_nat](): not found\n");
}

TEST(unusable_kernels)
{
	struct binaries *set = with_kallsyms("0000 T _text\n0000 T last\n", 0x1000);

	assert_string_equal(name_at(binaries_kernel(set), 0x1000), "?");
	finish(set,
	       "[kernel.kallsyms](): kallsyms shows no addresses (see kernel.kptr_restrict)\n");

	set = under(NULL);
	assert_true(binaries_set_system(set, "0.1-other", "x86_64"));
	assert_string_equal(name_at(binaries_kernel(set), 0xffffffff81000000), "?");
	finish(set, "[kernel.kallsyms](): not known to be the running kernel\n");
}

/* A program stands in for the kernel: only its segments and symbols matter. */
TEST(vmlinux_moved_by_kaslr)
{
	struct binaries *set = under(in_scratch("kernel"));
	u8 code[4];

	copy_file(PIE, "kernel/boot/vmlinux-1.0", MIB);
	assert_true(binaries_set_system(set, "1.0", NULL));

	struct binary *kernel = map(set, "[kernel.kallsyms]_init",
				    (struct mapped_file){ .kernel = true, .pgoff = 0x701000 });

	assert_string_equal(name_at(kernel, 0x700000 + PIE_LEAF), "leaf+0");
	assert_int_equal(binary_read_code(kernel, 0x700000, code, sizeof(code)), 4);
	assert_memory_equal(code, "\177ELF", 4);
	assert_int_equal(binary_read_code(kernel, 0x701ae0, code, sizeof(code)), 1);
	assert_int_equal(binary_read_code(kernel, 0x701ae1, code, sizeof(code)), 0);
	finish(set, "");
}

TEST(kcore_dir_has_symbols_and_code)
{
	u8 code[2];

	copy_file(PIE, "kcore_dir/kcore", MIB);
	write_text("kcore_dir/kallsyms", kallsyms);

	struct binaries *set =
		binaries_new(&(struct binaries_options){ .kcore_dir = in_scratch("kcore_dir") });

	assert_string_equal(name_at(get_module(set), 0x9001), "first+1");
	/* The last segment is at address 0x3dd0 and offset 0x2dd0, with 0x330 bytes. */
	assert_int_equal(binary_read_code(get_module(set), 0x40ff, code, sizeof(code)), 1);
	finish(set, "");
}

TEST(jit_maps)
{
	write_text("jit/tmp/perf-7.map",
		   "100 100 outer(int, int)\nnonsense\n0x140 0x10 old\n140 10 new\n");

	struct binaries *set = under(in_scratch("jit"));
	struct binary *jit = map(set, "//anon", (struct mapped_file){ .pid = 7, .executable = 1 });

	assert_string_equal(binary_name(jit), "/tmp/perf-7.map");
	assert_int_equal(binary_bias(jit, 0x100, 0x5000), 0);
	assert_string_equal(name_at(jit, 0x14f), "new+f");
	assert_string_equal(name_at(jit, 0x150), "outer(int, int)+50");
	assert_string_equal(name_at(jit, 0x200), "?");
	assert_string_equal(name_at(map(set, "[heap]", (struct mapped_file){ 0 }), 0x100), "?");
	finish(set, "");
}

TEST(code_of_more_files_than_stay_open)
{
	struct binaries *set = under(in_scratch("code"));
	char name[512] = "", code[8];

	copy_file(PIE, "code/a", MIB);
	write_text("code/[stubs]", "raw");
	assert_int_equal(binary_read_code(get(set, "[stubs]"), 1, code, sizeof(code)), 2);
	assert_memory_equal(code, "aw", 2);
	for (size_t slashes = 1; slashes < 300; slashes++) {
		memcpy(name + slashes - 1, "/a", sizeof("/a"));
		assert_int_equal(binary_read_code(get(set, name), 1, code, 3), 3);
		assert_memory_equal(code, "ELF", 3);
	}

	int next_fd = dup(STDERR_FILENO);

	assert_in_range(next_fd, 0, 200);
	close(next_fd);
	finish(set, "");
}

TEST(files_cut_short)
{
	for (size_t size = 1; size < 16 * KIB; size += 509) {
		struct binaries *set = under(scratch);

		copy_file(PIE, "cut", size);
		assert_string_equal(name_at(get(set, "/cut"), PIE_LEAF), "?");
		binaries_free(set);
	}
}

/* As c++filt -p -i. */
TEST(demangling)
{
	static const char *const cases[][2] = {
		{ "_ZNKSt6locale2id5_M_idEv", "std::locale::id::_M_id" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvCs1234_7mycrate3foo", "mycrate::foo" },
		/* c++filt leaves these escaped. The names are those in the source. */
		{ "_ZN2rs13gr$uf6$$udf$e17h0f72e9e5895086efE", "rs::größe" },
		{ "_ZN2rs9_$u20bb7$17h612ab0a673e6212dE", "rs::𠮷" },
		{ "_ZN62_$LT$$RF$rs..Gr$uf6$$udf$e$LT$T$GT$$u20$as$u20$rs..$u5927$$GT$1f"
		  "17hc71a56fea3c0e6ddE",
		  "<&rs::Größe<T> as rs::大>::f" },
		{ "_ZN2rs8a$ud800$17h0f72e9e5895086efE", "rs::a$ud800$" },
		{ "_ZN3cut", "_ZN3cut" },
		{ "_start", "_start" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf name = { 0 };

		buf_demangle(&name, cases[i][0]);
		assert_string_equal(buf_string(&name), cases[i][1]);
		buf_free(&name);
	}
}

static int make_scratch(void **state UNUSED)
{
	return !mkdtemp(scratch);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *where UNUSED)
{
	return remove(path);
}

static int remove_scratch(void **state UNUSED)
{
	return nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(elf_files_of_three_machines),
		cmocka_unit_test(other_builds_are_refused_and_listed_once),
		cmocka_unit_test(padded_build_ids_match),
		cmocka_unit_test(the_cache_has_what_is_gone),
		cmocka_unit_test(symbols_of_stripped_files),
		cmocka_unit_test(paths_stay_in_symfs),
		cmocka_unit_test(kernel_and_modules),
		cmocka_unit_test(kallsyms_of_another_boot),
		cmocka_unit_test(unusable_kernels),
		cmocka_unit_test(vmlinux_moved_by_kaslr),
		cmocka_unit_test(kcore_dir_has_symbols_and_code),
		cmocka_unit_test(jit_maps),
		cmocka_unit_test(code_of_more_files_than_stay_open),
		cmocka_unit_test(files_cut_short),
		cmocka_unit_test(demangling),
	};

	return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
