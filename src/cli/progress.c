// SPDX-License-Identifier: GPL-2.0-only
#include "cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* In seconds. */
#define FIRST_DELAY 1.0
#define INTERVAL 0.2

#define CELLS 20
#define DEFAULT_COLUMNS 80
#define ERASE_TO_END "\033[K"

static struct {
	bool shares_terminal; /* with the results */
	bool is_drawn;
	double next_drawing;

	enum progress_stage stage;
	double stage_start;
	u64 first_done, done;
} bar;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Not from a background job, nor over a pager or an editor, which turn line editing off. */
static bool terminal_is_ours(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	struct termios modes;

	return (foreground <= 0 || foreground == getpgrp()) && !tcgetattr(STDERR_FILENO, &modes) &&
	       modes.c_lflag & ICANON;
}

static int columns(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? DEFAULT_COLUMNS
								       : size.ws_col;
}

static void draw(u64 total, double rate)
{
	static const char *const names[] = {
		[PROGRESS_READING] = "reading",
		[PROGRESS_MERGING] = "merging",
		[PROGRESS_DECODING] = "decoding",
	};
	double share = (double)bar.done / (double)total;
	u64 left = (u64)((double)(total - bar.done) / rate + 0.5);
	char cells[CELLS + 1] = "", line[128];

	memset(cells, '#', (size_t)(share * CELLS));
	snprintf(line, sizeof(line), "%-8s %3d%% [%-*s] %.1f MB/s, %ju:%02ju left",
		 names[bar.stage], (int)(share * 100), CELLS, cells, rate / 1e6,
		 (uintmax_t)left / 60, (uintmax_t)left % 60);
	/* A line that wrapped could not be erased. */
	fprintf(stderr, "\r%.*s" ERASE_TO_END, columns() - 1, line);
	bar.is_drawn = true;
}

static void update(enum progress_stage stage, u64 done, u64 total)
{
	double time = now();

	if (stage != bar.stage || done < bar.done) {
		bar.stage = stage;
		bar.stage_start = time;
		bar.first_done = done;
	}
	bar.done = done;
	if (time < bar.next_drawing || done == bar.first_done || done > total)
		return;
	bar.next_drawing = time + INTERVAL;
	if (terminal_is_ours())
		draw(total, (double)(done - bar.first_done) / MAX(time - bar.stage_start, 1e-9));
}

bool may_reach_terminal(int fd)
{
	struct stat status;

	return isatty(fd) || fstat(fd, &status) || S_ISFIFO(status.st_mode) ||
	       S_ISSOCK(status.st_mode);
}

void progress_start(struct recording *recording, int output)
{
	const char *terminal = getenv("TERM");

	if (!isatty(STDERR_FILENO) || (terminal && !strcmp(terminal, "dumb")))
		return;
	bar.shares_terminal = may_reach_terminal(output);
	bar.stage_start = now();
	bar.next_drawing = bar.stage_start + FIRST_DELAY;
	recording->progress = update;
}

void progress_erase(void)
{
	if (bar.is_drawn)
		fputs("\r" ERASE_TO_END, stderr);
	bar.is_drawn = false;
}

/* Results that flow are progress enough, so the bar comes back only once they pause. */
void progress_yield_to_output(void)
{
	if (!bar.shares_terminal)
		return;
	progress_erase();
	bar.next_drawing = now() + FIRST_DELAY;
}
