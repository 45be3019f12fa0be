// SPDX-License-Identifier: GPL-2.0-only
#include "data/file_header.h"

#include <inttypes.h>

#include "data/limits.h"

struct header_reader {
	struct recording *recording;
	struct input *input;
	struct wire_file_header header;
	u8 bitmap[FEATURE_BITS / 8];
	struct error *err;
};

static bool lies_in_file(const struct header_reader *r, struct wire_section section)
{
	return section.offset <= r->input->size && section.size <= r->input->size - section.offset;
}

static struct wire_section section_at(const struct header_reader *r, const void *bytes)
{
	bool swap = r->recording->swap;

	return (struct wire_section){ wire_load(bytes, swap, section, offset),
				      wire_load(bytes, swap, section, size) };
}

/* Replaces the contents of `into` with a section that lies in the file. */
static int read_section(struct header_reader *r, struct wire_section section, const char *what,
			struct buf *into)
{
	if (section.size > LIMIT_FEATURE_SIZE)
		return error_fail(r->err, PTD_E_LIMIT,
				  "%s: offset %#" PRIx64 ": %s of %" PRIu64
				  " bytes is past the limit of %zu MB",
				  r->input->name, section.offset, what, section.size,
				  LIMIT_FEATURE_SIZE / MIB);
	into->size = 0;
	if (!buf_has_room(into, section.size))
		return error_nomem(r->err);

	ssize_t got = input_read_fully(r->input, into->data, section.size, section.offset, r->err);

	if (got < 0)
		return (int)got;
	if ((u64)got < section.size)
		return error_fail(r->err, PTD_E_IO, "%s shrank while it was being read",
				  r->input->name);
	into->size = section.size;
	return 0;
}

#define bad_header(r, offset, format, ...)                                                       \
	error_fail((r)->err, PTD_E_FORMAT, "%s: offset %#" PRIx64 ": " format, (r)->input->name, \
		   (u64)(offset), __VA_ARGS__)

static int read_fixed_part(struct header_reader *r)
{
	u8 bytes[FILE_HEADER_SIZE] = { 0 };
	ssize_t got = input_read_fully(r->input, bytes, sizeof(bytes), 0, r->err);
	u64 size = wire_load(bytes, r->recording->swap, file_header, size);

	if (got < 0)
		return (int)got;
	if (size < sizeof(r->header) || size > LIMIT_ATTR_SIZE)
		return bad_header(r, offsetof(struct wire_file_header, size),
				  "%" PRIu64 " is not the size of any perf.data header", size);
	if ((u64)got < MIN(size, sizeof(bytes)))
		return bad_header(r, got, "the file ends inside its header of %" PRIu64 " bytes",
				  size);
	for (size_t at = 0; at < sizeof(r->header); at += sizeof(u64))
		store_u64((u8 *)&r->header + at, load_u64(bytes + at, r->recording->swap), false);
	if (size >= sizeof(bytes))
		memcpy(r->bitmap, bytes + sizeof(r->header), sizeof(r->bitmap));
	return 0;
}

static int read_attr(struct header_reader *r, const u8 *entry, u64 offset, struct buf *ids)
{
	size_t room = r->header.attr_size - sizeof(struct wire_section);
	size_t size =
		MIN(MAX(attr_claimed_size(entry, r->recording->swap), ATTR_SIZE_OLDEST), room);
	struct wire_section section = section_at(r, entry + room);

	if (!lies_in_file(r, section)) {
		if (section.size)
			damage_report(&r->recording->damage, r->input->name, offset + room,
				      "the ids of an event lie outside the file; they are skipped");
		section = (struct wire_section){ 0 };
	}

	int result = read_section(r, section, "a list of ids", ids);

	return result ? result
		      : recording_add_attr(r->recording, (struct span){ entry, size },
					   buf_span(ids), r->err);
}

static int read_attrs(struct header_reader *r)
{
	struct wire_section section = { r->header.attrs_offset, r->header.attrs_size };
	u64 entry_size = r->header.attr_size, ids_read = 0;
	struct buf entries = { 0 }, ids = { 0 };

	if (entry_size < ATTR_SIZE_OLDEST + sizeof(struct wire_section) ||
	    entry_size > LIMIT_ATTR_SIZE)
		return bad_header(r, offsetof(struct wire_file_header, attr_size),
				  "attr entries of %" PRIu64
				  " bytes are outside the limits of 80 to %d",
				  entry_size, LIMIT_ATTR_SIZE);
	if (!lies_in_file(r, section))
		return bad_header(r, section.offset,
				  "the attrs (%" PRIu64
				  " bytes) run past the end of the file at %#" PRIx64,
				  section.size, r->input->size);

	int result = read_section(r, section, "the attr section", &entries);

	for (size_t at = 0; !result && entry_size <= entries.size - at; at += entry_size) {
		result = read_attr(r, (const u8 *)entries.data + at, section.offset + at, &ids);
		ids_read += ids.size / sizeof(u64);
		if (!result && ids_read > LIMIT_IDS)
			result = error_fail(r->err, PTD_E_LIMIT,
					    "%s: more sample ids than the limit of %zu",
					    r->input->name, LIMIT_IDS);
	}
	buf_free(&entries);
	buf_free(&ids);
	return result;
}

