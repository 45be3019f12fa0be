// SPDX-License-Identifier: GPL-2.0-only
#include "probe/format.h"

struct format_reader {
	struct probe_parser *parser;
	struct probe_format *format;
	struct buf text;
	bool past_common_fields;
	bool fits_ptwrite; /* __probe_ip and then only integers, so far */
	bool complete;
};

bool is_format_line(struct span line)
{
	return span_starts_with(line, "name:") || span_starts_with(line, "ID:") ||
	       span_starts_with(line, "format:") || span_starts_with(line, "field:") ||
	       span_starts_with(line, "print fmt:");
}

static int add_argument(struct format_reader *r, struct span type, struct span name)
{
	struct probe_format *format = r->format;
	bool is_signed = span_take_prefix(&type, "s");
	u64 bits;

	if ((!is_signed && !span_take_prefix(&type, "u")) || !span_to_u64(type, &bits) ||
	    bits < 8 || bits > 64 || count_bits(bits) != 1 || !span_is_name(name, "") ||
	    format->arg_count == PTW_ARGS_MAX) {
		r->fits_ptwrite = false;
		return 0;
	}

	struct ptw_arg *arg = &format->args[format->arg_count++];

	arg->type = is_signed ? PTD_FIELD_SIGNED : PTD_FIELD_UNSIGNED;
	arg->bits = (u8)bits;
	arg->name = span_copy(r->parser->arena, name);
	return arg->name ? 0 : error_nomem(r->parser->err);
}

static int read_field(struct format_reader *r, struct span line, struct span rest)
{
	struct span type = span_trim(span_take_until(&rest, ";")), name;

	if (!span_split_last(&type, ' ', &name) || !span_strip_suffix(&rest, ";"))
		return parser_fail(r->parser, line, "this is not a whole field of a format");

	if (!r->past_common_fields && !span_starts_with(name, "common_")) {
		r->past_common_fields = true;
		buf_putc(&r->text, '\n');
	}
	for (struct span after; span_split(&line, ';', &after); line = span_trim(after)) {
		buf_putc(&r->text, '\t');
		buf_append(&r->text, line.data, line.size);
		buf_putc(&r->text, ';');
	}
	buf_putc(&r->text, '\n');
	if (span_equals(name, "__probe_ip") || span_equals(name, "__probe_func")) {
		r->format->is_probe = true;
		r->fits_ptwrite = span_equals(name, "__probe_ip");
		return 0;
	}
	return r->fits_ptwrite ? add_argument(r, span_trim(type), name) : 0;
}

/* The fields call xN and char uN; only their conversions tell them apart. */
static void read_conversions(struct probe_format *format, struct span rest)
{
	struct span word, conversion;

	for (unsigned int i = 0; i < format->arg_count && span_take_word(&rest, &word);) {
		if (!span_split(&word, '=', &conversion) ||
		    !span_equals(word, format->args[i].name))
			continue;
		if (span_take_prefix(&conversion, "0x"))
			format->args[i].type = PTD_FIELD_HEX;
		else if (span_take_prefix(&conversion, "'%c'"))
			format->args[i].type = PTD_FIELD_CHAR;
		i++;
	}
}

static int read_line(struct format_reader *r, struct span line)
{
	struct span rest = line;
	u64 id;

	if (!is_format_line(line) || span_has(line, '\0'))
		return parser_fail(r->parser, line, "this is not a line of an event's format");
	if (span_take_prefix(&rest, "field:"))
		return read_field(r, line, rest);
	if (span_take_prefix(&rest, "ID:")) {
		if (!span_to_u64(span_trim(rest), &id) || id > UINT16_MAX)
			return parser_fail(r->parser, line, "an event id is a number up to 65535");
		r->format->id = (u32)id;
	} else if (span_take_prefix(&rest, "print fmt:")) {
		read_conversions(r->format, rest);
		buf_putc(&r->text, '\n');
		r->complete = true;
	}
	buf_append(&r->text, line.data, line.size);
	buf_putc(&r->text, '\n');
	return 0;
}

int probe_format_parse(struct probe_parser *parser, struct span text, struct probe_format *format)
{
	struct format_reader r = { .parser = parser, .format = format };
	unsigned int number = 0;
	struct span line;
	int result = 0;

	*format = (struct probe_format){ .id = PROBE_NO_ID };
	while (!result && !r.complete && span_take_line(&text, &line, &number))
		result = read_line(&r, line);
	if (!result && !r.complete)
		result = parser_fail(parser, text, "the format ends before its 'print fmt' line");
	if (!result && (r.text.failed ||
			!(format->text = arena_copy(parser->arena, r.text.data, r.text.size))))
		result = error_nomem(parser->err);
	if (!r.fits_ptwrite)
		format->arg_count = 0;
	buf_free(&r.text);
	return result;
}

static const char *conversion_for(const struct ptw_arg *arg)
{
	switch (arg->type) {
	case PTD_FIELD_SIGNED:
		return arg->bits == 64 ? "%Ld" : "%d";
	case PTD_FIELD_HEX:
		return arg->bits == 64 ? "0x%Lx" : "0x%x";
	case PTD_FIELD_CHAR:
		return "'%c'";
	case PTD_FIELD_STRING:
		return "'%s'";
	default:
		return arg->bits == 64 ? "%Lu" : "%u";
	}
}

void ptw_format_print(struct buf *out, const struct probe *probe)
{
	const struct ptw_arg *end = probe->args + probe->arg_count;
	unsigned int offset = 16;

	buf_printf(out, "name: %s\nID: %u\nformat:\n", probe->name, probe->id);
	buf_puts(out, "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		      "\tfield:unsigned long __probe_ip;\toffset:8;\tsize:8;\tsigned:0;\n");
	for (const struct ptw_arg *arg = probe->args; arg < end; offset += arg++->bits / 8U) {
		bool is_signed = arg->type == PTD_FIELD_SIGNED;

		if (arg->type == PTD_FIELD_STRING)
			buf_printf(out, "\tfield:char %s[%d];", arg->name, arg->bits / 8);
		else
			buf_printf(out, "\tfield:%c%d %s;", is_signed ? 's' : 'u', arg->bits,
				   arg->name);
		buf_printf(out, "\toffset:%u;\tsize:%d;\tsigned:%d;\n", offset, arg->bits / 8,
			   is_signed);
	}
	buf_puts(out, "\nprint fmt: \"(%lx)");
	for (const struct ptw_arg *arg = probe->args; arg < end; arg++)
		buf_printf(out, " %s=%s", arg->name, conversion_for(arg));
	buf_puts(out, "\", REC->__probe_ip");
	for (const struct ptw_arg *arg = probe->args; arg < end; arg++)
		buf_printf(out, ", REC->%s", arg->name);
	buf_putc(out, '\n');
}
