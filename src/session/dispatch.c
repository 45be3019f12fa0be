// SPDX-License-Identifier: GPL-2.0-only
/* Runs a tool: each record goes to the callback for its type, which reads it by name. */
#include "base/sized.h"
#include "data/layout.h"
#include "session/order.h"
#include "session/session.h"

#define SLOT(type, member) [PTD_RECORD_##type] = offsetof(struct ptd_tool, member)

static const u16 slots[RECORD_TYPES] = {
	SLOT(MMAP, mmap),
	SLOT(LOST, lost),
	SLOT(COMM, comm),
	SLOT(EXIT, exit),
	SLOT(THROTTLE, throttle),
	SLOT(UNTHROTTLE, unthrottle),
	SLOT(FORK, fork),
	SLOT(READ, read),
	SLOT(SAMPLE, sample),
	SLOT(MMAP2, mmap2),
	SLOT(AUX, aux),
	SLOT(ITRACE_START, itrace_start),
	SLOT(LOST_SAMPLES, lost_samples),
	SLOT(SWITCH, context_switch),
	SLOT(SWITCH_CPU_WIDE, switch_cpu_wide),
	SLOT(NAMESPACES, namespaces),
	SLOT(KSYMBOL, ksymbol),
	SLOT(BPF_EVENT, bpf_event),
	SLOT(CGROUP, cgroup),
	SLOT(TEXT_POKE, text_poke),
	SLOT(AUX_OUTPUT_HW_ID, aux_output_hw_id),
	SLOT(CALLCHAIN_DEFERRED, callchain_deferred),
	SLOT(ATTR, attr),
	SLOT(EVENT_TYPE, event_type),
	SLOT(TRACING_DATA, tracing_data),
	SLOT(BUILD_ID, build_id),
	SLOT(FINISHED_ROUND, finished_round),
	SLOT(ID_INDEX, id_index),
	SLOT(AUXTRACE_INFO, auxtrace_info),
	SLOT(AUXTRACE, auxtrace),
	SLOT(AUXTRACE_ERROR, auxtrace_error),
	SLOT(THREAD_MAP, thread_map),
	SLOT(CPU_MAP, cpu_map),
	SLOT(STAT_CONFIG, stat_config),
	SLOT(STAT, stat),
	SLOT(STAT_ROUND, stat_round),
	SLOT(EVENT_UPDATE, event_update),
	SLOT(TIME_CONV, time_conv),
	SLOT(FEATURE, feature),
	SLOT(COMPRESSED, compressed),
	SLOT(FINISHED_INIT, finished_init),
	SLOT(COMPRESSED2, compressed2),
	SLOT(BPF_METADATA, bpf_metadata),
	SLOT(SCHEDSTAT_CPU, schedstat_cpu),
	SLOT(SCHEDSTAT_DOMAIN, schedstat_domain),
};

/* Fields are listed only once a callback asks for one. */
struct lazy_fields {
	struct field_list list;
	bool is_listed;
};

/* A record as a callback gets it. */
struct delivery {
	struct ptd_record record;
	struct reader *reader;
	struct lazy_fields *fields;
	struct span trailing_data;
};

static const struct delivery *delivery_of(const struct ptd_record *record)
{
	return container_of(record, const struct delivery, record);
}

static ptd_record_fn *callback_for(const struct ptd_tool *tool, const struct ptd_record *record)
{
	ptd_record_fn *callback = tool->unknown;

	if (record_layout(record->type) && !record->malformed)
		memcpy(&callback, (const char *)tool + slots[record->type], sizeof(callback));
	return callback ? callback : tool->other;
}

static int deliver(const struct ptd_tool *tool, void *ctx, struct reader *reader,
		   struct delivery *delivery)
{
	ptd_record_fn *callback = callback_for(tool, &delivery->record);

	delivery->fields->is_listed = false;
	delivery->trailing_data = (struct span){ 0 };

	int result = callback ? callback(ctx, &delivery->record) : 0;

	while (!result && tool->trailing_data && delivery->record.trailer_size) {
		result = reader_trailer(reader, &delivery->trailing_data);
		if (result <= 0)
			break;
		result = tool->trailing_data(ctx, &delivery->record);
	}
	return result;
}

static int run(const struct ptd_tool *tool, void *ctx, struct order *order)
{
	struct lazy_fields fields = { 0 };
	struct delivery delivery = { .reader = &order->reader, .fields = &fields };
	int result = 0;

	order->reader.idle = tool->idle;
	order->reader.idle_ctx = ctx;
	while (!result) {
		result = tool->order == PTD_ORDER_TIME
				 ? order_next(order, &delivery.record)
				 : reader_next(&order->reader, &delivery.record);
		if (result <= 0)
			break;
		result = deliver(tool, ctx, &order->reader, &delivery);
	}
	field_list_free(&fields.list);
	return result;
}

int ptd_session_run(struct ptd_session *session, const struct ptd_tool *tool, void *ctx)
{
	struct error *err = &session->error;
	struct ptd_tool ours;
	struct order order;

	if (!session->is_open)
		return PTD_E_ARGUMENT;

	int result = import_sized(&ours, sizeof(ours), tool, "ptd_tool", err);

	if (result)
		return result;
	if (ours.order > PTD_ORDER_TIME)
		return error_fail(err, PTD_E_ARGUMENT, "unknown order in struct ptd_tool");
	result = order_open(&order, &session->recording, err);
	if (!result)
		result = run(&ours, ctx, &order);
	order_close(&order);
	return session_finish(session, result);
}

struct span session_take_run(const struct ptd_record *record)
{
	return reader_take_run(delivery_of(record)->reader);
}

uint32_t ptd_record_type(const struct ptd_record *record)
{
	return record->type;
}

uint16_t ptd_record_misc(const struct ptd_record *record)
{
	return record->misc;
}

uint64_t ptd_record_offset(const struct ptd_record *record)
{
	return record->offset;
}

const void *ptd_record_bytes(const struct ptd_record *record, size_t *size)
{
	*size = record->size;
	return record->bytes;
}

const char *ptd_record_event_name(const struct ptd_record *record)
{
	return record_event_name(record);
}

static const struct field_list *fields_of(const struct ptd_record *record)
{
	struct lazy_fields *fields = delivery_of(record)->fields;

	if (!fields->is_listed) {
		field_list_clear(&fields->list);
		record_fields(record, &fields->list);
		fields->is_listed = true;
	}
	return &fields->list;
}

const struct ptd_field *ptd_record_field(const struct ptd_record *record, const char *name)
{
	return field_list_find(fields_of(record), name);
}

const struct ptd_field *ptd_record_field_at(const struct ptd_record *record, size_t index)
{
	const struct field_list *list = fields_of(record);

	return index < list->fields.count ? &list->fields.items[index] : NULL;
}

int ptd_record_u64(const struct ptd_record *record, const char *name, uint64_t *value)
{
	const struct ptd_field *field = ptd_record_field(record, name);

	if (!field || !field_is_number(field))
		return PTD_E_ABSENT;
	*value = field->value;
	return 0;
}

const void *ptd_record_trailing_data(const struct ptd_record *record, size_t *size)
{
	*size = delivery_of(record)->trailing_data.size;
	return delivery_of(record)->trailing_data.data;
}
