// SPDX-License-Identifier: GPL-2.0-only
#include "output/branch_code_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "event/code.h"
#include "event/instruction.h"

/* As in perf, a longer run without a taken branch is put down to a branch that was missed. */
#define BLOCK_SIZE_MAX (16 * KIB)

/* How far to go on from the last target if the sampled address lies before it. */
#define OVERRUN_SIZE 128

#define INSTRUCTION_WIDTH 30

struct code_listing {
	const struct ptd_event *event;
	bool with_lengths;
	const struct symbol *symbol; /* of the last line */
	u64 cycles;		     /* so far */
	struct buf *out;

	/* The block that is being listed. */
	u64 start;
	size_t size;
	unsigned int mode; /* of user code; zero until it is known */
	u8 code[BLOCK_SIZE_MAX];
};

static bool in_one_space(u64 a, u64 b)
{
	return !((a ^ b) >> 63);
}

/* Loads the instructions from `first` through the one at `last`. False if there is no such code. */
static bool load_block(struct code_listing *listing, u64 first, u64 last)
{
	listing->start = first;
	listing->size = 0;
	if (first && !(first >> 63) && !listing->mode)
		listing->mode = event_code_mode(listing->event, first);
	if (first && last && in_one_space(first, last) &&
	    last - first < BLOCK_SIZE_MAX - INSTRUCTION_SIZE_MAX)
		listing->size = event_read_code(listing->event, first, listing->code,
						last - first + INSTRUCTION_SIZE_MAX);
	return listing->size;
}

static void symbol_line(struct code_listing *listing, u64 address)
{
	const struct location location = event_locate(listing->event, address, SPACE_EITHER);

	if (!location.symbol || location.symbol == listing->symbol)
		return;
	listing->symbol = location.symbol;
	buf_putc(listing->out, '\t');
	buf_escape_text(listing->out, location.symbol->name, location.symbol->length);
	if (location.offset)
		buf_printf(listing->out, "+%" PRIu64, location.offset);
	buf_puts(listing->out, ":\n");
}

/* Starts the line of the instruction at `address`, in the block. Its size is 0 if it is bad. */
static struct instruction start_line(struct code_listing *listing, u64 address, size_t width)
{
	const size_t offset = MIN(address - listing->start, listing->size);
	struct instruction instruction = instruction_decode(
		listing->code + offset, listing->size - offset, address >> 63 ? 64 : listing->mode);
	struct buf *out = listing->out;

	buf_printf(out, "\t%016" PRIx64 "\t", address);

	const size_t start = out->size;

	if (instruction.exit == EXIT_MISSING)
		instruction.size = 0;
	buf_puts(out, instruction.size ? "insn: " : "<bad>");
	for (size_t i = 0; i < instruction.size; i++)
		buf_commit(out, put_literal(put_hex_digits(buf_reserve(out, 2 * DIGITS_MAX),
							   listing->code[offset + i], 2),
					    " "));
	buf_fill(out, ' ', width - MIN(out->size - start, width));
	if (listing->with_lengths)
		buf_printf(out, "\tilen: %u", instruction.size);
	return instruction;
}

static struct instruction plain_line(struct code_listing *listing, u64 address)
{
	struct instruction instruction = start_line(listing, address, 0);

	buf_putc(listing->out, '\n');
	return instruction;
}

/* `instructions` are those of the block that the branch ends, or 0 if that is not known. */
static void branch_line(struct code_listing *listing, const struct branch *branch,
			unsigned int instructions)
{
	struct buf *out = listing->out;

	symbol_line(listing, branch->from);
	start_line(listing, branch->from, INSTRUCTION_WIDTH);
	buf_printf(out, "\t#%s%s%s%s", branch->predicted ? " PRED" : "",
		   branch->mispredicted ? " MISPRED" : "", branch->in_transaction ? " INTX" : "",
		   branch->aborted ? " ABORT" : "");
	listing->cycles += branch->cycles;
	if (branch->cycles)
		buf_printf(out, " %u cycles [%" PRIu64 "]", (u32)branch->cycles, listing->cycles);
	if (branch->cycles && instructions)
		buf_printf(out, " %.2f IPC", (double)((float)instructions / (float)branch->cycles));
	buf_putc(out, '\n');
}

/* From `address`, the target of one branch, through the next. */
static void list_block(struct code_listing *listing, u64 address, const struct branch *branch)
{
	unsigned int instructions = 1;

	if (!load_block(listing, address, branch->from))
		return;
	for (size_t size = 1; size && address < branch->from; address += size, instructions++) {
		symbol_line(listing, address);
		size = plain_line(listing, address).size;
	}
	if (address == branch->from)
		branch_line(listing, branch, instructions);
	else
		buf_puts(listing->out, "\tmismatch of LBR data and executable\n");
}

/* From the last target to the sampled address. The branch stack can lag by a branch or two. */
static void list_last_block(struct code_listing *listing, u64 address)
{
	const u64 ip = listing->event->sample.values->ip;
	const u64 last = ip < address ? address + OVERRUN_SIZE : ip;

	symbol_line(listing, address);
	if (!load_block(listing, address, last)) {
		if (load_block(listing, ip, ip))
			plain_line(listing, ip);
		return;
	}
	for (size_t size = 1; size && address <= last; address += size) {
		const struct instruction instruction = plain_line(listing, address);
		const bool leaves = instruction.exit == EXIT_RETURN ||
				    instruction.exit == EXIT_INDIRECT ||
				    instruction.exit == EXIT_DIRECT;

		if (leaves && address != ip) {
			buf_puts(listing->out, "\t... not reaching sample ...\n");
			return;
		}
		size = instruction.size;
	}
}

void branch_code_text(const struct printer *printer, const struct ptd_event *event, u64 columns,
		      struct buf *out)
{
	const struct sample *values = event->sample.values;
	const size_t blocks = printer->options->columns.max_blocks;
	size_t left = blocks ? MIN(values->branches.count, blocks + 1) : values->branches.count;
	struct code_listing listing = {
		.event = event,
		.with_lengths = columns & COLUMN_BRSTACKINSNLEN,
		.out = out,
	};

	if (!left)
		return;
	buf_putc(out, '\n');

	struct branch branch = sample_branch(values, --left);

	if (load_block(&listing, branch.from, branch.from))
		branch_line(&listing, &branch, 0);
	while (left) {
		const u64 target = branch.to;

		branch = sample_branch(values, --left);
		/*
		 * With only user code recorded, the way into the kernel is missing, but not the way
		 * out.
		 */
		if (target && branch.from && !in_one_space(target, branch.from) && left)
			branch = sample_branch(values, --left);
		list_block(&listing, target, &branch);
	}
	if (branch.from != values->ip && !branch.aborted)
		list_last_block(&listing, branch.to);
}
