// SPDX-License-Identifier: GPL-2.0-only
#include "inject/held_records.h"

struct held_record {
	struct held_record *next; /* is newer */
	u64 role;
	struct ptd_record record;
	u8 bytes[];
};

int held_records_put(struct held_records *records, u64 group, u64 role,
		     const struct ptd_record *record, struct error *err)
{
	struct held_record *first = idmap_get(&records->groups, group), **link = &first;
	struct held_record *held = malloc(sizeof(*held) + record->size);

	if (!held)
		return error_nomem(err);
	*held = (struct held_record){ .role = role, .record = *record };
	held->record.bytes = memcpy(held->bytes, record->bytes, record->size);
	if (!first) {
		if (idmap_put(&records->groups, group, held))
			return 0;
		free(held);
		return error_nomem(err);
	}
	while (*link) {
		struct held_record *older = *link;

		if (older->role == role) {
			*link = older->next;
			free(older);
		} else {
			link = &older->next;
		}
	}
	*link = held;
	idmap_slot(&records->groups, group)->value = first;
	return 0;
}

static void free_list(struct held_record *held)
{
	for (struct held_record *next; held; held = next) {
		next = held->next;
		free(held);
	}
}

int held_records_release(struct held_records *records, u64 group, const struct bound_tool *next)
{
	struct held_record *first = idmap_remove(&records->groups, group);
	int result = 0;

	for (const struct held_record *held = first; held && !result; held = held->next)
		result = tool_pass(next, &held->record);
	free_list(first);
	return result;
}

void held_records_free(struct held_records *records)
{
	idmap_for_each(slot, &records->groups)
		free_list(slot->value);
	idmap_free(&records->groups);
}
