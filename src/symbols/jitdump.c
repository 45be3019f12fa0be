// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/jitdump.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/idmap.h"
#include "base/span.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_TIMES_ARE_TSC BIT(0)
#define V8_PADDING 0xdeadbeef /* in the file's header */
#define V8_LINE_BIAS 0x40     /* the ELF header that perf inject once put before the code */
#define LINE_SLACK 256	      /* how far after its function's end a line may be */
#define FILE_HEADER_SIZE 40
#define JIT_HEADER_SIZE 16 /* of a record: its type, size and time */
#define LOAD_FIXED_SIZE (JIT_HEADER_SIZE + 40)
#define FIXED_SIZE_MAX (JIT_HEADER_SIZE + 48)
#define JIT_NAME_MAX (16 * KIB)
#define DETAILS_MAX (64 * MIB) /* of one record with lines or unwinding rules */

enum jit_record_type {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_CLOSE,
	JIT_CODE_UNWINDING_INFO,
};

struct jitdump_reader {
	struct jitdump *dump;
	const struct code_file *file;
	struct idmap function_by_address; /* to its number plus one */
	struct idmap lines_by_address;	  /* to the offset of a record that awaits its load */
	u64 unwinding_at;		  /* the offset of an unwinding record that awaits it */
	bool out_of_memory;
	u64 block_at;
	size_t block_size;
	u8 block[32 * KIB];
};

bool is_jitdump_name(struct span path)
{
	struct span pid;

	return span_split_last(&path, '/', &pid) && span_take_prefix(&pid, "jit-") &&
	       span_strip_suffix(&pid, ".dump") && pid.size &&
	       strspn((const char *)pid.data, "0123456789") == pid.size;
}

/* A cursor over at least the fixed part of the record at `offset`, unless the file ends. */
static struct cursor peek(struct jitdump_reader *reader, u64 offset)
{
	if (offset + FIXED_SIZE_MAX > reader->block_at + reader->block_size) {
		reader->block_at = offset;
		reader->block_size =
			code_file_read(reader->file, offset, reader->block, sizeof(reader->block));
	}

	size_t into = offset - reader->block_at;

	return cursor_over(reader->block + into, reader->block_size - into, reader->dump->swap);
}

static void remember(struct jitdump_reader *reader, struct idmap *map, u64 address, u64 value)
{
	reader->out_of_memory |= !idmap_put(map, address, (void *)(uintptr_t)value);
}

static void place(struct jitdump_reader *reader, struct jit_placement placement)
{
	remember(reader, &reader->function_by_address, placement.address, placement.function + 1);
	reader->out_of_memory |= !vec_push(&reader->dump->placements, placement);
}

static bool read_load(struct jitdump_reader *reader, struct cursor *c, u64 offset, u32 record_size,
		      u64 time)
{
	struct jit_placement placement = { .time = time, .pid = cursor_u32(c) };
	struct jit_function function = { .load_at = offset, .unwinding_at = reader->unwinding_at };

	cursor_take(c, sizeof(u32) + sizeof(u64)); /* the thread, and the address again */
	placement.address = cursor_u64(c);
	function.size = cursor_u64(c);
	if (record_size <= LOAD_FIXED_SIZE || function.size >= record_size - LOAD_FIXED_SIZE)
		return false;
	function.lines_at = (uintptr_t)idmap_remove(&reader->lines_by_address, placement.address);
	reader->unwinding_at = 0;
	placement.function = (u32)reader->dump->functions.count;
	if (vec_push(&reader->dump->functions, function))
		place(reader, placement);
	else
		reader->out_of_memory = true;
	return true;
}

static void read_move(struct jitdump_reader *reader, struct cursor *c, u64 time)
{
	struct jit_placement placement = { .time = time, .pid = cursor_u32(c) };

	cursor_take(c, sizeof(u32) + sizeof(u64)); /* the thread, and the new address again */

	uintptr_t number = (uintptr_t)idmap_get(&reader->function_by_address, cursor_u64(c));

	placement.address = cursor_u64(c);
	placement.function = (u32)number - 1;
	if (number && !c->overran)
		place(reader, placement);
}

