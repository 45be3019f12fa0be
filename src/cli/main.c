// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/simd.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/perf_commands.h"
#include "cli/probe.h"
#include "cli/suggest.h"

/* The first is the default. */
static const struct command *const commands[] = {
	&dump_command,	     &info_command,   &ptwrite_command,	     &script_command,
	&calls_command,	     &report_command, &export_command,	     &inject_command,
	&probe_command_spec, &evlist_command, &buildid_list_command, NULL,
};

static int print_usage(void)
{
	puts("usage: ptdump [COMMAND] [OPTIONS] [FILE]\n\n"
	     "Reads perf.data recordings. FILE is perf.data by default; - is standard input.\n\n"
	     "Commands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-12s  %s\n", (*command)->name, (*command)->summary);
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

/* A folder that only happens to have a command's name is no recording. */
static bool may_be_recording(const char *path)
{
	char header_file[PATH_MAX];
	struct stat status;

	snprintf(header_file, sizeof(header_file), "%s/data", path);
	return !stat(path, &status) && (!S_ISDIR(status.st_mode) || !access(header_file, F_OK));
}

/* Says so if a first word that is no command of ours was meant as one, or is perf's. */
static bool refuse_as_command(const char *word)
{
	struct suggestion suggestion = suggestion_for(word);

	if (is_option_of_perf_itself(word)) {
		message("%s is an option of perf that ptdump does not have", word);
		return true;
	}
	if (word[0] == '-' || strpbrk(word, "./") || may_be_recording(word))
		return false;
	if (perf_command_advice(word)) {
		message("%s is a command of perf that ptdump does not have; %s", word,
			perf_command_advice(word));
		return true;
	}
	for (const struct command *const *command = commands; *command; command++)
		suggestion_consider(&suggestion, (*command)->name);
	if (!suggestion.best || !access(word, F_OK))
		return false;
	message("'%s' is neither a command nor a file; did you mean %s?", word, suggestion.best);
	return true;
}

static int help_with(const char *name)
{
	char help[] = "--help";

	if (name && find_command(name))
		return options_run(find_command(name), (char *[]){ help, NULL });
	return name && refuse_as_command(name) ? EXIT_USAGE : print_usage();
}

/* `words` are those after the program's name, which plays no part: it may be "perf". */
static int dispatch(char **words)
{
	/* Tools give perf this, and ptdump starts no pager. */
	if (*words && !strcmp(*words, "--no-pager"))
		words++;

	const char *word = *words ?: "-";
	const struct command *command = find_command(word);

	if (command)
		return options_run(command, words + 1);
	if (!strcmp(word, "--version") || !strcmp(word, "-V") || !strcmp(word, "-v") ||
	    (!strcmp(word, "version") && !may_be_recording(word))) {
		printf("ptdump %s (vector routines: %s)\n", PTD_VERSION, simd_select()->name);
		return EXIT_OK;
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
		return help_with(words[1]);
	return refuse_as_command(word) ? EXIT_USAGE : options_run(commands[0], words);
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

	int status = dispatch(argv + (argc > 0));

	if (fflush(stdout) || ferror(stdout)) {
		message("cannot write to standard output");
		return EXIT_FAILED;
	}
	return status;
}
