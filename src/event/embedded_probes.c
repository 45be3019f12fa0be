// SPDX-License-Identifier: GPL-2.0-only
#include "event/embedded_probes.h"

#include "base/span.h"

/* The address spells "ptdump". It is not canonical, so no string of a kernel can have it. */
#define LINE_START "0x707464756d700000 : \""
#define LINE_END "\"\n"

/* Sorts the lines of a printk section into our text and the kernel's. Either may be NULL. */
static void split_lines(struct span printk, struct buf *ours, struct buf *kernels)
{
	unsigned int number = 0;

	for (struct span line; span_take_line(&printk, &line, &number);) {
		bool is_ours = span_take_prefix(&line, LINE_START);
		struct buf *out = is_ours ? ours : kernels;

		if (!out)
			continue;
		if (is_ours)
			span_strip_suffix(&line, "\"");
		buf_append(out, line.data, line.size);
		buf_putc(out, '\n');
	}
}

int embedded_probes_load(struct probe_set *set, const struct tracing_data *data, struct error *err)
{
	struct buf text = { 0 };
	int result = 0;

	if (data)
		split_lines(tracing_data_printk(data), &text, NULL);
	if (text.failed)
		result = error_nomem(err);
	else if (text.size)
		result = probe_set_load_text(set, buf_span(&text), "the recording's probes", err);
	buf_free(&text);
	return result == PTD_E_ARGUMENT ? PTD_E_FORMAT : result;
}

static int add_formats(const struct probe_set *set, struct tracing_data *data, struct error *err)
{
	int result = 0;

	vec_for_each(item, &set->probes) {
		const struct probe *probe = *item;

		if (!result && probe->format && probe->id != PROBE_NO_ID &&
		    !tracing_data_has(data, probe->id))
			result = tracing_data_add_format(data, probe->group, span_of(probe->format),
							 NULL, err);
	}
	return result;
}

static void append_lines(struct span text, struct buf *printk)
{
	unsigned int number = 0;

	for (struct span line; span_take_line(&text, &line, &number);) {
		buf_puts(printk, LINE_START);
		buf_append(printk, line.data, line.size);
		buf_puts(printk, LINE_END);
	}
}

int embedded_probes_store(const struct probe_set *set, struct tracing_data *data, struct error *err)
{
	struct buf text = { 0 }, printk = { 0 };

	probe_set_save(set, &text);
	split_lines(tracing_data_printk(data), NULL, &printk);
	append_lines(buf_span(&text), &printk);

	int result = text.failed || printk.failed
			     ? error_nomem(err)
			     : tracing_data_set_printk(data, buf_span(&printk), err);

	buf_free(&text);
	buf_free(&printk);
	return result ? result : add_formats(set, data, err);
}
