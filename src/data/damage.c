// SPDX-License-Identifier: GPL-2.0-only
#include "data/damage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define TOLD_PER_KIND 3

static struct damage_kind *kind_for(struct damage_log *log, const char *format)
{
	for (size_t i = 0; i < log->kind_count; i++)
		if (log->kinds[i].format == format)
			return &log->kinds[i];
	if (log->kind_count < DAMAGE_KINDS_MAX)
		log->kinds[log->kind_count++].format = format;
	return &log->kinds[log->kind_count - 1];
}

void damage_report(struct damage_log *log, const char *file, u64 offset, const char *format, ...)
{
	struct damage_kind *kind = kind_for(log, format);
	int used = snprintf(kind->latest, MESSAGE_MAX,
			    "%.200s: offset %#" PRIx64 " (%" PRIu64 "): ", file, offset, offset);
	va_list args;

	va_start(args, format);
	vsnprintf(kind->latest + used, MESSAGE_MAX - (size_t)used, format, args);
	va_end(args);
	log->count++;
	if (++kind->count <= TOLD_PER_KIND)
		notify(&log->notifier, PTD_NOTICE_DAMAGE, "%s", kind->latest);
}

void damage_summarize(struct damage_log *log)
{
	for (struct damage_kind *kind = log->kinds; kind < log->kinds + log->kind_count; kind++) {
		if (kind->count <= TOLD_PER_KIND)
			continue;
		notify(&log->notifier, PTD_NOTICE_DAMAGE,
		       "%s (the last of %" PRIu64 " more like it)", kind->latest,
		       kind->count - TOLD_PER_KIND);
		kind->count = TOLD_PER_KIND;
	}
}
