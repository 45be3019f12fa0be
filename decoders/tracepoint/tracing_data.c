// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/tracing_data.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "tracepoint/format.h"

#define MAGIC "\x17\x08\x44tracing"
#define VERSION "0.6"
#define VERSION_WITHOUT_COMMANDS "0.5"
#define DEFAULT_PAGE_SIZE 4096
#define FTRACE "ftrace" /* the system whose formats have a list of their own */

struct format {
	const char *system;
	struct span text; /* followed by a NUL */
	struct format_head head;
	const struct tracepoint *compiled;
	const char *problem; /* why it did not compile */
};

struct tracing_data {
	struct arena arena;
	struct origin origin;
	u8 recorder_long_size;
	u32 page_size;
	struct span header_page, header_event, kallsyms, printk, commands;
	VEC(struct format *) formats; /* with those that were replaced */
	struct idmap by_id;
	struct idmap strings; /* read from `printk` for the first tracepoint, and then fixed */
	bool has_strings;
};

struct tracing_data *tracing_data_new(bool big_endian, unsigned int long_size)
{
	struct tracing_data *data = calloc(1, sizeof(*data));

	if (!data)
		return NULL;
	data->recorder_long_size = long_size == 4 ? 4 : 8;
	data->origin = (struct origin){ big_endian != HOST_IS_BIG_ENDIAN, data->recorder_long_size,
					&data->strings };
	data->page_size = DEFAULT_PAGE_SIZE;
	return data;
}

void tracing_data_free(struct tracing_data *data)
{
	if (!data)
		return;
	arena_free(&data->arena);
	vec_free(&data->formats);
	idmap_free(&data->by_id);
	idmap_free(&data->strings);
	free(data);
}

/* Replaces `*text` with a copy that is followed by a NUL. */
static bool keep(struct tracing_data *data, struct span *text)
{
	text->data = (const u8 *)arena_copy(&data->arena, text->size ? text->data : (const u8 *)"",
					    text->size);
	if (!text->data)
		text->size = 0;
	return text->data;
}

/* Fails with PTD_E_FORMAT or PTD_E_NOMEM. */
static int add_format(struct tracing_data *data, const char *system, struct span text, u64 *id)
{
	struct format format = { .text = text };

	if (!keep(data, &format.text))
		return PTD_E_NOMEM;
	if (!format_read_head((const char *)format.text.data, &format.head))
		return PTD_E_FORMAT;
	format.system = arena_copy(&data->arena, system, strnlen(system, FORMAT_NAME_MAX));

	struct format *kept = arena_alloc(&data->arena, sizeof(*kept));

	if (!format.system || !kept)
		return PTD_E_NOMEM;
	*kept = format;
	if (!vec_push(&data->formats, kept) || !idmap_put(&data->by_id, format.head.id, kept))
		return PTD_E_NOMEM;
	if (id)
		*id = format.head.id;
	return 0;
}

struct tracing_reader {
	struct cursor cursor;
	struct tracing_data *data;
	u64 file_offset;
	struct error *err;
	int status; /* the first damage, unless memory ran out later */
};

static void damaged(struct tracing_reader *r, size_t offset, const char *what, const char *how)
{
	if (!r->status)
		r->status = error_fail(r->err, PTD_E_DAMAGED,
				       "tracing data at offset %#" PRIx64 ": %s %s",
				       r->file_offset + offset, what, how);
}

static bool is_whole(struct tracing_reader *r, const char *what)
{
	if (r->cursor.overran)
		damaged(r, cursor_offset(&r->cursor), what, "is cut short");
	return !r->cursor.overran && r->status != PTD_E_NOMEM;
}

/* Text after a size of `size_size` bytes. */
static bool read_section(struct tracing_reader *r, const char *what, size_t size_size,
			 struct span *text)
{
	*text = cursor_span(&r->cursor, cursor_uint(&r->cursor, size_size));
	if (!keep(r->data, text))
		r->status = error_nomem(r->err);
	return is_whole(r, what);
}

static bool read_header_file(struct tracing_reader *r, const char *name, struct span *text)
{
	size_t offset = cursor_offset(&r->cursor);
	const u8 *label = cursor_take(&r->cursor, strlen(name) + 1);

	if (label && memcmp(label, name, strlen(name) + 1) != 0)
		damaged(r, offset, name, "has lost its label");
	return read_section(r, name, sizeof(u64), text);
}

/* A 32-bit perf can record a 64-bit kernel, whose own long is the `commit` of a page. */
static void find_kernel_long_size(struct tracing_data *data)
{
	const char *text = strstr((const char *)data->header_page.data, " commit;");
	u32 size;

	text = text ? strstr(text, "size:") : NULL;
	if (text && take_text(&text, "size:") && take_decimal(&text, &size) &&
	    (size == 4 || size == 8))
		data->origin.long_size = size;
}

