// SPDX-License-Identifier: GPL-2.0-only
/* The text form of a probe set. docs/probe-command.md describes it. */
#include "probe/loader.h"

#define MAGIC "ptdump-probes"
#define VERSION 1

struct saved_reader {
	struct probe_loader *loader;
	struct span rest;
	struct pending_probe *event; /* whose lines are being read */
	bool versioned;
	bool open; /* between a version line and its "end" */
};

void probe_set_save(const struct probe_set *set, struct buf *out)
{
	buf_printf(out, MAGIC " %d\n", VERSION);
	vec_for_each(item, &set->probes) {
		const struct probe *probe = *item;

		buf_printf(out, "\nevent %s/%s", probe->group, probe->name);
		if (probe->id != PROBE_NO_ID)
			buf_printf(out, " %u", probe->id);
		buf_putc(out, '\n');
		for (const struct probe_site *site = probe->sites; site; site = site->next) {
			probe_def_print(out, &site->def);
			buf_putc(out, '\n');
		}
		if (probe->format)
			buf_puts(out, probe->format);
	}
	buf_puts(out, "\nend\n");
}

static int read_version(struct saved_reader *r, struct span text)
{
	u64 version;

	if (!span_to_u64(text, &version) || version != VERSION)
		return parser_fail(
			&r->loader->parser, text,
			"these probes were saved in version %.*s of the format, but this "
			"ptdump reads version %d",
			SPAN_ARG(text), VERSION);
	r->versioned = r->open = true;
	r->event = NULL;
	return 0;
}

static int read_event(struct saved_reader *r, struct span text)
{
	struct span group, name;

	span_take_word(&text, &group);
	if (!span_split(&group, '/', &name) || !group.size || !name.size)
		return parser_fail(&r->loader->parser, group, "expected 'event GROUP/NAME ID'");
	r->event = loader_add(r->loader, group, name);
	if (!r->event)
		return error_nomem(r->loader->parser.err);
	return text.size ? loader_set_id(r->loader, r->event, span_trim(text)) : 0;
}

/* A format is the run of format lines that starts with `first`. */
static int read_format(struct saved_reader *r, struct span first)
{
	struct span text = first, line;
	unsigned int number = 0;

	if (!r->event)
		return parser_fail(
			&r->loader->parser, first,
			"a format needs its group: give the directory that holds events/, "
			"or a file from ptdump probe --save");
	for (struct span ahead = r->rest;
	     span_take_line(&ahead, &line, &number) && is_format_line(line); r->rest = ahead)
		text.size = (size_t)(line.data + line.size - text.data);
	return loader_set_format(r->loader, r->event, text);
}

static int read_line(struct saved_reader *r, struct span line)
{
	struct span rest = line, word;

	span_take_word(&rest, &word);
	if (span_equals(word, MAGIC))
		return read_version(r, span_trim(rest));
	if (r->open && span_equals(word, "event"))
		return read_event(r, rest);
	if (r->open && span_equals(line, "end")) {
		r->open = false;
		return 0;
	}
	if (is_format_line(line))
		return read_format(r, line);
	if (!r->versioned && (span_equals(word, "ptw") || span_take_prefix(&word, "ptw:")))
		return parser_fail(&r->loader->parser, line,
				   "a ptw: line alone lacks its event id: give the directory that "
				   "holds events/, or a file from ptdump probe --save");
	return loader_add_line(r->loader, line);
}

static int read_lines(struct saved_reader *r)
{
	unsigned int number = 0;
	struct span line;
	int result = 0;

	while (!result && span_take_line(&r->rest, &line, &number))
		result = read_line(r, line);
	if (!result && r->open)
		result = parser_fail(&r->loader->parser, r->rest,
				     "the text is cut short: its last line should be 'end'");
	return loader_locate(r->loader, result);
}

int probe_set_load_text(struct probe_set *set, struct span text, const char *origin,
			struct error *err)
{
	struct probe_loader loader = loader_for(set, err);
	struct saved_reader reader = { .loader = &loader, .rest = text };
	int result = loader_read(&loader, origin, text);

	return loader_finish(&loader, origin, result ? result : read_lines(&reader));
}
