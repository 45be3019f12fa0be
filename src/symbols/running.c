// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/running.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/file.h"

static struct build_id kernel_build_id(void)
{
	struct build_id id = { 0 };
	struct buf notes = { 0 };
	struct error ignored;

	if (!read_whole_file("/sys/kernel/notes", MIB, &notes, &ignored))
		id = build_id_from_notes(cursor_over(notes.data, notes.size, false), 4);
	buf_free(&notes);
	return id;
}

bool running_kernel_is(const struct build_id *id, const char *release, const char *machine)
{
	struct build_id running = kernel_build_id();
	struct utsname system;

	if (id->size && running.size)
		return build_id_equal(id, &running);
	return release && !uname(&system) && !strcmp(release, system.release) &&
	       (!machine || !strcmp(machine, system.machine));
}

struct span running_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct span){ 0 };
	/* The whole file is mapped, and it ends with its section headers. */
	return (struct span){ (const u8 *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}
