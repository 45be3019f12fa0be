// SPDX-License-Identifier: GPL-2.0-only
#include "data/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "data/file_header.h"
#include "data/limits.h"
#include "data/sniff.h"

#define OLD_MAGIC 0x454c494646524550 /* "PERFFILE": the same bytes from either byte order */

static const char *keep_string(struct recording *recording, const char *text)
{
	return arena_copy(&recording->arena, text, strlen(text));
}

static int add_file(struct recording *recording, int fd, bool owns_fd, const char *name,
		    struct error *err)
{
	name = keep_string(recording, name);
	if (!name || !vec_reserve(&recording->files, 1)) {
		if (owns_fd)
			close(fd);
		return error_nomem(err);
	}

	struct recording_file *file = &recording->files.items[recording->files.count++];
	const char *slash = strrchr(name, '/');

	*file = (struct recording_file){ .base_name = slash ? slash + 1 : name,
					 .data_end = UINT64_MAX };
	input_init(&file->input, fd, owns_fd, name);
	return 0;
}

static int refuse(struct input *input, struct error *err)
{
	u8 head[SNIFF_SIZE];
	ssize_t got = input_read_fully(input, head, sizeof(head), 0, err);

	if (got < 0)
		return (int)got;
	return error_fail(err, PTD_E_FORMAT, "%s is not a perf.data recording: %s", input->name,
			  sniff_describe((struct span){ head, (size_t)got }));
}

static int read_header(struct recording *recording, struct error *err)
{
	struct recording_file *file = &recording->files.items[0];
	u8 head[PIPE_HEADER_SIZE] = { 0 };
	ssize_t got = input_read_fully(&file->input, head, sizeof(head), 0, err);
	bool is_old = load_le64(head) == OLD_MAGIC;

	if (got < 0)
		return (int)got;
	if (!is_old && load_u64(head, false) != FILE_MAGIC && load_u64(head, true) != FILE_MAGIC)
		return refuse(&file->input, err);
	if (got < PIPE_HEADER_SIZE)
		return error_fail(err, PTD_E_FORMAT,
				  "%s: offset %#zx: the file ends inside its header",
				  file->input.name, (size_t)got);

	recording->swap = is_old ? wire_load(head, false, file_header, size) > UINT32_MAX
				 : load_u64(head, true) == FILE_MAGIC;
	if (wire_load(head, recording->swap, file_header, size) == PIPE_HEADER_SIZE) {
		recording->container = CONTAINER_PIPE;
		file->data_start = PIPE_HEADER_SIZE;
		return 0;
	}

	/* The features of a file come after its records, and are needed before them. */
	int result = input_spool(&file->input, err);

	return result ? result : file_header_read(recording, err);
}

static int open_first_file(struct recording *recording, int fd, bool owns_fd, const char *name,
			   bool raw, struct error *err)
{
	int result = add_file(recording, fd, owns_fd, name, err);

	if (result)
		return result;
	recording->name =
		recording->directory ? recording->directory : recording_file_name(recording, 0);
	recording->hostname = recording->os_release = recording->arch_name = recording->cpuid = "";
	if (!raw)
		return read_header(recording, err);
	recording->container = CONTAINER_RAW;
	recording->arch = ARCH_X86;
	return recording_spool(recording, err);
}

static int open_member(const struct recording *recording, const char *name, char path[PATH_MAX],
		       struct error *err)
{
	snprintf(path, PATH_MAX, "%s/%s", recording->directory, name);

	int fd = open_regular(path);

	if (fd < 0 && errno == EINVAL)
		return error_fail(err, PTD_E_IO, "%s is not a regular file", path);
	return fd < 0 ? error_errno(err, "cannot open %s", path) : fd;
}

/* perf takes every such file for a thread's records, whatever follows the dot. */
static bool has_thread_file_prefix(const char *name)
{
	return !strncmp(name, "data.", strlen("data."));
}

static int is_thread_file(const struct dirent *entry)
{
	if (!has_thread_file_prefix(entry->d_name))
		return false;

	const char *number = entry->d_name + strlen("data.");

	return *number && !number[strspn(number, "0123456789")];
}

