// SPDX-License-Identifier: GPL-2.0-only
#include "inject/copier.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "aux/config.h"
#include "session/loop.h"

/* What perf reads at once from a trace buffer of the default size. More goes to a spool. */
#define HELD_IN_MEMORY_MAX (4 * MIB)

/* These say how the input is stored, and the writer says that for itself. */
#define FEATURES_OF_STORAGE (BIT(FEATURE_DIR_FORMAT) | BIT(FEATURE_COMPRESSED))

static bool is_compressed(const struct recording *recording)
{
	return recording->features[FEATURE_COMPRESSED].data;
}

/* The feature starts with a version, the type of compression and the level. */
static int recorded_level(const struct recording *recording)
{
	struct span feature = recording->features[FEATURE_COMPRESSED];
	struct cursor in = cursor_over(feature.data, feature.size, recording->swap);

	cursor_take(&in, 2 * sizeof(u32));

	u32 level = cursor_u32(&in);

	return level && level <= (u32)ZSTD_maxCLevel() ? (int)level : 1;
}

static struct writer_format choose_format(const struct recording *recording,
					  const struct destination *destination,
					  const struct copier_options *options)
{
	const struct ptd_writer_options *wanted = &options->format;
	struct writer_format format = {
		.is_pipe = wanted->container == PTD_CONTAINER_PIPE,
		.swap = (wanted->byte_order == PTD_BYTE_ORDER_BIG) != HOST_IS_BIG_ENDIAN,
		.compression_level = (int)MAX(wanted->compression, 0),
		.workers = MAX(options->workers, 1),
	};

	if (wanted->container == PTD_CONTAINER_SAME)
		format.is_pipe = recording->container == CONTAINER_PIPE || !destination->seekable;
	if (wanted->byte_order == PTD_BYTE_ORDER_SAME)
		format.swap = recording->swap;
	if (wanted->compression == PTD_COMPRESSION_SAME && is_compressed(recording))
		format.compression_level = recorded_level(recording);
	return format;
}

static bool is_plain_repipe(const struct recording *recording, const struct copier_options *options,
			    const struct writer_format *format)
{
	const struct ptd_writer_options *wanted = &options->format;

	return options->copies_all && !options->probes && !wanted->container &&
	       !wanted->byte_order && !wanted->compression && recording->files.count == 1 &&
	       format->is_pipe == (recording->container == CONTAINER_PIPE);
}

/* Reads the whole recording, only so that its damage is reported. */
static int read_through(struct recording *recording, struct error *err)
{
	static const struct ptd_tool no_callbacks;

	return tool_run(recording, &no_callbacks, NULL, err);
}

/*
 * Compressed records can be copied only if all are sound, as each depends on those before. A
 * stream that goes to a stream cannot wait for that to be known, and is passed on as it is.
 */
static int look_for_damage(struct recording *recording, const struct destination *destination,
			   struct error *err)
{
	if (recording_is_streamed(recording) && !destination->replaces)
		return 0;

	int result = recording_spool(recording, err);

	return result ? result : read_through(recording, err);
}

static void mention_kcore(const struct recording *recording)
{
	char path[PATH_MAX];

	if (!recording->directory)
		return;
	snprintf(path, sizeof(path), "%s/kcore_dir", recording->directory);
	if (!access(path, F_OK))
		notify(&recording->damage.notifier, PTD_NOTICE_INFO,
		       "%s is not part of the new recording", path);
}

static int start_description(struct copier *copier, const struct copier_options *options)
{
	struct recording *recording = copier->recording;
	struct header *header = &copier->writer.header;
	struct description *description = &copier->description;

	header->notifier = recording->damage.notifier;
	header->trims_attrs = !copier->is_verbatim;
	*description = (struct description){
		.recording = recording,
		.header = header,
		.err = copier->err,
		.probes = options->probes,
		.edit_attr = options->edit_attr,
		.left_out = options->features_left_out | FEATURES_OF_STORAGE |
			    BIT(FEATURE_TRACING_DATA),
		.is_pipe = copier->writer.is_pipe,
		.is_verbatim = copier->is_verbatim,
	};
	if (copier->keeps_packing)
		description->left_out &= ~BIT(FEATURE_COMPRESSED);
	if (options->edit_attr)
		description->left_out |= BIT(FEATURE_EVENT_DESC);
	if (copier->writer.is_pipe)
		description->left_out |= BIT(FEATURE_AUXTRACE);
	return description_update(description);
}

