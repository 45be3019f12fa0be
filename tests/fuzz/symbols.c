// SPDX-License-Identifier: GPL-2.0-only
/* The files that give names and code: ELF files, modules, kcore, symbol lists and jitdumps. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "harness.h"
#include "symbols/binary_elf.h"
#include "symbols/jitdump.h"

#define KERNEL 0xffffffff81000000
#define MODULE 0xffffffffc0100000
#define RANGES_MAX 2000

static char root[PATH_MAX / 2];

static const char *in_root(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", root, name);
	return path;
}

static void remove_root(void)
{
	rmdir(in_root("/tmp"));
	rmdir(root);
}

static void make_root(void)
{
	snprintf(root, sizeof(root), "%s/ptdump-symbols-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	require(mkdtemp(root) && !mkdir(in_root("/tmp"), 0700) && !atexit(remove_root));
}

static struct binary *map(struct binaries *set, const char *name, u64 start, u64 pgoff)
{
	const struct mapped_file file = { .name = { (const u8 *)name, strlen(name) },
					  .start = start,
					  .size = 0x1000,
					  .pgoff = pgoff,
					  .pid = 1,
					  .kernel = start >> 63,
					  .executable = true };

	return binaries_get(set, &file);
}

/* The ranges must follow each other without gaps. */
static void read_binary(struct binary *binary, u64 code_at)
{
	u64 position = 0;
	u8 code[64];

	for (size_t i = 0; i < RANGES_MAX; i++) {
		struct symbol_range range = binary_find_symbol(binary, position);

		require(range.first == position && range.last >= position);
		require(!range.symbol || (range.symbol->start <= position &&
					  !range.symbol->name[range.symbol->length]));

		const struct symbol_area *area =
			symbol_table_area(binary_symbol_table(binary), position);
		const struct symbol *nearest = area ? symbol_area_nearest(area, position) : NULL;

		require(!nearest || position >= nearest->end || nearest == range.symbol);
		position = range.last + 1;
		if (!position)
			break;
	}
	require(binary_read_code(binary, code_at, code, sizeof(code)) <= sizeof(code));
}

static void read_program(struct binaries *set)
{
	read_binary(map(set, "/lib.so", 0x1000, 0x1000), 0x1000);
}

static void read_kernel(struct binaries *set)
{
	struct binary *module = map(set, "/pump.ko", MODULE, 0);

	read_binary(map(set, "[kernel.kallsyms]_text", KERNEL, KERNEL), KERNEL);
	read_binary(module, MODULE);
}

static void read_perf_map(struct binaries *set)
{
	read_binary(map(set, "//anon", 0x1000, 0), 0);
}

static void read_functions(struct binaries *set, bool is_monotonic)
{
	struct binary *file = map(set, "/jit-1.dump", 0x1000, 0);
	const struct recording_clock clock = { is_monotonic, .tsc_mult = 3, .tsc_shift = 1 };
	const struct jitdump *dump = binaries_read_jitdump(file, &clock);

	vec_for_each(placement, &dump->placements) {
		struct binary *function = binaries_get_jit_function(file, placement->function);
		struct jit_unwinding unwinding;
		const char *source;
		u32 line;

		read_binary(function, 1);
		if (binary_jit_line(function, 0x10, &source, &line))
			require(strlen(source) < MIB);
		if (binary_jit_unwinding(function, &unwinding))
			require(unwinding.eh_frame.size);
	}
}

static void read_timed_jitdump(struct binaries *set)
{
	read_functions(set, true);
}

static void read_untimed_jitdump(struct binaries *set)
{
	read_functions(set, false);
}

static const struct input_role {
	const char *path;
	void (*read)(struct binaries *set);
} roles[] = {
	{ "/lib.so", read_program },
	{ "/pump.ko", read_kernel },
	{ "/vmlinux", read_kernel },
	{ "/kcore", read_kernel },
	{ "/kallsyms", read_kernel },
	{ "/modules", read_kernel },
	{ "/tmp/perf-1.map", read_perf_map },
	{ "/jit-1.dump", read_timed_jitdump },
	{ "/jit-1.dump", read_untimed_jitdump },
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const struct input_role role = choose(&in, roles);
	struct span content = cursor_rest(&in);

	if (!*root)
		make_root();

	FILE *file = fopen(in_root(role.path), "w");

	require(file && write_all(fileno(file), content.data, content.size) && !fclose(file));

	struct binaries *set = binaries_new(&(struct binaries_options){
		.symfs = root, .kcore_dir = root, .vmlinux = in_root("/vmlinux") });

	role.read(set);
	/* A size in a damaged file must not pass for a want of memory, which fails the run. */
	require(!binaries_out_of_memory(set));
	binaries_free(set);
	unlink(in_root(role.path));
	return 0;
}
