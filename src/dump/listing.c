// SPDX-License-Identifier: GPL-2.0-only
#include "dump/listing.h"

#include <inttypes.h>

#include "data/layout.h"
#include "output/json.h"
#include "output/record_text.h"

#define HEAD_MAX 256

/* ".  0010: ", the bytes, two spaces, the characters and a newline. */
#define HEX_LINE_SIZE (9 + HEX_ROW_WIDTH + 2 + HEX_ROW_BYTES + 1)

void listing_free(struct listing *listing)
{
	buf_free(&listing->text);
	buf_free(&listing->scratch);
	buf_free(&listing->event_key);
	field_list_free(&listing->fields);
}

static char *put_size(char *p, const struct ptd_record *record)
{
	return put_literal(put_hex(put_literal(p, " [0x"), record->size), "]: ");
}

static ALWAYS_INLINE char *put_hex_line(char *p, const struct simd *simd, size_t offset,
					const u8 *bytes, size_t count)
{
	p = put_literal(put_hex_digits(put_literal(p, ".  "), offset, 4), ": ");
	simd->hex_row(p, bytes, count);
	p = put_literal(p + HEX_ROW_WIDTH, "  ");
	simd->ascii_row(p, bytes, count);
	return put_literal(p + HEX_ROW_BYTES, "\n");
}

static void list_bytes(struct listing *listing, const struct ptd_record *record)
{
	const struct simd *simd = listing->style.simd;
	struct buf *out = &listing->text;
	size_t size = record->size, at = 0;
	char *p = put_alt_hex(put_literal(buf_reserve(out, HEAD_MAX), "\n"), record->offset);

	buf_commit(out, put_literal(p, "@"));
	buf_puts(out, listing->style.path);
	if (!buf_has_room(out, HEAD_MAX + size / HEX_ROW_BYTES * HEX_LINE_SIZE))
		return;
	p = put_literal(put_size(out->data + out->size, record), "event: ");
	p = put_literal(put_unsigned(p, record->type), "\n.\n. ... raw event: size ");
	p = put_literal(put_unsigned(p, size), " bytes\n");
	for (; at + HEX_ROW_BYTES <= size; at += HEX_ROW_BYTES)
		p = put_hex_line(p, simd, at, record->bytes + at, HEX_ROW_BYTES);
	if (at < size) {
		/* The reader may be writing to the bytes after the record. */
		u8 last[HEX_ROW_BYTES] = { 0 };

		p = put_hex_line(p, simd, at, memcpy(last, record->bytes + at, size - at),
				 size - at);
	}
	buf_commit(out, put_literal(p, "\n"));
}

static void list_place(struct buf *out, const struct ptd_record *record)
{
	const u8 *cpu = record_id_bytes(record, cpu), *time = record_id_bytes(record, time);
	char *p = buf_reserve(out, HEAD_MAX);

	if (cpu)
		p = put_literal(put_signed(p, (s32)load_u32(cpu, record->swap)), " ");
	if (time)
		p = put_literal(put_unsigned(p, load_u64(time, record->swap)), " ");
	buf_commit(out, put_size(put_alt_hex(p, record->offset), record));
}

static void list_trace_heading(struct listing *listing, u64 size)
{
	const struct aux_dumper *dumper = listing->style.dumper;

	buf_printf(&listing->text, ". ... %s data%s: size %" PRIu64 " bytes\n",
		   dumper ? dumper->title : "AUX", dumper ? "" : " of unknown format", size);
}

static void list_text(struct listing *listing, const struct ptd_record *record,
		      const struct sample *sample)
{
	if (listing->style.hex)
		list_bytes(listing, record);
	list_place(&listing->text, record);
	if (sample) {
		sample_record_text(&listing->text, record, sample, &listing->style.cpu);
		if (sample->aux.size)
			list_trace_heading(listing, sample->aux.size);
		return;
	}
	describe_record(&listing->text, record, RECORD_AS_DUMP);
	if (record->malformed)
		return;
	if (record->type == PTD_RECORD_SAMPLE)
		buf_puts(&listing->text, "... unknown event\n");
	if (record->type == PTD_RECORD_AUXTRACE) {
		buf_puts(&listing->text, ".\n");
		list_trace_heading(listing, record->trailer_size);
	}
}

static void put_fields(struct listing *listing, struct buf *out, const struct ptd_record *record,
		       const struct sample *sample)
{
	if (sample) {
		sample_record_json(out, sample, record->attr, &listing->fields);
	} else {
		field_list_clear(&listing->fields);
		record_fields(record, &listing->fields);
		json_fields(out, &listing->fields);
	}
	out->failed |= listing->fields.failed;
}

