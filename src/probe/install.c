// SPDX-License-Identifier: GPL-2.0-only
#include "probe/install.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/tracefs.h"

#define ERROR_LOG_LIMIT MIB

/* Truncating one of the lists would delete everybody's probes. False sets errno. */
static bool write_control(const char *path, int flags, struct span text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | flags);

	if (fd < 0)
		return false;

	bool written = write_all(fd, text.data, text.size);
	int cause = errno;

	close(fd);
	errno = cause;
	return written;
}

/* Kernels before 5.0 have no dynamic_events. False sets errno. */
static bool write_definition(const char *root, enum probe_kind kind, const struct probe_def *def)
{
	bool is_user = kind == PROBE_UPROBE || kind == PROBE_PTWRITE;
	struct buf line = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", root, is_user ? "uprobe_events" : "kprobe_events");
	if ((!is_user && kind != PROBE_KPROBE) || access(path, F_OK))
		snprintf(path, sizeof(path), "%s/dynamic_events", root);
	probe_def_print(&line, def);
	buf_putc(&line, '\n');
	errno = ENOMEM;

	bool written = !line.failed && write_control(path, O_APPEND, span_of_buf(&line));
	int cause = errno;

	buf_free(&line);
	errno = cause;
	return written;
}

/* In a copy of tracefs, no kernel makes the file. False sets errno. */
static bool set_enabled(const char *root, const char *group, const char *event, bool enabled)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/events/%s/%s/enable", root, group, event);
	return write_control(path, 0, span_of(enabled ? "1\n" : "0\n")) ||
	       (errno == ENOENT && !is_tracefs(root));
}

/* Removes the event, or only one site if `site` is not NULL. False sets errno. */
static bool remove_event(const char *root, const struct probe_def *def, const char *site)
{
	struct probe_def removal = {
		.is_removal = true, .group = def->group, .event = def->event, .target = site
	};

	if (!site)
		set_enabled(root, def->group, def->event, false);
	return write_definition(root, def->kind, &removal);
}

int probe_uninstall(const char *root, const struct probe *probe, struct error *err)
{
	if (remove_event(root, &probe->sites->def, NULL))
		return 0;
	if (errno == EBUSY)
		return error_fail(err, PTD_E_IO, "cannot remove %s while it is being recorded",
				  probe->full_name);
	return error_errno(err, "cannot remove %s from %s", probe->full_name, root);
}

/* The log is shared, so take only a last entry that quotes this event. Empty if there is none. */
static struct span logged_reason(struct span log, const struct probe_def *def)
{
	struct span line, reason = span_of("");
	unsigned int number = 0;
	bool is_ours = false;

	while (span_take_line(&log, &line, &number)) {
		const u8 *found = memmem(line.data, line.size, "error: ", strlen("error: "));

		if (found && line.data[0] == '[')
			reason = span_after(line, (size_t)(found - line.data) + strlen("error: "));
		else if (span_take_prefix(&line, "Command:"))
			is_ours = memmem(line.data, line.size, def->event, strlen(def->event));
	}
	return is_ours ? reason : span_of("");
}

static int explain_refusal(const char *root, const struct probe_def *def, struct error *err)
{
	int cause = errno;

	if (cause == EACCES || cause == EPERM || cause == EROFS ||
	    (cause == ENOENT && !is_tracefs(root)))
		return error_errno(err, "cannot write a probe definition to %s", root);

	struct buf log = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/error_log", root);
	read_whole_file(path, ERROR_LOG_LIMIT, &log, err);

	struct span reason = logged_reason(span_of_buf(&log), def);

	error_set(err, "the kernel refused the %s %s:%s: %.*s%s%s", probe_kind_name(def->kind),
		  def->group, def->event, SPAN_ARG(reason), reason.size ? ": " : "",
		  strerror(cause));
	buf_free(&log);
	return PTD_E_ARGUMENT;
}

static const struct probe_site *find_site(const struct probe *probe, const struct probe_def *def)
{
	for (const struct probe_site *site = probe ? probe->sites : NULL; site; site = site->next)
		if (site->def.offset == def->offset && site->def.target &&
		    !strcmp(site->def.target, def->target))
			return site;
	return NULL;
}

