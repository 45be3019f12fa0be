// SPDX-License-Identifier: GPL-2.0-only
#include "data/writer.h"

static int put(void *ctx, enum pack_kind kind, struct span bytes)
{
	struct writer *writer = ctx;

	if (kind == PACK_TRACE_RECORD && !writer->is_pipe &&
	    !vec_push(&writer->trace_index,
		      (struct wire_section){ writer->out.position, bytes.size }))
		return error_nomem(writer->err);
	return out_stream_put(&writer->out, bytes);
}

static int add(struct writer *writer, enum pack_kind kind, struct span bytes)
{
	return writer->packer ? packer_add(writer->packer, kind, bytes) : put(writer, kind, bytes);
}

int writer_bytes(struct writer *writer, struct span bytes)
{
	return add(writer, PACK_PLAIN, bytes);
}

static int put_and_free(struct writer *writer, struct buf *bytes)
{
	int result =
		bytes->failed ? error_nomem(writer->err) : writer_bytes(writer, buf_span(bytes));

	buf_free(bytes);
	return result;
}

static int describe_compression(struct writer *writer)
{
	struct buf content = { 0 };

	if (!writer->packer)
		return 0;
	packer_describe(writer->packer, &content);
	return header_take_feature(&writer->header, FEATURE_COMPRESSED, &content, writer->err);
}

static int start_pipe(struct writer *writer)
{
	u8 start[PIPE_HEADER_SIZE];

	wire_store(start, writer->header.swap, file_header, magic, FILE_MAGIC);
	wire_store(start, writer->header.swap, file_header, size, sizeof(start));
	return writer_bytes(writer, (struct span){ start, sizeof(start) });
}

int writer_open(struct writer *writer, struct destination *destination,
		const struct writer_format *format, struct error *err)
{
	*writer = (struct writer){ .header.swap = format->swap,
				   .err = err,
				   .is_pipe = format->is_pipe };

	int result = out_stream_open(&writer->out, destination, !format->is_pipe, err);
	const struct packer_options packing = { format->compression_level, format->swap,
						format->workers, put, writer };

	if (!result && format->compression_level)
		result = packer_new(&writer->packer, &packing, err);
	if (!result && format->is_pipe)
		result = start_pipe(writer);
	return result ? result : describe_compression(writer);
}

void writer_close(struct writer *writer)
{
	header_free(&writer->header);
	packer_free(writer->packer);
	out_stream_close(&writer->out);
	vec_free(&writer->trace_index);
}

/* Leaves room for the header of a file, and for the events that are known by now. */
static int reserve_start(struct writer *writer)
{
	struct wire_file_header unused;
	struct buf events = { 0 }, room = { 0 };

	header_encode_events(&writer->header, FILE_HEADER_SIZE, &unused, &events);
	writer->data_offset = FILE_HEADER_SIZE + events.size;
	room.failed = events.failed;
	buf_free(&events);
	buf_fill(&room, 0, writer->data_offset);
	return put_and_free(writer, &room);
}

int writer_announce(struct writer *writer)
{
	struct buf records = { 0 };

	if (!writer->is_pipe)
		return writer->data_offset ? 0 : reserve_start(writer);

	int result = header_encode_news(&writer->header, &records, writer->err);

	if (!result)
		result = put_and_free(writer, &records);
	buf_free(&records);
	return result;
}

int writer_record(struct writer *writer, struct span record, bool may_pack)
{
	u32 type = wire_load(record.data, writer->header.swap, header, type);

	writer->record_count++;
	writer->has_trace |= type == PTD_RECORD_AUXTRACE || type == PTD_RECORD_AUXTRACE_INFO;
	if (type == PTD_RECORD_AUXTRACE)
		return add(writer, PACK_TRACE_RECORD, record);
	/* As in perf, only what comes from the kernel is compressed. */
	return add(writer, may_pack && type < PTD_RECORD_ATTR ? PACK_RECORD : PACK_PLAIN, record);
}

