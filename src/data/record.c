// SPDX-License-Identifier: GPL-2.0-only
#include "data/record.h"

struct span record_build_id(const struct ptd_record *record)
{
	size_t offset, size = sizeof(wire_bytes20);

	if (record->type == PTD_RECORD_BUILD_ID) {
		offset = offsetof(struct wire_build_id, build_id);
		if (record->misc & MISC_BUILD_ID_SIZE)
			size = record_get(record, build_id, build_id_size);
	} else if (record->type == PTD_RECORD_MMAP2 && record->misc & MISC_MMAP_BUILD_ID) {
		offset = offsetof(struct wire_mmap2_build_id, build_id);
		size = record_get(record, mmap2_build_id, build_id_size);
	} else {
		return (struct span){ 0 };
	}
	return (struct span){ record_body(record) + offset, MIN(size, sizeof(wire_bytes20)) };
}
