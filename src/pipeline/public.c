// SPDX-License-Identifier: GPL-2.0-only
/* The public ways to run over events, and the accessors that need memory of their worker's. */
#include "base/escape.h"
#include "base/sized.h"
#include "pipeline/state.h"
#include "session/session.h"
#include "values/value_tree.h"

#define KNOWN_FLAGS \
	(PTD_EVENTS_WORDS | PTD_EVENTS_NO_INLINE | PTD_EVENTS_SRCLINE | PTD_EVENTS_NO_DEMANGLE)

struct user_sink {
	struct ptd_sink sink;
	void *ctx;
};

struct user_worker {
	ptd_event_fn *event;
	void *state;
};

static struct field_list *values_of_worker(const struct ptd_event *event)
{
	return &container_of(event->scratch, struct pipeline_worker, emitter.scratch)->values;
}

static int open_worker(void *ctx, void **worker)
{
	const struct user_sink *user = ctx;
	struct user_worker *own = *worker = malloc(sizeof(*own));

	if (!own)
		return PTD_E_NOMEM;
	*own = (struct user_worker){ user->sink.event, user->ctx };

	int result = user->sink.worker_open ? user->sink.worker_open(user->ctx, &own->state) : 0;

	if (result)
		free(own);
	return result;
}

static int pass_on(void *worker, const struct ptd_event *event, struct buf *out UNUSED)
{
	const struct user_worker *own = worker;
	struct field_list *values = values_of_worker(event);
	int result = own->event(own->state, event);

	field_list_clear(values);
	return values->failed ? PTD_E_NOMEM : result;
}

static int close_worker(void *ctx, void *worker)
{
	const struct user_sink *user = ctx;
	struct user_worker *own = worker;
	int result = user->sink.worker_close ? user->sink.worker_close(user->ctx, own->state) : 0;

	free(own);
	return result;
}

static struct event_request request_from(const struct ptd_event_options *options)
{
	return (struct event_request){
		.filter = { .pids = options->pid,
			    .tids = options->tid,
			    .cpus = options->cpu,
			    .comms = options->comm,
			    .events = options->event,
			    .time = options->time,
			    .slice = options->slice,
			    .symbols = options->symbols,
			    .dsos = options->dsos },
		.itrace = options->itrace,
		.engine = options->engine,
		.probes = options->probes,
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.where = options->where,
		.fetches = &options->fetch,
		.fetch_count = options->fetch != NULL,
		.jobs = (unsigned int)MIN(options->jobs, WORKERS_MAX),
		.max_stack = (unsigned int)MIN(options->max_stack, UINT32_MAX),
		.words = options->flags & PTD_EVENTS_WORDS,
		.no_inline = options->flags & PTD_EVENTS_NO_INLINE,
		.srcline = options->flags & PTD_EVENTS_SRCLINE,
		.no_demangle = options->flags & PTD_EVENTS_NO_DEMANGLE,
	};
}

static int run(struct ptd_session *session, const struct ptd_event_options *options,
	       struct user_sink *user, bool parallel)
{
	struct ptd_event_options own;
	int result = import_sized(&own, sizeof(own), options, "ptd_event_options", &session->error);

	if (result)
		return result;
	if (own.flags & ~(u64)KNOWN_FLAGS)
		return error_fail(&session->error, PTD_E_ARGUMENT,
				  "unknown flags in struct ptd_event_options");
	if (!user->sink.event)
		return error_fail(&session->error, PTD_E_ARGUMENT,
				  "there is no function for events");

	const struct event_request request = request_from(&own);
	const struct event_sink sink = { .ctx = user,
					 .parallel = parallel,
					 .worker_open = open_worker,
					 .event = pass_on,
					 .worker_close = close_worker };
	struct event_setup setup;

	result = event_setup_open(&setup, &session->recording, &request, &session->error);
	if (!result)
		result = pipeline_run(&setup, &sink);
	event_setup_close(&setup);
	return session_finish(session, result);
}

int ptd_session_events(struct ptd_session *session, const struct ptd_event_options *options,
		       ptd_event_fn *callback, void *ctx)
{
	struct user_sink user = { { .event = callback }, ctx };

	return session->is_open ? run(session, options, &user, false) : PTD_E_ARGUMENT;
}

int ptd_session_run_sink(struct ptd_session *session, const struct ptd_event_options *options,
			 const struct ptd_sink *sink, void *ctx)
{
	struct user_sink user = { .ctx = ctx };

	if (!session->is_open)
		return PTD_E_ARGUMENT;

	int result = import_sized(&user.sink, sizeof(user.sink), sink, "ptd_sink", &session->error);

	return result ? result : run(session, options, &user, true);
}

uint64_t ptd_event_order(const struct ptd_event *event)
{
	return event->scratch->order;
}

/* Moves the list's one field, if it has any, to where the next call leaves it alone. */
static const struct ptd_field *hand_out(struct field_list *values)
{
	if (values->failed || !values->fields.count)
		return NULL;

	struct ptd_field *field = arena_alloc(&values->storage, sizeof(*field));

	if (field)
		*field = values->fields.items[0];
	values->failed = !field;
	values->fields.count = 0;
	return field;
}

const struct ptd_field *ptd_event_value(const struct ptd_event *event, const char *name)
{
	event_add_value(event, name, values_of_worker(event));
	return hand_out(values_of_worker(event));
}

const struct ptd_field *ptd_event_values(const struct ptd_event *event)
{
	event_add_all_values(event, values_of_worker(event));
	return hand_out(values_of_worker(event));
}

char *ptd_escape_text(const char *text, size_t size)
{
	struct buf escaped = { 0 };

	buf_escape_text(&escaped, text, size);

	const char *string = buf_string(&escaped);
	char *copy = escaped.failed ? NULL : strdup(string);

	buf_free(&escaped);
	return copy;
}
