// SPDX-License-Identifier: GPL-2.0-only
#include "cli/io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/message.h"
#include "cli/progress.h"

int io_open_input(struct io *io, const struct options *options)
{
	const struct ptd_open_options open_options = {
		.size = sizeof(open_options),
		.flags = options->raw ? PTD_OPEN_RAW_INTEL_PT : 0,
		.notice = print_notice,
	};

	*io = (struct io){ .fd = STDOUT_FILENO, .output_name = "standard output" };

	int result = strcmp(options->input, "-")
			     ? ptd_session_open(options->input, &open_options, &io->session)
			     : ptd_session_open_fd(STDIN_FILENO, "standard input", &open_options,
						   &io->session);

	if (io->session) {
		io->recording = &io->session->recording;
		io->err = &io->session->error;
	}
	return result;
}

static bool is_input(const struct io *io, const char *path)
{
	struct stat output, input;

	if (stat(path, &output) || !S_ISREG(output.st_mode))
		return false;
	vec_for_each(file, &io->recording->files)
		if (!fstat(file->input.fd, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return true;
	return false;
}

static int open_output(struct io *io, const struct options *options)
{
	if (!options->output || !strcmp(options->output, "-"))
		return 0;
	if (is_input(io, options->output))
		return error_fail(io->err, PTD_E_ARGUMENT, "-o %s would overwrite the recording",
				  options->output);

	int fd = open(options->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_errno(io->err, "cannot create %s", options->output);
	io->fd = fd;
	io->output_name = options->output;
	return 0;
}

int io_open(struct io *io, const struct options *options)
{
	int result = io_open_input(io, options);

	if (!result)
		result = open_output(io, options);
	if (!result)
		progress_start(io->recording, io->fd);
	return result;
}

int io_write(struct io *io, struct buf *text)
{
	if (text->failed)
		return error_nomem(io->err);
	if (!text->size)
		return 0;
	progress_yield_to_output();
	if (!write_all(io->fd, text->data, text->size))
		return error_errno(io->err, "cannot write to %s", io->output_name);
	/* Again, as the write may have waited for its reader. */
	progress_yield_to_output();
	text->size = 0;
	return 0;
}

int io_finish(struct io *io, int result)
{
	progress_erase();
	if (io->fd != STDOUT_FILENO && close(io->fd) && !result)
		result = error_errno(io->err, "cannot write to %s", io->output_name);
	if (io->session)
		result = session_finish(io->session, result);
	/* Damage has been told of as it was found. */
	if (result && result != PTD_E_DAMAGED)
		message("%s", ptd_session_error(io->session));
	ptd_session_close(io->session);
	return exit_status_for(result);
}
