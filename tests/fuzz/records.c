// SPDX-License-Identifier: GPL-2.0-only
/* Containers, zstd framing and records, through every formatter. */
#include <zstd.h>

#include "data/record.h"
#include "data/wire.h"
#include "harness.h"

#define SYMBOLS                                         \
	" --symfs testdata/symbols --kallsyms @nothing" \
	" --probes testdata/synthetic/flow-stub/tracefs"
#define ALL_FIELDS                                                                     \
	" -F +pid,+cpu,+addr,+data_src,+weight,+ins_lat,+cgroup,+symoff,+iregs,+uregs" \
	",+brstack,+brstacksym,+phys_addr,+data_page_size,+code_page_size"
#define SIDE_BAND                                                                        \
	" --show-task-events --show-mmap-events --show-switch-events --show-lost-events" \
	" --show-namespace-events --show-cgroup-events --show-bpf-events"                \
	" --show-text-poke-events --show-round-events"

static const char *const commands[] = {
	"dump",
	"dump --format jsonl",
	"dump --format csv --hex",
	"dump --time 10%-90% --cpu 0-1 --event *",
	"info",
	"info --format jsonl",
	"info --format csv",
	"script" SYMBOLS SIDE_BAND,
	"script" SYMBOLS ALL_FIELDS,
	"script --format jsonl --fetch $stack1:s32" SYMBOLS SIDE_BAND,
	"script --format csv" SYMBOLS SIDE_BAND,
	"script" SYMBOLS " --slice 2/3",
	"calls" SYMBOLS,
	"calls --histogram --format jsonl" SYMBOLS,
	"export" SYMBOLS,
	"export --to folded" SYMBOLS,
	"script --header -I --deltatime -F +misc,+tod" SYMBOLS SIDE_BAND,
	"script -F +dsoff,+brstackoff,+brstackinsnlen,+bpf-output" SYMBOLS,
	"evlist -v --trace-fields",
	"evlist -g",
	"buildid-list",
};

enum delivery {
	AS_STREAM = 1 << 0,
	COMPRESSED = 1 << 1,
	WITH_SIZE = 1 << 2, /* in COMPRESSED2 records */
};

/* The header of a little-endian pipe, and the records before the kernel's first. */
static size_t prelude_size(struct span pipe)
{
	size_t at = PIPE_HEADER_SIZE;

	while (at + RECORD_HEADER_SIZE <= pipe.size && pipe.data[at] >= PTD_RECORD_ATTR &&
	       load_u16(pipe.data + at + 6, HOST_IS_BIG_ENDIAN))
		at += load_u16(pipe.data + at + 6, HOST_IS_BIG_ENDIAN);
	return MIN(at, pipe.size);
}

static void append_word(struct buf *out, u64 word)
{
	u8 bytes[sizeof(word)];

	store_u64(bytes, word, HOST_IS_BIG_ENDIAN);
	buf_append(out, bytes, sizeof(bytes));
}

/* Mutating zstd's output seldom changes just a record in it, so compress after mutating. */
static void compress_records(struct span pipe, bool with_size, size_t step, struct buf *out)
{
	size_t prelude = prelude_size(pipe), room = ZSTD_compressBound(pipe.size);
	u8 *packed = malloc(room);
	size_t size = ZSTD_compress(packed, room, pipe.data + prelude, pipe.size - prelude, 1);
	u64 type = with_size ? PTD_RECORD_COMPRESSED2 : PTD_RECORD_COMPRESSED;

	buf_append(out, pipe.data, prelude);
	for (size_t at = 0; at < size; at += step) {
		size_t piece = MIN(step, size - at), padding = with_size ? -piece % 8 : 0;

		append_word(out, type | (u64)((with_size ? 16 : 8) + piece + padding) << 48);
		if (with_size)
			append_word(out, piece);
		buf_append(out, packed + at, piece);
		buf_append(out, (u8[8]){ 0 }, padding);
	}
	free(packed);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const char *command = choose(&in, commands);
	u8 delivery = cursor_u8(&in);
	struct span recording = cursor_rest(&in);
	struct buf packed = { 0 };

	if (delivery & COMPRESSED && recording.size) {
		compress_records(recording, delivery & WITH_SIZE, 1 + delivery * 8, &packed);
		recording = buf_span(&packed);
	}
	put_file("nothing", (struct span){ 0 });
	if (delivery & AS_STREAM)
		put_stream(recording);
	else
		put_file("in", recording);
	run_listing(command, delivery & AS_STREAM ? "-" : "@in");
	buf_free(&packed);
	return 0;
}
