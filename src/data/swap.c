// SPDX-License-Identifier: GPL-2.0-only
#include "data/swap.h"

#include "data/layout.h"
#include "data/sample.h"

static struct walk swapping(struct span in, bool swap, u8 *out)
{
	if (in.size)
		memcpy(out, in.data, in.size);
	return (struct walk){ cursor_over(in.data, in.size, swap), .swapped = out };
}

static bool swapped_all(const struct walk *w)
{
	return !w->opaque && !w->in.overran;
}

/* The place in the output of what the walk takes next. */
static u8 *take_output(struct walk *w, u64 count, size_t size)
{
	u8 *out = w->swapped + cursor_offset(&w->in);

	cursor_take_array(&w->in, count, size);
	return out;
}

/* The sample has been parsed, so its counts are known to fit. */
static void swap_words(struct walk *w, u64 count)
{
	for (u8 *word = take_output(w, count, sizeof(u64)); count--; word += sizeof(u64))
		store_u64(word, load_u64(word, true), false);
}

static void swap_branches(struct walk *w, const struct wire_attr *attr, const struct sample *sample)
{
	swap_words(w, attr->branch_sample_type & BRANCH_SAMPLE_HW_INDEX ? 2 : 1);
	for (size_t i = 0; i < sample->branches.count; i++) {
		struct branch branch = sample_branch(sample, i);

		branch_encode(take_output(w, 1, BRANCH_ENTRY_SIZE), &branch, !sample->swap);
	}
	swap_words(w, sample->branch_counters.count);
}

static void swap_part(struct walk *w, const struct sample_part *part, const struct wire_attr *attr,
		      const struct sample *sample)
{
	const void *member = (const char *)sample + part->member;
	const struct sample_regs *regs = member;

	switch ((enum sample_part_kind)part->kind) {
	case PART_WORD:
		swap_words(w, 1);
		break;
	case PART_THREAD:
	case PART_CPU:
		walk_wire_thread(w); /* a pair of u32 */
		break;
	case PART_READ:
		swap_words(w, sample->read.count);
		break;
	case PART_CALLCHAIN:
		swap_words(w, 1 + sample->callchain.count);
		break;
	case PART_RAW:
		cursor_take(&w->in, walk_count(w, sizeof(u32)));
		break;
	case PART_BRANCHES:
		swap_branches(w, attr, sample);
		break;
	case PART_REGS:
		swap_words(w, 1 + regs->values.count + regs->simd.count);
		break;
	case PART_STACK: /* memory stays in the order of the machine that it came from */
		if (cursor_span(&w->in, walk_count(w, sizeof(u64))).size)
			swap_words(w, 1);
		break;
	case PART_AUX:
		cursor_take(&w->in, walk_count(w, sizeof(u64)));
		break;
	}
}

static void swap_sample(struct walk *w, const struct ptd_record *record, struct span *raw)
{
	const struct event_attr *attr = record->attr;
	struct sample sample;

	if (attr && sample_parse(record, &sample)) {
		for (size_t i = 0; i < attr->part_count; i++)
			swap_part(w, &sample_parts[attr->parts[i]], &attr->wire, &sample);
		*raw = sample.raw;
	}
	walk_opaque(w);
}

bool swap_record(const struct ptd_record *record, u8 *out, struct span *raw)
{
	struct walk w = swapping((struct span){ record->bytes, record->size }, record->swap, out);

	*raw = (struct span){ 0 };
	walk_wire_header(&w);
	if (record->type == PTD_RECORD_SAMPLE)
		swap_sample(&w, record, raw);
	else
		walk_record(&w, record);
	/* Without its event, there is no telling where a record's sample id starts. */
	return swapped_all(&w) && (record->attr || !record->unknown_event);
}

bool swap_attr(const struct recording *recording, const struct event_attr *attr, u8 *out)
{
	struct walk w = swapping(attr->raw, recording->swap, out);

	walk_attr(&w);
	return swapped_all(&w);
}

bool swap_feature(const struct recording *recording, unsigned int feature, u8 *out)
{
	struct walk w = swapping(recording->features[feature], recording->swap, out);

	w.cpu_count = recording->cpu_count;
	if (cursor_left(&w.in))
		walk_feature(&w, feature);
	return swapped_all(&w);
}
