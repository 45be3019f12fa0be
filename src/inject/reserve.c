// SPDX-License-Identifier: GPL-2.0-only
#include "inject/reserve.h"

struct reserved {
	struct reserved *next; /* is newer */
	u64 role;
	struct ptd_record record;
	u8 bytes[];
};

int reserve_hold(struct reserve *reserve, u64 group, u64 role, const struct ptd_record *record,
		 struct error *err)
{
	struct reserved *first = idmap_get(&reserve->groups, group), **link = &first;
	struct reserved *held = malloc(sizeof(*held) + record->size);

	if (!held)
		return error_nomem(err);
	*held = (struct reserved){ .role = role, .record = *record };
	held->record.bytes = memcpy(held->bytes, record->bytes, record->size);
	if (!first) {
		if (idmap_put(&reserve->groups, group, held))
			return 0;
		free(held);
		return error_nomem(err);
	}
	while (*link) {
		struct reserved *older = *link;

		if (older->role == role) {
			*link = older->next;
			free(older);
		} else {
			link = &older->next;
		}
	}
	*link = held;
	idmap_slot(&reserve->groups, group)->value = first;
	return 0;
}

static void free_list(struct reserved *held)
{
	for (struct reserved *next; held; held = next) {
		next = held->next;
		free(held);
	}
}

int reserve_release(struct reserve *reserve, u64 group, struct copier *copier)
{
	struct reserved *first = idmap_remove(&reserve->groups, group);
	int result = 0;

	for (const struct reserved *held = first; held && !result; held = held->next)
		result = copier_record(copier, &held->record);
	free_list(first);
	return result;
}

void reserve_free(struct reserve *reserve)
{
	idmap_for_each(slot, &reserve->groups)
		free_list(slot->value);
	idmap_free(&reserve->groups);
}
