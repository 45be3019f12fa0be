// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sink that runs on the workers: counts the stacks of samples, and prints what
 * `export --to folded` does. Unlike that, it does not pair entry and return probes into calls.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ptdump/ptdump.h>

#define OUT_OF_MEMORY 1

struct stack {
	char *event;
	char *frames; /* outermost first, with semicolons between them */
	uint64_t samples, weight, least_period, greatest_period;
	struct stack *next;
};

/* Each worker has its own, and so has the whole run. */
struct stacks {
	void *tree;
	struct stack *first;
};

/* A name sorts before any that it is the start of. */
static int rank_of(char letter)
{
	return letter == ';' ? 1 : (unsigned char)letter;
}

static int compare(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;
	size_t at = 0;

	while (a->frames[at] && a->frames[at] == b->frames[at])
		at++;

	int order = rank_of(a->frames[at]) - rank_of(b->frames[at]);

	return order ? order : strcmp(a->event, b->event);
}

static void free_stack(void *stack)
{
	free(((struct stack *)stack)->event);
	free(((struct stack *)stack)->frames);
	free(stack);
}

/* Takes over `stack`. */
static int add(struct stacks *stacks, struct stack *stack)
{
	struct stack **found = tsearch(stack, &stacks->tree, compare);

	if (found && *found == stack) {
		stack->next = stacks->first;
		stacks->first = stack;
		return 0;
	}
	if (found) {
		struct stack *known = *found;

		known->samples += stack->samples;
		known->weight += stack->weight;
		if (stack->least_period < known->least_period)
			known->least_period = stack->least_period;
		if (stack->greatest_period > known->greatest_period)
			known->greatest_period = stack->greatest_period;
	}
	free_stack(stack);
	return found ? 0 : OUT_OF_MEMORY;
}

static int put_name(FILE *out, const char *before, const char *name, size_t size, const char *after)
{
	char *text = size ? ptd_escape_text(name, size) : strdup("[unnamed]");

	if (!text)
		return OUT_OF_MEMORY;
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	fprintf(out, "%s%s%s", before, text, after);
	free(text);
	return 0;
}

/* Code without a symbol goes by its binary. */
static int put_function(FILE *out, const struct ptd_field *symbol, const struct ptd_field *dso)
{
	size_t size = 0;
	const char *name = ptd_field_bytes(symbol ? symbol : dso, &size);

	if (!name)
		return put_name(out, ";[", "unknown", strlen("unknown"), "]");
	if (symbol || *name == '[')
		return put_name(out, ";", name, size, "");

	const char *slash = memrchr(name, '/', size);
	const char *file = slash ? slash + 1 : name;

	return put_name(out, ";[", file, size - (size_t)(file - name), "]");
}

static size_t length_of(const struct ptd_field *array)
{
	size_t length = 0;

	while (ptd_field_element(array, length))
		length++;
	return length;
}

static int put_frames(FILE *out, const struct ptd_event *event)
{
	const struct ptd_field *chain = ptd_event_value(event, "callchain");
	int result = put_name(out, "", ptd_event_comm(event), strlen(ptd_event_comm(event)), "");

	if (!length_of(chain))
		return result | put_function(out, ptd_event_value(event, "sym"),
					     ptd_event_value(event, "dso"));
	for (size_t depth = length_of(chain); depth--;) {
		const struct ptd_field *frame = ptd_field_element(chain, depth);
		const struct ptd_field *inlines = ptd_field_member(frame, "inlines");
		const struct ptd_field *dso = ptd_field_member(frame, "dso");

		result |= put_function(out, ptd_field_member(frame, "sym"), dso);
		for (size_t i = length_of(inlines); i--;)
			result |= put_function(
				out, ptd_field_member(ptd_field_element(inlines, i), "sym"), dso);
	}
	return result;
}

static int open_worker(void *all, void **worker)
{
	(void)all;
	*worker = calloc(1, sizeof(struct stacks));
	return *worker ? 0 : OUT_OF_MEMORY;
}

