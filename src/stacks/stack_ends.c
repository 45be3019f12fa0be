// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/stack_ends.h"

#include <inttypes.h>

#include "base/escape.h"
#include "symbols/binary_elf.h"

#define BINARIES_NAMED 3
#define DUMP_SIZE_MAX 65528 /* the kernel's limit */

struct binary_ends {
	const struct binary *binary; /* NULL for addresses in no mapping */
	u64 counts[STACK_END_KINDS];
};

void stack_ends_free(struct stack_ends *ends)
{
	idmap_free(&ends->by_binary);
	arena_free(&ends->arena);
}

static struct binary_ends *ends_in(struct stack_ends *ends, const struct binary *binary)
{
	struct binary_ends *found = idmap_get(&ends->by_binary, (uintptr_t)binary);

	if (found)
		return found;
	found = arena_alloc(&ends->arena, sizeof(*found));
	if (!found || !idmap_put(&ends->by_binary, (uintptr_t)binary, found))
		return NULL;
	found->binary = binary;
	return found;
}

bool stack_ends_count(struct stack_ends *ends, enum stack_end end, const struct binary *binary)
{
	if (end == STACK_END_NO_CFI && binary && binary_is_jit(binary)) {
		ends->in_jit++;
		return true;
	}
	ends->counts[end]++;
	if (end != STACK_END_NO_BINARY && end != STACK_END_NO_CFI)
		return true;

	struct binary_ends *in_binary = ends_in(ends, binary);

	if (in_binary)
		in_binary->counts[end]++;
	return in_binary;
}

bool stack_ends_merge(struct stack_ends *total, const struct stack_ends *part)
{
	for (size_t end = 0; end < STACK_END_KINDS; end++)
		total->counts[end] += part->counts[end];
	total->in_jit += part->in_jit;
	total->full_dumps += part->full_dumps;
	total->dump_size = MAX(total->dump_size, part->dump_size);
	idmap_for_each(slot, &part->by_binary) {
		const struct binary_ends *from = slot->value;
		struct binary_ends *to = ends_in(total, from->binary);

		if (!to)
			return false;
		for (size_t end = 0; end < STACK_END_KINDS; end++)
			to->counts[end] += from->counts[end];
	}
	return true;
}

static const char *name_of(const struct binary_ends *ends)
{
	return ends->binary ? binary_name(ends->binary) : "[unknown]";
}

static bool ranks_before(const struct binary_ends *a, const struct binary_ends *b,
			 enum stack_end end)
{
	if (a->counts[end] != b->counts[end])
		return a->counts[end] > b->counts[end];
	return strcmp(name_of(a), name_of(b)) < 0;
}

/* "libc.so.6 (12), app (3) and others", heaviest first. */
static void list_binaries(const struct stack_ends *ends, enum stack_end end, struct buf *out)
{
	const struct binary_ends *previous = NULL;
	u64 left = ends->counts[end];

	for (size_t named = 0; left && named < BINARIES_NAMED; named++) {
		const struct binary_ends *best = NULL;

		idmap_for_each(slot, &ends->by_binary)
			if ((!previous || ranks_before(previous, slot->value, end)) &&
			    (!best || ranks_before(slot->value, best, end)))
				best = slot->value;
		if (!best || !best->counts[end])
			break;
		buf_puts(out, named ? ", " : "");
		buf_text_string(out, name_of(best));
		buf_printf(out, " (%" PRIu64 ")", best->counts[end]);
		left -= best->counts[end];
		previous = best;
	}
	buf_puts(out, left ? " and others" : "");
}

static void describe_dumps(const struct stack_ends *ends, struct buf *out)
{
	u64 partial = ends->counts[STACK_END_DUMP] - ends->full_dumps;

	if (ends->full_dumps) {
		buf_printf(out, "  %" PRIu64 " ran past the stack dump of %" PRIu64 " bytes",
			   ends->full_dumps, ends->dump_size);
		if (ends->dump_size < DUMP_SIZE_MAX)
			buf_printf(out, ": record with --call-graph dwarf,%" PRIu64 "\n",
				   MIN(4 * ends->dump_size, DUMP_SIZE_MAX));
		else
			buf_puts(out, ", the largest there is: record with frame pointers\n");
	}
	if (partial)
		buf_printf(out,
			   "  %" PRIu64 " ran into stack that the kernel could not copy;"
			   " a larger dump will not help\n",
			   partial);
}

void stack_ends_describe(const struct stack_ends *ends, struct buf *out)
{
	const u64 *counts = ends->counts;
	u64 early = counts[STACK_END_DUMP] + counts[STACK_END_NO_BINARY] +
		    counts[STACK_END_NO_CFI] + counts[STACK_END_NO_UNWINDER] + ends->in_jit;

	if (!early)
		return;
	buf_printf(out, "%" PRIu64 " of %" PRIu64 " unwound stacks end early:\n", early,
		   early + counts[STACK_WHOLE]);
	describe_dumps(ends, out);
	if (counts[STACK_END_NO_UNWINDER])
		buf_printf(out,
			   "  %" PRIu64 " without the registers of x86-64, i386 or arm64;"
			   " record with frame pointers (-g)\n",
			   counts[STACK_END_NO_UNWINDER]);
	if (ends->in_jit)
		buf_printf(out,
			   "  %" PRIu64 " in JIT code without a frame pointer;"
			   " a JVM keeps it with -XX:+PreserveFramePointer\n",
			   ends->in_jit);
	if (counts[STACK_END_NO_BINARY]) {
		buf_printf(out, "  %" PRIu64 " in a missing binary: ", counts[STACK_END_NO_BINARY]);
		list_binaries(ends, STACK_END_NO_BINARY, out);
		buf_puts(out, "; supply it with --symfs or DEBUGINFOD_URLS\n");
	}
	if (counts[STACK_END_NO_CFI]) {
		buf_printf(out, "  %" PRIu64 " in code without call frame information: ",
			   counts[STACK_END_NO_CFI]);
		list_binaries(ends, STACK_END_NO_CFI, out);
		buf_puts(out, "; install its debug file, or build with"
			      " -fasynchronous-unwind-tables\n");
	}
}
