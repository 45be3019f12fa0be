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

static struct location locate_in(const struct mapping *mapping, u64 address)
{
	if (!mapping)
		return (struct location){ 0 };

	u64 position = address - mapping->bias;
	const struct symbol *symbol = binary_find_symbol(mapping->binary, position).symbol;

	return (struct location){ mapping, symbol, symbol ? position - symbol->start : 0 };
}

struct location event_locate(const struct ptd_event *event, u64 address, enum address_space space)
{
	const struct frame frame = { address, space };
	const bool in_kernel = frame_is_in_kernel(frame);
	const struct maps *maps = frame_maps(event, frame);
	struct event_scratch *scratch = event->scratch;
	struct located *cached =
		&scratch->located[(hash_u64(address) >> 32) % ARRAY_SIZE(scratch->located)];

	if (!maps || event->context->eventual)
		return locate_in(event_mapping(event, address, space), address);
	if (cached->maps != maps || cached->address != address)
		*cached = (struct located){
			maps, address,
			locate_in(context_find(event->context, address, in_kernel).mapping, address)
		};
	return cached->location;
}

struct location event_locate_kernel(const struct ptd_event *event, u64 address)
{
	struct location location = event_locate(event, address, SPACE_KERNEL);

	if (!location.mapping) {
		const struct mapping whole_kernel = { .binary = binaries_kernel(
							      event->scratch->binaries) };

		location = locate_in(&whole_kernel, address);
		location.mapping = NULL;
	}
	return location;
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
