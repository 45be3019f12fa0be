// SPDX-License-Identifier: GPL-2.0-only
#include "probe/probe_set.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "probe/loader.h"
#include "probe/tracefs.h"

/* A tracefs directory, or a copy, being loaded. */
struct tracefs_reader {
	struct probe_loader loader;
	const char *root;
	char path[PATH_MAX];
	struct buf contents;
};

/* Reads the file at t->path into t->loader.text. PTD_E_ABSENT if there is none. */
static int read_current_file(struct tracefs_reader *t)
{
	struct stat status;

	if (stat(t->path, &status) && (errno == ENOENT || errno == ENOTDIR))
		return PTD_E_ABSENT;
	t->contents.size = 0;

	int result = read_whole_file(t->path, PROBE_FILE_LIMIT, &t->contents, t->loader.parser.err);

	return result ? result : loader_read(&t->loader, t->path, span_of_buf(&t->contents));
}

static int load_list(struct tracefs_reader *t, const char *name)
{
	struct probe_loader *l = &t->loader;
	unsigned int number = 0;
	struct span line;

	snprintf(t->path, sizeof(t->path), "%s/%s", t->root, name);

	int result = read_current_file(t);

	if (result)
		return result == PTD_E_ABSENT ? 0 : result;
	l->known_before = l->pending.count;
	for (struct span rest = l->text; !result && span_take_line(&rest, &line, &number);)
		result = loader_add_line(l, line);
	return loader_locate(l, result);
}

static int read_event_file(struct tracefs_reader *t, const struct probe *probe, const char *name)
{
	snprintf(t->path, sizeof(t->path), "%s/events/%s/%s/%s", t->root, probe->group, probe->name,
		 name);
	return read_current_file(t);
}

static int load_event(struct tracefs_reader *t, struct pending_probe *entry)
{
	struct probe_loader *l = &t->loader;
	int result = read_event_file(t, &entry->probe, "format");

	/* cp leaves empty files where it trusts the size that tracefs claims. */
	if (!result && span_trim(l->text).size) {
		if (!entry->probe.sites && !memmem(l->text.data, l->text.size, "__probe_", 8))
			return 0;
		result = loader_locate(l, loader_set_format(l, entry, l->text));
	}
	if (result && result != PTD_E_ABSENT)
		return result;
	result = read_event_file(t, &entry->probe, "id");

	struct span rest = l->text, line;
	unsigned int number = 0;

	if (!result && span_take_line(&rest, &line, &number))
		result = loader_locate(l, loader_set_id(l, entry, line));
	return result == PTD_E_ABSENT ? 0 : result;
}

/* Adds a pending probe for each event in events/GROUP, or in every group if `group` is NULL. */
static int find_events(struct tracefs_reader *t, const char *group)
{
	struct probe_loader *l = &t->loader;

	snprintf(t->path, sizeof(t->path), "%s/events/%s", t->root, group ? group : "");

	DIR *dir = opendir(t->path);
	const struct dirent *entry;
	int result = 0;

	if (!dir && errno != ENOENT && errno != ENOTDIR)
		return error_errno(l->parser.err, "cannot open %s", t->path);
	if (!dir)
		return 0;
	while (!result && (entry = readdir(dir))) {
		struct span name = span_of(entry->d_name);

		if (!span_is_name(name, "-+"))
			continue;
		if (!group)
			result = find_events(t, entry->d_name);
		else if (!loader_find(l, span_of(group), name) &&
			 !loader_add(l, span_of(group), name))
			result = error_nomem(l->parser.err);
	}
	closedir(dir);
	return result;
}

static int load_tree(struct probe_set *set, const char *root, struct error *err)
{
	static const char *const lists[] = { "dynamic_events", "uprobe_events", "kprobe_events" };
	struct tracefs_reader t = { .loader = loader_for(set, err), .root = root };
	int result = 0;

	t.loader.is_live = is_tracefs(root);
	for (size_t i = 0; !result && i < ARRAY_SIZE(lists); i++)
		result = load_list(&t, lists[i]);

	/* A mounted tracefs lists all its probes, and has thousands of other events. */
	if (!result && !t.loader.is_live)
		result = find_events(&t, NULL);
	for (size_t i = 0; !result && i < t.loader.pending.count; i++)
		result = load_event(&t, t.loader.pending.items[i]);
	buf_free(&t.contents);
	return loader_finish(&t.loader, root, result);
}

int probe_set_load(struct probe_set *set, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status))
		return error_errno(err, "cannot open %s", path);
	if (S_ISDIR(status.st_mode))
		return load_tree(set, path, err);

	struct buf text = { 0 };
	int result = read_whole_file(path, PROBE_FILE_LIMIT, &text, err);

	if (!result && !text.size)
		result = error_fail(err, PTD_E_ARGUMENT, "%s is empty", path);
	if (!result)
		result = probe_set_load_text(set, span_of_buf(&text), path, err);
	buf_free(&text);
	return result;
}

int probe_set_load_live(struct probe_set *set, struct error *err)
{
	char root[PATH_MAX];
	int result = tracefs_find(root, sizeof(root), err);

	return result ? result : load_tree(set, root, err);
}

const struct probe *probe_set_by_name(const struct probe_set *set, const char *group,
				      const char *name)
{
	vec_for_each(probe, &set->probes)
		if (!strcmp((*probe)->name, name) && !strcmp((*probe)->group, group))
			return *probe;
	return NULL;
}

void probe_set_free(struct probe_set *set)
{
	vec_free(&set->probes);
	vec_free(&set->skipped);
	idmap_free(&set->by_id);
	arena_free(&set->arena);
}
