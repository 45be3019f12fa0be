// SPDX-License-Identifier: GPL-2.0-only
#include "cli/output_file.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Changes only while no worker runs. */
static struct output_file *outputs;

static void observe_input(const char *name, const struct stat *status)
{
	for (struct output_file *output = outputs; output; output = output->next) {
		if (!is_same_file(status, &output->old) || atomic_exchange(&output->is_input, true))
			continue;
		snprintf(output->input_name, sizeof(output->input_name), "%s", name);
		output->has_input_name = true;
	}
}

void output_file_init(struct output_file *output, const char *path)
{
	struct stat old;

	if (path && !strcmp(path, "-"))
		path = NULL;
	*output = (struct output_file){ .path = path, .next = outputs };
	if (!(path ? stat(path, &old) : fstat(STDOUT_FILENO, &old)) && S_ISREG(old.st_mode))
		output->old = old;
	outputs = output;
	input_observer = observe_input;
}

void output_files_spare(const char *path)
{
	struct stat status;

	if (path && !stat(path, &status))
		observe_input(path, &status);
}

static int refuse_input(const struct output_file *output, struct error *err)
{
	if (!output->has_input_name)
		return 0;
	return error_fail(err, PTD_E_ARGUMENT, "writing to %s would overwrite an input: %s",
			  output->path ? output->path : "standard output", output->input_name);
}

static void discard_and_die(int number)
{
	for (const struct output_file *output = outputs; output; output = output->next)
		unlink(output->destination.temporary);
	signal(number, SIG_DFL);
	raise(number);
}

/* For a file system on which the unfinished output must have a name. */
static void discard_on_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], discard_and_die) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
}

/* By directory and name, as the file need not exist yet. */
static bool is_same_place(const char *a, const char *b)
{
	return !strcmp(basename(a), basename(b)) && in_same_directory(a, b);
}

int output_file_open(struct output_file *output, mode_t mode, struct error *err)
{
	struct destination *destination = &output->destination;
	int result = refuse_input(output, err);

	if (!output->path)
		destination_use_fd(destination, STDOUT_FILENO, "standard output");
	else if (!result)
		result = destination_open(destination, output->path, mode, err);
	if (destination->temporary[0])
		discard_on_signals();
	for (const struct output_file *other = outputs; other && !result; other = other->next)
		if (other != output && other->destination.replaces && destination->replaces &&
		    is_same_place(other->destination.path, destination->path))
			return error_fail(err, PTD_E_ARGUMENT, "%s is named for two outputs",
					  output->path);
	return result;
}

int output_file_write(struct output_file *output, const struct buf *bytes, struct error *err)
{
	int result = bytes->failed ? error_nomem(err) : refuse_input(output, err);

	return result ? result
		      : destination_write(&output->destination, bytes->data, bytes->size, err);
}

int output_file_close(struct output_file *output, int result, struct error *err)
{
	if (!result)
		result = refuse_input(output, err);
	if (!result)
		result = destination_commit(&output->destination, err);
	destination_close(&output->destination);
	for (struct output_file **link = &outputs; *link; link = &(*link)->next)
		if (*link == output) {
			*link = output->next;
			break;
		}
	return result;
}
