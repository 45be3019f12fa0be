// SPDX-License-Identifier: GPL-2.0-only
/*
 * print_values FILE SYMFS ITRACE PROBES [NAME...]: each event's order and values as a line of JSON,
 * through the public API alone, from several workers. Each NAME is looked up too. Text is in hex.
 * An empty argument is the default.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <ptdump/ptdump.h>

/* NOLINTNEXTLINE(misc-no-recursion): values nest only as deep as a frame's inlines */
static void print_field(const struct ptd_field *field)
{
	enum ptd_field_type type = ptd_field_type(field);
	const struct ptd_field *element;
	size_t size = 0;
	const char *bytes = ptd_field_bytes(field, &size);

	if (type == PTD_FIELD_ARRAY || type == PTD_FIELD_STRUCT) {
		putchar(type == PTD_FIELD_ARRAY ? '[' : '{');
		for (size_t i = 0; (element = ptd_field_element(field, i)); i++) {
			fputs(i ? "," : "", stdout);
			if (type == PTD_FIELD_STRUCT)
				printf("\"%s\":", ptd_field_name(element));
			print_field(element);
		}
		putchar(type == PTD_FIELD_ARRAY ? ']' : '}');
	} else if (type == PTD_FIELD_STRING || type == PTD_FIELD_BYTES) {
		fputs(type == PTD_FIELD_STRING ? "\"text:" : "\"", stdout);
		for (size_t i = 0; i < size; i++)
			printf("%02x", (unsigned char)bytes[i]);
		putchar('"');
	} else if (type == PTD_FIELD_CHAR) {
		printf("\"\\u%04x\"", (unsigned char)ptd_field_u64(field));
	} else if (type == PTD_FIELD_SIGNED) {
		printf("%" PRId64, ptd_field_s64(field));
	} else if (type == PTD_FIELD_NULL) {
		fputs("null", stdout);
	} else {
		printf(type == PTD_FIELD_HEX ? "\"0x%" PRIx64 "\"" : "%" PRIu64,
		       ptd_field_u64(field));
	}
}

/* `worker` is a list of further names to look up, which ends with NULL. */
static int print_event(void *worker, const struct ptd_event *event)
{
	const struct ptd_field *all = ptd_event_values(event), *each;

	flockfile(stdout);
	printf("[%" PRIu64 ",", ptd_event_order(event));
	print_field(all);
	fputs(",{", stdout);
	for (size_t i = 0; (each = ptd_field_element(all, i)); i++) {
		printf("%s\"%s\":", i ? "," : "", ptd_field_name(each));
		print_field(ptd_event_value(event, ptd_field_name(each)));
	}
	for (char **name = worker; *name; name++) {
		const struct ptd_field *value = ptd_event_value(event, *name);

		if (value) {
			printf(",\"%s\":", *name);
			print_field(value);
		}
	}
	puts("}]");
	funlockfile(stdout);
	return 0;
}

static const char *or_default(const char *argument)
{
	return *argument ? argument : NULL;
}

int main(int argc, char **argv)
{
	if (argc < 5)
		return 2;

	const struct ptd_sink sink = { .size = sizeof(sink), .event = print_event };
	const struct ptd_event_options options = { .size = sizeof(options),
						   .flags = PTD_EVENTS_SRCLINE,
						   .jobs = 3,
						   .symfs = or_default(argv[2]),
						   .itrace = or_default(argv[3]),
						   .probes = or_default(argv[4]) };
	struct ptd_session *session;
	int result = ptd_session_open(argv[1], NULL, &session);

	if (!result)
		result = ptd_session_run_sink(session, &options, &sink, argv + 5);
	if (result)
		fprintf(stderr, "%s\n", ptd_session_error(session));
	ptd_session_close(session);
	return result != 0;
}
