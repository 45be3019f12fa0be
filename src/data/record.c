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

struct sample_id record_subject(const struct ptd_record *record)
{
	struct sample_id id = record_sample_id(record);

	switch (record->malformed ? 0 : record->type) {
	case PTD_RECORD_MMAP:
	case PTD_RECORD_MMAP2:
	case PTD_RECORD_COMM:
	case PTD_RECORD_READ:
	case PTD_RECORD_ITRACE_START:
	case PTD_RECORD_NAMESPACES:
		id.pid = (s32)record_get(record, thread, pid);
		id.tid = (s32)record_get(record, thread, tid);
		break;
	case PTD_RECORD_FORK:
	case PTD_RECORD_EXIT:
		id.pid = (s32)record_get(record, fork, pid);
		id.tid = (s32)record_get(record, fork, tid);
		break;
	case PTD_RECORD_AUXTRACE:
		id.tid = (s32)record_get(record, auxtrace, tid);
		id.cpu = (s32)record_get(record, auxtrace, cpu);
		break;
	default:
		break;
	}
	return id;
}
