// SPDX-License-Identifier: GPL-2.0-only
#include "inject/description.h"

#include <inttypes.h>

#include "data/limits.h"
#include "data/swap.h"
#include "event/embedded_probes.h"

#define note(d, ...) notify(&(d)->recording->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

static bool swaps(const struct description *d)
{
	return d->header->swap != d->recording->swap;
}

void description_free(struct description *d)
{
	tracing_data_free(d->tracing);
	idmap_free(&d->placeholders);
	buf_free(&d->build_ids);
}

bool description_payloads_are_big_endian(const struct description *d)
{
	if (d->tracing && !swaps(d))
		return tracing_data_is_big_endian(d->tracing);
	return d->header->swap != HOST_IS_BIG_ENDIAN;
}

/* Makes sure that there is tracing data, which the caller is about to change. */
static int edit_tracing(struct description *d)
{
	if (!d->tracing)
		d->tracing = tracing_data_new(recording_is_big_endian(d->recording), sizeof(u64));
	d->tracing_changed = d->tracing_is_due = true;
	return d->tracing ? 0 : error_nomem(d->err);
}

static int read_tracing(struct description *d, struct span blob)
{
	struct error cause;

	tracing_data_free(d->tracing);
	idmap_free(&d->placeholders);

	int result = tracing_data_parse(blob, 0, &d->tracing, &cause);

	if (result == PTD_E_NOMEM)
		return error_nomem(d->err);
	if (result)
		damage_report(&d->recording->damage, d->recording->name, 0,
			      "%s; the formats before it are kept", cause.message);
	d->tracing_changed |= result || swaps(d);
	d->tracing_is_due = true;
	return 0;
}

static int embed_probes(struct description *d)
{
	int result = edit_tracing(d);

	if (!result)
		result = embedded_probes_load(d->probes, d->tracing, d->err);
	return result ? result : embedded_probes_store(d->probes, d->tracing, d->err);
}

static int add_placeholder(struct description *d, const struct event_attr *attr)
{
	u64 id = attr->wire.config;

	if (attr->wire.type != PERF_TYPE_TRACEPOINT ||
	    (d->tracing && tracing_data_has(d->tracing, id)))
		return 0;
	note(d, "the format of tracepoint %" PRIu64 " was not recorded; it gets a placeholder", id);

	int result = edit_tracing(d);

	if (!result)
		result = tracing_data_add_placeholder(d->tracing, id, attr->name, d->err);
	if (!result && !idmap_put(&d->placeholders, id, d))
		result = error_nomem(d->err);
	return result;
}

static int take_tracing(struct description *d)
{
	const struct recording *recording = d->recording;
	struct span blob = recording->features[FEATURE_TRACING_DATA];
	bool is_new = blob.size && blob.data != d->features_taken[FEATURE_TRACING_DATA];
	int result = is_new ? read_tracing(d, blob) : 0;

	d->features_taken[FEATURE_TRACING_DATA] = blob.data;
	if (!result && d->probes && (is_new || !d->tracing))
		result = embed_probes(d);
	for (size_t i = is_new ? 0 : d->events_taken; i < recording->attrs.count && !result; i++)
		result = add_placeholder(d, recording->attrs.items[i]);
	return result;
}

/* perf names a tracepoint after its format, unless the recording names it. */
static const char *event_name(struct description *d, const struct event_attr *attr,
			      struct buf *text)
{
	const struct tracepoint *tp;
	struct error ignored;

	if (attr->name_is_recorded || attr->wire.type != PERF_TYPE_TRACEPOINT ||
	    tracing_data_find(d->tracing, attr->wire.config, &tp, &ignored))
		return attr->name;
	buf_printf(text, "%s:%s", tracepoint_system(tp), tracepoint_name(tp));
	return buf_string(text);
}

/* perf stat gives its events an id to sample in a file but not in a pipe, and perf insists. */
static int adapt_counter(struct description *d, const struct wire_attr *attr, u8 *bytes)
{
	if (attr->sample_period || attr->flags & ATTR_SAMPLE_ID_ALL ||
	    attr->sample_type & ~(u64)PERF_SAMPLE_IDENTIFIER ||
	    d->is_pipe == (d->recording->container == CONTAINER_PIPE))
		return 0;
	wire_store(bytes, d->header->swap, attr, sample_type,
		   d->is_pipe ? 0 : PERF_SAMPLE_IDENTIFIER);
	return header_set_feature(d->header, FEATURE_STAT, (struct span){ 0 }, d->err);
}

static int take_event(struct description *d, const struct event_attr *attr)
{
	struct buf name = { 0 }, bytes = { 0 };

	buf_append(&bytes, attr->raw.data, attr->raw.size);
	if (!bytes.size)
		return error_nomem(d->err);

	const struct header_event event = { buf_span(&bytes), attr->ids.items, attr->ids.count,
					    event_name(d, attr, &name) };

	if (swaps(d) && !swap_attr(d->recording, attr, (u8 *)bytes.data))
		note(d, "the attr of %s has members of unknown layout, which cannot be swapped",
		     event.name);

	if (d->edit_attr) {
		struct wire_attr edited = attr->wire;

		d->edit_attr(&edited);
		attr_encode((u8 *)bytes.data, MIN(bytes.size, sizeof(edited)), &edited,
			    d->header->swap);
		d->names_are_due = true;
	}

	int result = adapt_counter(d, &attr->wire, (u8 *)bytes.data);

	if (!result)
		result = header_add_event(d->header, &event, d->err);
	/* Old files have a section for names, which no writer fills any more. */
	d->names_are_due |= attr->name_is_recorded && d->recording->container != CONTAINER_PIPE &&
			    !d->recording->features[FEATURE_EVENT_DESC].data;
	buf_free(&name);
	buf_free(&bytes);
	return result;
}

