// SPDX-License-Identifier: GPL-2.0-only
/* The commonest parts of a sample go straight to JSON. The others go by way of their fields. */
#include "data/sample_fields.h"
#include "output/json.h"
#include "output/sample_record.h"

#define PART_JSON_MAX (3 * DIGITS_MAX)

static ALWAYS_INLINE char *start_part(struct buf *out, const struct sample_part *part)
{
	char *p = put_literal(buf_reserve(out, PART_JSON_MAX), ",\"");

	memcpy(p, part->name, sizeof(part->name));
	return put_literal(p + part->name_size, "\":");
}

static void put_callchain(struct buf *out, const struct sample_part *part,
			  const struct sample *sample)
{
	struct words chain = sample->callchain;

	buf_commit(out, put_literal(start_part(out, part), "["));
	for (size_t i = 0; i < chain.count; i++) {
		char *p = buf_reserve(out, PART_JSON_MAX);

		*p = ',';
		buf_commit(out, put_json_hex(p + (i > 0), word_at(chain, i, sample->swap)));
	}
	buf_putc(out, ']');
}

static void put_by_fields(struct buf *out, const struct sample_part *part,
			  const struct sample *sample, const struct event_attr *attr,
			  struct field_list *fields)
{
	field_list_clear(fields);
	sample_part_fields(sample, attr, part, fields);
	vec_for_each(field, &fields->fields) {
		buf_putc(out, ',');
		buf_json_string(out, field->name);
		buf_putc(out, ':');
		json_field(out, field);
	}
}

void sample_record_json(struct buf *out, const struct sample *sample, const struct event_attr *attr,
			struct field_list *scratch)
{
	u64 special_words = PERF_SAMPLE_WEIGHT_STRUCT |
			    (attr_samples(attr, PERF_SAMPLE_IDENTIFIER) ? PERF_SAMPLE_ID : 0);
	size_t start = out->size;

	for (size_t i = 0; i < attr->part_count; i++) {
		const struct sample_part *part = &sample_parts[attr->parts[i]];

		if (part->kind == PART_WORD && !(part->bits & special_words)) {
			u64 value = load_u64((const u8 *)sample + part->member, false);
			char *p = start_part(out, part);

			buf_commit(out, part->shown == PTD_FIELD_HEX ? put_json_hex(p, value)
								     : put_unsigned(p, value));
		} else if (part->kind == PART_THREAD) {
			json_signed(out, "pid", sample->pid);
			json_signed(out, "tid", sample->tid);
		} else if (part->kind == PART_CPU) {
			json_signed(out, "cpu", sample->cpu);
		} else if (part->kind == PART_CALLCHAIN) {
			put_callchain(out, part, sample);
		} else if (part->kind == PART_RAW) {
			buf_commit(out, put_literal(start_part(out, part), "\""));
			buf_hex_bytes(out, sample->raw.data, sample->raw.size);
			buf_putc(out, '"');
		} else {
			put_by_fields(out, part, sample, attr, scratch);
		}
	}
	/* The comma before the first member becomes the brace. */
	if (out->size > start)
		out->data[start] = '{';
	else
		buf_putc(out, '{');
	buf_putc(out, '}');
}
