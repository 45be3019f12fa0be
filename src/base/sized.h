/* SPDX-License-Identifier: GPL-2.0-only */
/* Public structs start with their size, so that caller and library can differ in version. */
#ifndef PTD_BASE_SIZED_H
#define PTD_BASE_SIZED_H

#include <string.h>

#include "base/error.h"

/*
 * Copies the caller's struct, which may be NULL, over ours. Members that the caller's version
 * lacks become zero. Members that ours lacks must be zero, as we cannot honour them.
 */
static inline int import_sized(void *ours, size_t our_size, const void *theirs, const char *name,
			       struct error *err)
{
	size_t their_size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	memcpy(&their_size, theirs, sizeof(their_size));
	if (their_size < sizeof(their_size) || their_size > 64 * KIB)
		return error_fail(err, PTD_E_ARGUMENT, "the size of struct %s is not set", name);
	for (size_t i = our_size; i < their_size; i++)
		if (((const u8 *)theirs)[i])
			return error_fail(err, PTD_E_ARGUMENT,
					  "struct %s uses a member newer than this library", name);
	memcpy(ours, theirs, MIN(our_size, their_size));
	return 0;
}

#endif
