// SPDX-License-Identifier: GPL-2.0-only
#include "probe/tracefs.h"

#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

bool is_tracefs(const char *path)
{
	struct statfs status;

	return !statfs(path, &status) && status.f_type == TRACEFS_MAGIC;
}

int tracefs_find(char *root, size_t size, struct error *err)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;
	bool found = false;

	while (mounts && !found && getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		bool is_debugfs = !strcmp(mount.mnt_type, "debugfs");

		if (!is_debugfs && strcmp(mount.mnt_type, "tracefs") != 0)
			continue;
		snprintf(root, size, "%s%s", mount.mnt_dir, is_debugfs ? "/tracing" : "");
		found = is_tracefs(root);
	}
	if (mounts)
		endmntent(mounts);
	if (!found)
		return error_fail(err, PTD_E_ABSENT,
				  "tracefs is not mounted: as root, run "
				  "mount -t tracefs nodev /sys/kernel/tracing");
	return 0;
}
