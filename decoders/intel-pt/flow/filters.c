// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/filters.h"

#include <stdlib.h>

#include "intel-pt/flow/engine.h"

/* As in "filter 0x115/0x30@/usr/bin/app". */
static bool parse_range(struct address_filter *range, char *text)
{
	text += strspn(text, " ");

	const size_t word = strcspn(text, " ");
	const struct span action = { (const u8 *)text, word };

	range->stops = span_equals(action, "stop") || span_equals(action, "tracestop");
	if (!range->stops && !span_equals(action, "filter") && !span_equals(action, "start"))
		return false;
	range->start = strtoull(text + word, &text, 0);
	range->size = *text == '/' ? strtoull(text + 1, &text, 0) : 0;
	range->file = *text == '@' ? text + 1 : NULL;
	return range->size && (range->file || !*text);
}

bool address_filters_parse(struct address_filters *filters, struct span text)
{
	*filters = (struct address_filters){ 0 };
	if (!text.size)
		return true;

	char *rest = filters->text = strndup((const char *)text.data, text.size);

	while (rest) {
		if (filters->count == ADDRESS_FILTERS_MAX ||
		    !parse_range(&filters->ranges[filters->count++], strsep(&rest, ","))) {
			filters->count = 0;
			break;
		}
	}
	return filters->text;
}

void address_filters_free(struct address_filters *filters)
{
	free(filters->text);
}

/* A bit for each range that is in the same file as `ip`; and one for each that holds it. */
struct range_matches {
	u32 in_file;
	u32 holding;
};

static struct range_matches ranges_at(struct flow *flow, u64 ip)
{
	const struct address_filters *filters = &flow->options->blocks->filters;
	const struct region *region = blocks_region(flow->blocks, ip);
	struct range_matches matches = { region->image ? region->image->filters : 0, 0 };

	for (unsigned int i = 0; i < filters->count; i++) {
		const struct address_filter *range = &filters->ranges[i];

		if (!range->file && ip >> 63)
			matches.in_file |= 1U << i;
		if ((range->file ? ip - region->bias : ip) - range->start < range->size)
			matches.holding |= matches.in_file & 1U << i;
	}
	return matches;
}

/*
 * Where no range is in the source's file, the filter's path must have named it in some other way.
 */
static bool ends_the_trace(struct flow *flow, u64 from, u64 to)
{
	const struct address_filters *filters = &flow->options->blocks->filters;
	const u32 holding = ranges_at(flow, to).holding;
	u32 stops = 0;

	for (unsigned int i = 0; i < filters->count; i++)
		stops |= (u32)filters->ranges[i].stops << i;
	return holding & stops || (!holding && ranges_at(flow, from).in_file & ~stops);
}

bool flow_leaves_filter(struct flow *flow, const struct code_block *block, u64 ip, u64 *to)
{
	const bool is_conditional = block->exit == EXIT_CONDITIONAL;
	const u64 target = block_successor(block, ip, true),
		  next = block_successor(block, ip, false);

	if (!is_conditional && block->exit != EXIT_DIRECT)
		return false;
	if (*to || !flow->options->blocks->filters.count)
		return *to == target || (is_conditional && *to == next);

	const bool by_target = ends_the_trace(flow, ip, target);
	const bool by_next = is_conditional && ends_the_trace(flow, ip, next);

	if (by_target != by_next)
		*to = by_target ? target : next;
	return by_target || by_next;
}
