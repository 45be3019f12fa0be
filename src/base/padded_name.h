/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Symbols and binaries are printed so often that their names are copied in fixed steps, without a
 * look at the bytes. Such a name is stored with padding, and beside it its plain length.
 */
#ifndef PTD_BASE_PADDED_NAME_H
#define PTD_BASE_PADDED_NAME_H

#include <string.h>

#include "base/util.h"

#define NAME_STEP 48
#define NAME_NOT_PLAIN UINT16_MAX

/* The room for a name, its NUL and its padding. */
static inline size_t padded_name_size(size_t length)
{
	return (length / NAME_STEP + 1) * NAME_STEP;
}

/* `length`, or NAME_NOT_PLAIN if that is less, or if text or JSON would escape any of the name. */
u16 name_plain_length(const char *name, size_t length);

/* Writes up to NAME_STEP bytes past the end that it returns. */
static ALWAYS_INLINE char *put_padded_name(char *out, const char *name, size_t length)
{
	memcpy(out, name, NAME_STEP);
	for (size_t done = NAME_STEP; unlikely(done < length); done += NAME_STEP)
		memcpy(out + done, name + done, NAME_STEP);
	return out + length;
}

#endif