static int leave_out(struct description *d, unsigned int feature, const char *reason)
{
	d->names_are_due |= feature == FEATURE_EVENT_DESC;
	if (d->recording->features[feature].size)
		note(d, "header feature %s is left out: %s", feature_name(feature), reason);
	return 0;
}

static int swap_and_take_feature(struct description *d, unsigned int feature)
{
	struct span content = d->recording->features[feature];
	struct buf swapped = { 0 };

	if (!buf_has_room(&swapped, content.size))
		return error_nomem(d->err);
	swapped.size = content.size;
	if (swap_feature(d->recording, feature, (u8 *)swapped.data))
		return header_take_feature(d->header, feature, &swapped, d->err);
	buf_free(&swapped);

	/* perf would misread a feature that it knows, but passes over others. */
	if (feature_name(feature))
		return leave_out(d, feature, "its layout is unknown, so it cannot be swapped");
	note(d,
	     "header feature %u has an unknown layout, so it cannot be swapped and is copied as it is",
	     feature);
	return header_set_feature(d->header, feature, content, d->err);
}

static bool has_perfs_layout(const struct recording *recording, unsigned int feature)
{
	struct span content = recording->features[feature];
	struct walk w = { cursor_over(content.data, content.size, recording->swap),
			  .cpu_count = recording->cpu_count };

	if (!content.size && feature != FEATURE_BUILD_ID)
		return feature == FEATURE_BRANCH_STACK || feature == FEATURE_STAT ||
		       !feature_name(feature);
	walk_feature(&w, feature);
	return !w.in.overran;
}

static int take_feature(struct description *d, unsigned int feature)
{
	struct span content = d->recording->features[feature];

	if (content.data == d->features_taken[feature] ||
	    (feature < 64 && d->left_out & BIT(feature)))
		return 0;
	d->features_taken[feature] = content.data;

	/* After one that it cannot read, perf reads no further feature, or no more of a pipe. */
	if (!d->is_verbatim && !has_perfs_layout(d->recording, feature))
		return leave_out(d, feature, "it does not have perf's layout");
	return swaps(d) ? swap_and_take_feature(d, feature)
			: header_set_feature(d->header, feature, content, d->err);
}

int description_update(struct description *d)
{
	const struct recording *recording = d->recording;
	int result = take_tracing(d);

	while (!result && d->events_taken < recording->attrs.count)
		result = take_event(d, recording->attrs.items[d->events_taken++]);
	for (unsigned int feature = 0; feature < FEATURE_BITS && !result; feature++)
		result = take_feature(d, feature);
	return result;
}

int description_add_event(struct description *d, const struct wire_attr *attr, u64 id,
			  const char *name)
{
	u8 bytes[sizeof(*attr)];
	const struct header_event event = { { bytes, sizeof(bytes) }, &id, 1, name };

	if (d->header->events.count >= LIMIT_EVENTS)
		return error_fail(d->err, PTD_E_LIMIT,
				  "the result would have more events than the limit of %d",
				  LIMIT_EVENTS);
	attr_encode(bytes, sizeof(bytes), attr, d->header->swap);
	d->names_are_due = true;
	return header_add_event(d->header, &event, d->err);
}

int description_add_format(struct description *d, const char *system, struct span format)
{
	int result = edit_tracing(d);

	return result ? result : tracing_data_add_format(d->tracing, system, format, NULL, d->err);
}

void description_add_build_id(struct description *d, struct span record)
{
	buf_append(&d->build_ids, record.data, record.size);
}

static int publish_tracing(struct description *d)
{
	struct buf blob = { 0 };

	d->tracing_is_due = false;
	if (!d->tracing)
		return 0;
	if (!d->tracing_changed)
		return header_set_feature(d->header, FEATURE_TRACING_DATA,
					  d->recording->features[FEATURE_TRACING_DATA], d->err);
	tracing_data_write(d->tracing, description_payloads_are_big_endian(d), &blob);
	return header_take_feature(d->header, FEATURE_TRACING_DATA, &blob, d->err);
}

static int publish_build_ids(struct description *d)
{
	struct span earlier = d->header->features[FEATURE_BUILD_ID];

	buf_append(&d->build_ids, earlier.data, earlier.size);
	return header_take_feature(d->header, FEATURE_BUILD_ID, &d->build_ids, d->err);
}

static int publish_sample_times(struct description *d)
{
	struct buf content = { 0 };
	const struct encoder e = { &content, d->header->swap };

	encode_u64(&e, d->first_sample);
	encode_u64(&e, d->last_sample);
	return header_take_feature(d->header, FEATURE_SAMPLE_TIME, &content, d->err);
}

int description_publish(struct description *d)
{
	int result = d->tracing_is_due ? publish_tracing(d) : 0;

	if (!result && d->names_are_due)
		result = header_describe_events(d->header, d->err);
	d->names_are_due = false;
	if (!result && (d->build_ids.size || d->build_ids.failed))
		result = publish_build_ids(d);
	/* A pipe's header has gone before its last sample is known. */
	if (!result && d->last_sample && !d->is_pipe)
		result = publish_sample_times(d);
	return result;
}
