// SPDX-License-Identifier: GPL-2.0-only
/* The small languages of probes: requests, ranges of lines, source names, casts and SDT notes. */
#include "harness.h"
#include "probe/field_casts.h"
#include "probe/markers.h"
#include "probe/request.h"
#include "probe/source_name.h"

static const enum arch arches[] = { ARCH_X86, ARCH_ARM64, ARCH_S390, ARCH_UNKNOWN };

static bool is_within(struct span part, struct span whole)
{
	return !part.data ||
	       (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

/* A fault is printed with carets under it, so it must be a part of the text. */
static void try_request(struct span text)
{
	struct arena arena = { 0 };
	struct error err;
	struct probe_parser parser = { .arena = &arena, .err = &err };
	struct line_request lines;
	struct request request;

	if (request_parse(&parser, text, &request))
		require(is_within(parser.fault, text));
	if (line_request_parse(&parser, text, &lines))
		require(is_within(parser.fault, text));
	else
		require(lines.last < 0 || lines.first <= lines.last);
	arena_free(&arena);
}

/* The first line is the pattern, and the rest is the name. */
static void try_names(char *text)
{
	const char *first = strsep(&text, "\n");
	struct name_pattern pattern = name_pattern_for(first);

	require(pattern.has_wildcard || name_pattern_match(&pattern, first) == NAME_MATCHES);
	if (!text)
		return;
	name_pattern_match(&pattern, text);
	name_pattern_ends_in(&pattern, text);
}

static void try_cast(const char *text, struct span bytes)
{
	struct cursor in = cursor_over(bytes.data, bytes.size, false);
	struct field_casts casts = { 0 };
	struct field_list list = { 0 };
	struct buf printed = { 0 };
	struct error err;

	/* An @ would name a file to open. */
	if (!strchr(text, '@') && !field_casts_add(&casts, text, &err)) {
		const char *name = casts.list.items[0].field;

		field_list_add(&list, field_number(name, PTD_FIELD_HEX, cursor_u64(&in)));
		field_list_add(&list, field_number(name, PTD_FIELD_SIGNED, bytes.size % 4));
		field_casts_apply(&casts, "group:event", &list);
		vec_for_each(field, &list.fields)
			buf_field_value(&printed, field);
		require(printed.size && is_safe_text(buf_span(&printed)));
	}
	buf_free(&printed);
	field_list_free(&list);
	field_casts_free(&casts);
}

static void try_marker_arguments(struct span text, enum arch arch)
{
	struct sdt_argument argument;

	while (sdt_argument_next(&text, arch, &argument))
		require(argument.problem || (argument.size && argument.size <= sizeof(u64)));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	enum arch arch = choose(&in, arches);
	struct span bytes = cursor_rest(&in);
	struct sdt_marker marker;

	if (!bytes.size)
		return 0;

	char *text = strndup((const char *)bytes.data, bytes.size);

	if (sdt_note_parse(bytes, sizeof(u64), arch == ARCH_S390, &marker))
		try_marker_arguments(span_of(marker.arguments), arch);
	try_marker_arguments(span_of(text), arch);
	try_request(span_of(text));
	try_cast(text, bytes);
	try_names(text);
	free(text);
	return 0;
}
