// SPDX-License-Identifier: GPL-2.0-only
#include "data/header.h"

#include "data/attr.h"
#include "data/layout.h"

/* perf 6.1 refuses a file with larger attrs, and misreads a pipe with smaller ones. */
#define ATTR_SIZE_PORTABLE 128

/* perf 6.1 to 6.12 end a pipe's features with this number; later ones accept any. */
#define FEATURE_END_MARK 32

void header_free(struct header *header)
{
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		free((void *)header->features[feature].data);
	vec_free(&header->events);
	arena_free(&header->arena);
}

int header_add_event(struct header *header, const struct header_event *event, struct error *err)
{
	struct arena *arena = &header->arena;
	struct header_event copy = *event;

	copy.attr.data = (const u8 *)arena_copy(arena, event->attr.data, event->attr.size);
	copy.ids = (const void *)arena_copy(arena, event->ids, event->id_count * sizeof(u64));
	copy.name = arena_copy(arena, event->name, strlen(event->name));
	if (!copy.attr.data || !copy.ids || !copy.name || !vec_push(&header->events, copy))
		return error_nomem(err);
	return 0;
}

int header_set_feature(struct header *header, unsigned int feature, struct span content,
		       struct error *err)
{
	u8 *copy = malloc(content.size + 1);

	if (!copy)
		return error_nomem(err);
	if (content.size)
		memcpy(copy, content.data, content.size);
	free((void *)header->features[feature].data);
	header->features[feature] = (struct span){ copy, content.size };
	header->feature_sent[feature] = false;
	return 0;
}

int header_take_feature(struct header *header, unsigned int feature, struct buf *content,
			struct error *err)
{
	int result = content->failed ? error_nomem(err)
				     : header_set_feature(header, feature, buf_span(content), err);

	buf_free(content);
	return result;
}

static size_t attr_size(const struct header *header, struct span attr)
{
	size_t size = attr.size;

	if (!header->trims_attrs)
		return size;
	while (size > ATTR_SIZE_PORTABLE && !attr.data[size - 1])
		size--;
	return align_up(size, sizeof(u64));
}

/* In a file, all attrs have one size. */
static size_t common_attr_size(const struct header *header)
{
	size_t size = ATTR_SIZE_OLDEST;

	vec_for_each(event, &header->events)
		size = MAX(size, attr_size(header, event->attr));
	return size;
}

static void encode_attr(const struct encoder *e, struct span attr, size_t size)
{
	size_t start = e->out->size, kept = MIN(attr.size, size);

	buf_append(e->out, attr.data, kept);
	buf_fill(e->out, 0, size - kept);
	if (!e->out->failed && attr_claimed_size(attr.data, e->swap) != size)
		wire_store(e->out->data + start, e->swap, attr, size, size);
}

static void encode_ids(const struct encoder *e, const struct header_event *event)
{
	for (size_t i = 0; i < event->id_count; i++)
		encode_u64(e, event->ids[i]);
}

int header_describe_events(struct header *header, struct error *err)
{
	struct buf content = { 0 };
	const struct encoder e = { &content, header->swap };
	size_t size = common_attr_size(header);

	encode_u32(&e, (u32)header->events.count);
	encode_u32(&e, (u32)size);
	vec_for_each(event, &header->events) {
		encode_attr(&e, event->attr, size);
		encode_u32(&e, (u32)event->id_count);
		encode_string(&e, event->name);
		encode_ids(&e, event);
	}
	return header_take_feature(header, FEATURE_EVENT_DESC, &content, err);
}

static bool encode_attr_record(const struct header *header, const struct encoder *e,
			       const struct header_event *event)
{
	size_t start = encode_record_start(e);

	encode_attr(e, event->attr, MAX(attr_size(header, event->attr), ATTR_SIZE_PORTABLE));
	encode_ids(e, event);
	return encode_record_end(e, start, PTD_RECORD_ATTR, 0);
}

static bool encode_feature_record(const struct encoder *e, u64 feature, struct span content)
{
	size_t start = encode_record_start(e);

	encode_u64(e, feature);
	buf_append(e->out, content.data, content.size);
	return encode_record_end(e, start, PTD_RECORD_FEATURE, 0);
}

static void encode_name_records(const struct header *header, const struct encoder *e)
{
	vec_for_each(event, &header->events) {
		if (!event->id_count)
			continue;

		size_t start = encode_record_start(e);

		encode_u64(e, UPDATE_NAME);
		encode_u64(e, event->ids[0]);
		buf_append(e->out, event->name, strlen(event->name) + 1);
		encode_padding(e, start);
		encode_record_end(e, start, PTD_RECORD_EVENT_UPDATE, 0);
	}
}

