// SPDX-License-Identifier: GPL-2.0-only
#include "cli/io.h"

#include <unistd.h>

#include "aux/config.h"
#include "cli/idle_options.h"
#include "cli/message.h"
#include "cli/progress.h"

int io_open_session(const char *path, unsigned int flags, struct ptd_session **session)
{
	const struct ptd_open_options options = {
		.size = sizeof(options),
		.flags = flags,
		.notice = print_notice,
	};

	return strcmp(path, "-")
		       ? ptd_session_open(path, &options, session)
		       : ptd_session_open_fd(STDIN_FILENO, "standard input", &options, session);
}

static int open_input(struct io *io, const struct options *options)
{
	*io = (struct io){ .options = options };
	output_file_init(&io->output, options->output);

	int result = io_open_session(options->input, options->raw ? PTD_OPEN_RAW_INTEL_PT : 0,
				     &io->session);

	if (io->session) {
		io->recording = &io->session->recording;
		io->err = &io->session->error;
	}
	return result;
}

static int open_output(struct io *io, const struct options *options, mode_t mode)
{
	const struct destination *destination = &io->output.destination;

	output_files_spare(options->probes);
	output_files_spare(options->kallsyms);
	output_files_spare(options->vmlinux);
	output_files_spare(options->baseline);

	int result = output_file_open(&io->output, mode, io->err);

	if (!result && destination->replaces &&
	    recording_claims_path(io->recording, destination->path))
		return error_fail(io->err, PTD_E_ARGUMENT, "%s would be part of the recording %s",
				  options->output, io->recording->name);
	return result;
}

int io_open(struct io *io, const struct options *options)
{
	int result = open_input(io, options);

	if (!result)
		result = open_output(io, options, MODE_OF_TEXT);
	if (!result)
		progress_start(io->recording, io->output.destination.fd);
	return result;
}

int io_open_for_recording(struct io *io, const struct options *options)
{
	struct output_file *output = &io->output;
	int result = open_input(io, options);

	if (result)
		return result;

	/* A recording in one file can be rewritten, as the new one is whole before the old goes. */
	bool rewrites = output->is_input && !io->recording->directory &&
			!io->recording->features[FEATURE_DIR_FORMAT].data;

	if (rewrites)
		output->is_input = output->has_input_name = false;
	result = open_output(io, options, MODE_OF_RECORDING);
	if (!result && rewrites && !output->destination.replaces)
		return error_fail(io->err, PTD_E_ARGUMENT,
				  "writing to %s would overwrite %s while it is read",
				  output->destination.path, io->recording->name);
	if (!result && !may_reach_terminal(output->destination.fd))
		progress_start(io->recording, output->destination.fd);
	return result;
}

int io_write(struct io *io, struct buf *text)
{
	if (!text->size && !text->failed)
		return 0;
	progress_yield_to_output();

	int result = output_file_write(&io->output, text, io->err);

	/* Again, as the write may have waited for its reader. */
	progress_yield_to_output();
	text->size = 0;
	return result;
}

/* For the end of a run: a stream tells what it has only as it is read. */
static void warn_of_lacks(const struct options *options, const struct recording *recording)
{
	const bool has_trace = trace_type(recording);
	const bool has_cpus = has_trace || recording_samples(recording, PERF_SAMPLE_CPU);

	warn_of_idle_options(options, IF_NO_TRACE, !has_trace && !options->no_itrace);
	warn_of_idle_options(options, IF_NO_CPUS, !has_cpus);
}

int io_finish(struct io *io, int result)
{
	bool is_kept = !result || result == PTD_E_DAMAGED ||
		       (result == PTD_E_LIMIT && io->keeps_output_at_limit);
	int closed = output_file_close(&io->output, is_kept ? 0 : result, io->err);

	progress_erase();
	if (closed)
		result = closed;
	if (!result)
		warn_of_lacks(io->options, io->recording);
	if (io->session)
		result = session_finish(io->session, result);
	/* Damage has been told of as it was found. */
	if (result && result != PTD_E_DAMAGED)
		message("%s", ptd_session_error(io->session));
	ptd_session_close(io->session);
	return exit_status_for(result);
}
