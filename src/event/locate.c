// SPDX-License-Identifier: GPL-2.0-only
#include "event/locate.h"

const struct mapping *event_mapping(const struct ptd_event *event, u64 address,
				    enum address_space space)
{
	if (space == SPACE_FOREIGN)
		return NULL;

	const struct mapping *mapping =
		context_find(event->context, address, space == SPACE_KERNEL).mapping;

	if (!mapping && space == SPACE_EITHER && address >> 63)
		return context_find(event->context, address, true).mapping;
	return mapping;
}

const struct symbol *range_find_symbol(struct mapped_range *range, u64 position)
{
	range->has_searched = true;
	if (!range->mapping)
		return NULL;
	range->symbols = symbol_table_area(binary_symbol_table(range->mapping->binary), position);
	return binary_find_symbol(range->mapping->binary, position).symbol;
}

struct location event_locate(const struct ptd_event *event, u64 address, enum address_space space)
{
	return location_of(frame_locate(event, (struct frame){ address, space }));
}

struct location event_locate_kernel(const struct ptd_event *event, u64 address)
{
	const struct location location = event_locate(event, address, SPACE_KERNEL);

	if (location.mapping)
		return location;

	const struct symbol *symbol =
		binary_find_symbol(binaries_kernel(event->scratch->binaries), address).symbol;

	return (struct location){ NULL, symbol, symbol ? address - symbol->start : 0 };
}

static const char *find_kernel_symbol(void *ctx, u64 address, u64 *offset)
{
	struct location location = event_locate_kernel(ctx, address);

	*offset = location.offset;
	return location.symbol ? location.symbol->name : NULL;
}

struct symbol_resolver event_kernel_resolver(const struct ptd_event *event)
{
	return (struct symbol_resolver){ find_kernel_symbol, (void *)event };
}