/* Old files name their tracepoints here. Later ones leave the section empty. */
static int read_event_types(struct header_reader *r)
{
	struct wire_section section = { r->header.event_types_offset, r->header.event_types_size };
	const size_t entry_size = sizeof(struct wire_event_type) + sizeof(wire_text64);
	struct buf bytes = { 0 };

	if (!lies_in_file(r, section) || section.size / entry_size > r->recording->attrs.count)
		return 0;

	int result = read_section(r, section, "the event type section", &bytes);

	for (size_t at = 0; !result && entry_size <= bytes.size - at; at += entry_size) {
		const char *entry = bytes.data + at;

		result = recording_name_by_config(
			r->recording, wire_load(entry, r->recording->swap, event_type, event_id),
			span_of_string(entry + sizeof(struct wire_event_type), sizeof(wire_text64)),
			r->err);
	}
	buf_free(&bytes);
	return result;
}

static bool has_feature(const struct header_reader *r, unsigned int feature, size_t long_size)
{
	size_t bits = 8 * long_size;
	u64 word = load_uint(r->bitmap + feature / bits * long_size, long_size, r->recording->swap);

	return word >> feature % bits & 1;
}

/* The bitmap is made of the writer's longs, whose size shows only in where HOSTNAME falls. */
static size_t bitmap_long_size(const struct header_reader *r)
{
	return !has_feature(r, FEATURE_HOSTNAME, sizeof(u64)) &&
			       has_feature(r, FEATURE_HOSTNAME, sizeof(u32))
		       ? sizeof(u32)
		       : sizeof(u64);
}

static int read_feature(struct header_reader *r, unsigned int feature, u64 entry, struct buf *bytes)
{
	int result = read_section(r, (struct wire_section){ entry, sizeof(struct wire_section) },
				  "a feature table entry", bytes);

	if (result)
		return result;

	struct wire_section section = section_at(r, bytes->data);

	if (!section.size)
		section.offset = 0;
	if (!lies_in_file(r, section)) {
		damage_report(&r->recording->damage, r->input->name, entry,
			      "header feature %u (%s) is said to be %" PRIu64 " bytes at %#" PRIx64
			      ", but the file ends at %#" PRIx64 "; it is skipped",
			      feature, feature_name(feature) ? feature_name(feature) : "unknown",
			      section.size, section.offset, r->input->size);
		return 0;
	}
	result = read_section(r, section, "a header feature", bytes);
	return result ? result
		      : recording_set_feature(r->recording, feature, buf_span(bytes), r->err);
}

static int read_features(struct header_reader *r, u64 table)
{
	size_t long_size = bitmap_long_size(r);
	struct buf bytes = { 0 };
	int result = 0;

	for (unsigned int feature = 0; feature < FEATURE_BITS && !result; feature++) {
		if (!has_feature(r, feature, long_size))
			continue;
		if (!lies_in_file(r, (struct wire_section){ table, sizeof(struct wire_section) })) {
			damage_report(
				&r->recording->damage, r->input->name, r->input->size,
				"the file ends inside its feature table; header features are lost");
			break;
		}
		result = read_feature(r, feature, table, &bytes);
		table += sizeof(struct wire_section);
	}
	buf_free(&bytes);
	return result;
}

/* With no records at all, the data size is rightly zero, and the feature table comes at once. */
static bool starts_with_feature_table(struct header_reader *r)
{
	u8 entry[sizeof(struct wire_section)];
	u64 start = r->header.data_offset;

	if (input_read_fully(r->input, entry, sizeof(entry), start, r->err) != sizeof(entry))
		return false;

	struct wire_section first = section_at(r, entry);

	return first.offset > start && lies_in_file(r, first);
}

int file_header_read(struct recording *recording, struct error *err)
{
	struct recording_file *file = &recording->files.items[0];
	struct header_reader r = { .recording = recording, .input = &file->input, .err = err };
	int result = read_fixed_part(&r);

	if (!result)
		result = read_attrs(&r);
	if (result)
		return result;

	struct wire_section data = { r.header.data_offset, r.header.data_size };

	if (data.offset < r.header.size || data.offset > INT64_MAX)
		return bad_header(&r, offsetof(struct wire_file_header, data_offset),
				  "the data cannot start at %#" PRIx64, data.offset);
	recording->unfinished = !data.size && !starts_with_feature_table(&r);
	file->data_start = data.offset;
	file->data_end =
		recording->unfinished ? UINT64_MAX : data.offset + MIN(data.size, INT64_MAX);
	if (!recording->unfinished && lies_in_file(&r, data))
		result = read_features(&r, file->data_end);
	return result ? result : read_event_types(&r);
}