static void list_event_name(struct listing *listing, const char *name)
{
	struct buf *key = &listing->event_key;

	if (name != listing->event || !key->size) {
		listing->event = name;
		key->size = 0;
		json_string(key, "event", name);
		listing->text.failed |= key->failed;
	}
	buf_append(&listing->text, key->data, key->size);
}

static void list_json(struct listing *listing, const struct ptd_record *record,
		      const struct sample *sample)
{
	struct buf *out = &listing->text;
	char *p = put_literal(buf_reserve(out, HEAD_MAX), "{\"kind\":\"record\",\"type\":\"");

	if (sample)
		p = put_literal(p, "SAMPLE\",\"type_id\":9");
	else
		p = put_unsigned(put_literal(stpcpy(p, ptd_record_type_name(record->type)),
					     "\",\"type_id\":"),
				 record->type);
	p = put_unsigned(put_json_key(p, "offset"), record->offset);
	p = put_short_decimal(put_json_key(p, "size"), record->size);
	buf_commit(out, put_short_decimal(put_json_key(p, "misc"), record->misc));
	if (record->compressed)
		json_bool(out, "compressed", true);
	if (record->malformed)
		json_bool(out, "malformed", true);
	if (listing->style.base_name)
		json_string(out, "file", listing->style.base_name);
	if (record->type == PTD_RECORD_SAMPLE)
		list_event_name(listing, record_event_name(record));
	json_key(out, "fields");
	put_fields(listing, out, record, sample);
	if (listing->style.hex) {
		buf_puts(out, ",\"bytes\":\"");
		buf_hex_bytes(out, record->bytes, record->size);
		buf_putc(out, '"');
	}
	buf_puts(out, "}\n");
}

void list_columns(struct buf *out, bool hex)
{
	buf_puts(out,
		 "file,offset,size,type,type_id,misc,compressed,time,cpu,pid,tid,event,fields");
	buf_puts(out, hex ? ",bytes\r\n" : "\r\n");
}

static char *put_id_cell(char *p, s32 id)
{
	return put_literal(id < 0 ? p : put_signed(p, id), ",");
}

static void text_cell(struct buf *out, const char *text)
{
	if (text)
		buf_escape_csv(out, text, strlen(text));
	buf_putc(out, ',');
}

static void list_csv(struct listing *listing, const struct ptd_record *record,
		     const struct sample *sample)
{
	struct sample_id subject = record_subject(record);
	struct buf *out = &listing->text, *fields = &listing->scratch;

	text_cell(out, listing->style.base_name);

	char *p = put_literal(put_unsigned(buf_reserve(out, HEAD_MAX), record->offset), ",");

	p = put_literal(stpcpy(put_id_cell(p, record->size), ptd_record_type_name(record->type)),
			",");
	p = put_id_cell(put_literal(put_unsigned(p, record->type), ","), record->misc);
	p = stpcpy(p, record->compressed ? "true," : "false,");
	p = put_literal(subject.time ? put_unsigned(p, subject.time) : p, ",");
	buf_commit(out,
		   put_id_cell(put_id_cell(put_id_cell(p, subject.cpu), subject.pid), subject.tid));
	text_cell(out, sample ? record_event_name(record) : NULL);
	fields->size = 0;
	put_fields(listing, fields, record, sample);
	buf_escape_csv(out, fields->data, fields->size);
	out->failed |= fields->failed;
	if (listing->style.hex) {
		buf_puts(out, ",0x");
		buf_hex_bytes(out, record->bytes, record->size);
	}
	buf_puts(out, "\r\n");
}

void list_run(struct listing *listing, const struct packet_run *run)
{
	const struct listing_style *style = &listing->style;

	style->dumper->list_packets(&listing->text, run, style->format == FORMAT_JSONL,
				    style->simd);
}

static void list_aux_sample(struct listing *listing, struct span aux)
{
	struct packet_run run = packet_run_copy(&listing->scratch, aux);

	if (run.bytes.size)
		list_run(listing, &run);
	else
		listing->text.failed = true;
}

void list_record(struct listing *listing, const struct ptd_record *record)
{
	struct sample parsed;
	const struct sample *sample = NULL;

	if (record->type == PTD_RECORD_SAMPLE && record->attr && sample_parse(record, &parsed))
		sample = &parsed;
	if (listing->style.format == FORMAT_TEXT)
		list_text(listing, record, sample);
	else if (listing->style.format == FORMAT_JSONL)
		list_json(listing, record, sample);
	else
		list_csv(listing, record, sample);
	if (sample && sample->aux.size && style_shows_packets(&listing->style))
		list_aux_sample(listing, sample->aux);
}
