// SPDX-License-Identifier: GPL-2.0-only
#include "output/printer.h"

#include <stdio.h>

#include "output/event_csv.h"
#include "output/event_json.h"
#include "output/event_parquet.h"
#include "output/event_text.h"

const struct probe_labels *printer_make_labels(struct printer *printer,
					       const struct probe_event *event, const char *before,
					       const char *after)
{
	struct probe_labels *labels = arena_alloc(&printer->arena, sizeof(*labels));
	if (!labels || !idmap_put(&printer->labels, (uintptr_t)event->probe, labels))
		return NULL;

	/* The names are C identifiers of at most 32 characters, so they need no escaping. */
	for (unsigned int i = 0; i < (event->probe ? event->probe->arg_count : PTW_ARGS_MAX); i++) {
		const struct ptw_arg *arg = event->probe ? &event->probe->args[i] : NULL;
		struct argument_label *argument = &labels->arguments[i];

		snprintf(argument->label.text, LABEL_SIZE, "%s%.48s%s", before,
			 probe_argument_name(event->probe, i), after);
		argument->label.size = strlen(argument->label.text);
		argument->type = arg ? arg->type : PTD_FIELD_HEX;
		argument->mask = zero_extend(UINT64_MAX, arg ? arg->bits : 64);
		argument->sign_bit = arg && arg->type == PTD_FIELD_SIGNED ? BIT(arg->bits - 1) : 0;
	}
	return labels;
}

static print_event_fn *event_printer(enum output_format format)
{
	if (format == FORMAT_TEXT)
		return event_text;
	if (format == FORMAT_JSONL)
		return event_json;
	return format == FORMAT_CSV ? event_csv : event_parquet;
}

bool printer_init(struct printer *printer, const struct print_options *options,
		  struct shared_texts *shared)
{
	printer->options = options;
	printer->shared = shared;
	printer->print_event = event_printer(options->format);
	return snippets_open(&printer->snippets, &shared->snippets);
}

void printer_free(struct printer *printer)
{
	snippets_close(&printer->snippets);
	idmap_free(&printer->labels);
	arena_free(&printer->arena);
	buf_free(&printer->cell);
	field_list_free(&printer->fields);
}