int copier_start(struct copier *copier)
{
	/* The records of a pipe are its header, unless they lack a tracepoint's format. */
	if (copier->is_verbatim && copier->writer.is_pipe) {
		copier->is_verbatim = !copier->description.tracing_changed;
		if (copier->is_verbatim)
			return 0;
	}

	int result = description_publish(&copier->description);

	return result ? result : writer_announce(&copier->writer);
}

static int release_spooled(struct copier *copier)
{
	struct held_trace *held = &copier->held;
	int result = 0;

	for (u64 at = 0, step; at < held->more_data.size && !result; at += step) {
		step = MIN(held->more_data.size - at, held->data.size);
		result = spool_read(&held->more_data, held->data.data, step, at, copier->err);
		if (!result)
			result = writer_bytes(&copier->writer,
					      (struct span){ (u8 *)held->data.data, step });
	}
	spool_close(&held->more_data);
	return result;
}

/* Writes the AUXTRACE record that is held, with `size` as the size of its data. */
static int write_trace_record(struct copier *copier, u64 size)
{
	struct span record = buf_span(&copier->held.record);

	wire_store(copier->held.record.data + RECORD_HEADER_SIZE, copier->writer.header.swap,
		   auxtrace, size, size);
	copier->held.record.size = 0;
	return writer_record(&copier->writer, record, false);
}

static int release_trace(struct copier *copier)
{
	struct held_trace *held = &copier->held;
	int result = write_trace_record(copier, held->data.size + held->more_data.size);

	if (!result)
		result = writer_bytes(&copier->writer, buf_span(&held->data));
	if (!result)
		result = release_spooled(copier);
	held->data.size = copier->trace_left = 0;
	return result;
}

/* Finishes what the last record began. */
static int catch_up(struct copier *copier)
{
	int result = copier->held.record.size ? release_trace(copier) : 0;

	if (!result && copier->trace_left)
		return error_fail(copier->err, PTD_E_IO,
				  "%s: the last %" PRIu64 " bytes of a trace never came",
				  copier->recording->name, copier->trace_left);
	if (!result && copier->has_news)
		result = description_update(&copier->description);
	/* A file's header can wait until the end. */
	if (!result && copier->writer.is_pipe &&
	    (copier->has_news || copier->description.names_are_due))
		result = copier_start(copier);
	copier->needs_care = copier->has_news = false;
	return result;
}

/* Catches up, and gives the bytes of a record in the copy's byte order. */
static ALWAYS_INLINE int prepare(struct copier *copier, const struct ptd_record *record,
				 struct span *bytes)
{
	int result = unlikely(copier->needs_care) ? catch_up(copier) : 0;

	*bytes = (struct span){ record->bytes, record->size };
	if (!result && copier->swapper)
		bytes->data = swapper_turn(copier->swapper, &copier->description, record);
	if (!result && copier->swapper && copier->swapper->ran_out_of_memory)
		return error_nomem(copier->err);
	return result;
}

static int write_record(struct copier *copier, const struct ptd_record *record, bool may_pack)
{
	struct span bytes;

	/* It is in a compressed record that has been copied. */
	if (record->compressed && copier->keeps_packing)
		return 0;

	int result = prepare(copier, record, &bytes);

	return result ? result : writer_record(&copier->writer, bytes, may_pack);
}

static int copy_record(void *copier, const struct ptd_record *record)
{
	return write_record(copier, record, true);
}