/* A kernel without the feature reads only the 'p' of "ptw", and makes a classic probe. */
static int remove_classic_substitute(const char *root, const struct probe_set *before,
				     const struct probe_set *after, const struct probe_def *def,
				     struct error *err)
{
	vec_for_each(item, &after->probes) {
		const struct probe *probe = *item;
		const struct probe_site *site = find_site(probe, def);
		char place[PATH_MAX + DIGITS_MAX];

		if (!site || probe->kind != PROBE_UPROBE ||
		    find_site(probe_set_by_name(before, probe->group, probe->name), def))
			continue;
		snprintf(place, sizeof(place), "%s:0x%016" PRIx64, def->target, def->offset);
		return error_fail(
			err, PTD_E_IO,
			"this kernel has no ptwrite probes: it made the classic probe %s instead, which %s",
			probe->full_name,
			remove_event(root, &site->def, place) ? "has been removed"
							      : "could not be removed");
	}
	return error_fail(err, PTD_E_IO,
			  "this kernel has no ptwrite probes: it does not list %s:%s", def->group,
			  def->event);
}

static int read_back(const char *root, const struct probe_set *before, const struct probe_def *def,
		     struct error *err)
{
	struct probe_set after = { 0 };
	int result = probe_set_load(&after, root, err);
	const struct probe *probe = probe_set_by_name(&after, def->group, def->event);

	if (!result && def->kind == PROBE_PTWRITE && (!probe || probe->kind != PROBE_PTWRITE))
		result = remove_classic_substitute(root, before, &after, def, err);
	else if (!result && !probe)
		result = error_fail(err, PTD_E_IO,
				    "%s took the definition of %s:%s, but does not list it", root,
				    def->group, def->event);
	probe_set_free(&after);
	return result;
}

static bool is_first_site(const struct probe_def *defs, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcmp(defs[i].event, defs[index].event) &&
		    !strcmp(defs[i].group, defs[index].group))
			return false;
	return true;
}

static int check_name(const struct probe_set *before, const struct probe_def *def,
		      struct error *err)
{
	const struct probe *taken = probe_set_by_name(before, def->group, def->event);

	if (!*def->event)
		return error_fail(err, PTD_E_ARGUMENT,
				  "this probe needs a name: write p:GROUP/EVENT");
	if (taken && taken->sites)
		return error_fail(
			err, PTD_E_ARGUMENT,
			"%s exists already: remove it with --del, or choose a name with EVENT=",
			taken->full_name);
	return 0;
}

static int enable(const char *root, const struct probe_def *def, struct error *err)
{
	if (def->kind != PROBE_PTWRITE || set_enabled(root, def->group, def->event, true))
		return 0;
	return error_errno(err, "cannot enable %s:%s%s", def->group, def->event,
			   errno == EOPNOTSUPP ? " (the CPU may lack PTWRITE)"
			   : errno == EBUSY    ? " (another probe may be at its site)"
					       : "");
}

int probes_install(const char *root, const struct probe_def *defs, size_t count, struct error *err)
{
	struct probe_set before = { 0 };
	int result = probe_set_load(&before, root, err);
	size_t written = 0;

	for (size_t i = 0; !result && i < count; i++)
		result = check_name(&before, &defs[i], err);
	for (; !result && written < count; written++) {
		const struct probe_def *def = &defs[written];

		if (!write_definition(root, def->kind, def)) {
			result = explain_refusal(root, def, err);
			break;
		}

		/* Reading back the first probe of each kind shows if the kernel has it. */
		if (!written || def->kind != def[-1].kind)
			result = read_back(root, &before, def, err);
	}
	for (size_t i = 0; !result && i < count; i++)
		result = enable(root, &defs[i], err);
	for (size_t i = 0; result && i < written; i++)
		if (is_first_site(defs, i))
			remove_event(root, &defs[i], NULL);
	probe_set_free(&before);
	return result;
}
