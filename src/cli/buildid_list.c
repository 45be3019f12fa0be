// SPDX-License-Identifier: GPL-2.0-only
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/message.h"
#include "event/locate.h"
#include "pipeline/pipeline.h"
#include "symbols/elf_file.h"

#define BUILD_ID_COLUMN (BUILD_ID_TEXT_SIZE - 1)

struct listed_binary {
	struct span name;
	struct build_id id;
};

struct build_id_list {
	VEC(struct listed_binary) binaries;
	struct idmap sampled; /* to struct binary, by its address */
};

static int compare_binaries(const void *a, const void *b)
{
	const struct listed_binary *left = a, *right = b;
	int order =
		memcmp(left->name.data, right->name.data, MIN(left->name.size, right->name.size));

	if (!order && left->name.size != right->name.size)
		order = left->name.size < right->name.size ? -1 : 1;
	return order ?: memcmp(left->id.bytes, right->id.bytes, BUILD_ID_MAX);
}

static int write_list(struct io *io, struct build_id_list *list)
{
	struct buf text = { 0 };
	char id[BUILD_ID_TEXT_SIZE];

	if (list->binaries.count)
		qsort(list->binaries.items, list->binaries.count, sizeof(*list->binaries.items),
		      compare_binaries);
	vec_for_each(binary, &list->binaries) {
		if (binary != list->binaries.items && !compare_binaries(binary - 1, binary))
			continue;
		buf_printf(&text, "%-*s ", BUILD_ID_COLUMN, build_id_text(&binary->id, id));
		buf_escape_text(&text, binary->name.data, binary->name.size);
		buf_putc(&text, '\n');
	}

	int result = io_write(io, &text);

	buf_free(&text);
	return result;
}

static int list_declared(struct io *io, struct build_id_list *list)
{
	struct field_list fields = { 0 };
	const bool is_whole = recording_feature_fields(io->recording, FEATURE_BUILD_ID, &fields);
	const struct ptd_field *entries = is_whole ? fields.fields.items : NULL;
	bool has_memory = !fields.failed;

	if (!is_whole && has_memory)
		damage_report(&io->recording->damage, io->recording->name, 0,
			      "the header's list of build ids does not have perf's layout");
	for (size_t i = 0; entries && i < entries->count && has_memory; i++) {
		const struct ptd_field *entry = &entries->elements[i];
		const struct ptd_field *id = field_member(entry, "build_id");
		const u64 size = field_member(entry, "misc")->value & MISC_BUILD_ID_SIZE
					 ? field_member(entry, "build_id_size")->value
					 : id->count;

		has_memory =
			vec_push(&list->binaries,
				 (struct listed_binary){
					 field_span(field_member(entry, "filename")),
					 build_id_from_bytes(id->bytes, MIN(size, id->count)) });
	}

	int result = has_memory ? write_list(io, list) : error_nomem(io->err);

	field_list_free(&fields);
	return result;
}

static int note_binary(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct build_id_list *list = ctx;
	const struct mapping *mapping =
		event_is_sample(event)
			? event_mapping(event, ptd_event_ip(event), event_space(event))
			: NULL;

	return !mapping || idmap_put(&list->sampled, (uintptr_t)mapping->binary, mapping->binary)
		       ? 0
		       : PTD_E_NOMEM;
}

static int list_sampled(struct io *io, unsigned int jobs, struct build_id_list *list)
{
	const struct event_request request = { .jobs = jobs, .no_trace = true };
	const struct event_sink sink = { .ctx = list, .event = note_binary };
	struct event_setup setup;
	int result = event_setup_open(&setup, io->recording, &request, io->err);

	if (!result)
		result = pipeline_run(&setup, &sink);
	/* Only now are all ids known: in a pipe, a binary's can follow its samples. */
	idmap_for_each(slot, &list->sampled)
		if (!result && !vec_push(&list->binaries,
					 (struct listed_binary){ span_of(binary_name(slot->value)),
								 binary_build_id(slot->value) }))
			result = error_nomem(io->err);
	if (!result)
		result = write_list(io, list);
	event_setup_close(&setup);
	return result;
}

/* A trace can run through any binary, so with one the header's list stands even for --with-hits. */
static int list_recording(const struct options *options)
{
	struct build_id_list list = { 0 };
	struct io io;
	int result = io_open(&io, options);

	if (!result) {
		const struct span *features = io.recording->features;

		result = features[FEATURE_BUILD_ID].data &&
					 (!options->with_hits || features[FEATURE_AUXTRACE].data)
				 ? list_declared(&io, &list)
				 : list_sampled(&io, options->jobs, &list);
	}
	vec_free(&list.binaries);
	idmap_free(&list.sampled);
	return io_finish(&io, result);
}

static int list_elf_file(const struct options *options, const struct elf_file *file)
{
	struct output_file output;
	struct buf text = { 0 };
	struct error err;
	char id[BUILD_ID_TEXT_SIZE];

	output_file_init(&output, options->output);
	output_files_spare(options->input);
	buf_printf(&text, "%s\n", build_id_text(&file->build_id, id));

	int result = file->build_id.size
			     ? output_file_open(&output, 0666, &err)
			     : error_fail(&err, PTD_E_ABSENT, "%s has no build id", options->input);

	result =
		output_file_close(&output, result ?: output_file_write(&output, &text, &err), &err);
	if (result)
		message("%s", err.message);
	buf_free(&text);
	return exit_status_for(result);
}

static int run_buildid_list(const struct options *options)
{
	struct stat status;
	const bool is_regular = strcmp(options->input, "-") != 0 &&
				!stat(options->input, &status) && S_ISREG(status.st_mode);
	const int fd = is_regular ? open_regular(options->input) : -1;
	struct elf_file file;

	if (fd < 0)
		return list_recording(options);
	elf_version(EV_CURRENT);
	elf_file_open(&file, fd);

	int exit_status = file.elf ? list_elf_file(options, &file) : list_recording(options);

	elf_file_close(&file);
	return exit_status;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.bit = FOR_BUILDID_LIST,
	.summary = "List the build ids of the recording's binaries, or that of an ELF file",
	.examples = "  ptdump buildid-list perf.data\n"
		    "  ptdump buildid-list --with-hits\n",
	.run = run_buildid_list,
};