static int leave_out_doubtful(struct copier *copier, const struct ptd_record *record)
{
	if (record->compressed && copier->keeps_packing)
		return 0;
	if (!copier->told_of_doubt)
		notify(&copier->recording->damage.notifier, PTD_NOTICE_INFO,
		       "%s: offset %#" PRIx64
		       ": records of no possible type, or of no known event, are left out",
		       recording_file_name(copier->recording, record->file), record->offset);
	copier->told_of_doubt = true;
	return 0;
}

/* A reader believes a strange type only for the sake of its neighbours, which may change. */
static int copy_unknown(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;

	if (record->malformed)
		return 0;
	if (record_type_is_strange(record) &&
	    (copier->recording->damage.count || !copier->is_verbatim))
		return leave_out_doubtful(copier, record);
	return copy_record(copier, record);
}

static int copy_sample(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;

	/* After damage, a sample of no event so far may not fit one that an ATTR record brings. */
	if (unlikely(record->unknown_event) && copier->recording->damage.count)
		return leave_out_doubtful(copier, record);
	/* perf looks for the trace of a sample at its place in the file. */
	return write_record(copier, record,
			    !record->attr || !attr_samples(record->attr, PERF_SAMPLE_AUX));
}

static int copy_compressed(void *ctx, const struct ptd_record *record)
{
	return ((struct copier *)ctx)->keeps_packing ? copy_record(ctx, record) : 0;
}

/* A round in one file of a directory says nothing about the files after it. */
static int copy_round(void *ctx, const struct ptd_record *record)
{
	return ((struct copier *)ctx)->recording->files.count > 1 ? 0 : copy_record(ctx, record);
}

/* The recording has taken it in, and the description passes it on from there. */
static int copy_header_record(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;

	if (copier->is_verbatim)
		return copy_record(copier, record);
	copier->needs_care = copier->has_news = true;
	return 0;
}

/* A pipe has records for what a file has in a feature. */
static int copy_build_id(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;
	struct span bytes;

	if (copier->writer.is_pipe || copier->recording->container != CONTAINER_PIPE)
		return copy_record(copier, record);

	int result = prepare(copier, record, &bytes);

	description_add_build_id(&copier->description, bytes);
	return result;
}

/* The size in the record may be more than the reader finds. */
static int start_trace(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = ctx;
	struct span bytes;

	if (record->compressed && copier->keeps_packing)
		return 0;

	int result = prepare(copier, record, &bytes);

	if (result)
		return result;
	buf_append(&copier->held.record, bytes.data, bytes.size);
	if (copier->held.record.failed)
		return error_nomem(copier->err);
	copier->trace_left = record->trailer_size;
	copier->needs_care = true;
	return recording_is_streamed(copier->recording)
		       ? 0
		       : write_trace_record(copier, record->trailer_size);
}

static const struct ptd_tool copy_tool = {
	.sample = copy_sample,
	.attr = copy_header_record,
	.feature = copy_header_record,
	.tracing_data = copy_header_record,
	.build_id = copy_build_id,
	.finished_round = copy_round,
	.auxtrace = start_trace,
	.compressed = copy_compressed,
	.compressed2 = copy_compressed,
	.unknown = copy_unknown,
	.other = copy_record,
};

int copier_open(struct copier *copier, struct recording *recording, struct destination *destination,
		const struct copier_options *options, struct error *err)
{
	size_t events_in_header = recording->attrs.count;

	*copier = (struct copier){ .recording = recording, .destination = destination, .err = err };
	if (recording->container == CONTAINER_RAW)
		return error_fail(err, PTD_E_ARGUMENT,
				  "bare trace data is not a recording to copy");

	int result = recording_read_prelude(recording, err);
	struct writer_format format = choose_format(recording, destination, options);
	bool is_plain = is_plain_repipe(recording, options, &format);

	if (!result && is_plain && is_compressed(recording))
		result = look_for_damage(recording, destination, err);
	if (result)
		return result;

	copier->early_events = recording->attrs.count;
	/* A file that has ATTR records as well as attrs would get them twice over. */
	copier->is_verbatim = is_plain && !recording->damage.count &&
			      (format.is_pipe || recording->attrs.count == events_in_header);
	copier->keeps_packing = copier->is_verbatim && is_compressed(recording);
	if (copier->keeps_packing)
		format.compression_level = 0;
	if (format.swap != recording->swap &&
	    !(copier->swapper = calloc(1, sizeof(struct swapper))))
		return error_nomem(err);
	tool_bind(&copier->tool, &copy_tool, copier);
	mention_kcore(recording);
	result = writer_open(&copier->writer, destination, &format, err);
	return result ? result : start_description(copier, options);
}

