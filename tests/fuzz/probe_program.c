// SPDX-License-Identifier: GPL-2.0-only
/* ptdump probe on a damaged program: its symbols, DWARF and SDT notes. */
#include <sanitizer/lsan_interface.h>

#include "harness.h"

static const char *const questions[] = {
	"-F --ptwrite",		"--markers --ptwrite",
	"-D %sdt_*:*",		"-V %sdt_*:* --ptwrite",
	"-V * --ptwrite",	"-L * --ptwrite",
	"-D *%return",		"-V draw:4",
	"-V probe_target.c:29", "-L probe_target.c",
	"-D geo::Circle::area", "-D misspelt",
};

/* On some damaged files, libelf keeps the sections that it has read past elf_end(). */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so\n";
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const char *question = choose(&in, questions);
	struct buf output = { 0 };

	put_file("program", cursor_rest(&in));
	if (!run("probe -x @program -o @output %s", question)) {
		get_file("output", &output);
		require(is_safe_text(buf_span(&output)));
	}
	buf_free(&output);
	return 0;
}
