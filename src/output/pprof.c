// SPDX-License-Identifier: GPL-2.0-only
#include "output/pprof.h"

#include <zlib.h>

#include "base/escape.h"
#include "output/report_text.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define DEFLATE_MEMORY_LEVEL 8
#define DEFLATE_STEP (64 * KIB)

/* The numbers of the fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_COMMENT = 13,
};
enum {
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT
};
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

/* The fields of a message may come in any order, so each thing is written as it is first used. */
struct pprof {
	const struct aggregation *aggregation;
	const struct event_choice *choice;
	struct document *out;
	z_stream gzip;

	struct buf profile, message, part, text;
	struct string_table strings, functions, mappings;
	VEC(const struct row *) rows;
	VEC(const struct interned *) locations; /* those that the rows have */
	u32 *location_ids;			/* by number; zero if no row has it */
};

static void put_varint(struct buf *out, u64 value)
{
	char *at = buf_reserve(out, DIGITS_MAX);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	buf_commit(out, at);
}

static void put_number(struct buf *out, unsigned int field, u64 value)
{
	if (value) {
		put_varint(out, field << 3 | WIRE_VARINT);
		put_varint(out, value);
	}
}

/* Empties `content`. */
static void put_content(struct buf *out, unsigned int field, struct buf *content)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, content->size);
	buf_append(out, content->data, content->size);
	content->size = 0;
	if (content->failed)
		buf_fail(out);
}

/* False once anything has failed. */
static bool compress_profile(struct pprof *pprof, int flush)
{
	struct buf *out = &pprof->out->text;

	if (pprof->profile.failed)
		buf_fail(out);
	if (flush == Z_NO_FLUSH && pprof->profile.size < DEFLATE_STEP)
		return document_advance(pprof->out);
	pprof->gzip.next_in = (Bytef *)pprof->profile.data;
	pprof->gzip.avail_in = (uInt)pprof->profile.size;
	pprof->profile.size = 0;
	do {
		if (!document_advance(pprof->out) || !buf_has_room(out, DEFLATE_STEP))
			return false;
		pprof->gzip.next_out = (Bytef *)out->data + out->size;
		pprof->gzip.avail_out = DEFLATE_STEP;
		deflate(&pprof->gzip, flush);
		out->size += DEFLATE_STEP - pprof->gzip.avail_out;
	} while (!pprof->gzip.avail_out);
	return true;
}

/* Counts from 0. Sets `*is_new` if the table did not have the bytes. */
static u64 number_in(struct pprof *pprof, struct string_table *table, const void *bytes,
		     size_t size, bool *is_new)
{
	const size_t count = table->strings.count;
	const struct interned *entry = string_table_add(table, bytes, size);

	if (!entry)
		buf_fail(&pprof->profile);
	*is_new = table->strings.count > count;
	return entry ? entry->number : 0;
}

/* A string must be valid UTF-8. */
static u64 string_index(struct pprof *pprof, const char *text)
{
	bool is_new;
	u64 index = number_in(pprof, &pprof->strings, text, strlen(text), &is_new);

	if (is_new) {
		buf_text_string(&pprof->text, text);
		put_content(&pprof->profile, PROFILE_STRING, &pprof->text);
	}
	return index;
}

static u64 name_index(struct pprof *pprof, const struct interned *name)
{
	return name ? string_index(pprof, name->text) : 0;
}

static void put_sample_type(struct pprof *pprof, const char *type, const char *unit)
{
	put_number(&pprof->message, VALUE_TYPE_TYPE, string_index(pprof, type));
	put_number(&pprof->message, VALUE_TYPE_UNIT, string_index(pprof, unit));
	put_content(&pprof->profile, PROFILE_SAMPLE_TYPE, &pprof->message);
}

/* pprof shows the last type unless it is told otherwise. */
static void put_header(struct pprof *pprof)
{
	const struct aggregation *aggregation = pprof->aggregation;
	const struct event_choice *choice = pprof->choice;
	const char *type =
		choice->events.count ? report_event_name(choice->events.items[0]) : "events";

	if (aggregation->request.off_cpu)
		type = "off-cpu";
	else if (aggregation->weight.name)
		type = aggregation->weight.name;
	string_index(pprof, "");
	put_sample_type(pprof, "samples", "count");
	put_sample_type(pprof, type, choice->unit.is_time ? "nanoseconds" : "count");
	buf_puts(&pprof->part, "lost: ");
	if (describe_loss(&pprof->part, &aggregation->losses[SIDE_CURRENT]))
		put_number(&pprof->profile, PROFILE_COMMENT,
			   string_index(pprof, buf_string(&pprof->part)));
	pprof->part.size = 0;
}

