// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/deferred.h"

/* A sample is in a buffer, or has been withdrawn into `copy`. */
struct waiter {
	struct source_buffer *buffer;
	size_t index;
	struct entry copy;
	struct entry_extra extra;
	u8 *bytes;
	u64 cookie;
};

struct waiters {
	VEC(struct waiter) samples;
	size_t withdrawn; /* the first so many */
};

static s32 entry_tid(const struct entry *entry)
{
	return entry->context.task->tid;
}

bool deferred_wait(struct record_source *records)
{
	struct source_buffer *buffer = records->filling;
	const struct entry *entry = vec_last(&buffer->entries);
	struct sample sample;

	sample_parse(&entry->record, &sample);

	struct words chain = sample.callchain;

	if (chain.count < 2 ||
	    word_at(chain, chain.count - 2, sample.swap) != CONTEXT_USER_DEFERRED)
		return true;

	struct waiters *waiters = idmap_get(&records->waiting, (u32)entry_tid(entry));

	if (!waiters) {
		waiters = calloc(1, sizeof(*waiters));
		if (!waiters || !idmap_put(&records->waiting, (u32)entry_tid(entry), waiters)) {
			free(waiters);
			return false;
		}
	}
	buffer->unresolved++;
	return vec_push(&waiters->samples,
			(struct waiter){ buffer, buffer->entries.count - 1,
					 .cookie = word_at(chain, chain.count - 1, sample.swap) });
}

static struct entry *reinstate(struct record_source *records, const struct waiter *waiter)
{
	struct entry *entry = record_source_append(records, &waiter->copy.record);
	struct entry_extra *extra = entry ? entry_extra(records->filling, entry) : NULL;

	if (!extra)
		return NULL;
	*extra = waiter->extra;
	entry->context = waiter->copy.context;
	entry->type = waiter->copy.type;
	return entry;
}

static bool release_waiter(struct record_source *records, const struct waiter *waiter, u64 cookie,
			   struct words chain)
{
	struct entry *entry = waiter->buffer ? &waiter->buffer->entries.items[waiter->index]
					     : reinstate(records, waiter);
	struct source_buffer *buffer = waiter->buffer ? waiter->buffer : records->filling;

	if (waiter->buffer)
		buffer->unresolved--;
	if (!entry || waiter->cookie != cookie || !chain.count)
		return entry;

	struct entry_extra *extra = entry_extra(buffer, entry);
	const char *copy = arena_copy(&buffer->extras, chain.bytes, chain.count * sizeof(u64));

	if (!extra || !copy)
		return false;
	extra->deferred = (struct words){ (const u8 *)copy, chain.count };
	return true;
}

static void free_waiters(struct waiters *waiters)
{
	vec_for_each(waiter, &waiters->samples)
		free(waiter->bytes);
	vec_free(&waiters->samples);
	free(waiters);
}

static bool release_all(struct record_source *records, const struct waiters *waiters, u64 cookie,
			struct words chain)
{
	vec_for_each(waiter, &waiters->samples)
		if (!release_waiter(records, waiter, cookie, chain))
			return false;
	return true;
}

bool deferred_resolve(struct record_source *records, const struct ptd_record *record)
{
	struct waiters *waiters =
		idmap_remove(&records->waiting, (u32)record_sample_id(record).tid);
	const struct words chain = { record_rest(record, deferred).next,
				     record_get(record, deferred, nr) };

	if (!waiters)
		return true;

	bool has_memory =
		release_all(records, waiters, record_get(record, deferred, cookie), chain);

	free_waiters(waiters);
	return has_memory;
}

static bool withdraw(struct waiter *waiter)
{
	struct entry *entry = &waiter->buffer->entries.items[waiter->index];
	struct entry_extra *extra = entry_extra(waiter->buffer, entry);

	waiter->bytes = malloc(entry->record.size);
	if (!extra || !waiter->bytes)
		return false;
	waiter->copy = *entry;
	waiter->copy.record.bytes = memcpy(waiter->bytes, entry->record.bytes, entry->record.size);
	waiter->copy.record.block = NULL;
	waiter->extra = *extra;
	extra->is_withdrawn = true;
	waiter->buffer->unresolved--;
	waiter->buffer = NULL;
	return true;
}

bool deferred_withdraw(struct record_source *records, struct source_buffer *buffer)
{
	for (size_t i = 0; i < buffer->entries.count && buffer->unresolved; i++) {
		const struct entry *entry = &buffer->entries.items[i];
		struct waiters *waiters = idmap_get(&records->waiting, (u32)entry_tid(entry));

		/* Withdrawal goes oldest first, so the thread's next is the first left. */
		struct waiter *waiter = waiters && waiters->withdrawn < waiters->samples.count
						? &waiters->samples.items[waiters->withdrawn]
						: NULL;

		if (!waiter || waiter->buffer != buffer || waiter->index != i)
			continue;
		if (!withdraw(waiter))
			return false;
		waiters->withdrawn++;
	}
	return true;
}

bool deferred_finish(struct record_source *records)
{
	bool has_memory = true;

	idmap_for_each(slot, &records->waiting)
		has_memory =
			has_memory && release_all(records, slot->value, 0, (struct words){ 0 });
	deferred_free(records);
	return has_memory;
}

void deferred_free(struct record_source *records)
{
	idmap_for_each(slot, &records->waiting)
		free_waiters(slot->value);
	idmap_free(&records->waiting);
}
