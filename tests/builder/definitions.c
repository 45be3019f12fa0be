/* SPDX-License-Identifier: GPL-2.0-only */
#include "definitions.h"

/* clang-format off */
const struct probe probes[PROBE_COUNT] = {
	{ "srv", "request", 1730, .weight = 61, .site = 0x2140, .arguments = {
		{ "fd", "%di", 's', 32 }, { "len", "%dx", 'u', 64 },
		{ "flags", "%cx", 'x', 32 }, { "method", "%r8", 'c', 8 } } },
	{ "srv", "widths", 1731, .weight = 46, .site = 0x2610, .arguments = {
		{ "a", "%ax", 'u', 8 }, { "b", "%bx", 's', 8 }, { "c", "%cx", 'x', 8 },
		{ "d", "%dx", 'u', 16 }, { "e", "%si", 's', 16 }, { "f", "%di", 'x', 16 },
		{ "g", "%r9", 'u', 32 }, { "h", "%r15", 's', 64 } } },
	{ "srv", "fields", 1732, .weight = 50, .site = 0x2a70, .arguments = {
		{ "count", "+0(%di)", 'u', 32 }, { "delta", "+4(%di)", 's', 32 },
		{ "mask", "-8(%r12)", 'x', 32 }, { "total", "+16(%di)", 'u', 64 },
		{ "slot", "$stack2", 'x', 64 }, { "sp", "$stack", 'x', 64 } } },
	{ "srv", "tick", 40000, .weight = 65, .site = 0x30c0, .arguments = {
		{ "n", "%ax", 'u', 64 } } },
	{ "uprobes", "t_server_0x1189", 1733, .weight = 42, .site = 0x1189, .arguments = {
		{ "arg1", "%di", 'x', 64 }, { "arg2", "%si", 'x', 64 } } },
	{ "queue", "push", 1734, .weight = 138, .site = 0x4250, .unpaced = true, .arguments = {
		{ "item", "%di", 'x', 64 }, { "depth", "%si", 'u', 32 },
		{ "tag", "\\0x2a", 'u', 16 } } },
};
/* clang-format on */

static bool is_in_memory(const struct argument *argument)
{
	return strchr(argument->fetch, '(') || !strcmp(argument->fetch, "$stack2");
}

u8 argument_size(const struct argument *argument)
{
	return is_in_memory(argument) ? argument->bits / 8 : 8;
}

u8 argument_code_size(const struct argument *argument)
{
	const char *fetch = argument->fetch;

	if (!is_in_memory(argument))
		return fetch[0] == '\\' ? 9 : 5;

	bool has_rex = argument->bits == 64 || strstr(fetch, "%r");
	bool has_sib = fetch[0] == '$' || strstr(fetch, "%r12");

	return (u8)(8 + has_rex + has_sib);
}

static void write_field(FILE *file, const char *declaration, int *offset, int size, bool is_signed)
{
	fprintf(file, "\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n", declaration, *offset, size,
		is_signed);
	*offset += size;
}

static void write_fields(FILE *file, const struct probe *probe)
{
	int offset = 0;

	write_field(file, "unsigned short common_type", &offset, 2, false);
	write_field(file, "unsigned char common_flags", &offset, 1, false);
	write_field(file, "unsigned char common_preempt_count", &offset, 1, false);
	write_field(file, "int common_pid", &offset, 4, true);
	fputc('\n', file);
	write_field(file, "unsigned long __probe_ip", &offset, 8, false);
	for (const struct argument *a = probe->arguments; a->name; a++) {
		char declaration[32];

		snprintf(declaration, sizeof(declaration), "%c%d %s", a->type == 's' ? 's' : 'u',
			 a->bits, a->name);
		write_field(file, declaration, &offset, a->bits / 8, a->type == 's');
	}
}

static void write_format(const struct probe *probe)
{
	FILE *file = create_note("tracefs/events/%s/%s/format", probe->group, probe->name);

	fprintf(file, "name: %s\nID: %u\nformat:\n", probe->name, probe->id);
	write_fields(file, probe);
	fputs("\nprint fmt: \"(%lx)", file);
	for (const struct argument *a = probe->arguments; a->name; a++) {
		if (a->type == 'c')
			fprintf(file, " %s='%%c'", a->name);
		else
			fprintf(file, " %s=%s%%%s%c", a->name, a->type == 'x' ? "0x" : "",
				a->bits == 64 ? "L" : "", a->type == 's' ? 'd' : a->type);
	}
	fputs("\", REC->__probe_ip", file);
	for (const struct argument *a = probe->arguments; a->name; a++)
		fprintf(file, ", REC->%s", a->name);
	fputc('\n', file);
	close_file(file);
}

static void write_definition(FILE *file, const struct probe *probe)
{
	fprintf(file, "ptw:%s/%s /opt/demo/server:0x%016x%s", probe->group, probe->name,
		probe->site, probe->unpaced ? "%nopace" : "");
	for (const struct argument *a = probe->arguments; a->name; a++) {
		if (a->type == 'c')
			fprintf(file, " %s=%s:char", a->name, a->fetch);
		else
			fprintf(file, " %s=%s:%c%d", a->name, a->fetch, a->type, a->bits);
	}
	fputc('\n', file);
}

void write_tracefs(void)
{
	FILE *listing = create_note("tracefs/uprobe_events");

	for (const struct probe *probe = probes; probe < probes + PROBE_COUNT; probe++) {
		FILE *id = create_note("tracefs/events/%s/%s/id", probe->group, probe->name);

		fprintf(id, "%u\n", probe->id);
		close_file(id);
		write_format(probe);
		write_definition(listing, probe);
	}
	close_file(listing);
}
