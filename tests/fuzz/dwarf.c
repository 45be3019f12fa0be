// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ELF file, and one that it may refer to. Its first bytes are looked up for inlined calls and
 * lines, and unwound from. An input is two bytes that give the first file's size, and the files.
 */
#include <limits.h>
#include <string.h>

#include "harness.h"
#include "stacks/unwind.h"
#include "symbols/dwarf/debug_info.h"

#define POSITIONS 2048
#define LOOKUP_STEP 7
#define UNWIND_STEP 29
#define LOADED_AT 0x10000
#define STACK_AT 0x7000
#define STACK_WORDS 16
#define REGISTERS 33

/* Every name that the seeds know the second file by. */
static const char *const linked_names[] = { "program.dwp", "program.debug", "inlined.dwo",
					    "common.debug" };

static void check_line(struct source_line line)
{
	require(!line.file || strlen(line.file) < PATH_MAX);
}

static void look_up(struct binary *binary, u64 position)
{
	struct source_place place = binary_find_source(binary, position, true);

	check_line(place.line);
	for (const struct inlined_call *call = place.inlined; call; call = call->outer) {
		check_line(call->site);
		require(!call->function || strlen(call->function->name) == call->function->length);
	}
}

/* The stack holds addresses of code and of itself, so that frames lead on to others. */
static void unwind_from(struct unwinder *unwinder, const struct context *context, u64 position)
{
	enum arch arch = position % 3 ? ARCH_X86 : ARCH_ARM64;
	u64 registers[REGISTERS], stack[STACK_WORDS];
	struct sample sample = {
		.user_regs = { .abi = position % 3 == 1 ? REGS_ABI_32 : REGS_ABI_64,
			       .mask = BIT(REGISTERS) - 1,
			       .values = { (const u8 *)registers, REGISTERS } },
		.stack = { (const u8 *)stack, sizeof(stack) },
	};

	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] =
			i % 2 ? LOADED_AT + (position + 37 * i) % POSITIONS : STACK_AT + 8 * i + 16;
	for (size_t i = 0; i < REGISTERS; i++)
		registers[i] = STACK_AT;
	registers[30] = stack[1];
	registers[arch == ARCH_X86 ? 8 : 32] = LOADED_AT + position;
	require(unwind_sample(unwinder, context, arch, &sample, position % 7 == 0));
	require(unwinder->chain.count <= 2 * (2 * STACK_WORDS + 2));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size, HOST_IS_BIG_ENDIAN);
	size_t first_size = cursor_u16(&in);

	put_file("program", cursor_span(&in, MIN(first_size, cursor_left(&in))));

	struct span linked = cursor_rest(&in);

	for (size_t i = 0; i < ARRAY_SIZE(linked_names); i++)
		put_file(linked_names[i], linked);

	struct binaries *set =
		binaries_new(&(struct binaries_options){ .symfs = getenv("TMPDIR") });
	struct mapped_file file = { .name = { (const u8 *)"/program", strlen("/program") },
				    .executable = true };
	struct mapping mapping = { .start = LOADED_AT,
				   .end = LOADED_AT + POSITIONS,
				   .bias = LOADED_AT,
				   .binary = binaries_get(set, &file) };
	struct arena arena = { 0 };
	struct context context = { 0 };
	struct unwinder unwinder = { 0 };

	require(maps_add(&context.user, &mapping, &arena));
	for (u64 position = 0; position < POSITIONS; position += LOOKUP_STEP)
		look_up(mapping.binary, position);
	for (u64 position = size % UNWIND_STEP; position < POSITIONS; position += UNWIND_STEP)
		unwind_from(&unwinder, &context, position);
	unwinder_free(&unwinder);
	arena_free(&arena);
	binaries_free(set);
	return 0;
}
