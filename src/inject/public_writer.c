// SPDX-License-Identifier: GPL-2.0-only
/* The public writer: a copier with a destination of its own. */
#include "base/sized.h"
#include "data/identify.h"
#include "inject/copier.h"
#include "session/session.h"

struct ptd_writer {
	struct destination destination;
	struct copier copier;
};

static int create(struct ptd_session *session, const struct ptd_writer_options *given,
		  struct ptd_writer_options *format, struct ptd_writer **writer)
{
	struct error *err = &session->error;

	*writer = NULL;
	if (!session->is_open)
		return PTD_E_ARGUMENT;

	int result = import_sized(format, sizeof(*format), given, "ptd_writer_options", err);

	if (result)
		return result;
	if (format->container > PTD_CONTAINER_PIPE || format->byte_order > PTD_BYTE_ORDER_BIG ||
	    format->compression < PTD_COMPRESSION_NONE || format->compression > INT32_MAX)
		return error_fail(err, PTD_E_ARGUMENT,
				  "unknown value in struct ptd_writer_options");
	*writer = calloc(1, sizeof(**writer));
	return *writer ? 0 : error_nomem(err);
}

/* Goes on from opening the destination, which came to `result`. */
static int start(struct ptd_session *session, const struct copier_options *options,
		 struct ptd_writer **writer, int result)
{
	if (!result)
		result = copier_open(&(*writer)->copier, &session->recording,
				     &(*writer)->destination, options, &session->error);
	if (!result)
		result = copier_start(&(*writer)->copier);
	if (result) {
		ptd_writer_close(*writer);
		*writer = NULL;
	}
	return result;
}

int ptd_writer_open(struct ptd_session *session, const char *path,
		    const struct ptd_writer_options *options, struct ptd_writer **writer)
{
	struct copier_options copying = { 0 };
	int result = create(session, options, &copying.format, writer);

	if (!result)
		result = destination_open(&(*writer)->destination, path, MODE_OF_RECORDING,
					  &session->error);
	return start(session, &copying, writer, result);
}

int ptd_writer_open_fd(struct ptd_session *session, int fd, const char *name,
		       const struct ptd_writer_options *options, struct ptd_writer **writer)
{
	struct copier_options copying = { 0 };
	int result = create(session, options, &copying.format, writer);

	if (!result)
		destination_use_fd(&(*writer)->destination, fd, name);
	return start(session, &copying, writer, result);
}

int ptd_writer_copy(void *writer, const struct ptd_record *record)
{
	struct copier *copier = &((struct ptd_writer *)writer)->copier;
	struct span piece;

	piece.data = ptd_record_trailing_data(record, &piece.size);
	return piece.size ? copier_trailer(copier, record, piece)
			  : tool_pass(&copier->tool, record);
}

static bool may_be_added(const struct ptd_record *record)
{
	switch (record->type) {
	case PTD_RECORD_ATTR:
	case PTD_RECORD_TRACING_DATA:
	case PTD_RECORD_AUXTRACE:
	case PTD_RECORD_FEATURE:
	case PTD_RECORD_COMPRESSED:
	case PTD_RECORD_COMPRESSED2:
		return false;
	default:
		return record->type && !record->malformed;
	}
}

int ptd_writer_add(struct ptd_writer *writer, const void *record, size_t size)
{
	struct copier *copier = &writer->copier;
	struct ptd_record view = { 0 };

	if (size >= RECORD_HEADER_SIZE)
		record_view(&view, record, copier->recording->swap);
	if (size < RECORD_HEADER_SIZE || view.size != size)
		return error_fail(copier->err, PTD_E_ARGUMENT,
				  "the header of a record of %zu bytes must give that size", size);
	record_identify(copier->recording, &view);
	if (!may_be_added(&view))
		return error_fail(copier->err, PTD_E_ARGUMENT,
				  "a record of type %u and %zu bytes cannot be added", view.type,
				  size);
	return tool_pass(&copier->tool, &view);
}

int ptd_writer_flush(void *writer)
{
	return writer_flush(&((struct ptd_writer *)writer)->copier.writer);
}

int ptd_writer_commit(struct ptd_writer *writer)
{
	int result = copier_finish(&writer->copier);

	return result ? result : destination_commit(&writer->destination, writer->copier.err);
}

void ptd_writer_close(struct ptd_writer *writer)
{
	if (!writer)
		return;
	copier_close(&writer->copier);
	destination_close(&writer->destination);
	free(writer);
}
