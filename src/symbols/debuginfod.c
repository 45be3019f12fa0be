// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "symbols/root.h"

#define SILENCE_MAX_SECONDS 3 /* the library's own default is 90, and it tries three times */

#define LIBRARY_FUNCTIONS(F) \
	F(begin) F(end) F(find_executable) F(find_debuginfo) F(set_progressfn) F(get_url)

struct debuginfod {
	pthread_mutex_t lock; /* one request at a time, so that a dead server is waited for once */
#define MEMBER(name) __typeof__(debuginfod_##name) *(name);
	LIBRARY_FUNCTIONS(MEMBER)
#undef MEMBER
	debuginfod_client *client;
	atomic_bool *out_of_memory;
	_Atomic(const char *) problem;
	bool has_given_up;
	bool timed_out;
	long received;
	u64 last_heard; /* in nanoseconds */
};

/* The library's callback has no argument of ours, but it runs on the thread that asked. */
static _Thread_local struct debuginfod *asking;

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && value[strspn(value, " ")] ? value : NULL;
}

bool debuginfod_new(struct debuginfod **servers, atomic_bool *out_of_memory)
{
	*servers = NULL;
	if (!variable(DEBUGINFOD_URLS_ENV_VAR))
		return true;
	*servers = malloc(sizeof(**servers));
	if (*servers)
		**servers = (struct debuginfod){ .lock = PTHREAD_MUTEX_INITIALIZER,
						 .out_of_memory = out_of_memory };
	return *servers;
}

void debuginfod_free(struct debuginfod *servers)
{
	if (servers && servers->client)
		servers->end(servers->client);
	free(servers);
}

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec;
}

/* Ends a request that is silent for too long. Until there is a URL, `done` does not count bytes. */
static int watch_progress(debuginfod_client *client, long done, long total UNUSED)
{
	if (asking->get_url(client) && done != asking->received) {
		asking->received = done;
		asking->last_heard = now();
	}
	asking->timed_out = !variable(DEBUGINFOD_TIMEOUT_ENV_VAR) &&
			    now() - asking->last_heard >= SILENCE_MAX_SECONDS * NSEC_PER_SEC;
	return asking->timed_out;
}

/* The library stays loaded: curl and its TLS libraries cannot be unloaded safely. */
static bool start_client(struct debuginfod *servers)
{
	errno = 0;

	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = library;

#define LOAD(name) is_whole = is_whole && (servers->name = dlsym(library, "debuginfod_" #name));
	LIBRARY_FUNCTIONS(LOAD)
#undef LOAD
	servers->client = is_whole ? servers->begin() : NULL;
	if (servers->client) {
		servers->set_progressfn(servers->client, watch_progress);
		return true;
	}
	if (is_whole || errno == ENOMEM)
		*servers->out_of_memory = true;
	servers->problem = "nothing is downloaded, as " DEBUGINFOD_SONAME " cannot be loaded";
	servers->has_given_up = true;
	return false;
}

/* Where the library keeps a file. False if that is unknown. */
static bool cached_path(const struct build_id *id, enum debuginfod_file which, char path[PATH_MAX])
{
	const char *base = variable(DEBUGINFOD_CACHE_PATH_ENV_VAR), *folder = "";
	char text[BUILD_ID_TEXT_SIZE];

	if (!base) {
		base = variable("XDG_CACHE_HOME");
		folder = base ? "/debuginfod_client" : "/.cache/debuginfod_client";
		base = base ?: variable("HOME");
	}
	return base &&
	       snprintf(path, PATH_MAX, "%s%s/%s/%s", base, folder, build_id_text(id, text),
			which == DEBUGINFOD_EXECUTABLE ? "executable" : "debuginfo") < PATH_MAX;
}

/* The library notes a request that was ended as "not found", with an empty file, for a while. */
static void forget_absence(const struct build_id *id, enum debuginfod_file which)
{
	char path[PATH_MAX];
	struct stat status;

	if (cached_path(id, which, path) && !stat(path, &status) && !status.st_size)
		unlink(path);
}

static bool has_several_urls(void)
{
	const char *urls = variable(DEBUGINFOD_URLS_ENV_VAR) ?: "";

	urls += strspn(urls, " ");
	urls += strcspn(urls, " ");
	return urls[strspn(urls, " ")];
}

static int request(struct debuginfod *servers, const struct build_id *id,
		   enum debuginfod_file which, char path[PATH_MAX])
{
	char *found = NULL;

	asking = servers;
	servers->received = -1;
	servers->last_heard = now();

	int fd = (which == DEBUGINFOD_EXECUTABLE
			  ? servers->find_executable
			  : servers->find_debuginfo)(servers->client, id->bytes, id->size, &found);

	snprintf(path, PATH_MAX, "%s", found ?: "");
	free(found);
	if (fd == -ENOMEM) {
		*servers->out_of_memory = true;
	} else if (fd < 0 && (servers->timed_out || fd == -ETIME)) {
		forget_absence(id, which);
		servers->problem = "no answer in time, so nothing more is downloaded; "
				   "to wait longer, set " DEBUGINFOD_TIMEOUT_ENV_VAR;
		servers->has_given_up = true;
	} else if (fd < 0 && fd != -ENOENT && fd != -EFBIG) {
		servers->problem = "a server cannot be reached, or its file cannot be stored";
		servers->has_given_up = !has_several_urls();
	}
	return MAX(fd, -1);
}

int debuginfod_open(struct debuginfod *servers, const struct build_id *id,
		    enum debuginfod_file which, char path[PATH_MAX])
{
	char cached[PATH_MAX];

	if (!servers || !id->size)
		return -1;

	/* Not left to the library, so that earlier downloads serve even when it is given up. */
	int fd = cached_path(id, which, cached) ? open_in_root(NULL, cached, path) : -1;

	if (fd >= 0)
		return fd;
	pthread_mutex_lock(&servers->lock);
	if (!servers->has_given_up && (servers->client || start_client(servers)))
		fd = request(servers, id, which, path);
	pthread_mutex_unlock(&servers->lock);
	return fd;
}

const char *debuginfod_problem(const struct debuginfod *servers)
{
	return servers ? servers->problem : NULL;
}
