// SPDX-License-Identifier: GPL-2.0-only
#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "cli/progress.h"

void message(const char *format, ...)
{
	char text[4 * MESSAGE_MAX];
	struct buf line = { 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	buf_text_string(&line, text);
	progress_erase();
	fprintf(stderr, "ptdump: %s\n", buf_string(&line));
	buf_free(&line);
}

void print_notice(void *ctx UNUSED, enum ptd_notice_level level UNUSED, const char *text)
{
	message("%s", text);
}

int exit_status_for(int result)
{
	switch (result) {
	case 0:
		return EXIT_OK;
	case PTD_E_ARGUMENT:
		return EXIT_USAGE;
	case PTD_E_DAMAGED:
		return EXIT_DAMAGED;
	default:
		return EXIT_FAILED;
	}
}
