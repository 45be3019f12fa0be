// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/search.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/candidate.h"

#define RECORDING_NSEC_MAX ((s64)NSEC_PER_SEC * 24 * 60 * 60)

static bool accept_image(struct file_search *search, int fd, struct elf_file *file)
{
	return candidate_accept(search, fd, &search->build_id, file) &&
	       (!file->is_debug_only ||
		candidate_refuse(search, file, "the file is only a debug file"));
}

static enum inode_match match_inode(const struct file_search *search, int fd)
{
	return fd >= 0 && search->config.sees_recorded_files
		       ? running_inode_match(fd, &search->inode)
		       : INODE_UNKNOWN;
}

/* cp keeps the inode of a file that it overwrites. A jitdump, which is not ELF, may grow. */
static bool written_after_recording(const struct file_search *search, const struct elf_file *file)
{
	struct stat status;

	return file->elf && search->config.ended && !fstat(file->fd, &status) &&
	       MIN(nsec_of(status.st_mtim), nsec_of(status.st_ctim)) > search->config.ended;
}

/*
 * Nothing tells when the recording began. A file that is much older than its end was not replaced
 * during it: the recording is rather from another host of the same name.
 */
static bool changed_while_recorded(const struct file_search *search, int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;

	s64 changed = nsec_of(status.st_ctim);

	return changed <= search->config.ended &&
	       search->config.ended - changed < RECORDING_NSEC_MAX;
}

/* False if no loader would have made the recorded mapping from `file`. */
static bool could_be_mapped(const struct elf_file *file, const struct code_mapping *mapping)
{
	u64 offset;

	vec_for_each(segment, &file->segments)
		if (segment_fits_mapping(file, segment, mapping, &offset) &&
		    offset == segment->offset)
			return true;
	return !mapping->size || !file->segments.count;
}

/*
 * A file that may be the very one that was mapped. With `needs_proof`, its path is not reason
 * enough to think so: it must have the recorded build id or inode.
 */
static bool accept_mapped(struct file_search *search, int fd, bool needs_proof,
			  struct elf_file *file)
{
	enum inode_match match = match_inode(search, fd);

	if (!accept_image(search, fd, file))
		return false;
	if (match == INODE_SAME && !search->build_id.size && written_after_recording(search, file))
		return candidate_refuse(search, file, "the file was written after the recording");
	if (match == INODE_SAME || (search->build_id.size && search->id_source == ID_OF_MAPPING))
		return true;
	if (search->id_source == ID_ONE_OF_SEVERAL)
		return candidate_refuse(search, file,
					"the recording has several builds at this path");
	if (match == INODE_UNKNOWN)
		return search->build_id.size || !needs_proof ||
		       candidate_refuse(search, file, NULL);

	bool is_replaced = match == INODE_OTHER &&
			   (!search->build_id.size || changed_while_recorded(search, file->fd));

	if (match == INODE_OTHER && !is_replaced && could_be_mapped(file, &search->mapping))
		return true;
	/* perf read the id from this file, so no other file with that id will do either. */
	search->build_id = (struct build_id){ 0 };
	return candidate_refuse(search, file,
				is_replaced ? "the file was replaced after it was mapped"
					    : "the process had another file at this path, as in a "
					      "container; record with --buildid-mmap");
}

/* A name such as "[uprobes-ptwrite]" can only be a file in symfs. */
static bool search_recorded_path(struct file_search *search, struct elf_file *file)
{
	const char *path = search->path;
	int length = search_undeleted_length(search);

	*file = ELF_FILE_NONE;
	return (path[0] == '/' || search->config.symfs) &&
	       (accept_mapped(search, candidate_in_symfs(search, "%s", path), false, file) ||
		(path[length] &&
		 accept_mapped(search, candidate_in_symfs(search, "%.*s", length, path), true,
			       file)));
}

/* The process may have ended and another one have its pid, so a failure here says nothing. */
static bool search_process_root(struct file_search *search, struct elf_file *file)
{
	const char *problem = search->problem;
	char *root = search->process_root;

	if (search->config.sees_recorded_files && search->path[0] == '/' &&
	    running_process_root(search->mapping.pid, root) &&
	    accept_mapped(search, candidate_at(search, root, "%s", search->path), true, file))
		return true;
	search->problem = problem;
	*root = '\0';
	return false;
}

/* A live process keeps its files, removed or not. Only its program is open to everyone. */
static bool search_process_files(struct file_search *search, struct elf_file *file)
{
	const struct code_mapping *at = &search->mapping;
	const char *problem = search->problem;

	if (search->config.sees_recorded_files && at->size &&
	    (accept_mapped(search, candidate_at(search, NULL, "/proc/%u/exe", at->pid), true,
			   file) ||
	     accept_mapped(search,
			   candidate_at(search, NULL, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
					at->pid, at->start, at->start + at->size),
			   true, file)))
		return true;
	search->problem = problem;
	return false;
}

static bool search_cache(struct file_search *search, const char *suffix, struct elf_file *file)
{
	/* Before 4.8, perf linked to the file itself and not to a directory. */
	return accept_image(search, candidate_in_cache(search, &search->build_id, suffix), file) ||
	       accept_image(search, candidate_in_cache(search, &search->build_id, ""), file);
}

