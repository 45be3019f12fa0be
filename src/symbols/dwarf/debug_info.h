/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What DWARF says about a position in a binary: how to unwind from it, which calls were inlined
 * there, and its source line. Any thread may ask; only the first lookup of a position takes
 * the binary's lock. Everything returned lasts as long as the binary.
 */
#ifndef PTD_SYMBOLS_DWARF_DEBUG_INFO_H
#define PTD_SYMBOLS_DWARF_DEBUG_INFO_H

#include "symbols/binaries.h"
#include "symbols/dwarf/frame_rule.h"
#include "symbols/dwarf/source_place.h"

enum __attribute__((packed)) code_origin {
	CODE_IN_FILE,
	CODE_IN_PLT,
	CODE_IN_MISSING_FILE,
	CODE_IN_JITDUMP,
	CODE_ANONYMOUS, /* from a JIT that kept no copy of it */
	CODE_NONE,	/* the memory holds data */
};

struct frame_lookup {
	const struct frame_rule *rule; /* NULL if no call frame information covers the position */
	enum code_origin origin;
};

struct frame_lookup binary_find_frame_rule(struct binary *binary, u64 position);

/* False if no DWARF describes any position from `first` to `last`. A jitdump may have lines. */
bool binary_has_sources(struct binary *binary, u64 first, u64 last);

/* What binary_find_source() has answered without lines. NULL if the binary has no such DWARF. */
const struct position_cache *binary_known_sources(struct binary *binary);

/* Without `with_lines`, no line table is read, and the calls' sites must not be read. */
struct source_place binary_find_source(struct binary *binary, u64 position, bool with_lines);

#endif
