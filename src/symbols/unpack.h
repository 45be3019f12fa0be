/* SPDX-License-Identifier: GPL-2.0-only */
/* Unpacks what the kernel's build compresses, and .gnu_debugdata: xz, gzip and Zstandard. */
#ifndef PTD_SYMBOLS_UNPACK_H
#define PTD_SYMBOLS_UNPACK_H

#include "base/bytes.h"

#define PACKED_MAGIC_SIZE 4
#define UNPACKED_MAX (1024 * MIB)

bool is_packed(const u8 magic[PACKED_MAGIC_SIZE]);

/* A file in memory that holds the result. Or -1, with errno ENOMEM if that is why. */
int unpack_to_file(struct span packed);

#endif