static int take_event(void *worker, const struct ptd_event *event)
{
	enum ptd_event_kind kind = ptd_event_kind(event);

	if (kind != PTD_EVENT_SAMPLE && kind != PTD_EVENT_PEBS)
		return 0;

	struct stack *stack = calloc(1, sizeof(*stack));
	size_t size;

	if (!stack)
		return OUT_OF_MEMORY;
	stack->event = strdup(ptd_event_name(event) ? ptd_event_name(event) : "");
	stack->samples = 1;
	stack->weight = stack->least_period = stack->greatest_period = ptd_event_period(event);

	FILE *out = open_memstream(&stack->frames, &size);

	if (out && !(put_frames(out, event) | fclose(out)) && stack->event && stack->frames)
		return add(worker, stack);
	free_stack(stack);
	return OUT_OF_MEMORY;
}

static void keep(void *stack)
{
	(void)stack;
}

static int close_worker(void *all, void *worker)
{
	struct stacks *own = worker;
	int result = 0;

	tdestroy(own->tree, keep);
	for (struct stack *stack = own->first, *next; stack; stack = next) {
		next = stack->next;
		result |= add(all, stack);
	}
	free(own);
	return result;
}

static bool has_core_pmu(const char *name)
{
	return (!strncmp(name, "cpu_", strlen("cpu_")) || !strncmp(name, "armv", strlen("armv"))) &&
	       strchr(name, '/');
}

/* On a hybrid CPU, cpu_core/cycles/ and cpu_atom/cycles/ are one event. */
static bool is_same_event(const char *a, const char *b)
{
	if (has_core_pmu(a) && has_core_pmu(b))
		return !strcmp(strchr(a, '/'), strchr(b, '/'));
	return !strcmp(a, b);
}

/* Weights of different events cannot be added up, so the first that has samples is shown. */
static const char *chosen_event(const struct ptd_session *session, const struct stacks *all)
{
	const char *name;

	for (size_t i = 0; (name = ptd_session_event_name(session, i)); i++)
		for (const struct stack *stack = all->first; stack; stack = stack->next)
			if (!strcmp(stack->event, name))
				return name;
	return "";
}

struct printing {
	const char *event;
	bool by_count;
	const char *frames; /* of the line that is being added up */
	uint64_t weight;
};

static void end_line(struct printing *line)
{
	if (line->weight)
		printf("%s %" PRIu64 "\n", line->frames, line->weight);
	line->weight = 0;
}

static void print_stack(const void *node, VISIT visit, void *ctx)
{
	const struct stack *stack = *(struct stack *const *)node;
	struct printing *line = ctx;

	if ((visit != postorder && visit != leaf) || !is_same_event(stack->event, line->event))
		return;
	if (strcmp(line->frames, stack->frames) != 0)
		end_line(line);
	line->frames = stack->frames;
	line->weight += line->by_count ? stack->samples : stack->weight;
}

static void print(const struct stacks *all, const char *event)
{
	uint64_t least = UINT64_MAX, greatest = 0;

	for (const struct stack *stack = all->first; stack; stack = stack->next) {
		if (!is_same_event(stack->event, event))
			continue;
		least = stack->least_period < least ? stack->least_period : least;
		greatest = stack->greatest_period > greatest ? stack->greatest_period : greatest;
	}

	struct printing line = { event, least == greatest, "", 0 };

	twalk_r(all->tree, print_stack, &line);
	end_line(&line);
}

int main(int argc, char **argv)
{
	if (argc != 2 && argc != 3) {
		fputs("usage: hot_stacks FILE [SYMFS]\n", stderr);
		return 2;
	}

	const struct ptd_sink sink = { .size = sizeof(sink),
				       .worker_open = open_worker,
				       .event = take_event,
				       .worker_close = close_worker };
	const struct ptd_event_options options = { .size = sizeof(options), .symfs = argv[2] };
	struct stacks all = { 0 };
	struct ptd_session *session;
	int result = ptd_session_open(argv[1], NULL, &session);

	if (!result)
		result = ptd_session_run_sink(session, &options, &sink, &all);
	if (!result || result == PTD_E_DAMAGED)
		print(&all, chosen_event(session, &all));
	if (result)
		fprintf(stderr, "%s\n",
			result == OUT_OF_MEMORY ? "out of memory" : ptd_session_error(session));
	tdestroy(all.tree, free_stack);
	ptd_session_close(session);
	return result != 0;
}
