// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/simd.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/probe.h"
#include "cli/suggest.h"

static const struct command probe_command = {
	.name = "probe",
	.summary = "Write, check, install and save probe definitions",
	.main = cmd_probe,
};

/* The first is the default. */
static const struct command *const commands[] = {
	&dump_command,	 &info_command,	 &ptwrite_command,
	&script_command, &calls_command, &export_command,
	&inject_command, &probe_command, NULL,
};

static int print_usage(void)
{
	puts("usage: ptdump [COMMAND] [OPTIONS] [FILE]\n\n"
	     "Reads perf.data recordings. FILE is perf.data by default; - is standard input.\n\n"
	     "Commands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-9s %s\n", (*command)->name, (*command)->summary);
	puts("\nptdump COMMAND --help lists a command's options, with examples.");
	return EXIT_OK;
}

static const struct command *find_command(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp(name, (*command)->name) != 0)
		command++;
	return *command;
}

/* A first word that is neither a command, an option nor a file may be a mistyped command. */
static const char *intended_command(const char *word)
{
	struct suggestion suggestion = suggestion_for(word);

	if (word[0] == '-' || strpbrk(word, "./") || !access(word, F_OK))
		return NULL;
	for (const struct command *const *command = commands; *command; command++)
		suggestion_consider(&suggestion, (*command)->name);
	return suggestion.best;
}

static int run(const struct command *command, int argc, char **argv)
{
	return command->main ? command->main(argc, argv) : options_run(command, argc, argv);
}

static int dispatch(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "-";
	const struct command *command = find_command(word);

	if (command)
		return run(command, argc - 1, argv + 1);
	if (!strcmp(word, "--version") || !strcmp(word, "-V")) {
		printf("ptdump %s (vector routines: %s)\n", PTD_VERSION, simd_select()->name);
		return EXIT_OK;
	}
	if (!strcmp(word, "help") && argc > 2 && find_command(argv[2])) {
		char help[] = "--help";

		return run(find_command(argv[2]), 2, (char *[]){ argv[2], help, NULL });
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return print_usage();
	if (intended_command(word)) {
		message("'%s' is neither a command nor a file; did you mean %s?", word,
			intended_command(word));
		return EXIT_USAGE;
	}
	return run(commands[0], argc, argv);
}

/* A directory recording has a file for each CPU. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* `| head` ends us quietly whatever the parent set; a file size limit is a write error. */
static void set_signals(void)
{
	sigset_t broken_pipe;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	sigprocmask(SIG_UNBLOCK, &broken_pipe, NULL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
}

/*
 * A file that took the number of a closed standard stream would get our messages. The stand-in
 * fails to read and write as the closed stream would.
 */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) < 0)
			return;
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	set_signals();
	allow_many_files();

	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		message("cannot write to standard output");
		return EXIT_FAILED;
	}
	return status;
}
