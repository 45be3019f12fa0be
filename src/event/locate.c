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
	bool in_kernel = frame_is_in_kernel((struct frame){ address, space });
	const struct maps *maps = in_kernel ? event->context->kernel : event->context->user;
	struct event_scratch *scratch = event->scratch;
	struct located *cached =
		&scratch->located[(hash_u64(address) >> 32) % ARRAY_SIZE(scratch->located)];

	if (!maps || space == SPACE_FOREIGN || event->context->eventual)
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

static bool uses_lbr_stack(const struct sample_event *sample)
{
	return sample->type && sample->values->branches.count &&
	       sample->type->attr->wire.branch_sample_type & BRANCH_SAMPLE_CALL_STACK;
}

static void follow_marker(struct frame_walk *walk, u64 marker)
{
	if (marker == CONTEXT_USER_DEFERRED) {
		/* What follows is a cookie, and not an address. */
		walk->chain = walk->chain.bytes == walk->sample->deferred.bytes
				      ? (struct words){ 0 }
				      : walk->sample->deferred;
		walk->next = 0;
		walk->space = SPACE_USER;
	} else if (marker == PERF_CONTEXT_USER && uses_lbr_stack(walk->sample)) {
		walk->next = walk->chain.count;
		walk->next_branch = 1;
	} else if (marker == PERF_CONTEXT_USER) {
		walk->space = SPACE_USER;
	} else {
		walk->space = marker == PERF_CONTEXT_KERNEL ? SPACE_KERNEL : SPACE_FOREIGN;
	}
}

/* The LBR holds calls: the target of the newest, and then the source of each. */
static bool next_lbr_frame(struct frame_walk *walk, struct frame *frame)
{
	const struct sample *values = walk->sample->values;
	size_t step = walk->next_branch++ - 1;

	if (step > values->branches.count)
		return false;
	*frame = (struct frame){ step ? sample_branch(values, step - 1).from
				      : sample_branch(values, 0).to,
				 SPACE_USER };
	return true;
}

bool frames_next_slowly(struct frame_walk *walk, struct frame *frame)
{
	const struct sample_event *sample = walk->sample;

	while (walk->next < walk->chain.count) {
		u64 address = word_at(walk->chain, walk->next++, sample->values->swap);

		if (address < PERF_CONTEXT_MAX) {
			*frame = (struct frame){ address, walk->space };
			walk->frames++;
			return true;
		}
		follow_marker(walk, address);
	}
	if (walk->next_branch)
		return next_lbr_frame(walk, frame);

	/* A stack dump is not unwound, but its first frame is known. */
	*frame = (struct frame){ sample->values->ip, space_of_misc(sample->misc) };
	return sample->values->stack.size && !walk->frames++;
}
