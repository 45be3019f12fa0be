// SPDX-License-Identifier: GPL-2.0-only
#include "data/sniff.h"

#include <ctype.h>

#define SIGNATURE(bytes, description)                 \
	{                                             \
		bytes, sizeof(bytes) - 1, description \
	}

static const struct {
	const char *bytes;
	size_t size;
	const char *description;
} signatures[] = {
	SIGNATURE("\x28\xb5\x2f\xfd",
		  "it looks like a zstd archive; try: zstd -dc FILE | ptdump -"),
	SIGNATURE("\x1f\x8b", "it looks like a gzip archive; try: gzip -dc FILE | ptdump -"),
	SIGNATURE("\xfd\x37zXZ", "it looks like an xz archive; try: xz -dc FILE | ptdump -"),
	SIGNATURE("BZh", "it looks like a bzip2 archive; try: bzip2 -dc FILE | ptdump -"),
	SIGNATURE("PK\x03\x04", "it looks like a zip archive; unpack it first"),
	SIGNATURE("\177ELF", "it looks like an ELF file; record it with perf record"),
	SIGNATURE("\x17\x08\x44tracing", "it looks like a trace-cmd trace.dat file"),
};

static bool contains(struct span head, const char *text)
{
	return memmem(head.data, head.size, text, strlen(text));
}

static bool is_text(struct span head)
{
	for (size_t i = 0; i < head.size; i++)
		if (head.data[i] < ' ' && !isspace(head.data[i]))
			return false;
	return true;
}

/* A line of perf script has a time such as "1234.567890:". */
static bool has_timestamp(struct span head)
{
	size_t digits = 0;

	for (size_t i = 0; i < head.size; i++) {
		if (head.data[i] == ':' && digits >= 6 && i > digits &&
		    head.data[i - digits - 1] == '.')
			return true;
		digits = isdigit(head.data[i]) ? digits + 1 : 0;
	}
	return false;
}

const char *sniff_describe(struct span head)
{
	const size_t tar_magic = 257;

	if (!head.size)
		return "it is empty";
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
		if (head.size >= signatures[i].size &&
		    !memcmp(head.data, signatures[i].bytes, signatures[i].size))
			return signatures[i].description;
	if (head.size > tar_magic + 5 && !memcmp(head.data + tar_magic, "ustar", 5))
		return "it looks like a tar archive; unpack it first";
	if (contains(head, "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"))
		return "it looks like bare Intel PT data; try --raw";
	if (!is_text(head))
		return "offset 0 does not hold the magic number PERFILE2";
	if (has_timestamp(head) || contains(head, "# ========"))
		return "it looks like text from perf script; ptdump needs the file that perf record wrote";
	return "it looks like text";
}
