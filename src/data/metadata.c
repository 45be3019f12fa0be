// SPDX-License-Identifier: GPL-2.0-only
/* What a recording says about its events and its machine, from its header or its records. */
#include <inttypes.h>

#include "data/layout.h"
#include "data/limits.h"
#include "data/recording.h"
#include "data/sample.h"

static int keep(struct recording *recording, struct span *kept, struct span bytes,
		struct error *err)
{
	if (bytes.size > LIMIT_FEATURES_SIZE - recording->features_size)
		return error_fail(err, PTD_E_LIMIT,
				  "%s: attrs and header features exceed the limit of %zu MB in all",
				  recording->name, LIMIT_FEATURES_SIZE / MIB);

	const char *copy = arena_copy(&recording->arena, bytes.data, bytes.size);

	if (!copy)
		return error_nomem(err);
	recording->features_size += bytes.size;
	*kept = (struct span){ (const u8 *)copy, bytes.size };
	return 0;
}

static int keep_text(struct recording *recording, const char **kept, struct span text,
		     struct error *err)
{
	struct span copy;
	int result = keep(recording, &copy, text, err);

	if (!result)
		*kept = (const char *)copy.data;
	return result;
}

int recording_name_event(struct recording *recording, struct event_attr *attr, struct span name,
			 struct error *err)
{
	if (!name.size)
		return 0;
	attr->name_is_recorded = true;
	recording->late_names += attr->name_is_fixed;
	return keep_text(recording, attr->name_is_fixed ? &attr->late_name : &attr->name, name,
			 err);
}

int recording_name_by_config(struct recording *recording, u64 config, struct span name,
			     struct error *err)
{
	vec_for_each(each, &recording->attrs) {
		struct event_attr *attr = *each;

		if (attr->wire.type == PERF_TYPE_TRACEPOINT && attr->wire.config == config &&
		    !attr->name_is_recorded)
			return recording_name_event(recording, attr, name, err);
	}
	return 0;
}

static int find_or_add_id(struct recording *recording, u64 id, struct event_id **entry,
			  struct error *err)
{
	*entry = idmap_get(&recording->ids, id);
	if (*entry)
		return 0;
	if (recording->ids.count >= LIMIT_IDS)
		return error_fail(err, PTD_E_LIMIT, "%s: more sample ids than the limit of %zu",
				  recording->name, LIMIT_IDS);
	*entry = arena_alloc(&recording->arena, sizeof(**entry));
	if (!*entry || !idmap_put(&recording->ids, id, *entry))
		return error_nomem(err);
	**entry = (struct event_id){ .idx = -1, .cpu = -1, .tid = -1 };
	return 0;
}

static int add_ids(struct recording *recording, struct event_attr *attr, struct span ids,
		   struct error *err)
{
	for (size_t at = 0; at + sizeof(u64) <= ids.size; at += sizeof(u64)) {
		u64 id = load_u64(ids.data + at, recording->swap);
		struct event_id *entry;
		int result = find_or_add_id(recording, id, &entry, err);

		if (result)
			return result;
		if (entry->attr)
			continue;
		entry->attr = attr;
		entry->position = (u32)attr->ids.count;
		if (!vec_push(&attr->ids, id))
			return error_nomem(err);
	}
	return 0;
}

static int give_default_name(struct recording *recording, struct event_attr *attr,
			     struct error *err)
{
	struct buf name = { 0 };

	attr_default_name(&attr->wire, &name);

	int result = name.failed ? error_nomem(err)
				 : keep_text(recording, &attr->name, buf_span(&name), err);

	buf_free(&name);
	return result;
}

static bool same_layout(const struct wire_attr *a, const struct wire_attr *b)
{
	return a->sample_type == b->sample_type && a->read_format == b->read_format &&
	       a->branch_sample_type == b->branch_sample_type &&
	       a->sample_regs_user == b->sample_regs_user &&
	       a->sample_regs_intr == b->sample_regs_intr;
}

static bool asks_for_counters(const struct event_attr *attr)
{
	return attr->wire.branch_sample_type & BRANCH_SAMPLE_COUNTERS;
}

/* Until the groups are known, any event may be in one with the event that asks for counters. */
static void suspect_counters(struct recording *recording, const struct event_attr *added)
{
	bool is_first = !recording->has_branch_counters && asks_for_counters(added);

	recording->has_branch_counters |= is_first;
	for (size_t i = is_first ? 0 : added->index;
	     recording->has_branch_counters && i <= added->index; i++)
		if (!asks_for_counters(recording->attrs.items[i]))
			recording->attrs.items[i]->branch_counters = BRANCH_COUNTERS_BY_SIZE;
}

