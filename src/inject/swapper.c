// SPDX-License-Identifier: GPL-2.0-only
#include "inject/swapper.h"

#include <inttypes.h>

#include "data/ptwrite_sample.h"
#include "data/swap.h"

#define EVENT_KEY(attr) (BIT(32) | (attr)->index)

static bool is_first_time(struct swapper *swapper, u64 key)
{
	return !idmap_get(&swapper->told, key) && idmap_put(&swapper->told, key, swapper);
}

/* Returns NULL, or the name of what was left as it was. */
static const char *turn_payload(struct swapper *swapper, const struct description *d,
				const struct wire_attr *attr, u8 *payload, size_t size)
{
	const struct tracepoint *tp;
	struct error ignored;

	/* The kernel gives an event that has no payload one word of padding. */
	if (size == sizeof(u32) && !load_u32(payload, false))
		return NULL;
	if (attr_is_ptwrite(attr) && size == PTWRITE_RAW_SIZE) {
		ptwrite_raw_encode(payload, ptwrite_raw_decode(payload, d->recording->swap),
				   d->header->swap);
		return NULL;
	}
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return "raw";

	int result = tracing_data_find(d->tracing, attr->config, &tp, &ignored);

	swapper->ran_out_of_memory |= result == PTD_E_NOMEM;
	if (result)
		return result == PTD_E_NOMEM ? NULL : "raw";
	if (tracing_data_is_big_endian(d->tracing) == description_payloads_are_big_endian(d))
		return NULL;

	const char *left = tracepoint_swap(tp, payload, size);

	return idmap_get(&d->placeholders, attr->config) ? "raw" : left;
}

/*
 * The end of a record of no known event is not swapped, as it may be text and no id. But read
 * backwards it must not become the id of an event.
 */
static void keep_id_unknown(const struct recording *recording, const struct ptd_record *record,
			    u8 *out)
{
	size_t at = record->unknown_id_at;

	if (at && recording_find_id(recording, load_u64(out + at, !record->swap)))
		store_u64(out + at, load_u64(record->bytes + at, record->swap), !record->swap);
}

const u8 *swapper_turn(struct swapper *swapper, const struct description *description,
		       const struct ptd_record *record)
{
	const struct notifier *notifier = &description->recording->damage.notifier;
	struct span raw;

	if (!swap_record(record, swapper->record, &raw) && is_first_time(swapper, record->type))
		notify(notifier, PTD_NOTICE_INFO,
		       "offset %#" PRIx64
		       ": records of type %u (%s) have bytes of unknown layout, which cannot be swapped and are copied as they are",
		       record->offset, record->type, ptd_record_type_name(record->type));
	if (record->unknown_event)
		keep_id_unknown(description->recording, record, swapper->record);
	if (!raw.size)
		return swapper->record;

	const char *left = turn_payload(swapper, description, &record->attr->wire,
					swapper->record + (raw.data - record->bytes), raw.size);

	if (left && is_first_time(swapper, EVENT_KEY(record->attr)))
		notify(notifier, PTD_NOTICE_INFO,
		       "field '%s' of %s has an unknown layout, so it cannot be swapped and is copied as it is",
		       left, record->attr->name);
	return swapper->record;
}

void swapper_free(struct swapper *swapper)
{
	idmap_free(&swapper->told);
}
