// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"

__attribute__((format(printf, 2, 0))) static void compose(char message[MESSAGE_MAX],
							  const char *format, va_list args)
{
	char raw[MESSAGE_MAX];
	struct buf escaped = { 0 };

	vsnprintf(raw, sizeof(raw), format, args);
	buf_escape_text(&escaped, raw, strlen(raw));

	/* With no memory to escape it in, the message is still worth having. */
	for (char *c = raw; escaped.failed && *c; c++)
		if ((u8)*c < ' ' || (u8)*c > '~')
			*c = '?';
	snprintf(message, MESSAGE_MAX, "%s", escaped.failed ? raw : buf_string(&escaped));
	buf_free(&escaped);
}

void error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err->message, format, args);
	va_end(args);
}

void error_set_errno(struct error *err, const char *format, ...)
{
	int number = errno;
	char text[128];
	va_list args;

	va_start(args, format);
	compose(err->message, format, args);
	va_end(args);

	size_t used = strlen(err->message);

	snprintf(err->message + used, MESSAGE_MAX - used, ": %s",
		 strerror_r(number, text, sizeof(text)));
	errno = number;
}

void notify(const struct notifier *notifier, enum ptd_notice_level level, const char *format, ...)
{
	char message[MESSAGE_MAX];
	va_list args;

	if (!notifier->fn)
		return;
	va_start(args, format);
	compose(message, format, args);
	va_end(args);
	notifier->fn(notifier->ctx, level, message);
}

const char *ptd_strerror(int code)
{
	static const char *const texts[] = {
		[0] = "success",
		[-PTD_E_NOMEM] = "out of memory",
		[-PTD_E_IO] = "input or output failed",
		[-PTD_E_FORMAT] = "not in the expected format",
		[-PTD_E_LIMIT] = "past a limit",
		[-PTD_E_ARGUMENT] = "bad argument",
		[-PTD_E_DAMAGED] = "damaged or unfinished",
		[-PTD_E_ABSENT] = "not present",
	};

	return code <= 0 && code > -(int)ARRAY_SIZE(texts) ? texts[-code] : "unknown error";
}
