// SPDX-License-Identifier: GPL-2.0-only
#include "event/code.h"

#include <elf.h>

#include "event/locate.h"

/* Patches are mappings of their own, so a read can span several. */
size_t event_read_code(const struct ptd_event *event, u64 address, u8 *code, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const u64 at = address + done;
		const struct mapping_range range = context_find_code(event->context, at);
		const struct mapping *mapping = range.mapping;

		if (!mapping)
			break;

		const size_t wanted = MIN(size - done - 1, range.last - at) + 1;
		size_t got = wanted;

		if (mapping->code)
			memcpy(code + done, mapping->code + (at - mapping->start), wanted);
		else
			got = binary_read_code(mapping->binary, at - mapping->bias, code + done,
					       wanted);
		done += got;
		if (got < wanted)
			break;
	}
	return done;
}

unsigned int event_code_mode(const struct ptd_event *event, u64 address)
{
	const struct mapping *mapping = event_mapping(event, address, SPACE_EITHER);
	Elf32_Ehdr header;

	if (!mapping || address >> 32 ||
	    binary_read_code(mapping->binary, 0, &header, sizeof(header)) < sizeof(header))
		return 64;
	return !memcmp(header.e_ident, ELFMAG, SELFMAG) && le16toh(header.e_machine) == EM_386 ? 32
											       : 64;
}
