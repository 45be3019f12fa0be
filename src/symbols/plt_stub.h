/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recognizes the stubs of a procedure linkage table by the instructions that load their target.
 * Sizes and order differ between linkers and their options; these instructions do not.
 */
#ifndef PTD_SYMBOLS_PLT_STUB_H
#define PTD_SYMBOLS_PLT_STUB_H

#include "base/bytes.h"

/* A section that holds stubs. */
struct plt_section {
	struct span code;
	u64 address;
	u64 got; /* the address of _GLOBAL_OFFSET_TABLE_ */
	bool swap;
};

struct plt_stub {
	u64 start; /* in the section; on x86, still to be rounded down to the stubs' alignment */
	u64 slot;  /* the address of the pointer that it jumps through */
};

/* Whether a stub's load begins at offset `at`. Other bytes may happen to look like one. */
typedef bool plt_stub_decoder_fn(const struct plt_section *section, size_t at,
				 struct plt_stub *stub);

/* For an ELF machine; NULL if there is none. */
plt_stub_decoder_fn *plt_stub_decoder(unsigned int machine);

#endif
