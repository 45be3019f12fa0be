/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's extensions to %p that print what a pointer points to, and its bitmaps. */
#ifndef PTD_TRACEPOINT_POINTER_H
#define PTD_TRACEPOINT_POINTER_H

#include "tracepoint/format.h"

bool pointer_reads_bytes(const char *extension);

/* `width` is the conversion's, which some take for a count. Too few bytes print as "(null)". */
void pointer_print(struct buf *out, const char *extension, struct span bytes, size_t width,
		   const struct origin *origin);

/* As "0000000f,00000001". */
void print_bitmask(struct buf *out, struct span bitmap, size_t bits, const struct origin *origin);

/* As "0,32-35". */
void print_bit_list(struct buf *out, struct span bitmap, size_t bits, const struct origin *origin);

/* Two digits for each byte. `separator` may be NUL for none. */
void print_hex_bytes(struct buf *out, struct span bytes, char separator);

#endif
