// SPDX-License-Identifier: GPL-2.0-only
#include "output/columns.h"

#include <string.h>

#include "base/bytes.h"

/* In the order of the bits. */
static const char *const column_names[] = {
	"comm",
	"pid",
	"tid",
	"cpu",
	"time",
	"period",
	"event",
	"flags",
	"trace",
	"synth",
	"addr",
	"data_src",
	"weight",
	"ins_lat",
	"retire_lat",
	"cgroup",
	"ip",
	"sym",
	"symoff",
	"dso",
	"iregs",
	"uregs",
	"brstack",
	"brstacksym",
	"phys_addr",
	"data_page_size",
	"code_page_size",
	"callindent",
};

static const char *const class_names[CLASSES] = { "hw", "sw", "trace", "raw", "break", "synth" };

static int index_of(struct span word, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (span_equals(word, names[i]))
			return (int)i;
	return -1;
}

/* A name with no sign starts from nothing, in place of the defaults. */
static int read_list(const char *list, u32 *added, u32 *removed, struct error *err)
{
	bool has_signs = false, has_bare = !*list;

	for (const char *next = list; *next; next += *next == ',') {
		char sign = (char)(*next == '+' || *next == '-' ? *next++ : 0);
		struct span name = { (const u8 *)next, strcspn(next, ",") };
		int bit = index_of(name, column_names, ARRAY_SIZE(column_names));

		if (bit < 0)
			return error_fail(
				err, PTD_E_ARGUMENT,
				"-F: the field '%.*s' is not supported; ptdump script --help lists those that are",
				(int)name.size, next);
		*(sign == '-' ? removed : added) |= 1U << bit;
		*(sign ? &has_signs : &has_bare) = true;
		next += name.size;
	}
	if (has_signs && has_bare)
		return error_fail(err, PTD_E_ARGUMENT, "-F %s: give every field a + or -, or none",
				  list);
	if (has_bare)
		*removed = UINT32_MAX;
	return 0;
}

int columns_choose(struct column_choice *choice, const char *option, struct error *err)
{
	const char *colon = strchr(option, ':');
	int only = colon ? index_of((struct span){ (const u8 *)option, (size_t)(colon - option) },
				    class_names, CLASSES)
			 : -1;
	u32 added = 0, removed = 0;

	if (colon && only < 0)
		return error_fail(err, PTD_E_ARGUMENT,
				  "-F %s: the type is one of hw, sw, trace, raw, break and synth",
				  option);

	int result = read_list(colon ? colon + 1 : option, &added, &removed, err);

	for (int class = 0; class < CLASSES && !result; class ++) {
		if (colon && class != only)
			continue;
		choice->added[class] = (choice->added[class] & ~removed) | added;
		choice->removed[class] |= removed;
	}
	return result;
}
