/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as JSON Lines. docs/json.md lists the keys. */
#ifndef PTD_OUTPUT_EVENT_JSON_H
#define PTD_OUTPUT_EVENT_JSON_H

#include "output/json.h"
#include "output/printer.h"
#include "values/value.h"

void event_json(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* Its halves: through the value of `time`, and what follows. */
print_event_fn event_json_start, event_json_rest;

/* Up to the value of `time`, so that the text of a thread is in one piece. */
void event_json_head(const struct ptd_event *event, const char *kind, struct buf *out);

render_names_fn render_json_names;

/* An address under `key`, and its `sym`, `symoff` and `dso` with `prefix`. Texts are literals. */
#define json_place(printer, event, frame, before, key, prefix, after, out)                   \
	do {                                                                                 \
		u64 offset;                                                                  \
		const struct symbol_text *names = symbol_text_at(                            \
			&(printer)->symbol_texts, event, frame, &offset, render_json_names); \
		char *at = symbol_text_reserve(names, out);                                  \
		if (unlikely(!at))                                                           \
			break;                                                               \
		at = put_json_hex(put_literal(at, before "\"" key "\":"), (frame).address);  \
		at = put_symbol_name(put_json_key(at, prefix "sym"), names);                 \
		if (names->has_symbol)                                                       \
			at = put_unsigned(put_json_key(at, prefix "symoff"), offset);        \
		at = put_dso_name(put_json_key(at, prefix "dso"), names);                    \
		buf_commit(out, put_literal(at, after));                                     \
	} while (0)

#endif
