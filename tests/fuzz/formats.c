// SPDX-License-Identifier: GPL-2.0-only
/* Tracing data, or one tracepoint format, and then payloads against what was compiled. */
#include "harness.h"
#include "tracepoint/tracing_data.h"

#define TRACING_MAGIC 0x17
#define IDS_TRIED 2048

/* An exact allocation, so that reading past the payload shows. */
static void try_payload(const struct tracepoint *tp, struct span noise, size_t size, u8 mask)
{
	u8 *payload = malloc(size);
	struct field_list fields = { 0 };
	struct buf text = { 0 };

	for (size_t i = 0; i < size; i++)
		payload[i] = noise.data[noise.size - 1 - i % noise.size] & (i % 2 ? mask : 0xff);
	tracepoint_print(tp, (struct span){ payload, size }, NULL, &text);
	require(is_safe_text(buf_span(&text)));
	tracepoint_fields(tp, (struct span){ payload, size }, &fields);
	tracepoint_swap(tp, payload, size);
	buf_free(&text);
	field_list_free(&fields);
	free(payload);
}

static void try_format(struct tracing_data *tracing, u64 id, struct span noise)
{
	const struct tracepoint *tp;
	struct error err;

	if (tracing_data_find(tracing, id, &tp, &err))
		return;
	try_payload(tp, noise, 1 + noise.size % 97, 0xff);
	try_payload(tp, noise, noise.size, 0xff);
	/* With every other byte zero, the offsets and sizes of strings fall inside. */
	try_payload(tp, noise, 256, 0);
}

static void try_tracing_data(struct span input)
{
	struct tracing_data *tracing, *again;
	struct buf written = { 0 };
	struct error err;

	tracing_data_parse(input, 0, &tracing, &err);
	if (!tracing)
		return;
	for (u64 id = 0; id < IDS_TRIED; id++)
		if (tracing_data_has(tracing, id))
			try_format(tracing, id, input);
	tracing_data_write(tracing, input.size % 2, &written);
	require(!tracing_data_parse(buf_span(&written), 0, &again, &err));
	tracing_data_free(again);
	tracing_data_free(tracing);
	buf_free(&written);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct span input = { data, size };
	struct error err;
	u64 id;

	if (!size)
		return 0;
	if (data[0] == TRACING_MAGIC) {
		try_tracing_data(input);
		return 0;
	}

	struct tracing_data *tracing = tracing_data_new(size & 1, size & 2 ? 4 : 8);

	if (!tracing_data_add_format(tracing, "system", input, &id, &err))
		try_format(tracing, id, input);
	tracing_data_free(tracing);
	return 0;
}