static u64 mapping_id(struct pprof *pprof, const struct code_location *location)
{
	if (!location->binary)
		return 0;

	const u64 file = name_index(pprof, location->binary);
	const u64 fields[] = { location->mapping_start, location->mapping_end,
			       location->mapping_offset, file,
			       name_index(pprof, location->build_id) };
	bool is_new;
	u64 id = 1 + number_in(pprof, &pprof->mappings, fields, sizeof(fields), &is_new);

	if (!is_new)
		return id;
	put_number(&pprof->part, MAPPING_ID, id);
	for (unsigned int i = 0; i < ARRAY_SIZE(fields); i++)
		put_number(&pprof->part, MAPPING_START + i, fields[i]);
	/* Or pprof would look for names in whatever file has that path where it runs. */
	for (unsigned int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		put_number(&pprof->part, field, true);
	put_content(&pprof->profile, PROFILE_MAPPING, &pprof->part);
	return id;
}

/* With no system name, pprof leaves the name as it is. */
static u64 function_id(struct pprof *pprof, const struct code_location *location, size_t index)
{
	const u64 name = name_index(pprof, code_function_label(location, index));
	const u64 fields[] = { name, name_index(pprof, location->functions[index].file) };
	bool is_new;
	u64 id = 1 + number_in(pprof, &pprof->functions, fields, sizeof(fields), &is_new);

	if (is_new) {
		put_number(&pprof->part, FUNCTION_ID, id);
		put_number(&pprof->part, FUNCTION_NAME, fields[0]);
		put_number(&pprof->part, FUNCTION_FILE, fields[1]);
		put_content(&pprof->profile, PROFILE_FUNCTION, &pprof->part);
	}
	return id;
}

static void put_location(struct pprof *pprof, const struct code_location *location, u64 id)
{
	put_number(&pprof->message, LOCATION_ID, id);
	put_number(&pprof->message, LOCATION_MAPPING, mapping_id(pprof, location));
	put_number(&pprof->message, LOCATION_ADDRESS, location->address);
	for (size_t i = 0; i < location->count; i++) {
		const u64 function = function_id(pprof, location, i);

		put_number(&pprof->part, LINE_FUNCTION, function);
		put_number(&pprof->part, LINE_NUMBER, location->functions[i].line);
		put_content(&pprof->message, LOCATION_LINE, &pprof->part);
	}
	put_content(&pprof->profile, PROFILE_LOCATION, &pprof->message);
}

static const struct interned *thread_of(const struct pprof *pprof, const struct row *row)
{
	return code_name_at(&pprof->aggregation->code, row->key[KEY_THREAD]);
}

static void put_sample(struct pprof *pprof, const struct row *row)
{
	for (size_t word = KEY_LOCATIONS; word < row->words; word++)
		put_varint(&pprof->part, pprof->location_ids[row->key[word]]);
	put_content(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	put_varint(&pprof->part, row->sides[SIDE_CURRENT].samples);
	put_varint(&pprof->part, row->sides[SIDE_CURRENT].self);
	put_content(&pprof->message, SAMPLE_VALUES, &pprof->part);
	put_number(&pprof->part, LABEL_KEY, string_index(pprof, "comm"));
	put_number(&pprof->part, LABEL_TEXT, name_index(pprof, thread_of(pprof, row)));
	put_content(&pprof->message, SAMPLE_LABEL, &pprof->part);
	put_content(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

/* By address, which puts the program first: pprof takes the first mapping for it. */
static int compare_locations(const void *left, const void *right)
{
	const struct code_location *a = code_location_in(*(void *const *)left);
	const struct code_location *b = code_location_in(*(void *const *)right);
	const u64 x[] = { a->address, a->mapping_start, a->mapping_end, a->mapping_offset,
			  a->count };
	const u64 y[] = { b->address, b->mapping_start, b->mapping_end, b->mapping_offset,
			  b->count };
	int order = 0;

	for (size_t i = 0; i < ARRAY_SIZE(x) && !order; i++)
		order = COMPARE(x[i], y[i]);
	order = order ? order : compare_names(a->binary, b->binary);
	order = order ? order : compare_names(a->build_id, b->build_id);
	for (size_t i = 0; i < a->count && !order; i++) {
		const struct code_function *f = &a->functions[i], *g = &b->functions[i];

		order = compare_names(f->name, g->name);
		order = order ? order : compare_names(f->file, g->file);
		order = order ? order : COMPARE(f->line, g->line);
		order = order ? order : COMPARE(f->kind, g->kind);
	}
	return order;
}

/* From the outermost frame, since neighbours that share their callers compress well. */
static int compare_samples(const void *left, const void *right, void *ctx)
{
	const struct pprof *pprof = ctx;
	const struct row *a = *(void *const *)left, *b = *(void *const *)right;
	size_t i = a->words, j = b->words;

	for (; i > KEY_LOCATIONS && j > KEY_LOCATIONS; i--, j--)
		if (a->key[i - 1] != b->key[j - 1])
			return COMPARE(pprof->location_ids[a->key[i - 1]],
				       pprof->location_ids[b->key[j - 1]]);

	int order =
		i != j ? COMPARE(i, j) : compare_names(thread_of(pprof, a), thread_of(pprof, b));

	return order ? order
		     : compare_report_events(row_event(pprof->aggregation, a),
					     row_event(pprof->aggregation, b));
}

static bool choose_rows(struct pprof *pprof)
{
	const struct aggregation *aggregation = pprof->aggregation;
	const struct string_table *locations = &aggregation->code.locations;

	pprof->location_ids = calloc(locations->strings.count + 1, sizeof(*pprof->location_ids));
	if (!pprof->location_ids)
		return false;
	vec_for_each(row, &aggregation->rows.rows) {
		if (!(*row)->sides[SIDE_CURRENT].samples ||
		    !event_choice_has(pprof->choice, row_event(aggregation, *row)))
			continue;
		if (!vec_push(&pprof->rows, *row))
			return false;
		for (size_t word = KEY_LOCATIONS; word < (*row)->words; word++)
			pprof->location_ids[(*row)->key[word]] = 1;
	}
	vec_for_each(location, &locations->strings)
		if (pprof->location_ids[(*location)->number] &&
		    !vec_push(&pprof->locations, *location))
			return false;
	vec_sort(&pprof->locations, compare_locations);
	for (size_t i = 0; i < pprof->locations.count; i++)
		pprof->location_ids[pprof->locations.items[i]->number] = (u32)i + 1;
	if (pprof->rows.count)
		qsort_r(pprof->rows.items, pprof->rows.count, sizeof(void *), compare_samples,
			pprof);
	return true;
}

static void put_profile(struct pprof *pprof)
{
	put_header(pprof);
	for (size_t i = 0; i < pprof->locations.count && compress_profile(pprof, Z_NO_FLUSH); i++)
		put_location(pprof, code_location_in(pprof->locations.items[i]), i + 1);
	for (size_t i = 0; i < pprof->rows.count && compress_profile(pprof, Z_NO_FLUSH); i++)
		put_sample(pprof, pprof->rows.items[i]);
	if (pprof->part.failed)
		buf_fail(&pprof->profile);
	compress_profile(pprof, Z_FINISH);
}

void print_pprof(const struct aggregation *aggregation, const struct event_choice *choice,
		 struct document *out)
{
	struct pprof pprof = { .aggregation = aggregation, .choice = choice, .out = out };

	if (choose_rows(&pprof) &&
	    deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK) {
		put_profile(&pprof);
		deflateEnd(&pprof.gzip);
	} else {
		buf_fail(&out->text);
	}
	buf_free(&pprof.profile);
	buf_free(&pprof.message);
	buf_free(&pprof.part);
	buf_free(&pprof.text);
	string_table_free(&pprof.strings);
	string_table_free(&pprof.functions);
	string_table_free(&pprof.mappings);
	vec_free(&pprof.rows);
	vec_free(&pprof.locations);
	free(pprof.location_ids);
}
