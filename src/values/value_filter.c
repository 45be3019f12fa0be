// SPDX-License-Identifier: GPL-2.0-only
#include "values/value_filter.h"

bool filter_accepts_dso(const struct filter *filter, enum value_id id,
			const struct ptd_event *event)
{
	const struct name_list *dsos = &filter->dsos;

	if (!dsos->names.count)
		return true;

	const struct ptd_field dso = event_builtin(id, event);

	if (dso.type == PTD_FIELD_NULL)
		return false;

	const char *file = basename(dso.bytes);
	bool by_path = name_list_has(dsos, dso.bytes, dso.count);

	return name_list_has(dsos, file, strlen(file)) || by_path;
}

static bool has_symbol(const struct name_list *symbols, const struct ptd_event *event)
{
	const struct ptd_field symbol = event_builtin(VALUE_SYM, event);

	return symbol.type != PTD_FIELD_NULL && name_list_has(symbols, symbol.bytes, symbol.count);
}

bool filter_accepts_code(const struct filter *filter, const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_RECORD ||
	       (filter_accepts_dso(filter, VALUE_DSO, event) &&
		(!filter->symbols.names.count || has_symbol(&filter->symbols, event)));
}

static int pass_on_if_accepted(void *worker, const struct ptd_event *event, struct buf *out)
{
	const struct value_filter *own = worker;

	if (!filter_accepts_code(own->filter, event) ||
	    !where_accepts(own->where, &(const struct value_subject){ .event = event }))
		return 0;
	return own->event(own->sink_state, event, out);
}

void value_filter_attach(struct value_filter *own, const struct filter *filter,
			 const struct where *where, struct emitter *emitter)
{
	if (!where && !filter->dsos.names.count && !filter->symbols.names.count)
		return;
	*own = (struct value_filter){ filter, where, emitter->sink.event, emitter->state };
	emitter->sink = (struct event_sink){ .event = pass_on_if_accepted };
	emitter->state = own;
}
