// SPDX-License-Identifier: GPL-2.0-only
#include "inject/inject.h"

#include "events/embedded_probes.h"
#include "inject/copier.h"
#include "session/session.h"

static int repipe(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;
	int result = copier_record(copier, record);

	if (result || !copier_takes_runs(copier))
		return result;
	return writer_bytes(&copier->writer, session_take_run(record));
}

static int repipe_trailer(void *copier, const struct ptd_record *record)
{
	struct span piece;

	piece.data = ptd_record_trailing_data(record, &piece.size);
	return copier_trailer(copier, record, piece);
}

static int flush(void *ctx)
{
	struct copier *copier = ctx;

	return writer_flush(&copier->writer);
}

static const struct ptd_tool repipe_tool = {
	.size = sizeof(repipe_tool),
	.other = repipe,
	.trailing_data = repipe_trailer,
	.idle = flush,
};

static int copy(struct ptd_session *session, const struct copier_options *options,
		struct destination *destination)
{
	struct copier copier;
	int result =
		copier_open(&copier, &session->recording, destination, options, &session->error);

	if (!result)
		result = copier_start(&copier);
	if (!result)
		result = ptd_session_run(session, &repipe_tool, &copier);
	if (!result || result == PTD_E_DAMAGED)
		result = copier_finish(&copier);
	copier_close(&copier);
	return result;
}

int inject_run(struct ptd_session *session, const struct inject_options *options,
	       struct destination *destination)
{
	struct probe_set probes = { 0 };
	const struct copier_options copying = {
		.format = options->format,
		.probes = options->probes ? &probes : NULL,
		.copies_all = true,
	};
	int result =
		options->probes ? probe_set_load(&probes, options->probes, &session->error) : 0;

	if (!result)
		result = copy(session, &copying, destination);
	probe_set_free(&probes);
	return result;
}