/* Returns the record's size, or zero with the problem set. */
static u32 read_record(struct jitdump_reader *reader, u64 offset)
{
	struct jitdump *dump = reader->dump;
	struct cursor c = peek(reader, offset);
	u32 type = cursor_u32(&c), size = cursor_u32(&c);
	u64 time = cursor_u64(&c);
	bool is_cut = c.overran || size > reader->file->size - offset;
	bool is_sound = !is_cut && size >= JIT_HEADER_SIZE;

	c = cursor_over(c.next, is_sound ? MIN(cursor_left(&c), size - JIT_HEADER_SIZE) : 0,
			c.swap);
	if (is_sound && type == JIT_CODE_LOAD)
		is_sound = read_load(reader, &c, offset, size, time);
	else if (is_sound && type == JIT_CODE_MOVE)
		read_move(reader, &c, time);
	else if (is_sound && type == JIT_CODE_DEBUG_INFO)
		remember(reader, &reader->lines_by_address, cursor_u64(&c), offset);
	else if (type == JIT_CODE_UNWINDING_INFO)
		reader->unwinding_at = offset;
	if (is_sound && !c.overran)
		return size;
	snprintf(dump->problem, sizeof(dump->problem),
		 "the record at offset %#" PRIx64 " is %s, so later code has no names", offset,
		 is_cut ? "cut short" : "damaged");
	return 0;
}

/* Returns the offset of the first record, or zero. */
static u32 read_file_header(struct jitdump_reader *reader)
{
	struct jitdump *dump = reader->dump;
	struct cursor c = peek(reader, 0);
	u32 magic = cursor_u32(&c);

	c.swap = dump->swap = magic == __builtin_bswap32(JITDUMP_MAGIC);
	cursor_u32(&c); /* the version */

	u32 size = cursor_u32(&c);

	cursor_u32(&c); /* the ELF machine */
	dump->line_bias = cursor_u32(&c) == V8_PADDING ? V8_LINE_BIAS : 0;
	dump->pid = cursor_u32(&c);
	cursor_u64(&c); /* the time */
	dump->times_are_tsc = cursor_u64(&c) & JITDUMP_TIMES_ARE_TSC;
	if ((magic == JITDUMP_MAGIC || dump->swap) && !c.overran && size >= FILE_HEADER_SIZE)
		return size;
	snprintf(dump->problem, sizeof(dump->problem), "the file has no jitdump header");
	return 0;
}

static int compare_times(const void *left, const void *right)
{
	const struct jit_placement *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->function, b->function) ?:
						COMPARE(a->address, b->address);
}