void copier_close(struct copier *copier)
{
	writer_close(&copier->writer);
	description_free(&copier->description);
	if (copier->swapper)
		swapper_free(copier->swapper);
	free(copier->swapper);
	buf_free(&copier->held.record);
	buf_free(&copier->held.data);
	spool_close(&copier->held.more_data);
}

int copier_made_records(struct copier *copier, struct span records, size_t count)
{
	int result = catch_up(copier);

	return result ? result : writer_records(&copier->writer, records, count);
}

int copier_take_run(struct copier *copier, const struct ptd_record *record)
{
	const struct recording *recording = copier->recording;

	/* With a trace, a sample may hold some of it, and must then stay uncompressed. */
	if (copier->swapper || copier->keeps_packing || copier->needs_care ||
	    recording->damage.count || (copier->writer.packer && trace_type(recording)))
		return 0;

	u64 before = records_read(record);
	struct span run = records_take_run(record);

	return writer_records(&copier->writer, run, records_read(record) - before);
}

static int hold_piece(struct copier *copier, struct span piece)
{
	struct held_trace *held = &copier->held;
	int result = 0;

	if (held->data.size < HELD_IN_MEMORY_MAX)
		buf_append(&held->data, piece.data, piece.size);
	else
		result = spool_append(&held->more_data, piece.data, piece.size, copier->err);
	if (held->data.failed)
		return error_nomem(copier->err);
	return result || copier->trace_left ? result : release_trace(copier);
}

int copier_trailer(struct copier *copier, const struct ptd_record *record, struct span piece)
{
	if (record->type != PTD_RECORD_AUXTRACE)
		return copier->is_verbatim ? writer_bytes(&copier->writer, piece) : 0;
	if (piece.size > copier->trace_left)
		return error_fail(copier->err, PTD_E_ARGUMENT,
				  "trace data was passed on without its record");
	copier->trace_left -= piece.size;
	return copier->held.record.size ? hold_piece(copier, piece)
					: writer_bytes(&copier->writer, piece);
}

/* An attr that came late is now in the header, where it may claim records that came before it. */
static int check_late_events(const struct copier *copier)
{
	const struct destination *destination = copier->destination;

	if (copier->writer.is_pipe || !destination->replaces ||
	    copier->recording->attrs.count == copier->early_events)
		return 0;
	if (lseek(destination->fd, 0, SEEK_SET))
		return error_errno(copier->err, "cannot read back %s", destination->path);

	struct recording copy = { 0 };
	int result =
		recording_open_fd(&copy, destination->fd, destination->path, false, copier->err);

	if (!result)
		result = read_through(&copy, copier->err);
	if (!result && copy.damage.count)
		result = error_fail(
			copier->err, PTD_E_FORMAT,
			"%s: an ATTR record does not fit the records before it, so it cannot move to a file's header; write a pipe instead",
			copier->recording->name);
	recording_close(&copy);
	return result;
}

int copier_finish(struct copier *copier)
{
	int result = catch_up(copier);

	if (!result)
		result = description_publish(&copier->description);
	copier->writer.header.trims_attrs |= copier->recording->damage.count > 0;
	if (!result)
		result = writer_finish(&copier->writer);
	return result ? result : check_late_events(copier);
}
