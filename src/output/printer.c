// SPDX-License-Identifier: GPL-2.0-only
#include "output/printer.h"

#include <stdio.h>

#include "output/event_csv.h"
#include "output/event_json.h"
#include "output/event_text.h"

const struct probe_labels *printer_labels(struct printer *printer, const struct probe_event *event,
					  const char *before, const char *after)
{
	struct probe_labels *labels = idmap_get(&printer->labels, (uintptr_t)event->probe);

	if (likely(labels))
		return labels;
	labels = arena_alloc(&printer->arena, sizeof(*labels));
	if (!labels || !idmap_put(&printer->labels, (uintptr_t)event->probe, labels))
		return NULL;

	/* The names are C identifiers of at most 32 characters, so they need no escaping. */
	for (unsigned int i = 0; i < (event->probe ? event->probe->arg_count : PTW_ARGS_MAX); i++) {
		struct label *label = &labels->arguments[i];

		snprintf(label->text, LABEL_SIZE, "%s%.48s%s", before,
			 probe_argument_name(event->probe, i), after);
		label->size = strlen(label->text);
	}
	return labels;
}

void print_event(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	if (printer->options->format == FORMAT_TEXT)
		event_text(printer, event, out);
	else if (printer->options->format == FORMAT_JSONL)
		event_json(printer, event, out);
	else
		event_csv(printer, event, out);
	if (unlikely(printer->cell.failed || printer->fields.failed))
		buf_fail(out);
}

void printer_free(struct printer *printer)
{
	symbol_texts_free(&printer->symbol_texts);
	idmap_free(&printer->labels);
	arena_free(&printer->arena);
	places_free(&printer->places);
	buf_free(&printer->cell);
	field_list_free(&printer->fields);
}