static void encode_tracing_data_record(const struct encoder *e, struct span content)
{
	size_t start = encode_record_start(e);

	encode_u32(e, (u32)align_up(content.size, sizeof(u64)));
	encode_padding(e, start);
	encode_record_end(e, start, PTD_RECORD_TRACING_DATA, 0);
	buf_append(e->out, content.data, content.size);
	encode_padding(e, start);
}

/* The feature is a series of records, but with no type. */
static void encode_build_id_records(const struct encoder *e, struct span content)
{
	struct cursor in = cursor_over(content.data, content.size, e->swap);

	for (const u8 *entry; (entry = cursor_take(&in, RECORD_HEADER_SIZE));) {
		u64 size = wire_load(entry, in.swap, header, size);
		struct span body = cursor_span(&in, size - RECORD_HEADER_SIZE);

		if (body.size <= sizeof(struct wire_build_id))
			continue;

		size_t start = encode_record_start(e);

		buf_append(e->out, body.data, body.size);
		encode_padding(e, start);
		encode_record_end(e, start, PTD_RECORD_BUILD_ID,
				  wire_load(entry, in.swap, header, misc));
	}
}

/* The content of a feature, if the pipe has yet to hear of it. */
static struct span take_news(struct header *header, unsigned int feature)
{
	bool was_sent = header->feature_sent[feature];

	header->feature_sent[feature] = true;
	return was_sent ? (struct span){ 0 } : header->features[feature];
}

static void encode_feature_records(struct header *header, const struct encoder *e)
{
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		struct span content = take_news(header, feature);

		if (!content.data || encode_feature_record(e, feature, content))
			continue;
		if (feature == FEATURE_EVENT_DESC)
			encode_name_records(header, e);
		else
			notify(&header->notifier, PTD_NOTICE_INFO,
			       "header feature %u (%s) is left out: its %zu bytes do not fit in a record of a pipe",
			       feature, feature_name(feature) ? feature_name(feature) : "unknown",
			       content.size);
	}
}

int header_encode_news(struct header *header, struct buf *out, struct error *err)
{
	const struct encoder e = { out, header->swap };
	bool is_first = !header->feature_sent[0];
	struct span tracing_data = take_news(header, FEATURE_TRACING_DATA);
	struct span build_ids = take_news(header, FEATURE_BUILD_ID);

	for (; header->events_sent < header->events.count; header->events_sent++) {
		const struct header_event *event = &header->events.items[header->events_sent];

		if (!encode_attr_record(header, &e, event))
			return error_fail(
				err, PTD_E_LIMIT,
				"the %zu ids of event %s do not fit in a record of a pipe",
				event->id_count, event->name);
	}
	encode_feature_records(header, &e);
	if (is_first)
		encode_feature_record(&e, FEATURE_END_MARK, (struct span){ 0 });
	if (tracing_data.size)
		encode_tracing_data_record(&e, tracing_data);
	encode_build_id_records(&e, build_ids);
	return 0;
}

void header_encode_events(const struct header *header, u64 offset, struct wire_file_header *file,
			  struct buf *out)
{
	const struct encoder e = { out, header->swap };
	size_t size = common_attr_size(header);

	vec_for_each(event, &header->events)
		encode_ids(&e, event);
	vec_for_each(event, &header->events) {
		encode_attr(&e, event->attr, size);
		encode_u64(&e, offset);
		encode_u64(&e, event->id_count * sizeof(u64));
		offset += event->id_count * sizeof(u64);
	}
	file->attr_size = size + sizeof(struct wire_section);
	file->attrs_offset = offset;
	file->attrs_size = header->events.count * file->attr_size;
}

void header_encode_feature_table(const struct header *header, u64 offset, struct buf *out)
{
	const struct encoder e = { out, header->swap };
	const struct span *end = header->features + FEATURE_BITS;

	for (const struct span *feature = header->features; feature < end; feature++)
		offset += feature->data ? sizeof(struct wire_section) : 0;
	for (const struct span *feature = header->features; feature < end; feature++) {
		if (!feature->data)
			continue;
		encode_u64(&e, offset);
		encode_u64(&e, feature->size);
		offset += feature->size;
	}
}

void header_encode_start(const struct header *header, const struct wire_file_header *file,
			 struct buf *out)
{
	const struct encoder e = { out, header->swap };

	for (size_t at = 0; at < sizeof(*file); at += sizeof(u64))
		encode_u64(&e, load_u64((const u8 *)file + at, false));
	for (size_t first = 0; first < FEATURE_BITS; first += 64) {
		u64 word = 0;

		for (size_t bit = 0; bit < 64; bit++)
			word |= header->features[first + bit].data ? BIT(bit) : 0;
		encode_u64(&e, word);
	}
}