/* The kernel writes branch counters in every sample of a group if any member asks for them. */
static void share_counters(struct recording *recording, const struct ptd_field *groups)
{
	struct event_attr **attrs = recording->attrs.items;
	size_t done = 0;

	for (size_t group = 0; group < groups->count; group++) {
		u64 first = field_member(&groups->elements[group], "leader_idx")->value;
		u64 end = first + field_member(&groups->elements[group], "nr_members")->value;
		bool any_asks = false;

		if (first < done || end > recording->attrs.count)
			return;
		for (size_t i = first; i < end; i++)
			any_asks |= asks_for_counters(attrs[i]);
		for (size_t i = first; i < end && any_asks; i++)
			attrs[i]->branch_counters = BRANCH_COUNTERS_YES;
		done = end;
	}
}

int recording_add_attr(struct recording *recording, struct span raw, struct span ids,
		       struct error *err)
{
	if (recording->attrs.count >= LIMIT_EVENTS)
		return error_fail(err, PTD_E_LIMIT, "%s: more events than the limit of %d",
				  recording->name, LIMIT_EVENTS);

	struct event_attr *attr = arena_alloc(&recording->arena, sizeof(*attr));

	if (!attr)
		return error_nomem(err);
	attr->index = (u32)recording->attrs.count;
	attr_decode(&attr->wire, raw, recording->swap);
	sample_layout_compile(attr);

	int result = keep(recording, &attr->raw, raw, err);

	if (!result)
		result = give_default_name(recording, attr, err);
	if (result)
		return result;
	if (!vec_push(&recording->attrs, attr))
		return error_nomem(err);
	suspect_counters(recording, attr);
	recording->layouts_differ |= !same_layout(&attr->wire, &recording->attrs.items[0]->wire);
	return add_ids(recording, attr, ids, err);
}

bool recording_feature_fields(const struct recording *recording, enum feature feature,
			      struct field_list *fields)
{
	struct span content = recording->features[feature];
	struct walk w = { cursor_over(content.data, content.size, recording->swap), fields,
			  .cpu_count = recording->cpu_count };

	field_list_clear(fields);
	if (!content.data)
		return false;
	walk_feature(&w, feature);
	return !w.in.overran && !fields->failed;
}

static struct event_attr *described_event(const struct recording *recording,
					  const struct ptd_field *description, size_t index)
{
	const struct ptd_field *ids = field_member(description, "ids");
	const struct event_id *entry =
		ids->count ? recording_find_id(recording, ids->elements[0].value) : NULL;

	if (entry && entry->attr)
		return entry->attr;
	return index < recording->attrs.count ? recording->attrs.items[index] : NULL;
}

static int name_described_events(struct recording *recording, const struct ptd_field *events,
				 struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < events->count && !result; i++) {
		const struct ptd_field *event = &events->elements[i];
		struct event_attr *attr = described_event(recording, event, i);

		if (attr)
			result = recording_name_event(recording, attr,
						      field_span(field_member(event, "name")), err);
	}
	return result;
}

static int apply_feature(struct recording *recording, enum feature feature,
			 const struct ptd_field *first, struct error *err)
{
	int result = 0;

	switch (feature) {
	case FEATURE_HOSTNAME:
		return keep_text(recording, &recording->hostname, field_span(first), err);
	case FEATURE_OSRELEASE:
		return keep_text(recording, &recording->os_release, field_span(first), err);
	case FEATURE_CPUID:
		return keep_text(recording, &recording->cpuid, field_span(first), err);
	case FEATURE_ARCH:
		result = keep_text(recording, &recording->arch_name, field_span(first), err);
		if (recording->arch == ARCH_UNKNOWN)
			recording->arch = arch_from_name(recording->arch_name);
		break;
	case FEATURE_E_MACHINE:
		if (arch_from_elf_machine((u32)first->value) != ARCH_UNKNOWN)
			recording->arch = arch_from_elf_machine((u32)first->value);
		break;
	case FEATURE_GROUP_DESC:
		share_counters(recording, first);
		break;
	case FEATURE_NRCPUS:
		recording->cpu_count = (u32)first->value;
		break;
	default:
		return name_described_events(recording, first, err);
	}
	return result;
}

int recording_set_feature(struct recording *recording, enum feature feature, struct span content,
			  struct error *err)
{
	const u64 of_interest = BIT(FEATURE_HOSTNAME) | BIT(FEATURE_OSRELEASE) |
				BIT(FEATURE_CPUID) | BIT(FEATURE_ARCH) | BIT(FEATURE_E_MACHINE) |
				BIT(FEATURE_NRCPUS) | BIT(FEATURE_EVENT_DESC) |
				BIT(FEATURE_GROUP_DESC);
	struct field_list fields = { 0 };
	int result = keep(recording, &recording->features[feature], content, err);

	if (result || feature >= 64 || !(of_interest & BIT(feature)) || !content.size)
		return result;
	if (recording_feature_fields(recording, feature, &fields))
		result = apply_feature(recording, feature, fields.fields.items, err);
	else if (fields.failed)
		result = error_nomem(err);
	else
		notify(&recording->damage.notifier, PTD_NOTICE_INFO,
		       "%s: header feature %s does not have perf's layout, and is ignored",
		       recording->name, feature_name(feature));
	field_list_free(&fields);
	return result;
}

