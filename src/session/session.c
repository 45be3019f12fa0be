// SPDX-License-Identifier: GPL-2.0-only
#include "session/session.h"

#include "base/sized.h"
#include "session/loop.h"

static int create(const struct ptd_open_options *given, struct ptd_session **session, bool *raw)
{
	struct ptd_open_options options;

	*session = calloc(1, sizeof(**session));
	if (!*session)
		return PTD_E_NOMEM;

	struct error *err = &(*session)->error;
	int result = import_sized(&options, sizeof(options), given, "ptd_open_options", err);

	if (!result && options.flags & ~(u64)PTD_OPEN_RAW_INTEL_PT)
		return error_fail(err, PTD_E_ARGUMENT, "unknown flags in struct ptd_open_options");
	(*session)->recording.damage.notifier =
		(struct notifier){ options.notice, options.notice_ctx };
	*raw = options.flags & PTD_OPEN_RAW_INTEL_PT;
	return result;
}

int ptd_session_open(const char *path, const struct ptd_open_options *options,
		     struct ptd_session **session)
{
	bool raw;
	int result = create(options, session, &raw);

	if (result)
		return result;
	result = recording_open(&(*session)->recording, path, raw, &(*session)->error);
	(*session)->is_open = !result;
	return result;
}

int ptd_session_open_fd(int fd, const char *name, const struct ptd_open_options *options,
			struct ptd_session **session)
{
	bool raw;
	int result = create(options, session, &raw);

	if (result)
		return result;
	result = recording_open_fd(&(*session)->recording, fd, name, raw, &(*session)->error);
	(*session)->is_open = !result;
	return result;
}

void ptd_session_close(struct ptd_session *session)
{
	if (session)
		recording_close(&session->recording);
	free(session);
}

const char *ptd_session_error(const struct ptd_session *session)
{
	return session ? session->error.message : ptd_strerror(PTD_E_NOMEM);
}

int session_finish(struct ptd_session *session, int result)
{
	struct recording *recording = &session->recording;

	damage_summarize(&recording->damage);
	if (result || !recording->damage.count)
		return result;
	return error_fail(&session->error, PTD_E_DAMAGED, "%s", recording->damage.kinds[0].latest);
}

int ptd_session_run(struct ptd_session *session, const struct ptd_tool *tool, void *ctx)
{
	struct error *err = &session->error;
	struct ptd_tool ours;

	if (!session->is_open)
		return PTD_E_ARGUMENT;

	int result = import_sized(&ours, sizeof(ours), tool, "ptd_tool", err);

	if (result)
		return result;
	if (ours.order > PTD_ORDER_TIME)
		return error_fail(err, PTD_E_ARGUMENT, "unknown order in struct ptd_tool");
	return session_finish(session, tool_run(&session->recording, &ours, ctx, err));
}

bool ptd_session_is_big_endian(const struct ptd_session *session)
{
	return recording_is_big_endian(&session->recording);
}

const char *ptd_session_event_name(const struct ptd_session *session, size_t index)
{
	return index < session->recording.attrs.count ? session->recording.attrs.items[index]->name
						      : NULL;
}

const void *ptd_session_feature(const struct ptd_session *session, unsigned int feature,
				size_t *size)
{
	struct span content = { 0 };

	if (feature < FEATURE_BITS)
		content = session->recording.features[feature];
	*size = content.size;
	return content.data;
}