bool jitdump_read(struct jitdump *dump, const struct code_file *file)
{
	struct jitdump_reader reader = { .dump = dump, .file = file };

	for (u64 size = read_file_header(&reader), offset = size;
	     size && offset < file->size && !reader.out_of_memory; offset += size)
		size = read_record(&reader, offset);
	/* Threads take the time before they take their turn to write. */
	vec_sort(&dump->placements, compare_times);
	idmap_free(&reader.function_by_address);
	idmap_free(&reader.lines_by_address);
	return !reader.out_of_memory;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct jit_placement *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static bool drop_times(struct jitdump *dump)
{
	struct jit_placement *all = dump->placements.items;
	size_t count = dump->placements.count, kept = 0;
	u64 covered_until = 0;

	vec_sort(&dump->placements, compare_addresses);
	for (size_t i = 0; i < count; i++) {
		u64 end = all[i].address + dump->functions.items[all[i].function].size;

		all[i].time = 0;
		if (all[i].address >= covered_until &&
		    (i + 1 == count || end <= all[i + 1].address))
			all[kept++] = all[i];
		covered_until = MAX(covered_until, end);
	}
	dump->placements.count = kept;
	return kept == count;
}

bool jitdump_convert_times(struct jitdump *dump, const struct recording_clock *clock)
{
	if (!dump->times_are_tsc)
		return clock->is_monotonic || drop_times(dump);
	if (!clock->tsc_mult || clock->tsc_shift >= 64)
		return drop_times(dump);
	vec_for_each(placement, &dump->placements) {
		unsigned __int128 scaled = (unsigned __int128)placement->time * clock->tsc_mult;

		placement->time = clock->tsc_zero + (u64)(scaled >> clock->tsc_shift);
	}
	return true;
}

struct jit_record_body {
	VEC(u8) bytes;
	struct cursor c; /* empty if the record is absent or unreadable */
};

/* Up to `limit` bytes of what follows a record's header. False if memory ran out. */
static bool read_body(struct jit_record_body *body, const struct code_file *file, bool swap,
		      u64 offset, size_t limit)
{
	u8 header[JIT_HEADER_SIZE];

	body->c = cursor_over(NULL, 0, swap);
	if (!offset || code_file_read(file, offset, header, sizeof(header)) != sizeof(header))
		return true;

	size_t size = MIN(load_u32(header + sizeof(u32), swap) - JIT_HEADER_SIZE, limit);

	if (!vec_reserve(&body->bytes, size + 1))
		return false;
	size = code_file_read(file, offset + sizeof(header), body->bytes.items, size);
	body->c = cursor_over(body->bytes.items, size, swap);
	return true;
}

static bool take_name(struct jit_details *details, const struct jit_function *function,
		      struct cursor *c)
{
	cursor_take(c, LOAD_FIXED_SIZE - JIT_HEADER_SIZE);

	struct span name = span_of_string(c->next, cursor_left(c));

	if (!vec_reserve(&details->name, name.size + 1))
		return false;
	memcpy(details->name.items, name.data, name.size);
	details->name.items[name.size] = '\0';
	details->name.count = name.size;
	if (name.size < cursor_left(c))
		details->code_at = function->load_at + LOAD_FIXED_SIZE + name.size + 1;
	return true;
}

static int compare_lines(const void *left, const void *right)
{
	const struct jit_line *a = left, *b = right;

	return COMPARE(a->position, b->position) ?: COMPARE(a->file, b->file);
}

static bool take_lines(struct jit_details *details, u64 code_size, u32 bias, struct cursor *c)
{
	static const char same_file[] = "\xff";
	u64 start = cursor_u64(c) + bias, count = cursor_u64(c);
	bool is_sorted = true;
	u32 file = 0;

	for (u64 i = 0; i < count; i++) {
		struct jit_line line = { .position = cursor_u64(c) - start };

		line.line = cursor_u32(c);
		cursor_u32(c); /* the discriminator */

		const char *name = cursor_string(c);
		size_t size = strlen(name) + 1;

		if (c->overran)
			break;
		/* Node 20 writes stray bytes for file names, after which nothing lines up. */
		if (line.position > code_size + LINE_SLACK) {
			details->lines.count = 0;
			break;
		}
		if (!i || (strcmp(name, same_file) != 0 &&
			   strcmp(name, details->files.items + file) != 0)) {
			if (!vec_reserve(&details->files, size))
				return false;
			file = (u32)details->files.count;
			memcpy(details->files.items + file, name, size);
			details->files.count += size;
		}
		line.file = file;
		is_sorted &= !i || vec_last(&details->lines)->position <= line.position;
		if (!vec_push(&details->lines, line))
			return false;
	}
	if (!is_sorted)
		vec_sort(&details->lines, compare_lines);
	return true;
}

/* .eh_frame comes before .eh_frame_hdr, though perf's specification says otherwise. */
static bool take_eh_frame(struct jit_details *details, struct cursor *c)
{
	u64 size = cursor_u64(c), header_size = cursor_u64(c);

	cursor_u64(c); /* how much of it is in memory */

	struct span rules = cursor_span(c, size > header_size ? size - header_size : 0);

	if (!vec_reserve(&details->eh_frame, rules.size))
		return false;
	if (rules.size)
		memcpy(details->eh_frame.items, rules.data, rules.size);
	details->eh_frame.count = rules.size;
	return true;
}

bool jit_details_read(struct jit_details *details, const struct jitdump *dump,
		      const struct jit_function *function, const struct code_file *file)
{
	struct jit_record_body body = { 0 };
	bool has_memory = read_body(&body, file, dump->swap, function->load_at, JIT_NAME_MAX) &&
			  take_name(details, function, &body.c) &&
			  read_body(&body, file, dump->swap, function->lines_at, DETAILS_MAX) &&
			  take_lines(details, function->size, dump->line_bias, &body.c) &&
			  read_body(&body, file, dump->swap, function->unwinding_at, DETAILS_MAX) &&
			  take_eh_frame(details, &body.c);

	vec_free(&body.bytes);
	return has_memory;
}

const struct jit_line *jit_details_line(const struct jit_details *details, u64 position)
{
	size_t low = 0;

	for (size_t high = details->lines.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (details->lines.items[middle].position <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &details->lines.items[low - 1] : NULL;
}

void jitdump_free(struct jitdump *dump)
{
	vec_free(&dump->functions);
	vec_free(&dump->placements);
}

void jit_details_free(struct jit_details *details)
{
	vec_free(&details->name);
	vec_free(&details->lines);
	vec_free(&details->files);
	vec_free(&details->eh_frame);
}