static struct span rest_of(struct cursor in)
{
	return cursor_span(&in, cursor_left(&in));
}

static int absorb_attr(struct recording *recording, const struct ptd_record *record,
		       struct error *err)
{
	struct cursor in = record_after(record, 0);
	size_t size = MAX(attr_claimed_size(in.next, in.swap), ATTR_SIZE_OLDEST);
	struct span raw = cursor_span(&in, size);

	return recording_add_attr(recording, raw, rest_of(in), err);
}

static int absorb_id_index(struct recording *recording, const struct ptd_record *record,
			   struct error *err)
{
	struct cursor in = record_rest(record, counted);

	for (u64 left = record_get(record, counted, nr); left; left--) {
		const u8 *wire = cursor_take(&in, sizeof(struct wire_id_entry));
		struct event_id *entry;

		if (!wire)
			break;

		int result = find_or_add_id(recording, wire_load(wire, in.swap, id_entry, id),
					    &entry, err);

		if (result)
			return result;
		entry->idx = (s32)wire_load(wire, in.swap, id_entry, idx);
		entry->cpu = (s32)wire_load(wire, in.swap, id_entry, cpu);
		entry->tid = (s32)wire_load(wire, in.swap, id_entry, tid);
	}
	return 0;
}

static int absorb_event_update(struct recording *recording, const struct ptd_record *record,
			       struct error *err)
{
	const u64 id = record_get(record, event_update, id);
	const struct event_id *entry = recording_find_id(recording, id);
	struct event_attr *attr = entry ? entry->attr : NULL;

	/* As in perf, a lone event is meant by any id, and the first by none. */
	if (!attr && recording->attrs.count && (recording->attrs.count == 1 || !id))
		attr = recording->attrs.items[0];
	if (record_get(record, event_update, type) != UPDATE_NAME || !attr)
		return 0;
	return recording_name_event(recording, attr, record_text(record, event_update), err);
}

static int absorb_feature(struct recording *recording, const struct ptd_record *record,
			  struct error *err)
{
	u64 feature = record_get(record, feature, feat_id);
	struct span content = rest_of(record_rest(record, feature));

	/* The mark that ends the features has the writer's first unused number, and no content. */
	bool is_end_mark = !content.size && feature > FEATURE_STAT;

	if (is_end_mark || !feature || feature >= FEATURE_BITS)
		return 0;
	return recording_set_feature(recording, (enum feature)feature, content, err);
}

/* simpleperf puts the tracing data inside the record, after its size. */
static int absorb_enclosed_tracing_data(struct recording *recording, struct cursor body,
					struct error *err)
{
	struct span content = cursor_span(&body, cursor_u32(&body));

	return content.size ? recording_set_feature(recording, FEATURE_TRACING_DATA, content, err)
			    : 0;
}

static int absorb_split_record(struct recording *recording, struct error *err)
{
	struct buf *joined = &recording->split_record;
	struct cursor in = cursor_over(joined->data, joined->size, recording->swap);
	const u8 *header = cursor_take(&in, RECORD_HEADER_SIZE);
	u32 type = header ? wire_load(header, in.swap, header, type) : 0;
	int result = 0;

	if (type == RECORD_SIMPLEPERF_TRACING_DATA || type == PTD_RECORD_TRACING_DATA)
		result = absorb_enclosed_tracing_data(recording, in, err);
	buf_free(joined);
	return result;
}

int recording_absorb(struct recording *recording, const struct ptd_record *record,
		     struct span trailer, struct error *err)
{
	struct cursor body = record_after(record, 0);

	switch (record->type) {
	case PTD_RECORD_ATTR:
		return absorb_attr(recording, record, err);
	case PTD_RECORD_EVENT_TYPE:
		return recording_name_by_config(recording, record_get(record, event_type, event_id),
						record_text(record, event_type), err);
	case PTD_RECORD_ID_INDEX:
		return absorb_id_index(recording, record, err);
	case PTD_RECORD_EVENT_UPDATE:
		return absorb_event_update(recording, record, err);
	case PTD_RECORD_FEATURE:
		return absorb_feature(recording, record, err);
	case PTD_RECORD_AUXTRACE_INFO:
		if (recording->auxtrace_info.data)
			return 0;
		return keep(recording, &recording->auxtrace_info, rest_of(body), err);
	case PTD_RECORD_TRACING_DATA:
		if (trailer.size)
			return recording_set_feature(recording, FEATURE_TRACING_DATA, trailer, err);
		FALLTHROUGH;
	case RECORD_SIMPLEPERF_TRACING_DATA:
		return absorb_enclosed_tracing_data(recording, body, err);
	case RECORD_SIMPLEPERF_SPLIT:
		if (recording->split_record.size < LIMIT_FEATURE_SIZE)
			buf_append(&recording->split_record, body.next, cursor_left(&body));
		return 0;
	case RECORD_SIMPLEPERF_SPLIT_END:
		return absorb_split_record(recording, err);
	default:
		return 0;
	}
}