static bool read_system(struct tracing_reader *r, const char *system)
{
	for (u32 left = cursor_u32(&r->cursor); left && is_whole(r, "a list of formats"); left--) {
		size_t offset = cursor_offset(&r->cursor);
		struct span text = cursor_span(&r->cursor, cursor_u64(&r->cursor));

		if (!is_whole(r, "a format"))
			return false;

		int result = add_format(r->data, system, text, NULL);

		if (result == PTD_E_NOMEM)
			r->status = error_nomem(r->err);
		else if (result)
			damaged(r, offset, "a format", "has no name or id");
	}
	return is_whole(r, "a list of formats");
}

static void read_sections(struct tracing_reader *r, bool has_commands)
{
	struct tracing_data *data = r->data;

	if (!read_header_file(r, "header_page", &data->header_page))
		return;
	find_kernel_long_size(data);
	if (!read_header_file(r, "header_event", &data->header_event) || !read_system(r, FTRACE))
		return;
	for (u32 left = cursor_u32(&r->cursor); left; left--)
		if (!read_system(r, cursor_string(&r->cursor)))
			return;
	if (is_whole(r, "the list of systems") &&
	    read_section(r, "the kallsyms section", sizeof(u32), &data->kallsyms) &&
	    read_section(r, "the printk section", sizeof(u32), &data->printk) && has_commands)
		read_section(r, "the list of commands", sizeof(u64), &data->commands);
}

int tracing_data_parse(struct span blob, u64 file_offset, struct tracing_data **out,
		       struct error *err)
{
	struct tracing_reader r = { cursor_over(blob.data, blob.size, false), NULL, file_offset,
				    err, 0 };
	bool has_magic = span_equals(cursor_span(&r.cursor, strlen(MAGIC)), MAGIC);
	const char *version = cursor_string(&r.cursor);
	u8 big_endian = cursor_u8(&r.cursor);
	u8 long_size = cursor_u8(&r.cursor);

	r.cursor.swap = big_endian != HOST_IS_BIG_ENDIAN;

	u32 page_size = cursor_u32(&r.cursor);

	*out = NULL;
	if (!has_magic || r.cursor.overran || big_endian > 1 || (long_size != 4 && long_size != 8))
		return error_fail(err, PTD_E_FORMAT,
				  "tracing data at offset %#" PRIx64 ": its header is %s",
				  file_offset, r.cursor.overran ? "cut short" : "not valid");
	r.data = tracing_data_new(big_endian, long_size);
	if (!r.data)
		return error_nomem(err);
	if (page_size)
		r.data->page_size = page_size;
	read_sections(&r, strcmp(version, VERSION_WITHOUT_COMMANDS) > 0);
	if (r.status == PTD_E_NOMEM)
		tracing_data_free(r.data);
	else
		*out = r.data;
	return r.status;
}

bool tracing_data_is_big_endian(const struct tracing_data *data)
{
	return data->origin.swap != HOST_IS_BIG_ENDIAN;
}

bool tracing_data_has(const struct tracing_data *data, u64 id)
{
	return idmap_get(&data->by_id, id);
}

/* Ignores a line that is not `0xADDRESS : "text"`. */
static bool add_string(struct tracing_data *data, const char *line, const char *end)
{
	if (*line != '0')
		return true;

	char *text;
	u64 address = strtoull(line, &text, 16);

	if (end - text < 5 || memcmp(text, " : \"", 4) != 0 || end[-1] != '"')
		return true;
	text += 4;
	end--;
	if (end - text >= 2 && !memcmp(end - 2, "\\n", 2))
		end -= 2;

	char *copy = arena_copy(&data->arena, text, (size_t)(end - text));

	return copy && idmap_put(&data->strings, address, copy);
}

static bool read_strings(struct tracing_data *data)
{
	for (const char *line = (const char *)data->printk.data; line && *line;) {
		const char *end = strchrnul(line, '\n');

		if (!add_string(data, line, end))
			return false;
		line = *end ? end + 1 : end;
	}
	data->has_strings = true;
	return true;
}

int tracing_data_find(struct tracing_data *data, u64 id, const struct tracepoint **out,
		      struct error *err)
{
	struct format *format = idmap_get(&data->by_id, id);
	int result = 0;

	*out = NULL;
	if (!format)
		return error_fail(err, PTD_E_ABSENT, "tracepoint %" PRIu64 " has no format", id);
	if (format->problem)
		return error_fail(err, PTD_E_FORMAT, "%s", format->problem);
	if (!data->has_strings && !read_strings(data))
		return error_nomem(err);
	if (!format->compiled)
		result = tracepoint_compile(format->system, &format->head, &data->origin,
					    &data->arena, &format->compiled, err);
	if (result == PTD_E_FORMAT)
		format->problem = arena_copy(&data->arena, err->message, strlen(err->message));
	*out = format->compiled;
	return result;
}

int tracing_data_add_format(struct tracing_data *data, const char *system, struct span text,
			    u64 *id, struct error *err)
{
	int result = add_format(data, system, text, id);

	if (result == PTD_E_FORMAT)
		return error_fail(err, result, "a format of system %s has no name or id", system);
	return result ? error_nomem(err) : 0;
}

