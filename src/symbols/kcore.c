// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kcore.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/root.h"

/* A folder with kallsyms, modules and kcore. */
struct kernel_folder {
	const char *root; /* that its paths must not leave; NULL if the user named it */
	char path[PATH_MAX];
};

static int open_in_folder(struct file_search *search, const struct kernel_folder *folder,
			  const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s", folder->path, name) >= PATH_MAX)
		return -1;
	if (folder->root)
		return open_in_root(folder->root, path, search->found);
	memcpy(search->found, path, sizeof(path));
	return open_regular(path);
}

/* A list that the folder lacks cannot contradict the recording. */
static bool is_of_recorded_boot(struct file_search *search, const struct kernel_folder *folder,
				const struct kernel_layout *layout)
{
	int kallsyms = open_in_folder(search, folder, "kallsyms");
	int modules = open_in_folder(search, folder, "modules");
	bool agrees = (kallsyms < 0 || !layout->reference.address ||
		       kallsyms_agrees(kallsyms, &layout->reference)) &&
		      (modules < 0 || module_list_agrees(modules, &layout->modules));

	if (kallsyms >= 0)
		close(kallsyms);
	if (modules >= 0)
		close(modules);
	return agrees;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* `perf buildid-cache --kcore` makes a folder for each boot, named by the date. */
static bool find_cached_folder(struct file_search *search, const struct kernel_layout *layout,
			       struct kernel_folder *folder, bool *has_others)
{
	const struct search_config *config = &search->config;
	const char *root = config->cache_root ?: "";
	char id[BUILD_ID_TEXT_SIZE], copies[PATH_MAX];
	struct dirent **dates;
	bool found = false;

	if (!config->cache || !search->build_id.size ||
	    snprintf(copies, sizeof(copies), "%s%s/[kernel.kcore]/%s", root, config->cache,
		     build_id_text(&search->build_id, id)) >= PATH_MAX)
		return false;

	int count = scandir(copies, &dates, is_visible, versionsort);

	if (count < 0) {
		if (errno == ENOMEM)
			*config->out_of_memory = true;
		return false;
	}
	folder->root = config->cache_root;
	for (int i = count; i--; free(dates[i]))
		found = found || (snprintf(folder->path, PATH_MAX, "%s/%s/", copies + strlen(root),
					   dates[i]->d_name) < PATH_MAX &&
				  is_of_recorded_boot(search, folder, layout));
	free(dates);
	*has_others = count;
	return found;
}

static bool is_running(const struct file_search *search)
{
	const struct search_config *config = &search->config;

	/* With symfs, the recording is likely from elsewhere, and a release proves too little. */
	return running_kernel_is(&search->build_id, config->symfs ? NULL : config->release,
				 config->machine);
}

/* `*has_others` tells whether the source had copies from other boots, if it has several. */
static bool find_folder(struct file_search *search, const struct kernel_layout *layout,
			enum kernel_source source, struct kernel_folder *folder, bool *has_others)
{
	const char *given = search->config.kallsyms;

	*folder = (struct kernel_folder){ 0 };
	*has_others = false;
	switch (source) {
	case KERNEL_GIVEN:
		return given && !strcmp(basename(given), "kallsyms") &&
		       snprintf(folder->path, PATH_MAX, "%.*s", (int)(basename(given) - given),
				given) < PATH_MAX;
	case KERNEL_KCORE_DIR:
		folder->root = search->config.kcore_dir;
		return folder->root;
	case KERNEL_CACHED_KCORE:
		return find_cached_folder(search, layout, folder, has_others);
	default:
		*folder = (struct kernel_folder){ .path = "/proc/" };
		return is_running(search);
	}
}

int search_kallsyms(struct file_search *search, const struct kernel_layout *layout,
		    enum kernel_source source)
{
	struct kernel_folder folder;
	bool has_others;

	if (source == KERNEL_GIVEN)
		return search->config.kallsyms ? open_regular(search->config.kallsyms) : -1;
	if (find_folder(search, layout, source, &folder, &has_others))
		return open_in_folder(search, &folder, "kallsyms");
	if (source == KERNEL_RUNNING && !search->problem)
		search->problem = "not known to be the running kernel";
	return -1;
}

bool search_kcore(struct file_search *search, const struct kernel_layout *layout,
		  enum kernel_source source, struct elf_file *file)
{
	static const char other_boot[] = "its kcore is from another boot; record with --kcore";
	struct kernel_folder folder;
	bool has_others;

	if (!find_folder(search, layout, source, &folder, &has_others)) {
		if (has_others)
			search->problem = other_boot;
		return false;
	}

	bool agrees = is_of_recorded_boot(search, &folder, layout);
	int fd = open_in_folder(search, &folder, "kcore");

	if (fd < 0)
		return false;
	elf_file_open_watched(file, fd, search->config.out_of_memory);
	if (agrees && file->segments.count)
		return true;
	search->problem = agrees ? "its kcore is damaged" : other_boot;
	elf_file_close(file);
	return false;
}