/* Modules may have been compressed, or unpacked, since they were recorded. */
static bool search_repacked_module(struct file_search *search, struct elf_file *file)
{
	static const char *const suffixes[] = { "", ".xz", ".zst", ".gz" };
	const char *path = search->path, *ko = strstr(basename(path), ".ko");

	for (size_t i = 0; search->may_be_packed && ko && i < ARRAY_SIZE(suffixes); i++)
		if (accept_image(search,
				 candidate_in_symfs(search, "%.*s.ko%s", (int)(ko - path), path,
						    suffixes[i]),
				 file))
			return true;
	return false;
}

bool search_image(struct file_search *search, struct elf_file *file)
{
	if (search->id_source == ID_ONE_OF_SEVERAL)
		search->build_id = (struct build_id){ 0 };
	return search_process_root(search, file) || search_recorded_path(search, file) ||
	       search_repacked_module(search, file) || search_cache(search, "/elf", file) ||
	       search_process_files(search, file) ||
	       accept_image(search,
			    candidate_from_server(search, &search->build_id, DEBUGINFOD_EXECUTABLE),
			    file);
}

bool search_vdso(struct file_search *search, struct elf_file *file)
{
	const struct search_config *config = &search->config;
	const struct build_id *id = &search->build_id;

	if (search_recorded_path(search, file) || search_cache(search, "/vdso", file))
		return true;
	if (!id->size && (strcmp(search->path, "[vdso]") != 0 ||
			  !running_kernel_is(id, config->release, config->machine)))
		return false;
	if (!elf_file_from_memory(file, running_vdso(), config->out_of_memory))
		return false;
	search->found[0] = '\0';
	return (file->elf && (!id->size || build_id_equal(id, &file->build_id))) ||
	       candidate_refuse(search, file, NULL);
}

/* A debug file will do for the kernel, whose positions are addresses. */
static bool accept_vmlinux(struct file_search *search, int fd, struct elf_file *file)
{
	return candidate_accept(search, fd, &search->build_id, file);
}

static bool search_given_vmlinux(struct file_search *search, struct elf_file *file)
{
	int fd = candidate_at(search, NULL, "%s", search->config.vmlinux);

	if (fd < 0 && search->config.symfs)
		fd = candidate_in_symfs(search, "%s", search->config.vmlinux);
	return accept_vmlinux(search, fd, file) ||
	       candidate_refuse(search, file,
				fd < 0 ? "the given vmlinux cannot be opened"
				       : "the given vmlinux is not the recorded build");
}

bool search_vmlinux(struct file_search *search, struct elf_file *file)
{
	static const struct {
		const char *before_release, *after;
	} candidates[] = {
		{ DEBUG_DIR "/boot/vmlinux-", "" },
		{ DEBUG_DIR "/boot/vmlinux-", ".debug" },
		{ DEBUG_DIR "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *release = search->config.release;
	const struct build_id *id = &search->build_id;

	if (search->config.vmlinux)
		return search_given_vmlinux(search, file);
	if (search_recorded_path(search, file) || search_cache(search, "/elf", file))
		return true;
	for (size_t i = 0; release && i < ARRAY_SIZE(candidates); i++)
		if (accept_vmlinux(search,
				   candidate_in_symfs(search, "%s%s%s",
						      candidates[i].before_release, release,
						      candidates[i].after),
				   file))
			return true;
	return id->size &&
	       (accept_vmlinux(search, candidate_in_symfs(search, "/boot/vmlinux"), file) ||
		accept_vmlinux(
			search,
			candidate_by_id(search, search->config.symfs, DEBUG_DIR, id, ".debug"),
			file) ||
		accept_vmlinux(search, candidate_from_server(search, id, DEBUGINFOD_DEBUGINFO),
			       file));
}

static bool stat_recorded(struct file_search *search, const char *path, struct stat *status)
{
	int fd = candidate_in_symfs(search, "%s", path);
	bool is_known = fd >= 0 && !fstat(fd, status);

	if (fd >= 0)
		close(fd);
	return is_known;
}

bool search_is_recorded_file(struct file_search *search, const char *path)
{
	struct stat given, recorded;

	return !strcmp(path, search->path) ||
	       (stat_recorded(search, path, &given) &&
		stat_recorded(search, search->path, &recorded) && is_same_file(&given, &recorded));
}

int search_cached_kallsyms(struct file_search *search)
{
	return candidate_in_cache(search, &search->build_id, "/kallsyms");
}

/* A process in a container names its map by the pid that it has there, in its own /tmp. */
static int open_inner_perf_map(struct file_search *search)
{
	u32 pid = search->mapping.pid, inner = running_inner_pid(pid);
	char root[PROCESS_ROOT_SIZE];

	return running_process_root(pid, root) || inner != pid
		       ? candidate_at(search, root, PERF_MAP_PATH, (s32)inner)
		       : -1;
}

int search_perf_map(struct file_search *search)
{
	int fd = search->config.sees_recorded_files ? open_inner_perf_map(search) : -1;
	s32 pid = (s32)search->mapping.pid;

	if (fd < 0)
		fd = candidate_in_symfs(search, PERF_MAP_PATH, pid);
	/* perf looks in /tmp even with symfs. Only the number comes from the recording. */
	return fd < 0 && search->config.symfs ? candidate_at(search, NULL, PERF_MAP_PATH, pid) : fd;
}