int writer_records(struct writer *writer, struct span records, size_t count)
{
	int result = 0;

	if (!writer->packer) {
		writer->record_count += count;
		return out_stream_put(&writer->out, records);
	}
	for (size_t at = 0, size; at < records.size && !result; at += size) {
		size = wire_load(records.data + at, writer->header.swap, header, size);
		result = writer_record(writer, (struct span){ records.data + at, size }, true);
	}
	return result;
}

int writer_end_round(struct writer *writer)
{
	u8 round[RECORD_HEADER_SIZE];

	encode_record_header(round, PTD_RECORD_FINISHED_ROUND, 0, sizeof(round),
			     writer->header.swap);
	return writer_record(writer, (struct span){ round, sizeof(round) }, false);
}

int writer_flush(struct writer *writer)
{
	if (!writer->is_pipe)
		return 0;

	int result = writer->packer ? packer_flush(writer->packer) : 0;

	return result ? result : out_stream_flush(&writer->out);
}

static int describe_trace(struct writer *writer)
{
	struct buf content = { 0 };
	const struct encoder e = { &content, writer->header.swap };

	if (!writer->has_trace)
		return 0;
	encode_u64(&e, writer->trace_index.count);
	vec_for_each(entry, &writer->trace_index) {
		encode_u64(&e, entry->offset);
		encode_u64(&e, entry->size);
	}
	return header_take_feature(&writer->header, FEATURE_AUXTRACE, &content, writer->err);
}

/* perf finds the word size of a big-endian bitmap by this feature, and else reads none. */
static int ensure_hostname(struct writer *writer)
{
	struct buf content = { 0 };
	const struct encoder e = { &content, writer->header.swap };

	if (e.swap == HOST_IS_BIG_ENDIAN || writer->header.features[FEATURE_HOSTNAME].data)
		return 0;
	encode_string(&e, "");
	return header_take_feature(&writer->header, FEATURE_HOSTNAME, &content, writer->err);
}

static int put_features(struct writer *writer)
{
	struct buf table = { 0 };
	int result = describe_trace(writer);

	if (!result)
		result = ensure_hostname(writer);
	if (result)
		return result;
	header_encode_feature_table(&writer->header, writer->out.position, &table);
	result = put_and_free(writer, &table);
	for (size_t feature = 0; feature < FEATURE_BITS && !result; feature++)
		result = writer_bytes(writer, writer->header.features[feature]);
	return result;
}

/* Encodes the start of a file. Events that came too late for their room go at its end instead. */
static int place_events(struct writer *writer, struct wire_file_header *file, struct buf *start)
{
	struct buf events = { 0 };
	int result = 0;

	header_encode_events(&writer->header, FILE_HEADER_SIZE, file, &events);
	if (FILE_HEADER_SIZE + events.size > writer->data_offset) {
		events.size = 0;
		header_encode_events(&writer->header, writer->out.position, file, &events);
		result = put_and_free(writer, &events);
	}
	header_encode_start(&writer->header, file, start);
	buf_append(start, events.data, events.size);
	if (events.failed || start->failed)
		result = error_nomem(writer->err);
	buf_free(&events);
	return result;
}

static int finish_file(struct writer *writer)
{
	struct wire_file_header file = {
		.magic = FILE_MAGIC,
		.size = FILE_HEADER_SIZE,
		.data_offset = writer->data_offset,
		.data_size = writer->out.position - writer->data_offset,
	};
	struct buf start = { 0 };
	int result = put_features(writer);

	if (!result)
		result = place_events(writer, &file, &start);
	if (!result)
		result = out_stream_finish(&writer->out, buf_span(&start));
	buf_free(&start);
	return result;
}

int writer_finish(struct writer *writer)
{
	int result = writer->packer ? packer_flush(writer->packer) : 0;

	if (!result)
		result = describe_compression(writer);
	packer_free(writer->packer);
	writer->packer = NULL;
	if (result || writer->is_pipe)
		return result ? result : out_stream_finish(&writer->out, (struct span){ 0 });
	/* A data size of zero would say that the writer was killed. */
	if (writer->out.position == writer->data_offset)
		result = writer_end_round(writer);
	return result ? result : finish_file(writer);
}