bool recording_claims_path(const struct recording *recording, const char *path)
{
	char kcore[PATH_MAX];

	if (!recording->directory)
		return false;
	snprintf(kcore, sizeof(kcore), "%s/kcore_dir/kcore", recording->directory);
	return in_same_directory(path, kcore) ||
	       (has_thread_file_prefix(basename(path)) &&
		in_same_directory(path, recording_file_name(recording, 0)));
}

static int add_thread_file(struct recording *recording, const char *name, struct error *err)
{
	char path[PATH_MAX];

	if (recording->files.count >= LIMIT_FILES)
		return error_fail(err, PTD_E_LIMIT, "%s: more files than the limit of %d",
				  recording->name, LIMIT_FILES);

	int fd = open_member(recording, name, path, err);

	if (fd >= 0)
		return add_file(recording, fd, true, path, err);
	if (errno == EMFILE || errno == ENFILE)
		return fd;
	damage_report(&recording->damage, path, 0, "%s; its records are skipped", err->message);
	return 0;
}

/* `perf record --threads` writes one file of bare records for each of its threads. */
static int add_thread_files(struct recording *recording, struct error *err)
{
	struct dirent **entries;
	int count = scandir(recording->directory, &entries, is_thread_file, versionsort);
	int result = 0;

	if (count < 0)
		return error_errno(err, "cannot list %s", recording->directory);
	for (int i = 0; i < count; i++) {
		if (!result)
			result = add_thread_file(recording, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return result;
}

static u64 directory_version(const struct recording *recording)
{
	struct span feature = recording->features[FEATURE_DIR_FORMAT];
	struct cursor in = cursor_over(feature.data, feature.size, recording->swap);

	return cursor_u64(&in);
}

static int open_directory(struct recording *recording, const char *directory, struct error *err)
{
	char path[PATH_MAX];

	recording->directory = keep_string(recording, directory);
	if (!recording->directory)
		return error_nomem(err);

	int fd = open_member(recording, "data", path, err);

	if (fd < 0 && errno == ENOENT)
		return error_fail(
			err, PTD_E_FORMAT,
			"%s is not a perf.data recording: it is a directory with no file named data",
			directory);

	int result = fd < 0 ? fd : open_first_file(recording, fd, true, path, false, err);

	recording->container = CONTAINER_DIR;
	/* Not by the DIR_FORMAT feature: a perf that was killed wrote no features. */
	return result ? result : add_thread_files(recording, err);
}

int recording_open(struct recording *recording, const char *path, bool raw, struct error *err)
{
	struct stat status;

	if (!raw && !stat(path, &status) && S_ISDIR(status.st_mode))
		return open_directory(recording, path, err);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return error_errno(err, "cannot open %s", path);

	int result = open_first_file(recording, fd, true, path, raw, err);

	if (!result && directory_version(recording))
		notify(&recording->damage.notifier, PTD_NOTICE_INFO,
		       "%s is one file of a directory recording; name the directory to read its samples",
		       path);
	return result;
}

int recording_open_fd(struct recording *recording, int fd, const char *name, bool raw,
		      struct error *err)
{
	return open_first_file(recording, fd, false, name, raw, err);
}

bool recording_memory_is_big_endian(const struct recording *recording)
{
	/* As `uname -m` names the machines that come in both orders. */
	static const struct {
		const char *pattern;
		bool is_big_endian;
	} machines[] = { { "aarch64_be", true }, { "aarch64", false }, { "arm*b", true },
			 { "arm*", false },	 { "ppc*le", false },  { "ppc*", true } };

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (!fnmatch(machines[i].pattern, recording->arch_name, 0))
			return machines[i].is_big_endian;
	return arch_is_big_endian(recording->arch, recording_is_big_endian(recording));
}

int recording_spool(struct recording *recording, struct error *err)
{
	return input_spool(&recording->files.items[0].input, err);
}

void recording_close(struct recording *recording)
{
	vec_for_each(file, &recording->files)
		input_close(&file->input);
	vec_for_each(attr, &recording->attrs)
		vec_free(&(*attr)->ids);
	vec_free(&recording->files);
	vec_free(&recording->attrs);
	idmap_free(&recording->ids);
	buf_free(&recording->split_record);
	arena_free(&recording->arena);
}
