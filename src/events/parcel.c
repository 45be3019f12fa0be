// SPDX-License-Identifier: GPL-2.0-only
#include "events/parcel.h"

struct parcel *parcel_new(struct event_run *run)
{
	struct parcel *parcel =
		run->spare_parcels ? run->spare_parcels : calloc(1, sizeof(*parcel));

	if (!parcel)
		return NULL;
	run->spare_parcels = parcel->next;
	parcel->run = run;
	parcel->next = NULL;
	parcel->references = 1;
	parcel->record_bytes = parcel->unresolved = parcel->stints_assembled =
		parcel->entries.count = 0;
	parcel->is_spooled = false;
	memset(parcel->taken, 0, sizeof(parcel->taken));
	chunk_reset(&parcel->chunk, NULL, 0, 0);
	arena_reset(&parcel->extras);
	return parcel;
}

void parcel_drop(struct parcel *parcel)
{
	if (--parcel->references)
		return;
	scan_drop_rest(&parcel->chunk);
	vec_for_each(block, &parcel->blocks)
		block_drop(*block);
	parcel->blocks.count = 0;
	parcel->next = parcel->run->spare_parcels;
	parcel->run->spare_parcels = parcel;
}

void parcels_free_spare(struct event_run *run)
{
	while (run->spare_parcels) {
		struct parcel *parcel = run->spare_parcels;

		run->spare_parcels = parcel->next;
		chunk_free(&parcel->chunk);
		vec_free(&parcel->entries);
		vec_free(&parcel->blocks);
		arena_free(&parcel->extras);
		free(parcel);
	}
}