int tracing_data_add_placeholder(struct tracing_data *data, u64 id, const char *event,
				 struct error *err)
{
	const char *colon = event ? strchr(event, ':') : NULL;
	const char *name = colon ? colon + 1 : "";
	struct span word = take_word(&name); /* perf refuses anything more */
	const char *system = "unknown";
	struct buf text = { 0 };

	if (word.size && word.size <= FORMAT_NAME_MAX) {
		system = arena_copy(&data->arena, event, (size_t)(colon - event));
		buf_printf(&text, "name: %.*s\n", (int)word.size, (const char *)word.data);
	} else {
		buf_printf(&text, "name: tracepoint_%" PRIu64 "\n", id);
	}
	buf_printf(&text,
		   "ID: %" PRIu64 "\nformat:\n"
		   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		   "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		   "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		   "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		   "\tfield:struct unknown raw;\toffset:8;\tsize:0;\tsigned:0;\n\n"
		   "print fmt: \"(format not recorded)\"\n",
		   id);

	int result = text.failed || !system
			     ? error_nomem(err)
			     : tracing_data_add_format(data, system, buf_span(&text), NULL, err);

	buf_free(&text);
	return result;
}

struct span tracing_data_printk(const struct tracing_data *data)
{
	return data->printk;
}

int tracing_data_set_printk(struct tracing_data *data, struct span text, struct error *err)
{
	if (text.size > UINT32_MAX)
		return error_fail(err, PTD_E_LIMIT, "the printk section would exceed 4 GiB");
	if (!keep(data, &text))
		return error_nomem(err);
	data->printk = text;
	return 0;
}

struct tracing_writer {
	struct buf *out;
	bool swap;
};

static void write_uint(const struct tracing_writer *w, u64 value, size_t size)
{
	u8 bytes[sizeof(u64)];

	store_uint(bytes, size, value, w->swap);
	buf_append(w->out, bytes, size);
}

static void write_string(const struct tracing_writer *w, const char *text)
{
	buf_append(w->out, text, strlen(text) + 1);
}

static void write_section(const struct tracing_writer *w, size_t size_size, struct span text)
{
	write_uint(w, text.size, size_size);
	buf_append(w->out, text.data, text.size);
}

/* Starts a count at zero, and returns its place for count_one(). */
static size_t write_count(const struct tracing_writer *w)
{
	write_uint(w, 0, sizeof(u32));
	return w->out->size - sizeof(u32);
}

static void count_one(const struct tracing_writer *w, size_t place)
{
	if (!w->out->failed)
		store_u32(w->out->data + place, load_u32(w->out->data + place, w->swap) + 1,
			  w->swap);
}

/* The list of ftrace's formats, or the list of the other systems. A system may come twice. */
static void write_formats(const struct tracing_writer *w, const struct tracing_data *data,
			  bool ftrace)
{
	size_t outer_count = write_count(w), format_count = outer_count;
	const char *system = FTRACE;

	vec_for_each(slot, &data->formats) {
		const struct format *format = *slot;

		if (idmap_get(&data->by_id, format->head.id) != format ||
		    ftrace != !strcmp(format->system, FTRACE))
			continue;
		if (strcmp(format->system, system) != 0) {
			system = format->system;
			count_one(w, outer_count);
			write_string(w, system);
			format_count = write_count(w);
		}
		count_one(w, format_count);
		write_section(w, sizeof(u64), format->text);
	}
}

/* perf refuses an empty header_page, so one is made up if need be. */
static void write_header_page(const struct tracing_writer *w, const struct tracing_data *data)
{
	unsigned int data_offset = 8 + data->origin.long_size;
	struct span text = data->header_page;
	char made_up[256];

	if (!text.size) {
		snprintf(made_up, sizeof(made_up),
			 "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			 "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			 "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			 data->origin.long_size, data_offset, data->page_size - data_offset);
		text = span_of_string(made_up, sizeof(made_up));
	}
	write_string(w, "header_page");
	write_section(w, sizeof(u64), text);
}

void tracing_data_write(const struct tracing_data *data, bool big_endian, struct buf *out)
{
	const struct tracing_writer w = { out, big_endian != HOST_IS_BIG_ENDIAN };

	buf_puts(out, MAGIC);
	write_string(&w, VERSION);
	buf_putc(out, big_endian);
	buf_putc(out, (char)data->recorder_long_size);
	write_uint(&w, data->page_size, sizeof(u32));
	write_header_page(&w, data);
	write_string(&w, "header_event");
	write_section(&w, sizeof(u64), data->header_event);
	write_formats(&w, data, true);
	write_formats(&w, data, false);
	write_section(&w, sizeof(u32), data->kallsyms);
	write_section(&w, sizeof(u32), data->printk);
	write_section(&w, sizeof(u64), data->commands);
}
